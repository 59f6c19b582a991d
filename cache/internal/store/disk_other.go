//go:build !linux

package store

// inMemory is false, as other systems do not put ordinary folders in RAM.
func inMemory(string) bool { return false }

// diskSpace does not tell.
func diskSpace(string) (size, free int64) { return 0, 0 }
