package cache

import "time"

// The defaults of [Options].
const (
	defaultStreamBytes    = 48 << 20 // two hours of Flows at 200 rows a second
	defaultTableBytes     = 256 << 20
	defaultAutomatonBytes = 64 << 20
	defaultQueryBytes     = 256 << 20
	defaultQueryTimeout   = 30 * time.Second
	defaultSaveInterval   = 5 * time.Second
)

// What a cache can hold. Going past one of these is an error.
const (
	maxTables      = 10_000
	maxColumns     = 1_000
	maxNameBytes   = 255
	maxWorkers     = 10_000 // automata and continuous queries together
	minStreamBytes = 4 << 10
	// maxGatheredBytes holds whatever Options.QueryBytes is. It leaves room for one more chunk in a batch.
	maxGatheredBytes = 1 << 30
)

// Delivery.
const (
	// With lagBytes of rows waiting for a worker, writers that can wait do.
	lagBytes = 4 << 20
	// With maxBacklogBytes waiting, the other writers overwrite the oldest.
	maxBacklogBytes = 32 << 20
	// An automaton holds its tables for at most this many events, or deliveries.
	maxRunEvents     = 1024
	maxRunDeliveries = 32
	// When more than a crowd of rows comes for more than a crowd of guarded workers, they
	// are held until there are holdBytes of them, or for holdTime.
	crowd     = 32
	holdBytes = 3 << 20
	holdTime  = 5 * time.Millisecond
	// A writer lends its goroutine only to an automaton whose last turn took less than quickTurn.
	quickTurn = time.Millisecond
	// pauseBytes of unsent output also end a run.
	pauseBytes = 256 << 10
	// With maxPrintedBytes from one event, print writes without waiting for the end of the run.
	maxPrintedBytes = 1 << 20
	// This many events in a row, published whole, go to their target without being staged.
	minEchoRows = 256
	// Nothing waits in a replay, nor does a query for a circle that it is in. This many
	// times Options.AutomatonBytes of output may then pile up.
	unawaitedFactor = 16
	// maxDescendants is how many events one outside event may cause in a circle of automata.
	maxDescendants = 1_000_000

	sendRingBytes  = 4 << 20 // of an automaton whose sends are kept
	eventRingBytes = 4 << 20 // of a persistent table that something has subscribed to
	keptFailures   = 32      // workers that Status still lists after they failed
)

// Time.
const (
	// After a longer gap, slides run only until their windows are empty.
	maxReplayGap = 24 * time.Hour
	maxWallGap   = time.Minute
	// A feed that falls further behind the clock stops holding up windows, and its rows count as late.
	maxFeedDelay = 10 * time.Second
	// A feed's row that is further ahead of the clock takes the clock's time.
	maxFeedLead = 2 * time.Second
	// statusInterval is how old the status that a continuous query reads may be.
	statusInterval = 100 * time.Millisecond
	// warnInterval is the least time between two warnings of one kind about one worker.
	warnInterval = 10 * time.Second
)

// Overload and storage.
const (
	shedSampleRows = 100 // a second, under KEEP SAMPLE
	// copyInterval is how often the copy to fall back on is renewed, besides at start and Close.
	copyInterval = 6 * time.Hour

	defaultRetention   = 7 * 24 * time.Hour
	maxArchiveBytes    = 4 << 30 // a stream; the oldest rows go first
	archiveChunkBytes  = 256 << 10
	archiveFlushBytes  = 2 << 20  // more than this does not wait for the next save
	maxUnarchivedBytes = 16 << 20 // while the disk fails; the oldest rows are then lost, and counted
)
