package cache

import (
	"math"

	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/tuple"
)

// Under [SubscribeOptions.Changes], the first column of each row holds one of these.
const (
	ChangeInsert = keyed.Insert // The row's key is new.
	ChangeUpdate = keyed.Update // The row has replaced the one with its key.
	ChangeDelete = keyed.Delete // The row is gone. It has the values that it had last.
)

// A changelog is the stream that carries a persistent table's inserts, updates and deletes.
//
// The table records them in a journal, and each writer commits that before it unlocks the
// table. Recording starts with the first subscriber. It goes on after the last one has left,
// so that it can resume, until the ring has overwritten the place where it left.
type changelog struct {
	stream      *table
	abandonedAt uint64 // the stream's next sequence number when a subscriber last left; guarded by the commit lock
}

// recordChanges makes sure that the table's changes are recorded, and returns their
// stream. The caller has locked the table's rows, and holds the commit lock.
func (t *table) recordChanges() *table {
	if t.changelog == nil {
		definition := tuple.Table{Name: t.Name, Schema: keyed.JournalSchema(t.Schema())}
		t.changelog = &changelog{stream: t.newTable(definition, eventRingBytes)}
	}
	stream := t.changelog.stream
	if t.rows.Journal == nil {
		t.rows.Journal = keyed.NewJournal(stream.Schema(), maxJournalBytes)
		if t.rows.Version() != (keyed.Version{}) {
			stream.ring.Skip(1) // Nobody may resume across the changes that went unrecorded.
		}
	}
	return stream
}

// commitChanges passes what the table has recorded on to its subscribers. The caller has locked the table's rows.
func (t *table) commitChanges() {
	journal := t.rows.Journal
	if journal == nil || journal.Rows.Len() == 0 {
		return
	}
	defer journal.Reset()
	rows := journal.Rows

	t.mu.Lock()
	stream := t.changelog.stream
	defer stream.unlockAndPack()
	switch {
	case stream.subscriptions == 0 && stream.ring.Oldest() > t.changelog.abandonedAt:
		t.rows.Journal = nil
		stream.ring.Skip(uint64(rows.Len() + journal.Omitted))
	case journal.Omitted > 0:
		stream.ring.Skip(uint64(rows.Len() + journal.Omitted))
		stream.arrived.Fire()
	default:
		stamps := t.dispatcher.OwnStamps()
		timeDeletes(rows, stamps.Next)
		stream.commitAll(rows, &write{Stamps: stamps})
	}
}

// timeDeletes gives each delete the time of the write after it, or else now. Times never
// go back within a stream, so a later one would keep that write from having its row's time.
func timeDeletes(changes *tuple.Batch, now tuple.Time) {
	next := now
	for row := changes.Len() - 1; row >= 0; row-- {
		if changes.Time(row) == 0 {
			changes.SetTime(row, next)
		}
		next = changes.Time(row)
	}
}

// asInserts returns rows of a table as the changes that would have inserted them, in as many columns as schema has.
func asInserts(rows *tuple.Batch, schema *tuple.Schema) *tuple.Batch {
	journal := keyed.NewJournal(schema, math.MaxInt)
	var values []tuple.Value
	for row := range rows.Len() {
		values = rows.Values(row, values[:0])
		journal.Add(ChangeInsert, rows.Time(row), values[:min(len(values), schema.Len()-1)])
	}
	return journal.Rows
}
