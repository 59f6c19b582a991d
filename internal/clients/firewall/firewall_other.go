//go:build !linux

package firewall

import "errors"

var errNotLinux = errors.New("the firewall needs nftables, which only Linux has")

// A Firewall cannot be opened on this system.
type Firewall struct{}

// Open fails on this system.
func Open(...string) (*Firewall, error) { return nil, errNotLinux }

// Apply fails on this system.
func (*Firewall) Apply([]Rule) error { return errNotLinux }

// Remove fails on this system.
func (*Firewall) Remove() error { return errNotLinux }

// Flowtables fails on this system.
func (*Firewall) Flowtables() ([]string, error) { return nil, errNotLinux }

// Disturbed never delivers on this system.
func (*Firewall) Disturbed() <-chan struct{} { return nil }

// Close does nothing on this system.
func (*Firewall) Close() error { return nil }
