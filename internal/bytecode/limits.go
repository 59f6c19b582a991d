package bytecode

// MaxPatternBytes is the length of the longest regular expression that [Matches] takes.
const MaxPatternBytes = 16 << 10
