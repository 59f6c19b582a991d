package bytecode

// Sealed hides a Program from other modules. gapl.Program is defined as this type.
type Sealed struct{ program *Program }

// Seal hides a program.
func Seal(program *Program) *Sealed { return &Sealed{program} }

// Unseal returns the program inside a gapl.Program.
func Unseal[S ~struct{ program *Program }](sealed *S) *Program { return Sealed(*sealed).program }
