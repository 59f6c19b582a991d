package exec

const (
	// ChunkRows is how many rows are filtered or grouped at a time: few enough to stay in the processor's cache.
	ChunkRows = 1024
	// chunkBytes ends a chunk of a result early when its rows are long.
	chunkBytes = 1 << 20
	// Limit in bytes: The text in one row or one key, or the query's memory if that is less. The query fails.
	maxRowBytes = 64 << 20
	// unsharedBytes is what a run may hold without asking its budget, so that a small query is never refused.
	unsharedBytes = 64 << 10
	// uncountedScans may be under way at once before the batch that each holds counts as the run's memory.
	uncountedScans = 2
	// uncountedBufferBytes is the working memory of scans that does not count as the run's. It is ample for a few scans.
	uncountedBufferBytes = 2 << 20
	// maxCachedAnswers is how many results of one correlated subquery are cached for repeated outer rows.
	maxCachedAnswers = 1 << 14
	// maxComparedMembers is the longest list of an IN that is compared with a column one member at a time. A longer one is hashed.
	maxComparedMembers = 8

	// maxFormulaTerms bounds the terms of an aggregate's formulas, each of which may hold a number for every row of a chunk.
	maxFormulaTerms = 128

	// minMemoRows is the fewest rows in which values are likely to repeat.
	minMemoRows = 64
	// A memo holds at most maxMemoBytes, and one part in memoShare of the query's limit.
	maxMemoBytes, memoShare = 8 << 20, 32
	// maxMemos is how many of a scan's conditions, of an aggregate's calls, or of the columns of its keys, may each have a memo.
	maxMemos = 8
	// maxCodedAnswers is how many words a memo remembers from block to block: as many as a stream's interner hands on.
	maxCodedAnswers = 8 << 10
	// maxDirectBytesPerRow keeps a memo from clearing a large table for a few rows.
	maxDirectBytesPerRow = 64
	// trialMisses is how many rows a memo fails to recall before it judges whether values repeat enough.
	trialMisses = 1 << 17

	// minPartChunks is the least that is worth a goroutine. When helpers only filter, each takes at most maxPartChunks at a time.
	minPartChunks, maxPartChunks = 8, 64
	// freeMergeBytes of groups take too little time to merge for that to decide how many helpers there are.
	freeMergeBytes = 128 << 10
	// maxHelperBytes is what one helper may hold. Merging more would take about as long as scanning its rows.
	maxHelperBytes = 32 << 20

	// An Order takes a sample of at least sampleRows, and then none for restPerSample times as many.
	sampleRows, restPerSample = 256, 64

	// ticksPerCheck is how many rows are handled between checks for cancellation.
	ticksPerCheck = 4096
)
