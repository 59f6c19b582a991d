package cache

import (
	"context"
	"fmt"
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// A flushRequest is a row that makes automata write what they hold in variables to their tables.
type flushRequest struct {
	stream *table
	row    *tuple.Batch
}

// SetFlushRequest names a row of a stream, on which automata write what they hold in variables to persistent
// tables. The cache inserts it before a backup, and before an automaton that subscribes to the stream is
// unregistered. For one that is replaced it is the very last event, so that nothing falls between the two.
// It holds for this run of the cache, in the place of any earlier one.
func (c *Cache) SetFlushRequest(stream string, values ...tuple.Value) error {
	t, err := c.catalog.lookup(stream)
	if err != nil {
		return err
	}
	if t.Persistent {
		return fmt.Errorf("a flush request is a row of a stream, and %s is a persistent table", t.Name)
	}
	row := tuple.NewBatch(t.Schema())
	if err := row.Append(0, values...); err != nil {
		return fmt.Errorf("%s: %w", t.Name, err)
	}
	c.flushRequest.Store(&flushRequest{t, row})
	return nil
}

// heededBy reports whether there is a request, and the program uses its stream.
func (f *flushRequest) heededBy(p *program) bool {
	return f != nil && p != nil && slices.Contains(p.uses, f.stream)
}

// commit inserts the request. The caller holds the commit lock.
func (f *flushRequest) commit() {
	if f.stream.checkWritable() == nil {
		f.stream.commitNow(f.row)
	}
}

// flush inserts the request, if there is one, and waits until it has been handled. It does so
// twice, because what one automaton releases for the first may be held by the next.
func (c *Cache) flush(ctx context.Context) {
	f := c.flushRequest.Load()
	if f == nil {
		return
	}
	var err error
	for range 2 {
		if _, err = c.Insert(ctx, f.stream.Name, f.row); err == nil {
			bounded, cancel := context.WithTimeout(ctx, flushTimeout)
			err = c.Drain(bounded)
			cancel()
		}
	}
	if err != nil {
		c.log.Warn("automata may not have written out what they hold", "error", err)
	}
}
