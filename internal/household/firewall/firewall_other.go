//go:build !linux

package firewall

import "errors"

var errNotLinux = errors.New("the firewall needs nftables, which only Linux has")

// A Firewall cannot be opened on this system.
type Firewall struct{}

// Open fails on this system.
func Open() (*Firewall, error) { return nil, errNotLinux }

// Apply fails on this system.
func (*Firewall) Apply(Policy) (Offloading, error) { return NoFlowtables, errNotLinux }

// Remove fails on this system.
func (*Firewall) Remove() error { return errNotLinux }

// Drops fails on this system.
func (*Firewall) Drops() ([]Drop, error) { return nil, errNotLinux }

// Disturbed never delivers on this system.
func (*Firewall) Disturbed() <-chan struct{} { return nil }

// Close does nothing on this system.
func (*Firewall) Close() error { return nil }

// LacksNAT reports false.
func (*Firewall) LacksNAT() bool { return false }
