package gapl

// CompileAs is Compile with a choice of style.
var CompileAs = compile
