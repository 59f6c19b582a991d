//go:build !cgo

package store

// classify has nothing to mark: without cgo the driver refuses to open a file, and says why.
func classify(err error) error { return err }

func isSyncFailure(error) bool { return false }
