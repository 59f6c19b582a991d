package wire

import "time"

// Status is a server's account of itself. Its JSON form has the same keys as its MessagePack form.
type Status struct {
	Now          time.Time          `json:"now"`
	Started      time.Time          `json:"started"`
	LateRows     int64              `json:"late_rows"`
	StorageError string             `json:"storage_error,omitempty"`
	Tables       []TableStatus      `json:"tables"`
	Automata     []WorkerStatus     `json:"automata"`
	Queries      []WorkerStatus     `json:"queries"`
	Connections  []ConnectionStatus `json:"connections"`
	CutOffs      []CutOff           `json:"cut_offs"` // the latest, oldest first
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
	Rate       float64 `json:"rate"`       // rows a second, lately
}

// WorkerStatus describes an automaton or a continuous query.
type WorkerStatus struct {
	Name    string   `json:"name"`
	Source  string   `json:"source"`
	Saved   bool     `json:"saved"`
	Stopped bool     `json:"stopped"` // by LastFault
	Inputs  []string `json:"inputs"`  // the topics that it subscribes to
	Reads   []string `json:"reads"`   // the persistent tables that it only reads
	Outputs []string `json:"outputs"` // the tables that it writes

	Events    int64         `json:"events"`
	Rate      float64       `json:"rate"` // events a second, lately
	Lag       int64         `json:"lag"`
	Lost      int64         `json:"lost"`
	Busy      time.Duration `json:"busy_ns"`
	Bytes     int64         `json:"bytes"`
	Faults    int64         `json:"faults"`
	LastFault string        `json:"last_fault,omitempty"`

	// Of a query.
	Windows   []InputWindow `json:"windows,omitempty"`
	Slide     time.Duration `json:"slide_ns,omitempty"`
	Slides    int64         `json:"slides,omitempty"`
	SlideBusy time.Duration `json:"slide_busy_ns,omitempty"`
}

// An InputWindow is how much of an input a continuous query looks at.
// It is an alias so that the cache's WorkerStatus converts to this package's.
type InputWindow = struct {
	Input       string        `json:"input"`
	Range       time.Duration `json:"range_ns"`
	Rows        int64         `json:"rows"`
	Partitioned bool          `json:"partitioned"`
	Unbounded   bool          `json:"unbounded"`
}

// ConnectionStatus describes a client.
type ConnectionStatus struct {
	Client    string    `json:"client"` // a number, and its address or process
	Role      string    `json:"role"`
	Since     time.Time `json:"since"`
	Requests  int64     `json:"requests"`
	Backlog   int64     `json:"backlog"` // bytes that it has yet to read
	Following []string  `json:"following"`
}

// A CutOff is a client that was refused or disconnected, or that vanished within a frame.
type CutOff struct {
	Client    string    `json:"client"`
	Time      time.Time `json:"time"`
	Reason    string    `json:"reason"`
	Following []string  `json:"following"`
}
