package cache

import (
	"context"
	"regexp"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/cells"
	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/tuple"
)

// A Mention chooses rows for [Cache.Scrub]: those that have a time from From to To, and text that Pattern matches.
type Mention struct {
	Pattern  *regexp.Regexp
	From, To tuple.Time
}

// Scrub rewrites the folder's database and its good copy, so that neither holds any byte of a row that was
// deleted from a persistent table. Writers to those tables wait meanwhile.
//
// Events cannot be deleted, so Scrub makes the mentioned ones anonymous: it empties all their text, in streams,
// archives and kept sends. They keep their places, times and numbers, and so totals stay as they were.
func (c *Cache) Scrub(ctx context.Context, mentions ...Mention) error {
	s := c.storage
	s.copyMu.Lock()
	defer s.copyMu.Unlock()
	if err := c.interrupted(ctx); err != nil {
		return err
	}
	if len(mentions) > 0 {
		if err := c.anonymize(ctx, mentions); err != nil {
			return err
		}
		c.outdateHeldRows()
	}
	if !s.isOpen() {
		return nil
	}
	if err := s.saveTables(); err != nil {
		return err
	}
	return errs.Storage(s.dir, s.store.Scrub(&s.mu))
}

// outdateHeldRows makes the next save store the rows that wait for a watermark, although no more have come.
func (c *Cache) outdateHeldRows() {
	c.storage.mu.Lock()
	defer c.storage.mu.Unlock()
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, t := range c.catalog.timed {
		t.stashedVersion.held = -1
	}
}

func (c *Cache) anonymize(ctx context.Context, mentions []Mention) error {
	a := &anonymizer{mentions: mentions, matches: map[string][]*Mention{}}
	c.mu.Lock()
	for _, t := range c.catalog.persistent {
		// An emptied change would mislead a follower. One that has yet to read these starts over with a snapshot.
		if t.changelog != nil {
			t.changelog.stream.ring.Skip(0)
		}
	}
	for _, t := range c.catalog.timed {
		t.sorter.held.Rewrite(a.editBatch)
	}
	for _, t := range c.catalog.tables { // A sample of shed rows then lies in a ring too.
		c.shedLog.add(t, t.reportShed())
	}
	rings := c.memory.rings.Rings()
	c.mu.Unlock()
	for _, r := range rings {
		c.mu.Lock()
		sealed := r.Sealed()
		c.mu.Unlock()
		for _, block := range sealed.Blocks {
			if block, changed := sealed.Rewritten(block, a.editBatch); changed {
				c.mu.Lock()
				r.Swap(block)
				c.mu.Unlock()
			}
			if err := c.interrupted(ctx); err != nil {
				return err
			}
		}
	}
	return c.archives.rewrite(ctx, func(run []byte) ([]byte, error) { return cells.Rewrite(run, a.editRow) })
}

// An anonymizer empties the text of the rows that some mentions choose.
type anonymizer struct {
	mentions []Mention
	matches  map[string][]*Mention // for recent texts, the mentions whose patterns match; most texts come again and again
}

func (a *anonymizer) editBatch(rows *tuple.Batch) (changed bool) {
	var values []tuple.Value
	for row := range rows.Len() {
		values = rows.Values(row, values[:0])
		if a.editRow(rows.Time(row), values) {
			for column, v := range values {
				rows.Set(row, column, v)
			}
			changed = true
		}
	}
	return changed
}

func (a *anonymizer) editRow(at tuple.Time, values []tuple.Value) (changed bool) {
	applies := func(m *Mention) bool { return m.From <= at && at <= m.To }
	if !slices.ContainsFunc(values, func(v tuple.Value) bool { return slices.ContainsFunc(a.matching(v.Text()), applies) }) {
		return false
	}
	for i, v := range values {
		if v.Type() == tuple.String {
			values[i] = tuple.StringValue("")
		}
	}
	return true
}

func (a *anonymizer) matching(text string) []*Mention {
	const maxTexts = 4096
	found, known := a.matches[text]
	if known || text == "" {
		return found
	}
	for i := range a.mentions {
		if a.mentions[i].Pattern.MatchString(text) {
			found = append(found, &a.mentions[i])
		}
	}
	if len(a.matches) >= maxTexts {
		clear(a.matches)
	}
	a.matches[text] = found
	return found
}
