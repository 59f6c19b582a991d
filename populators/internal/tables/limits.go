package tables

import "time"

const (
	// setBack is how far before the clock a tick must be to move it back.
	setBack = 10 * time.Second

	// maxCount is where a flow's sums in one second stop growing, if an exporter claims that much.
	maxCount = 1 << 62

	// Limit in flows: The flows that are summed in one second. They are written early.
	maxFlows = 32768

	// Limit in rows: Any other table's rows in one second. They are written early.
	maxBatchRows = 8192
	// Limit in bytes: The size of those rows. They are written early.
	maxBatchBytes = 2 << 20

	// Limit in clients: The DHCP clients whose names and leases are remembered. The longest idle is forgotten.
	maxClients = 4096

	// maxNeighbours bounds the addresses remembered, each of which is reported again after neighbourRefresh.
	// Limit in addresses: What `Neighbours` remembers. The longest idle counts as new.
	maxNeighbours    = 8192
	neighbourRefresh = time.Minute

	// maxStarts bounds the flows that FlowStarts remembers. One that is idle for startIdle has ended.
	// Limit in flows: What `FlowStarts` remembers. The longest idle ends.
	maxStarts = 32768
	startIdle = 30 * time.Second

	// headBytes is how much of its payload a row of Packets shows.
	headBytes = 64
)
