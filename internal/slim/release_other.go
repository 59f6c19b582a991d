//go:build !linux

package slim

// release does nothing: only routers are short of a few megabytes, and they run Linux.
func release([]byte) {}
