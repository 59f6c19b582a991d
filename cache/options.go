package cache

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"time"

	"github.com/hwcache/hwcache/internal/data/accountant"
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
	// ReplayFrom or, if that is zero, at the first row that has one. Automata and queries then
	// take turns in a fixed order, and are done when a write returns, so the same
	// input always gives the same output.
	Replay     bool
	ReplayFrom tuple.Time

	// Location is the time zone of dates in GAPL and CQL; nil means the local one.
	Location *time.Location

	// Logger gets the cache's own events, which also go to the stream Sys; if it is nil they go only to Sys.
	Logger *slog.Logger

	// Print gets what automata print, a line each, with control characters other than tabs escaped. Nil discards it.
	Print io.Writer

	// Functions and Aggregates are added to those that CQL has. Named streams that
	// call them come back after a restart only if they are given again.
	Functions  []Function
	Aggregates []Aggregate

	// Memory bounds all that the cache holds, with the garbage that it leaves. As it runs out, streams
	// drop their oldest rows, and then tables, automata and queries that want more fail with [ErrMemory].
	// It is at least 48 MiB. If it is zero it is half the memory of the machine or the cgroup,
	// but under Replay there is then no bound, so that the output does not depend on the machine.
	Memory int64

	// WholeProcess makes Memory the bound of the program, and not only of the cache. Until Close it sets
	// Go's memory limit, and whatever else the heap holds leaves the cache that much less.
	WholeProcess bool

	// These four are each for one table, automaton or query. Their defaults are lower if Memory is under about 2 GiB.
	StreamBytes    int64 // capacity of a stream that does not state one; 48 MiB if zero
	TableBytes     int64 // a persistent table refuses to grow past it; 256 MiB if zero
	AutomatonBytes int64 // an automaton faults if it holds more; 64 MiB if zero
	QueryBytes     int64 // a query fails if it holds more; 256 MiB if zero

	QueryTimeout time.Duration // a snapshot query that runs longer, not counting its emit, fails; 30 seconds if zero
}

func (o *Options) complete() error {
	if min(o.Memory, o.StreamBytes, o.TableBytes, o.AutomatonBytes, o.QueryBytes, int64(o.QueryTimeout)) < 0 {
		return errors.New("a limit cannot be negative")
	}
	if err := o.completeMemory(); err != nil {
		return err
	}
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

// completeMemory settles the bound on memory, and derives from it the limits that are not set.
func (o *Options) completeMemory() error {
	switch {
	case o.Memory == 0 && o.Replay:
		o.Memory = accountant.NoBound
	case o.Memory == 0:
		o.Memory = accountant.DefaultBound()
	case o.Memory < accountant.MinBound:
		return fmt.Errorf("a memory limit of %d bytes is too small: the least is %d MiB", o.Memory, accountant.MinBound>>20)
	}
	o.Memory = min(o.Memory, accountant.NoBound)
	budget := accountant.SizeFor(o.Memory)
	o.StreamBytes = cmp.Or(o.StreamBytes, min(defaultStreamBytes, budget/4))
	o.TableBytes = cmp.Or(o.TableBytes, min(defaultTableBytes, max(budget/2, minDefaultTableBytes)))
	o.AutomatonBytes = cmp.Or(o.AutomatonBytes, min(defaultAutomatonBytes, max(budget/4, minDefaultProgramBytes)))
	o.QueryBytes = cmp.Or(o.QueryBytes, min(defaultQueryBytes, max(budget/4, minDefaultProgramBytes)))
	return nil
}

// backlogBytes returns the most that the rows which wait for one worker may take, as far as Memory decides that.
func (o *Options) backlogBytes() int64 { return accountant.SizeFor(o.Memory) / 3 }
