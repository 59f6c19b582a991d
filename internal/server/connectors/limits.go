package connectors

import "time"

const (
	// Limit in sources: Sources and published streams together. The server does not start.
	maxConnectors = 256
	// Limit in bytes: What `SourceBadRows` keeps of each row. It is cut short.
	maxBadTextBytes = 4 << 10

	startWait    = 2 * time.Second // for all connectors to begin
	stopWait     = 2 * time.Second // for each of the last things that are done at a stop
	firstRetry   = 100 * time.Millisecond
	slowestRetry = 2 * time.Second
	ratePeriod   = 5 * time.Second

	sessionExpiry = 30 * 24 * time.Hour
	// receiveWindow is how many messages a broker may send ahead of their acknowledgements. It is well
	// under half of MQTT's packet numbers, so that one in use cannot be taken for one that is being used again.
	// Limit in messages: Unacknowledged messages, for each filter. The broker queues the rest.
	receiveWindow = 1 << 14
	// Messages are saved and acknowledged after saveDelay, which spares the flash. But a broker may have a window
	// of its own, of as few as 20. So once smallWindow messages wait, a silence of stallDelay is enough.
	saveDelay     = 5 * time.Second
	smallWindow   = 16
	stallDelay    = 20 * time.Millisecond
	burstMessages = 100  // that are acknowledged at once, after which the next few need not wait either
	sendWindow    = 1024 // messages that are published ahead of their acknowledgements

	followInterval = 100 * time.Millisecond // between looks at a file that has not grown
	pieceBytes     = 128 << 10              // of a file, that are read at once
	// Limit in bytes: A line of a followed file. It is a bad row.
	maxRowBytes = 1 << 20
	markBytes   = 1 << 10 // at the start of a file and before its position, by which it is known again
	// Limit in time: The wait for a quote in CSV to close, while the file does not grow. Its line is a bad row.
	quoteWait = 5 * time.Second

	defaultPollInterval = 10 * time.Second
	defaultPollTimeout  = 10 * time.Second
	// Limit in bytes: A URL's answer, once it is unpacked. The poll fails.
	maxBodyBytes   = 8 << 20
	maxHeaderBytes = 64 << 10
)
