// Package service is the life of a command that runs until it is stopped: its parts
// start in order, and at a signal or a failure they stop in the opposite order.
package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/slim"
)

// A Service is run once. Only [Service.Fail] may be called from other goroutines than that of Run.
type Service struct {
	Version string
	Log     *slog.Logger // a part may replace it, for those after it
	Stdout  io.Writer    // gets what the parts announce, and then "ready"

	fail   context.CancelCauseFunc
	stops  []func() error
	banner strings.Builder
}

// A Part returns once it is running. It leaves what must be undone with [Service.OnStop] or [Service.Background].
type Part func(context.Context) error

// Run starts the parts, waits for the context to end or for a failure, and stops them.
func (s *Service) Run(signaled context.Context, parts ...Part) error {
	ctx, fail := context.WithCancelCause(signaled)
	defer fail(nil)
	s.fail = fail
	slim.Gopacket()
	for _, start := range parts {
		if ctx.Err() == nil {
			if err := start(ctx); err != nil {
				fail(err)
			}
		}
	}
	if ctx.Err() == nil {
		s.Log.Info("started", "version", s.Version)
		fmt.Fprintln(s.Stdout, s.banner.String()+"ready")
		if err := tellSystemd(); err != nil {
			s.Log.Warn("cannot tell systemd that the service is ready", "error", err)
		}
		<-ctx.Done()
		s.Log.Info("stopping", "reason", context.Cause(ctx))
	}
	var failures []error
	if cause := context.Cause(ctx); !errors.Is(cause, context.Cause(signaled)) {
		failures = append(failures, cause)
	}
	for _, stop := range slices.Backward(s.stops) {
		failures = append(failures, stop())
	}
	return errors.Join(failures...)
}

// Announce adds a line to what is printed when all parts have started.
func (s *Service) Announce(what, where string) { fmt.Fprintf(&s.banner, "%-7s %s\n", what, where) }

// OnStop has stop called after everything that starts later has stopped.
func (s *Service) OnStop(stop func() error) { s.stops = append(s.stops, stop) }

// Background runs work until its turn to stop comes, which ends its context. An
// error before then stops the service.
func (s *Service) Background(name string, work func(context.Context) error) {
	ctx, cancel := context.WithCancel(context.Background())
	done := make(chan error, 1)
	go func() {
		err := work(ctx)
		if err != nil && !errors.Is(err, context.Canceled) {
			err = fmt.Errorf("%s: %w", name, err)
			if ctx.Err() != nil {
				done <- err
				return
			}
			s.fail(err)
		}
		done <- nil
	}()
	s.OnStop(func() error {
		cancel()
		return <-done
	})
}

// Fail stops the service, unless err is nil.
func (s *Service) Fail(err error) {
	if err != nil {
		s.fail(err)
	}
}

// tellSystemd reports readiness as sd_notify(3) does, if systemd is waiting to hear.
func tellSystemd() error {
	socket := os.Getenv("NOTIFY_SOCKET")
	if socket == "" {
		return nil
	}
	conn, err := net.Dial("unixgram", socket)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = io.WriteString(conn, "READY=1")
	return err
}
