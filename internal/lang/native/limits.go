package native

const (
	// MaxCodeBytes is as far as a conditional jump reaches on arm64.
	// Limit in bytes: The machine code of one automaton or expression. It stays in the interpreter.
	MaxCodeBytes = 1 << 20
	// MaxMappedBytes counts whole pages, and equal code once.
	// Limit in bytes: All the machine code in the process. Further programs are interpreted until some is freed.
	MaxMappedBytes = 32 << 20
)
