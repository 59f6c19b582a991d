package tables

import "time"

const (
	// setBack is how far before the clock a tick must be to move it back.
	setBack = 10 * time.Second

	// maxCount is where a flow's sums in one second stop growing, if an exporter claims that much.
	maxCount = 1 << 62

	// maxFlows bounds the flows summed at once. More in one second are written early.
	maxFlows = 32768

	// Any other table is written early when its batch reaches either of these.
	maxBatchRows  = 8192
	maxBatchBytes = 2 << 20

	// maxClients bounds the DHCP clients whose names and leases are remembered.
	maxClients = 4096

	// maxNeighbours bounds the addresses remembered, each of which is reported again after neighbourRefresh.
	maxNeighbours    = 8192
	neighbourRefresh = time.Minute

	// maxStarts bounds the flows that FlowStarts remembers. One that is idle for startIdle has ended.
	maxStarts = 32768
	startIdle = 30 * time.Second

	// headBytes is how much of its payload a row of Packets shows.
	headBytes = 64
)
