package clients

import (
	"context"
	"time"
)

// Status is a server's account of itself: that of package cache, and its clients.
// The tags are its keys in both MessagePack and JSON.
type Status struct {
	Now          time.Time          `json:"now"`
	Started      time.Time          `json:"started"`
	LateRows     int64              `json:"late_rows"`               // rows that came with a time that they could not keep
	StorageError string             `json:"storage_error,omitempty"` // why the last write to disk failed, until one succeeds
	Tables       []TableStatus      `json:"tables"`                  // those in use, by name
	Automata     []WorkerStatus     `json:"automata"`                // in order of registration, then the last few that failed
	Queries      []WorkerStatus     `json:"queries"`                 // continuous ones, likewise
	Connections  []ConnectionStatus `json:"connections"`             // oldest first
	CutOffs      []CutOff           `json:"cut_offs"`                // the latest, oldest first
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
	Unarchived int64   `json:"unarchived"` // rows that should be there, and were lost on the way
	Rate       float64 `json:"rate"`       // rows a second, over the last few seconds
}

// WorkerStatus describes an automaton or a continuous query.
type WorkerStatus struct {
	Name    string   `json:"name"`
	Source  string   `json:"source"`  // its GAPL or CQL
	Saved   bool     `json:"saved"`   // it is stored, or provided by the program at each start
	Stopped bool     `json:"stopped"` // by LastFault
	Inputs  []string `json:"inputs"`  // the topics that it subscribes to
	Reads   []string `json:"reads"`   // the persistent tables that it only reads
	Outputs []string `json:"outputs"` // the tables that it writes

	Events    int64         `json:"events"`  // handled
	Rate      float64       `json:"rate"`    // events a second, over the last few seconds
	Lag       int64         `json:"lag"`     // events that wait for it
	Lost      int64         `json:"lost"`    // events overwritten before it came to them
	Busy      time.Duration `json:"busy_ns"` // spent on events
	Bytes     int64         `json:"bytes"`   // of memory held
	Faults    int64         `json:"faults"`
	LastFault string        `json:"last_fault,omitempty"`

	// Of a query.
	Windows   []InputWindow `json:"windows,omitempty"`       // one for each time that it names an input
	Slide     time.Duration `json:"slide_ns,omitempty"`      // 0 if it runs as each row arrives
	Slides    int64         `json:"slides,omitempty"`        // evaluated; those that fell due together count once
	SlideBusy time.Duration `json:"slide_busy_ns,omitempty"` // the part of Busy spent on them
}

// An InputWindow is how much of an input a continuous query looks at: with no Range
// or Rows, and not Unbounded, only the row that arrives.
type InputWindow struct {
	Input       string        `json:"input"`
	Range       time.Duration `json:"range_ns"`
	Rows        int64         `json:"rows"`
	Partitioned bool          `json:"partitioned"` // Rows are for each partition
	Unbounded   bool          `json:"unbounded"`
}

// ConnectionStatus describes a client: a MessagePack-RPC connection, or a stream of server-sent events.
type ConnectionStatus struct {
	Client    string    `json:"client"` // for people: a serial number, and an address or a process
	Role      string    `json:"role"`   // "admin", "reader", or "guest" until it shows a token
	Since     time.Time `json:"since"`
	Requests  int64     `json:"requests"`
	Backlog   int64     `json:"backlog"`   // bytes that it has yet to read
	Following []string  `json:"following"` // what it gets events from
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
	err := c.ask(ctx, newRequest("status"), &status)
	return status, err
}
