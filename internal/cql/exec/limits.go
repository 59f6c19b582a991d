package exec

const (
	// ChunkRows is how many rows are filtered or grouped at a time: few enough to stay in the processor's cache.
	ChunkRows = 1024
	// chunkBytes ends a chunk of a result early when its rows are long.
	chunkBytes = 1 << 20
	// maxRowBytes is how much text one row or one key may hold, if the query may hold as much.
	maxRowBytes = 64 << 20
	// maxRemembered is how many results of one correlated subquery are kept for outer rows that repeat.
	maxRemembered = 1 << 14
	// ticksPerCheck is how many rows are handled between two looks at whether a query is cancelled.
	ticksPerCheck = 4096
)
