package capfile

const (
	// bufferBytes is how much is read at once. The buffer grows for a longer record.
	bufferBytes = 256 << 10

	// maxRecordBytes bounds a packet, or a pcapng block that must be read whole.
	maxRecordBytes = 16 << 20

	// maxInterfaces bounds the interfaces of one pcapng section.
	maxInterfaces = 1 << 16

	// maxSeconds is the last time that is not impossible: the end of pcap's own clock, in 2106.
	maxSeconds = 1<<32 - 1
)
