package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/cache"
)

// drainTimeout is how long automata have to catch up when the server stops.
const drainTimeout = 5 * time.Second

type logPart struct {
	format string
	level  slog.Level
}

func (p *logPart) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&p.format, "log-format", "text", "the `FORMAT` of the log on standard error: text or json")
	flags.TextVar(&p.level, "log-level", slog.LevelInfo, "the least `LEVEL` to log: debug, info, warn or error")
}

func (p *logPart) start(_ context.Context, s *service) error {
	switch options := (&slog.HandlerOptions{Level: p.level}); p.format {
	case "text":
		s.log = slog.New(slog.NewTextHandler(s.stderr, options))
	case "json":
		s.log = slog.New(slog.NewJSONHandler(s.stderr, options))
	default:
		return usagef("--log-format is text or json, not %q", p.format)
	}
	return nil
}

type cachePart struct{ options cache.Options }

func (p *cachePart) addFlags(flags *pflag.FlagSet) {
	o := &p.options
	flags.StringVar(&o.Dir, "data", "",
		"the data `FOLDER` (default ~/.local/state/hwcache, or "+systemDataFolder+" for root)")
	flags.Var((*sizeFlag)(&o.StreamBytes), "stream-bytes", "the capacity of a stream that states none (default 48MiB)")
	flags.Var((*sizeFlag)(&o.TableBytes), "table-bytes", "the most that a persistent table may hold (default 256MiB)")
	flags.Var((*sizeFlag)(&o.AutomatonBytes), "automaton-bytes", "the most memory that an automaton may hold (default 64MiB)")
	flags.Var((*sizeFlag)(&o.QueryBytes), "query-bytes", "the most memory that a query may hold (default 256MiB)")
	flags.DurationVar(&o.QueryTimeout, "query-timeout", 0, "the longest `TIME` that a select may run (default 30s)")
}

func (p *cachePart) start(_ context.Context, s *service) (err error) {
	options := p.options
	if options.Dir == "" {
		options.Dir = defaultDataFolder()
	}
	if options.Dir, err = filepath.Abs(options.Dir); err != nil {
		return err
	}
	if err := os.MkdirAll(options.Dir, 0o700); err != nil {
		return fmt.Errorf("cannot make the data folder (--data names another): %w", err)
	}
	options.Logger, options.Print = s.log, s.stderr
	if s.cache, err = cache.Open(options); err != nil {
		return err
	}
	s.folder, s.log = options.Dir, s.cache.Logger()
	s.announce("data", s.folder)
	s.onStop(func() error {
		ctx, cancel := context.WithTimeout(context.Background(), drainTimeout)
		defer cancel()
		if s.cache.Drain(ctx) != nil {
			s.log.Warn("automata had not caught up, so their last events are dropped", "waited", drainTimeout)
		}
		return s.cache.Close()
	})
	return nil
}
