package rowfile

const (
	// maxRecordBytes is the size of the longest row in a file.
	maxRecordBytes = 8 << 20
	// maxFields is how many cells a row can have, and how many distinct keys a JSON file can.
	maxFields = 4096
	// maxKeyBytes is the size of the longest JSON key.
	maxKeyBytes = 1024

	// maxIgnoredWarnings is how many fields that the table lacks are named in warnings.
	maxIgnoredWarnings = 10

	// A batch ends at this many rows or bytes.
	batchRows  = 4096
	batchBytes = 1 << 20

	// headRecords is how far down the header can be, not counting blank lines.
	headRecords = 100
	// surveyRecords is how many rows are searched for a number that shows the decimal mark.
	surveyRecords = 2000
	// sampleBytes bounds every look ahead, and so what decides the column types of a pipe.
	sampleBytes = 4 << 20

	// Reads start small, for the sake of short inputs, and grow to the larger size.
	minReadBytes = 4 << 10
	maxReadBytes = 256 << 10
)
