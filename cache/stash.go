package cache

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/cache/internal/store"
	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/tuple"
)

// The owner of a stash is one of these and a name. They are stored, and so can never change.
const (
	streamStash    = reservedPrefix + "stream/"
	automatonStash = reservedPrefix + "automaton/"
)

// stashPieceBytes is the most that one row of a stash holds, so that a small change to a large value rewrites little.
const stashPieceBytes = 16 << 10

var stashSchema = tuple.NewSchema(tuple.Column{Name: "piece", Type: tuple.String}, tuple.Column{Name: "data", Type: tuple.String})

// A stash is what a stream or an automaton keeps across restarts, as bytes by name. It is a persistent table that
// no catalog lists, so it is saved in one transaction with the others. Its methods need its rows to be locked.
type stash struct{ *table }

func isStash(owner string) bool {
	return strings.HasPrefix(owner, streamStash) || strings.HasPrefix(owner, automatonStash)
}

// stash returns the stash of an owner, which is empty if it is new. The caller does not hold the commit lock.
func (c *catalog) stash(owner string) stash {
	c.mu.Lock()
	defer c.mu.Unlock()
	if s, ok := c.stashes[owner]; ok {
		return s
	}
	t := c.newTable(tuple.Table{Name: owner, Schema: stashSchema, Persistent: true}, minStreamBytes)
	t.rows = keyed.New(stashSchema, 1, math.MaxInt64) // What it copies has limits of its own.
	t.rows.Account.Budget, t.rows.Account.Kind = c.memory.budget, accountant.Tables
	t.rows.Account.MakeEssential()
	t.rows.OnChange = func() { c.noteChange(t) }
	c.stashes[owner] = stash{t}
	return stash{t}
}

func (c *catalog) findStash(owner string) (stash, bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	s, ok := c.stashes[owner]
	return s, ok
}

// applyAndDropStash makes an edit that also deletes a stash, if there is one. The caller holds s.mu.
func (s *storage) applyAndDropStash(edit store.Edit, owner string) error {
	c := s.catalog
	old, ok := c.findStash(owner)
	if !ok {
		return s.apply(edit)
	}
	edit.Clear = append(edit.Clear, old.storedName())
	if err := s.apply(edit); err != nil {
		return err
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.stashes, owner)
	c.changed = without(c.changed, old.table)
	old.markDropped()
	return nil
}

// storedName returns what the table's rows are kept under. The name of an automaton's stash keeps its letter case.
func (t *table) storedName() string {
	if isStash(t.Name) {
		return t.Name
	}
	return storedName(t.Name)
}

// bringUpToDate comes before the rows of a persistent table are frozen for a save. They are locked.
func (t *table) bringUpToDate() {
	if refill := t.refill; refill != nil {
		t.refill = nil
		refill()
	}
}

func pieceKey(name string, i int) string { return name + "#" + strconv.Itoa(i) }

// get returns the bytes under a name, or nil.
func (s stash) get(name string) (data []byte) {
	for i := 0; ; i++ {
		row := s.rows.Find(pieceKey(name, i))
		if row == nil {
			return data
		}
		data = append(data, row[1].Text()...)
	}
}

// put replaces the bytes under a name, and removes it if there are none. It writes only the pieces that differ.
func (s stash) put(name string, data []byte) {
	i := 0
	for piece := range slices.Chunk(data, stashPieceBytes) {
		key := pieceKey(name, i)
		if row := s.rows.Find(key); row == nil || row[1].Text() != string(piece) {
			if err := s.rows.Put([]tuple.Value{tuple.StringValue(key), tuple.StringValue(string(piece))}, 0); err != nil {
				panic(err) // It has no limit, and its account is never refused.
			}
		}
		i++
	}
	for ; s.rows.Find(pieceKey(name, i)) != nil; i++ {
		s.rows.Remove(pieceKey(name, i))
	}
}
