package capfile

const (
	// chunkBytes is how much is read at once, and chunksAhead how many such reads may be waiting.
	// A larger chunk would push the flows out of the processor's cache.
	chunkBytes  = 64 << 10
	chunksAhead = 8

	// headroomBytes is more than a record of 64 KiB takes. A longer one that spans chunks costs a copy of each.
	headroomBytes = 68 << 10

	// Limit in bytes: A packet in a pcap file, or its whole block in pcapng. The file counts as damaged.
	maxRecordBytes = 16 << 20

	// Limit in interfaces: A section of a pcapng file. The file counts as damaged.
	maxInterfaces = 1 << 16

	// maxSeconds is the last time that is not impossible: the end of pcap's own clock, in 2106.
	maxSeconds = 1<<32 - 1
)
