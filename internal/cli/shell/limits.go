package shell

import "time"

const (
	// Limit in bytes: An unfinished statement in `hwcache query`. It is refused.
	maxSegmentBytes = 16 << 20

	// Limit in statements: The shell's history. The oldest are dropped.
	maxHistory = 1000
	// Limit in bytes: A statement in that history. It is not kept.
	maxHistoryEntry = 4096

	// maxTypedLine is one less than the editor's own limit, so that a truncated line can be detected.
	// Limit in characters: A line typed in the shell. It is refused.
	maxTypedLine = 4095

	// maxListed is how many completions are shown at once.
	maxListed = 100

	// namesTimeout is how long Tab waits for the server.
	namesTimeout = 2 * time.Second
)
