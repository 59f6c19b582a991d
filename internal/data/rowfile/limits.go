package rowfile

const (
	// Limit in bytes: A row of a file, without its line end. The command stops, even with `--bad-rows`.
	maxRecordBytes = 8 << 20
	// Limit in fields: The cells of a row, and the distinct keys or header names of a file. It is an error.
	maxFields = 4096
	// Limit in bytes: A JSON key. It is an error.
	maxKeyBytes = 1024
	// Limit in objects: How deep a key of a source's message may be, besides the outermost object. It fills no column.
	maxKeyDepth = 8

	// maxIgnoredWarnings is how many fields that the table lacks are named in warnings.
	maxIgnoredWarnings = 10

	// A batch ends at this many rows or bytes.
	batchRows  = 4096
	batchBytes = 1 << 20
	// maxSpareBatches is how many used batches a reader keeps.
	maxSpareBatches = 8

	// unmeasuredBytes is the most that ReadWhole gathers before it knows how much there is.
	unmeasuredBytes = 4 << 20
	// textPerRowByte bounds ReadWhole's time, since text such as blank lines makes no rows.
	textPerRowByte = 4

	// Limit in lines: How far down a header may be, not counting blank lines and comments. It is not found.
	headRecords = 100
	// timeRecords is how many rows are searched for a column of times, unless the whole file is.
	timeRecords = 100
	// guessRecords is how many rows a guess at the column types rests on.
	guessRecords = 10_000
	// maxSummaryLines is how many lines of a summary can follow its first.
	maxSummaryLines = 20
	// surveyRecords is how many rows are searched for a number that shows the decimal mark.
	surveyRecords = 2000
	// sampleBytes bounds every look ahead, including the one that infers the column types of a pipe.
	// Limit in bytes: What is read ahead to find a header, or the column types of a pipe. A later value or key that does not fit is an error.
	sampleBytes = 4 << 20

	// Reads start small, for the sake of short inputs, and grow to the larger size.
	minReadBytes = 4 << 10
	maxReadBytes = 256 << 10
	// sourceBufferBytes is how much is read from the file at once.
	sourceBufferBytes = 64 << 10

	// A regular file is read ahead in pieces of pieceBytes, whose rows take up to about maxPieceRowBytes.
	// There are piecesPerCore at a time, and at most maxPieces.
	pieceBytes       = 128 << 10
	maxPieceRowBytes = 1 << 20
	piecesPerCore    = 4
	maxPieces        = 32

	// A template pays for its making in minTemplateRun rows. After shorter runs, up to maxTemplatePause rows are read without one.
	minTemplateRun   = 4
	maxTemplatePause = 255

	// Limit in bytes: The memory for sorting a file by time. The rest is sorted in a temporary file.
	SortBytes = 8 << 20
	// A sort merges at most maxMergedRuns at once, each through a buffer of runBufferBytes.
	maxMergedRuns  = 128
	runBufferBytes = 32 << 10
)
