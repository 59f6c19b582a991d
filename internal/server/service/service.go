// Package service runs a command that lasts until it is stopped. Its parts start in
// order, and on a signal or a failure they stop in the opposite order.
package service

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"slices"
	"strings"
)

// A Service is run once. Only [Service.Fail] may be called from a goroutine other than Run's.
type Service struct {
	Version string
	Log     *slog.Logger // a part may replace it, for those after it
	Stdout  io.Writer    // gets what the parts announce, and then "ready"

	// IsAlive, which a part may set, is called now and then under systemd's watchdog.
	// If it keeps returning false, or does not return, systemd restarts the service.
	IsAlive func() bool

	fail   context.CancelCauseFunc
	stops  []func() error
	banner strings.Builder
}

// A Part starts one piece of a service, and returns once that is running. It
// registers its cleanup with [Service.OnStop] or [Service.Background].
type Part func(context.Context) error

// Run starts the parts, waits for the context to end or for a failure, and stops them.
func (s *Service) Run(signaled context.Context, parts ...Part) error {
	ctx, fail := context.WithCancelCause(signaled)
	defer fail(nil)
	s.fail = fail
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
		go s.reportToSystemd(ctx)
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

// OnStop registers a function to call at shutdown, after everything that starts later has stopped.
func (s *Service) OnStop(stop func() error) { s.stops = append(s.stops, stop) }

// Background runs work on a goroutine, and cancels its context when its turn comes
// at shutdown. An error before then stops the service.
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
