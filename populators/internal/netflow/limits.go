package netflow

const (
	// maxSessions bounds the exporters (address, port and observation domain)
	// that are remembered. One more displaces the one silent for longest.
	maxSessions = 512

	// maxTemplates bounds the templates of one session. More are refused.
	maxTemplates = 256

	// maxAllTemplates bounds those of all sessions together, to about 20 MiB at the very most.
	// More displace the sessions that have been silent for longest.
	maxAllTemplates = 8192

	// maxVariableFields bounds the variable-length fields of one template, and
	// with that its size, since fixed fields that are not read take no room.
	maxVariableFields = 64

	// maxSequenceGap is the largest jump of a sequence number that is taken for
	// loss. A larger one means that the exporter has restarted.
	maxSequenceGap = 1 << 24

	// maxCount is the largest packet or byte count that a record can honestly hold.
	maxCount = 1 << 53
)
