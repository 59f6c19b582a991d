package connections

const (
	// maxConnections bounds the ledger, at about 200 bytes each. It is the kernel's
	// own default limit on the largest machines. Further connections are counted
	// only when they end.
	// Limit in connections: The kernel's connections that `--conntrack` follows. Any more are counted when they end.
	maxConnections = 1 << 18

	// pollsMissing is how long a connection that left the table is remembered
	// while the report of its end may still come.
	pollsMissing = 120

	// pollsEnded is how long an ended connection is remembered, in case its end is reported again.
	pollsEnded = 5

	// pollsVacant is how many polls must find nothing before the kernel is thought to track nothing.
	pollsVacant = 4

	// eventBuffer is the room in bytes for reports that wait to be read. What does
	// not fit stays with the kernel, which sends it later.
	eventBuffer = 1 << 20

	// maxEventsAtOnce keeps a flood of reports from putting off the next poll. It is
	// more than eventBuffer holds, so all that waited at the start are read.
	maxEventsAtOnce = 1 << 14
)
