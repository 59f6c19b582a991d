package exec

import (
	"context"
	"runtime"
	"slices"
	"sync"

	"github.com/hwcache/hwcache/internal/data/columnar"
)

// A large scan uses every core, by cutting its run of chunks into consecutive parts. Each helper takes a part on
// a goroutine and in a context of its own, and the query's goroutine merges what they have found, in order. If a
// helper fails, or needs more than its share of memory, the query's goroutine scans that part itself. So the rows,
// their order and the errors are those of one goroutine.
//
// No helper runs while rows are being emitted, so a query that waits for its reader holds nothing but its snapshot.

// A fork builds, in a helper's context, a scanner that keeps what it finds. Its merge then passes that to the query's own steps.
type fork func(helper *Context) (_ *scanner, merge Step)

// A crew is the helpers of one scan.
type crew struct {
	helpers []helper
	bytes   int64 // the most that they may hold together
	cancel  context.CancelFunc
	running sync.WaitGroup
}

type helper struct {
	c        *Context
	from, to int // its chunks
	merge    Step
	err      error
}

// partsFor returns how many goroutines should share some chunks.
func partsFor(chunks int) int {
	if chunks < 2*minPartChunks {
		return 1
	}
	return min(runtime.GOMAXPROCS(0), chunks/minPartChunks)
}

// scanInParallel starts alone, since a LIMIT may want no more, and to see how much there would be to merge.
func (s *scanner) scanInParallel(run columnar.Run, parts int) error {
	before := s.c.used
	if err := s.scan(run, 0, minPartChunks); err != nil {
		return err
	}
	// Each helper is likely to find the same groups again, and merging a byte of them takes about as long as scanning a row.
	rows, toMerge := int64(run.Len())*int64(s.longest), max(s.c.used-before-freeMergeBytes, 1)
	switch worthwhile := int(min(int64(parts), rows/toMerge)); {
	case s.fork != nil && worthwhile > 1:
		return s.divide(run, minPartChunks, worthwhile)
	case len(s.selector.stages) > 0: // Predicates alone take less time than handing them over would.
		return s.filterAhead(run, minPartChunks, parts)
	default:
		return s.scan(run, minPartChunks, run.Len())
	}
}

// divide scans the first part of the chunks that are left, while helpers group or sort the others.
func (s *scanner) divide(run columnar.Run, from, parts int) error {
	own := from + (run.Len()-from)/parts
	crew := s.startCrew(run, own, run.Len(), parts-1, s.fork)
	defer crew.dismiss()
	for i := from; i < own; i++ {
		if s.c.used > s.c.maxBytes-crew.bytes { // The query needs the memory that it has lent.
			crew.dismiss()
			return s.scan(run, i, run.Len())
		}
		if err := s.scan(run, i, i+1); err != nil {
			return err
		}
	}
	return s.mergeCrew(run, crew)
}

// filterAhead has helpers only filter the rows, for steps that must see them all in turn. It goes in rounds.
// The first are short, since a LIMIT may want no more.
func (s *scanner) filterAhead(run columnar.Run, from, parts int) (err error) {
	for from < run.Len() && err == nil {
		to := min(from+min(2*from, parts*maxPartChunks), run.Len())
		crew := s.startCrew(run, from, to, partsFor(to-from), func(helper *Context) (*scanner, Step) { return s.forkFilter(helper, run) })
		err = s.mergeCrew(run, crew)
		crew.dismiss()
		from = to
	}
	return err
}

func (s *scanner) forkFilter(helper *Context, run columnar.Run) (*scanner, Step) {
	type passed struct {
		chunk int
		rows  []int32
	}
	var found []passed
	filter, account := helper.newScanner(s.node, nil), helper.NewAccount()
	filter.take = func(_ columnar.Chunk, selected []int32) error {
		found = append(found, passed{filter.at, slices.Clone(selected)})
		return account.Set(account.held + 4*int64(len(selected)))
	}
	return filter, func() error {
		for _, p := range found {
			chunk := run.Chunk(p.chunk)
			if err := s.admit(&chunk); err != nil {
				return err
			}
			if err := s.take(chunk, p.rows); err != nil {
				return err
			}
		}
		return nil
	}
}

// startCrew shares the chunks in [from, to) among some helpers. Together they get at most half of the memory that the query has left.
func (s *scanner) startCrew(run columnar.Run, from, to, count int, fork fork) *crew {
	ctx, cancel := context.WithCancel(s.c.ctx)
	settings := Settings{Zone: s.c.Zone, MaxBytes: min(maxHelperBytes, (s.c.maxBytes-s.c.used)/2/int64(count)), Budget: s.c.budget}
	crew := &crew{helpers: make([]helper, count), bytes: settings.MaxBytes * int64(count), cancel: cancel}
	for i := range crew.helpers {
		h := &crew.helpers[i]
		h.c, h.from, h.to = NewContext(ctx, s.c.query, settings, nil), from+(to-from)*i/count, from+(to-from)*(i+1)/count
		copy(h.c.Frame, s.c.Frame) // for the parameters, and the row of any outer query
		crew.running.Go(func() {
			var part *scanner
			part, h.merge = fork(h.c)
			h.err = part.scan(run, h.from, h.to)
		})
	}
	return crew
}

func (s *scanner) mergeCrew(run columnar.Run, crew *crew) (err error) {
	crew.running.Wait()
	for len(crew.helpers) > 0 && err == nil {
		h := crew.helpers[0]
		crew.helpers[0], crew.helpers = helper{}, crew.helpers[1:]
		h.c.Close()
		if h.err == nil {
			err = h.merge()
		} else {
			err = s.scan(run, h.from, h.to)
		}
	}
	return err
}

// dismiss stops the helpers that have not been merged, and gives back their memory.
func (c *crew) dismiss() {
	c.cancel()
	c.running.Wait()
	for _, h := range c.helpers {
		h.c.Close()
	}
	c.helpers = nil
}
