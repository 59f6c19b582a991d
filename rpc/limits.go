package rpc

import (
	"time"

	"github.com/hwcache/hwcache/internal/wire"
)

// A quota bounds what the clients in one role can make the server hold.
type quota struct {
	shared  [resources]int64 // among all of them
	request int              // bytes in one request
	result  int              // bytes in a result that is not streamed
	backlog int              // bytes that one client may leave unread
	query   int64            // bytes that one query may hold or fall behind; 0 for the cache's own limit
	handles int              // statements, cursors, feeds and subscriptions of one connection
}

func defaultQuotas() [roles]quota {
	return [roles]quota{
		guest: {
			shared:  [resources]int64{connections: 128},
			request: 4 << 10, backlog: 4 << 10,
		},
		reader: {
			shared:  [resources]int64{connections: 64, subscriptions: 64, runningQueries: 8, continuousQueries: 16},
			request: 64 << 10, result: 4 << 20, backlog: 1 << 20, query: 16 << 20, handles: 64,
		},
		admin: {
			shared:  [resources]int64{connections: 512, subscriptions: 4096, runningQueries: 64, continuousQueries: 4096},
			request: wire.MaxRequest, result: 64 << 20, backlog: 4 << 20, handles: 4096,
		},
	}
}

const (
	authTimeout = 10 * time.Second // how long a guest has to show a token

	// A client that reads nothing is cut off after fullPatience if its backlog is
	// full, and after stallTimeout if it has any.
	fullPatience = 2 * time.Second
	stallTimeout = 30 * time.Second

	lingerTimeout = 5 * time.Second       // how long a client that is cut off has to read why
	hangUpTimeout = time.Second           // how long it then has to hang up
	shutdownGrace = time.Second           // how long any client has to read its backlog when the server stops
	acceptPause   = 50 * time.Millisecond // after a failure to accept
	loggedCutOffs = 5                     // how many are logged in a second
	maxRefusing   = 64                    // surplus connections being told so at once; others are just closed
	keptCutOffs   = 32                    // how many status shows

	chunkBytes   = 256 << 10            // the size at which a chunk of a result or a run of events is sent
	replyBytes   = 32 << 10             // responses gathered for one write
	keptRowBytes = 1 << 20              // the largest batch that a connection keeps for reuse
	slowRequest  = 5 * time.Millisecond // after this, earlier responses are sent and cancel is looked for
)

// The HTTP door.
const (
	requestTimeout = time.Minute         // to read a whole request
	idleTimeout    = time.Minute         // between requests
	keepAliveEvery = 15 * time.Second    // between the comments that keep an event stream open
	sessionLife    = 30 * 24 * time.Hour // of a cookie

	maxHeaderBytes = 64 << 10
	maxLobby       = 128      // connections that are not in a request with a token
	maxSources     = 64       // topics and selects in one event stream
	httpPiece      = 64 << 10 // a write notices progress in steps of this size
)

// The SRPC door.
const (
	srpcSelects     = 8       // how many run at once; others wait their turn
	callbackBacklog = 1 << 20 // bytes of events past which an automaton waits for its client

	// callbackPatience is how long it waits for the client to take one event. It outlasts the protocol's retries.
	callbackPatience = 6 * time.Second

	// callbackDelay gives libcache time to note a new automaton's id, without which it drops the events.
	callbackDelay = 50 * time.Millisecond
)
