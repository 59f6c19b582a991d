package original

import "time"

const (
	maxSelects = 8       // how many run at once; others wait their turn
	maxBacklog = 1 << 20 // bytes of events past which an automaton waits for its client

	// callbackPatience is how long it waits for the client to take one event. It outlasts the protocol's retries.
	callbackPatience = 6 * time.Second

	// callbackDelay gives libcache time to note a new automaton's id, without which it drops the events.
	callbackDelay = 50 * time.Millisecond
)
