package notify

import "time"

const (
	// Limit in time: One delivery, with its connection and its answer. It is tried again.
	attemptTimeout = 10 * time.Second
	firstRetry     = time.Second
	slowestRetry   = 5 * time.Minute
	// Limit in attempts: One message, which is about a day of trying. It is lost, and counted.
	maxAttempts = 300

	// Limit in sends: The queue of each notifier, and what it keeps across a restart. More wait among the automaton's kept sends, and a stop
	// loses those.
	maxQueuedSends = 1000
	// Limit in bytes: A send, as JSON. It is lost, and counted.
	maxSendBytes = 16 << 10
	// Limit in commands: Commands from an MQTT broker that wait their turn. More are dropped, and counted in the log.
	maxWaitingCommands = 256
	sendsPerWrite      = 100
	// Limit in bytes: `--mqtt-topic` and `--mqtt-discovery`. The server does not start.
	maxTopicBytes = 200
	// Limit in bytes: The headers of a webhook's answer, or a packet from the broker. The delivery fails, and is tried again.
	maxReplyBytes = 64 << 10

	reportPause  = time.Minute            // between reports of trouble, which spares the log and the flash
	searchPause  = time.Second            // between checks for an automaton that is not registered
	storePause   = 5 * time.Second        // between checks for sends that are held up
	storeTimeout = 5 * time.Second        // for a write to the cache that must not be interrupted
	statePause   = 10 * time.Second       // between publications of rates and counts
	changePause  = 250 * time.Millisecond // from a change to its publication, so that a burst of changes goes as one
	keepAlive    = 30                     // seconds; a broker gives up on a client after one and a half times that
	maxOldTopics = 8192                   // retained topics of ours that a broker may report, between two publications of the devices' states
)
