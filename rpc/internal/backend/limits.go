package backend

import (
	"time"

	"github.com/hwcache/hwcache/internal/data/wire"
)

// A Quota bounds what the clients in one role can make the server hold.
type Quota struct {
	Shared       [Resources]int // the totals for all clients in the role
	Handles      int            // statements, cursors, feeds and subscriptions of one connection
	RequestBytes int
	ResultBytes  int   // of a result that is not streamed, or of a continuous select's unread results
	BacklogBytes int   // unread output at which the server waits for the client
	QueryBytes   int64 // one query's memory, and how far it may lag; 0 for the cache's own limit
}

// Quota returns the role's limits, which must not be changed.
func (r Role) Quota() *Quota { return &quotas[r] }

var quotas = [Roles]Quota{
	Guest:   {RequestBytes: guestRequestBytes, BacklogBytes: 4 << 10}, // a GuestList bounds their number
	Monitor: {Shared: [Resources]int{Connections: monitorConnections}, RequestBytes: guestRequestBytes},
	Reader: {
		Shared: [Resources]int{
			Connections: readerConnections, Subscriptions: readerSubscriptions, ContinuousQueries: readerContinuous,
			RunningQueries: readerRunning, Cursors: readerCursors, PreparedBytes: readerPreparedBytes,
		},
		Handles: readerHandles, RequestBytes: readerRequestBytes, ResultBytes: readerResultBytes, BacklogBytes: readerBacklogBytes,
		QueryBytes: readerQueryBytes,
	},
	Admin: {
		Shared: [Resources]int{
			Connections: adminConnections, Subscriptions: adminSubscriptions, ContinuousQueries: adminContinuous,
			RunningQueries: adminRunning, Cursors: adminCursors, PreparedBytes: adminPreparedBytes,
		},
		Handles: adminHandles, RequestBytes: adminRequestBytes, ResultBytes: adminResultBytes, BacklogBytes: adminBacklogBytes,
	},
}

const (
	// Limit in connections: Connections, in all. Another is refused.
	readerConnections, adminConnections = 64, 512
	// Limit in subscriptions: Subscriptions and unsaved automata, in all. Another is refused.
	readerSubscriptions, adminSubscriptions = 64, 4096
	// Limit in selects: Of those, continuous selects. Another is refused.
	readerContinuous, adminContinuous = 16, 4096
	// Limit in selects: Running selects, in all. Another is refused.
	readerRunning, adminRunning = 8, 64
	// Limit in cursors: Open cursors, in all. Another is refused, unless one has waited for 5 seconds, which is closed to make room.
	readerCursors, adminCursors = 8, 64
	// Limit in handles: Handles on one connection: statements, cursors, feeds and subscriptions. Another is refused.
	readerHandles, adminHandles = 64, 4096
	// Limit in bytes: Text of prepared statements, in all. Another is refused.
	readerPreparedBytes, adminPreparedBytes = 256 << 10, 16 << 20
	// Limit in bytes: A request. It is refused. Except over HTTP, the connection is closed too.
	readerRequestBytes, adminRequestBytes = 64 << 10, wire.MaxRequest
	// Limit in bytes: A result of `exec`, the rows of one `COPY FROM` or HTTP insert, or a continuous select's unread rows.
	// The statement fails. The method `query` returns a result of any size.
	readerResultBytes, adminResultBytes = 4 << 20, 64 << 20
	// Limit in bytes: Backlog that one MessagePack-RPC client has yet to read. Whatever writes to it waits.
	readerBacklogBytes, adminBacklogBytes = 1 << 20, 4 << 20
	// Limit in bytes: Memory of one query of a reader's, and the rows that wait for it; admins have `--query-bytes`. The query fails.
	readerQueryBytes = 16 << 20
	// Limit in bytes: A request of guests or monitors. The connection is closed.
	guestRequestBytes = 4 << 10
	// Limit in connections: Connections of monitors. Another is refused.
	monitorConnections = 16
)

const (
	// MaxGuests is how many connections a [GuestList] holds.
	// Limit in connections: Connections of guests, and idle ones over HTTP. The oldest is closed, so guests can lock nobody out.
	MaxGuests = 128
	// Limit in time: The time to show a token, or to send the headers of an HTTP request. The connection is closed.
	AuthTimeout = 10 * time.Second
	// Limit in time: A client that reads nothing while it has something to read. It is cut off.
	StallTimeout = 30 * time.Second
	// Limit in time: A cursor that is not fetched. It is closed.
	CursorTimeout = 5 * time.Minute
	// CursorGrace is how long it is safe from being closed to make room for another.
	CursorGrace = 5 * time.Second
	// ShutdownGrace is how long a client has to read its backlog when the server stops.
	ShutdownGrace = time.Second
	// ChunkBytes is the size at which a partial result, or a batch of events, is sent.
	ChunkBytes = 256 << 10

	acceptPause = 50 * time.Millisecond // after a failure to accept

	longStatement = 4 << 10 // readers' statements of more bytes than this are parsed one at a time

	// Limit in clients: The cut-offs that the status lists. The oldest are dropped.
	keptCutOffs = 32
	// Limit in lines a second: The log of cut-offs, and likewise of wrong tokens. The rest are not logged.
	loggedPerSecond = 5

	// Limit in tokens: Wrong tokens from one address. It may then try one a second.
	freeGuesses   = 10
	guessInterval = time.Second // between its later ones
	// Limit in time: How long a token from such an address waits for its turn. It is refused with `quota`, or 429.
	maxGuessWait     = 5 * time.Second
	guessLogInterval = time.Minute // between the lines about one address
	// Limit in addresses: The addresses whose wrong tokens are remembered. While more are guessing, all others wait a second too.
	maxGuessers   = 1024
	guesserMemory = time.Minute // if one is forgotten sooner after its guesses, all unknown addresses wait

	// Limit in time: A browser's session. It must sign in again.
	SessionLifetime = 30 * 24 * time.Hour
	// Limit in sessions: The browsers' sessions of each role. The oldest ends.
	maxSessions         = 256
	maxSessionFileBytes = 1 << 20
)
