//go:build !linux

package populators

import (
	"context"
	"errors"
)

// WatchInterfaces captures on network interfaces. It needs Linux, and fails on this system.
func WatchInterfaces(context.Context, Sink, []string, Options) error {
	return errors.New("live capture needs Linux; elsewhere, pipe `tcpdump -U -w -` into `hwcache populate -`")
}

// WatchConntrack fills Flows from the kernel's connection tracker. It needs Linux, and fails on this system.
func WatchConntrack(context.Context, Sink, Options) error {
	return errors.New("connection tracking needs Linux")
}
