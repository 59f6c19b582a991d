package shell

import "time"

const (
	// maxPassage bounds the bytes of input that are held while a statement is unfinished.
	maxPassage = 16 << 20

	// The history keeps the newest maxHistory statements of up to maxHistoryEntry bytes.
	maxHistory      = 1000
	maxHistoryEntry = 4096

	// maxTypedLine is one less than the characters that the editor takes, so that a line it has cut short is known.
	maxTypedLine = 4095

	// maxListed is how many completions are shown at once.
	maxListed = 100

	// namesTimeout is how long Tab waits for the server.
	namesTimeout = 2 * time.Second
)
