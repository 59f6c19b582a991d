package original

import "time"

const (
	// Limit in selects: Selects that run at once. Others wait their turn.
	maxSelects = 8
	// Limit in bytes: Events that are queued for a client. Its automaton waits.
	maxBacklog = 1 << 20

	// callbackTimeout is how long an automaton waits for its client to take one event.
	// It outlasts the protocol's retries.
	// Limit in time: That wait, while the client takes no event. The automaton stops.
	callbackTimeout = 6 * time.Second

	// callbackDelay gives libcache time to note a new automaton's id, without which it drops the events.
	callbackDelay = 50 * time.Millisecond
)
