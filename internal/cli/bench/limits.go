package bench

// These bound the memory of a measurement, however long it runs.
const (
	ringBytes     = 4 << 20 // of a stream whose rows are not read back
	poolBatches   = 50      // batches of distinct flows; a longer run reuses them
	poolBytes     = 1 << 20 // of distinct rows of one size
	maxSamples    = 1 << 18 // times kept for one figure
	bytesPerFlow  = 64      // room in a ring that must keep every row
	replayedFlows = 5000
)
