//go:build !linux

package populators

import (
	"context"
	"errors"
	"log/slog"
)

// CaptureLive captures on network interfaces. It needs Linux, and fails on this system.
func CaptureLive(context.Context, LiveOptions, Sink) error {
	return errors.New("live capture needs Linux; elsewhere, pipe `tcpdump -U -w -` into `hwcache populate -`")
}

// Conntrack fills Flows from the kernel's connection tracker. It needs Linux, and fails on this system.
func Conntrack(context.Context, *slog.Logger, Sink) error {
	return errors.New("connection tracking needs Linux")
}
