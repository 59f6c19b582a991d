//go:build !cgo

package store

import "database/sql/driver"

// classify has nothing to mark: without cgo the driver refuses to open a file, and says why.
func classify(err error) error { return err }

func isSyncFailure(error) bool { return false }

func keepLog(driver.Conn) error { return nil }
