package netflow

const (
	// Limit in exporters: Exporters, by address, port and observation domain. The one silent for longest is forgotten, which is logged.
	maxSessions = 512

	// Limit in templates: One exporter. More are refused, which is logged.
	maxTemplates = 256

	// Limit in templates: All exporters together, which take at most about 20 MiB. The exporters silent for longest are forgotten, which is
	// logged.
	maxAllTemplates = 8192

	// maxVariableFields bounds the variable-length fields of one template, and
	// with that its size, since fixed fields that are not read take no room.
	// Limit in fields: The fields of variable length in one template. It is refused, which is logged.
	maxVariableFields = 64

	// Limit in flows: Flows with running totals, which take about 30 MiB. The one silent for longest is forgotten and may count again, which
	// is logged.
	maxOpenFlows = 65536

	// maxEndedFlows bounds the flows that are remembered after their last record, in case an earlier one comes late.
	maxEndedFlows = 4096

	// Limit in rates: The sampling rates of all exporters. The one unused for longest is forgotten.
	maxSamplers = 8192
	// Limit in addresses: The addresses that exporters are known to translate to. The one unused for longest is forgotten.
	maxNATAddresses = 4096

	// maxSequenceGap is the largest jump of a sequence number that is taken for
	// loss. A larger one means that the exporter has restarted.
	maxSequenceGap = 1 << 24

	// maxCount is the largest packet or byte count that is believed, after scaling by
	// the sampling rate. One flow takes 26 days to reach it at 1 Gbit/s.
	// Limit in packets or bytes: A count in a record, after scaling by the sampling rate. The record is refused.
	maxCount = 1 << 48
)
