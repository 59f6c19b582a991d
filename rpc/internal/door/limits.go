package door

import (
	"time"

	"github.com/hwcache/hwcache/internal/wire"
)

// A Quota bounds what the clients in one role can make the server hold.
type Quota struct {
	Shared       [Resources]int // among all of them
	Handles      int            // statements, cursors, feeds and subscriptions of one connection
	RequestBytes int
	ResultBytes  int   // of a result that is not streamed, or of a continuous select's that are unread
	BacklogBytes int   // what one client may leave unread before it is waited for
	QueryBytes   int64 // what one query may hold or fall behind; 0 for the cache's own limit
}

// Quota returns the role's limits, which must not be changed.
func (r Role) Quota() *Quota { return &quotas[r] }

var quotas = [Roles]Quota{
	Guest: {RequestBytes: 4 << 10, BacklogBytes: 4 << 10}, // a Lobby bounds their number
	Reader: {
		Shared:  [Resources]int{Connections: 64, Subscriptions: 64, RunningQueries: 8, ContinuousQueries: 16, PreparedBytes: 256 << 10},
		Handles: 64, RequestBytes: 64 << 10, ResultBytes: 4 << 20, BacklogBytes: 1 << 20, QueryBytes: 16 << 20,
	},
	Admin: {
		Shared:  [Resources]int{Connections: 512, Subscriptions: 4096, RunningQueries: 64, ContinuousQueries: 4096, PreparedBytes: 16 << 20},
		Handles: 4096, RequestBytes: wire.MaxRequest, ResultBytes: 64 << 20, BacklogBytes: 4 << 20,
	},
}

const (
	// LobbySeats is how many connections a [Lobby] holds.
	LobbySeats = 128
	// AuthTimeout is how long a guest has to show a token.
	AuthTimeout = 10 * time.Second
	// StallTimeout is how long a client may read nothing while there is something to read.
	StallTimeout = 30 * time.Second
	// ShutdownGrace is how long a client has to read its backlog when the server stops.
	ShutdownGrace = time.Second
	// ChunkBytes is the size at which a part of a result, or a run of events, is sent.
	ChunkBytes = 256 << 10

	longStatement = 4 << 10 // bytes past which the statements of readers are parsed one at a time

	keptCutOffs   = 32 // how many the status shows
	loggedCutOffs = 5  // how many are logged in a second
)
