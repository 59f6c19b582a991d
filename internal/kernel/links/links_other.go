//go:build !linux

package links

import "errors"

var errNotLinux = errors.New("reading the network interfaces needs Linux")

// Read fails on this system.
func Read() (Links, error) { return nil, errNotLinux }

// Neighbours fails on this system.
func Neighbours() ([]Neighbour, error) { return nil, errNotLinux }

// A Watcher cannot be made on this system.
type Watcher struct{ Links, Neighbours chan struct{} }

// Watch fails on this system.
func Watch(bool) (*Watcher, error) { return nil, errNotLinux }

// Close does nothing on this system.
func (*Watcher) Close() {}

// Forwards reports false on this system.
func Forwards() bool { return false }

// Lines returns none on this system.
func (Links) Lines() []Line { return nil }

// OwnDownloads is zero on this system.
type OwnDownloads struct{}

// ReadOwnDownloads returns nothing on this system.
func ReadOwnDownloads() OwnDownloads { return OwnDownloads{} }

// Since returns 0 on this system.
func (OwnDownloads) Since(OwnDownloads) int64 { return 0 }
