package cache

import (
	"cmp"
	"errors"
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// A named stream is a continuous query whose rows go to a table.

func (q *query) launchStream(spec querySpec) (err error) {
	c := q.cache
	definition := tuple.Table{Name: spec.stream, Schema: spec.schema}
	if err := errors.Join(checkDefinition(definition), spec.options.check(definition)); err != nil {
		return err
	}
	old := c.inUse(spec.stream)
	if q.derivesFrom(old) {
		return errors.New("a named stream cannot read itself, even through others")
	}
	q.saved, q.provided = true, spec.provided
	if old != nil && old.producer != nil && old.producer.source == spec.source {
		if old.producer.life.Err() == nil {
			return nil // as with a table, a script may be run again
		} else if sameTypes(old.Schema, spec.schema) {
			return q.takeOver(old)
		}
	}
	if q.output, _, err = c.findOrAdd(definition, q.worker, spec.options); err != nil {
		return err
	}
	q.outputs = []*table{q.output}
	if err = q.launch(); err == nil {
		err = c.configure(q.output, spec.options)
	}
	if err != nil {
		return errors.Join(err, c.drop(q.output))
	}
	q.provided = spec.provided && !spec.restored // so that changes to it are stored
	return nil
}

// derivesFrom reports whether the query reads t, or a named stream that derives from it. It needs Cache.control.
func (q *query) derivesFrom(t *table) bool {
	seen := map[*table]bool{}
	for queue := slices.Clone(q.uses); t != nil && len(queue) > 0; queue = queue[1:] {
		if source := queue[0]; !seen[source] && source.producer != nil {
			queue = append(queue, source.producer.uses...)
		}
		seen[queue[0]] = true
	}
	return seen[t]
}

// takeOver starts a named stream again after its query has failed. It keeps its rows and its readers.
func (q *query) takeOver(t *table) error {
	t.producer.stop(errStopped)
	q.output, q.outputs, q.provided = t, []*table{t}, t.producer.provided
	q.cache.mu.Lock()
	t.producer = q.worker
	q.cache.mu.Unlock()
	return q.launch()
}

// publish adds rows to the named stream.
func (q *query) publish(rows *tuple.Batch) error {
	c, t := q.cache, q.output
	rows, err := t.conform(rows)
	if err != nil || rows.Len() == 0 {
		return err
	}
	w := write{stamps: stamps{own: true}, cause: cmp.Or(q.cause, q.handling)}
	if q.origin != nil {
		w.lineages = slices.Repeat([]*lineage{q.origin}, rows.Len())
	}
	c.mu.Lock()
	defer c.unlockAndPack(t)
	w.ceiling, w.next = c.latestAllowed(), c.readClock(0).Now
	c.offer(t, rows, 0, rows.Len(), &w)
	if err := c.waitForLaggards(q.life, t, q.worker); err != nil || t.shedder != nil {
		return err
	}
	return c.checkBacklogs(t) // of those in a circle with it
}
