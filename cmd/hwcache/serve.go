package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os/signal"
	"slices"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/slim"
	"github.com/hwcache/hwcache/rpc"
)

// A part is one thing that serve runs.
type part interface {
	addFlags(flags *pflag.FlagSet)
	// start returns once the part is running. It leaves what must be undone with onStop or background.
	start(ctx context.Context, s *service) error
}

// serveParts lists the parts in the order in which they start. They stop in the opposite order.
func serveParts() []part {
	fleet := new(fleetPart)
	sources := new(sourcesPart)
	home := &householdPart{sources: &sources.sourceFlags}
	return []part{
		new(logPart),
		new(cachePart),
		&setupPart{&sources.sourceFlags},
		home,
		fleet,
		new(scriptsPart),
		fleetLinksPart{fleet},
		new(accessPart),
		new(rpcPart),
		new(httpPart),
		new(srpcPart),
		&enforcerPart{home: home},
		new(notifyPart),
		sources,
	}
}

// A service is what the parts share. Each field is set by one part, for those after it.
type service struct {
	flags  *pflag.FlagSet
	stderr io.Writer
	log    *slog.Logger // once the cache is open, it also writes to Sys
	folder string       // absolute
	cache  *cache.Cache
	tokens rpc.Options
	tls    *tls.Config // nil unless there is a certificate
	server *rpc.Server
	socket string // the path of the Unix socket

	url string // of the HTTP door; empty if it is off

	fail   context.CancelCauseFunc
	stops  []func() error
	banner strings.Builder
}

func newServeCommand() *cobra.Command {
	parts := serveParts()
	command := &cobra.Command{
		Use:   "serve",
		Short: "Run the server",
		Long: `Run the server until it gets SIGTERM or an interrupt.

It keeps its tables, tokens and socket in the data folder, and prints where it
listens. An ADDRESS is host:port, a port on loopback, or "off". Each flag can also
come from the environment, as HWCACHE_LOG_LEVEL does for --log-level, or from the
file named by --config.`,
		Example: `  hwcache serve
  hwcache serve --data /srv/hwcache --listen off -c tables.cql -c allowance.gapl`,
		Args: cobra.NoArgs,
		RunE: func(command *cobra.Command, _ []string) error {
			if err := applySettings(command.Flags()); err != nil {
				return err
			}
			signal.Ignore(syscall.SIGPIPE) // a server outlives whatever reads its log
			s := &service{flags: command.Flags(), stderr: command.ErrOrStderr()}
			return s.run(command.Context(), parts, command.OutOrStdout())
		},
	}
	command.Flags().SortFlags = false
	command.Flags().String(configFlag, "", "read flags from this TOML `FILE`")
	for _, p := range parts {
		p.addFlags(command.Flags())
	}
	return command
}

// run starts the parts, waits for a signal or a failure, and stops them.
func (s *service) run(signaled context.Context, parts []part, stdout io.Writer) error {
	ctx, fail := context.WithCancelCause(signaled)
	defer fail(nil)
	s.fail = fail
	slim.Gopacket()
	for _, p := range parts {
		if ctx.Err() == nil {
			if err := p.start(ctx, s); err != nil {
				fail(err)
			}
		}
	}
	if ctx.Err() == nil {
		s.log.Info("started", "version", version())
		fmt.Fprintln(stdout, s.banner.String()+"ready")
		<-ctx.Done()
		s.log.Info("stopping", "reason", context.Cause(ctx))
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

// announce adds a line to what serve prints when it is ready.
func (s *service) announce(what, where string) { fmt.Fprintf(&s.banner, "%-7s %s\n", what, where) }

// onStop has stop called after everything that starts later has stopped.
func (s *service) onStop(stop func() error) { s.stops = append(s.stops, stop) }

// background runs work until its turn to stop comes, which ends its context. An
// error before then stops the server.
func (s *service) background(name string, work func(context.Context) error) {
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
	s.onStop(func() error {
		cancel()
		return <-done
	})
}
