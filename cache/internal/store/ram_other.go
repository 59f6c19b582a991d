//go:build !linux

package store

// inMemory is false, as other systems do not put ordinary folders in RAM.
func inMemory(string) bool { return false }
