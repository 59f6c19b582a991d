package cache

import (
	"cmp"
	"errors"
	"io"
	"log/slog"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// Options configures a cache. The zero value gives one that follows the wall
// clock and keeps nothing on disk.
type Options struct {
	// Dir is the folder where persistent tables, schemas, saved automata and
	// named streams are kept. Only one cache at a time can have it open.
	Dir string

	// SaveInterval is how often the changes that automata make to persistent
	// tables go to disk: every 5 seconds if it is zero. If it is negative they go
	// only with a client's write, in its transaction, and not even at Close.
	// Under Replay nothing is saved by the clock.
	SaveInterval time.Duration

	// Clock is the source of time; nil means the wall clock.
	Clock Clock

	// Replay makes the times of the inserted rows drive the clock, starting at
	// ReplayFrom or, if that is zero, at the present. Automata and queries then
	// take turns in a fixed order, and are done when a write returns, so the same
	// input always gives the same output.
	Replay     bool
	ReplayFrom tuple.Time

	// Location is the time zone of dates in GAPL and CQL; nil means the local one.
	Location *time.Location

	// Logger gets the cache's own events, which also go to the stream Sys; nil means only there.
	Logger *slog.Logger

	// Print gets what automata print; nil discards it.
	Print io.Writer

	// Functions and Aggregates are added to those that CQL has. Named streams that
	// call them come back after a restart only if they are given again.
	Functions  []Function
	Aggregates []Aggregate

	StreamBytes    int64         // capacity of a stream that does not state one; 48 MiB if zero
	TableBytes     int64         // a persistent table refuses to grow past it; 256 MiB if zero
	AutomatonBytes int64         // an automaton that holds more faults; 64 MiB if zero
	QueryBytes     int64         // a query that holds more fails; 256 MiB if zero
	QueryTimeout   time.Duration // a snapshot query that runs longer, not counting its emit, fails; 30 seconds if zero
}

func (o *Options) complete() error {
	if min(o.StreamBytes, o.TableBytes, o.AutomatonBytes, o.QueryBytes, int64(o.QueryTimeout)) < 0 {
		return errors.New("a limit cannot be negative")
	}
	o.StreamBytes = cmp.Or(o.StreamBytes, defaultStreamBytes)
	o.TableBytes = cmp.Or(o.TableBytes, defaultTableBytes)
	o.AutomatonBytes = cmp.Or(o.AutomatonBytes, defaultAutomatonBytes)
	o.QueryBytes = cmp.Or(o.QueryBytes, defaultQueryBytes)
	o.QueryTimeout = cmp.Or(o.QueryTimeout, defaultQueryTimeout)
	o.SaveInterval = cmp.Or(o.SaveInterval, defaultSaveInterval)
	o.Location = cmp.Or(o.Location, time.Local)
	o.Logger = cmp.Or(o.Logger, slog.New(slog.DiscardHandler))
	if o.Clock == nil {
		o.Clock = wallClock{}
	}
	if o.Print == nil {
		o.Print = io.Discard
	}
	return checkCapacity(o.StreamBytes)
}
