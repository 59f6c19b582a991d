package notify

import "time"

const (
	attemptTimeout = 10 * time.Second // for one delivery, with its connection and its answer
	firstRetry     = time.Second
	slowestRetry   = 5 * time.Minute
	maxAttempts    = 300 // about a day's worth

	maxQueuedSends = 1000     // for each notifier; more wait in the automaton's ring
	maxSendBytes   = 16 << 10 // as JSON
	sendsInAWrite  = 100
	maxTopicBytes  = 200      // of --mqtt-topic and --mqtt-discovery
	maxReplyBytes  = 64 << 10 // of a webhook's headers, and of a packet from a broker

	reportPause  = time.Minute     // between reports of trouble, which spares the log and the flash
	searchPause  = time.Second     // between looks for an automaton that is not there
	storePause   = 5 * time.Second // between looks for sends that are held up
	storeTimeout = 5 * time.Second // for a write to the server that must not be interrupted
	statePause   = 10 * time.Second
	keepAlive    = 30   // seconds; a broker gives up on a client after one and a half times that
	maxReminders = 8192 // of our own retained topics that a broker may remind us of, between two looks at the devices
)
