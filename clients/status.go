package clients

import (
	"context"
	"time"
)

// Status describes a server: the status of its cache, and its clients. The struct
// tags are the keys in both MessagePack and JSON.
type Status struct {
	Now          time.Time          `json:"now"`
	Started      time.Time          `json:"started"`
	LateRows     int64              `json:"late_rows"`               // rows whose own time could not be kept
	StorageError string             `json:"storage_error,omitempty"` // why the last write to disk failed, until one succeeds
	Memory       MemoryStatus       `json:"memory"`
	Engine       string             `json:"engine"`            // what runs busy automata and queries: "machine code", or "interpreter" and the reason
	Tables       []TableStatus      `json:"tables"`            // those in use, by name
	Automata     []WorkerStatus     `json:"automata"`          // in order of registration, then the last few that failed
	Queries      []WorkerStatus     `json:"queries"`           // continuous ones, likewise
	Sources      []SourceStatus     `json:"sources,omitempty"` // MQTT topics, files and URLs
	Connections  []ConnectionStatus `json:"connections"`       // oldest first
	CutOffs      []CutOff           `json:"cut_offs"`          // the latest, oldest first
}

// SourceStatus describes an MQTT filter, a file or a URL that fills a table, or a table that is published to MQTT.
type SourceStatus struct {
	Kind    string    `json:"type"` // its flag: mqtt-subscribe, follow, poll or mqtt-publish
	Table   string    `json:"table"`
	Where   string    `json:"where"` // the filter, the file, the URL's host or the topic
	Rows    int64     `json:"rows"`  // ever inserted or published
	Bad     int64     `json:"bad"`   // messages and rows ever set aside
	Rate    float64   `json:"rate"`  // rows a second, over the last few seconds
	Lag     int64     `json:"lag"`
	LagUnit string    `json:"lag_unit"`          // messages, bytes, seconds or rows
	Last    time.Time `json:"last,omitzero"`     // when it last had a row, since the server started
	Problem string    `json:"problem,omitempty"` // why it is held up
}

// Name returns the source's flag and its value, as in "follow Log=/var/log/app.csv".
func (s SourceStatus) Name() string { return s.Kind + " " + s.Table + "=" + s.Where }

// MemoryStatus says where a server's memory has gone, in bytes.
type MemoryStatus struct {
	Limit    int64 `json:"limit"`  // its --memory
	Budget   int64 `json:"budget"` // the part of that for data, which the next five share
	Streams  int64 `json:"streams"`
	Tables   int64 `json:"tables"`
	Automata int64 `json:"automata"`
	Queries  int64 `json:"queries"`
	Other    int64 `json:"other"`   // what requests, backlogs and the like hold beyond the usual
	Refused  int64 `json:"refused"` // counts the times that a table, an automaton or a query was refused memory
}

// TableStatus describes a stream or a persistent table.
type TableStatus struct {
	Name       string  `json:"name"`
	Persistent bool    `json:"persistent"`
	Rows       int64   `json:"rows"` // held now
	Bytes      int64   `json:"bytes"`
	Capacity   int64   `json:"capacity"`   // in bytes
	Inserted   int64   `json:"inserted"`   // rows ever written
	Evicted    int64   `json:"evicted"`    // rows that a stream has dropped to make room
	Shed       int64   `json:"shed"`       // rows that a stream has refused under its overload policy
	Archived   int64   `json:"archived"`   // rows in a stream's archive
	Unarchived int64   `json:"unarchived"` // rows that were lost before they reached the archive
	Rate       float64 `json:"rate"`       // rows a second, over the last few seconds

	// The remaining fields are set only for a stream with a TIME column.
	Late      int64     `json:"late,omitempty"`               // rows that went to NAME_late
	Held      int64     `json:"held,omitempty"`               // rows that wait for the watermark
	Watermark time.Time `json:"watermark,omitempty,omitzero"` // It takes no earlier row. This is zero until it has had one.
}

// WorkerStatus describes an automaton or a continuous query.
type WorkerStatus struct {
	Name      string   `json:"name"`
	Source    string   `json:"source"`    // its GAPL or CQL
	Saved     bool     `json:"saved"`     // it is stored, or provided by the program at each start
	Stopped   bool     `json:"stopped"`   // it has stopped, and LastFault says why
	Suspended bool     `json:"suspended"` // it was stopped because its events kept exhausting their budget
	Inputs    []string `json:"inputs"`    // the topics that it subscribes to
	Reads     []string `json:"reads"`     // the persistent tables that it only reads
	Outputs   []string `json:"outputs"`   // the tables that it writes

	Events    int64         `json:"events"`  // handled
	Rate      float64       `json:"rate"`    // events a second, over the last few seconds
	Lag       int64         `json:"lag"`     // events that wait for it
	Lost      int64         `json:"lost"`    // events overwritten before it came to them
	Busy      time.Duration `json:"busy_ns"` // spent on events
	Bytes     int64         `json:"bytes"`   // of memory held
	Faults    int64         `json:"faults"`
	LastFault string        `json:"last_fault,omitempty"`

	// The remaining fields are set only for a query.
	Windows   []InputWindow `json:"windows,omitempty"`       // one for each input in its FROM clause
	Slide     time.Duration `json:"slide_ns,omitempty"`      // 0 if it runs as each row arrives
	Slides    int64         `json:"slides,omitempty"`        // evaluated; those that fell due together count once
	SlideBusy time.Duration `json:"slide_busy_ns,omitempty"` // the part of Busy spent on them
}

// An InputWindow is how much of an input a continuous query looks at. If Range, Rows
// and Unbounded are all zero, the query sees only the arriving row.
type InputWindow struct {
	Input       string        `json:"input"`
	Range       time.Duration `json:"range_ns"`
	Rows        int64         `json:"rows"`
	Partitioned bool          `json:"partitioned"` // Rows are for each partition
	Unbounded   bool          `json:"unbounded"`
	Wait        time.Duration `json:"wait_ns,omitempty"` // how long a result may be held back after its last row, as for a bucket to end
}

// ConnectionStatus describes a client: a connection by MessagePack-RPC or PostgreSQL's protocol, or a stream of server-sent events.
type ConnectionStatus struct {
	Client    string    `json:"client"` // for people: a serial number, and an address or a process
	Role      string    `json:"role"`   // "admin", "reader", or "guest" until it shows a token
	Since     time.Time `json:"since"`
	Requests  int64     `json:"requests"`
	Backlog   int64     `json:"backlog"`   // bytes that it has yet to read
	Following []string  `json:"following"` // the topics, automata and selects that it subscribes to
}

// A CutOff is a client that was refused or disconnected, or that vanished within a frame.
type CutOff struct {
	Client    string    `json:"client"`
	Time      time.Time `json:"time"`
	Reason    string    `json:"reason"`
	Following []string  `json:"following"`
}

// Status returns the server's tables, automata, queries and clients.
func (c *Client) Status(ctx context.Context) (Status, error) {
	var status Status
	err := c.callIdempotent(ctx, newRequest("status"), &status)
	return status, err
}
