package keyed

import "github.com/hwcache/hwcache/tuple"

// The kinds of change, as the first column of a journal's rows spells them.
const (
	Insert = "insert"
	Update = "update"
	Delete = "delete"
)

// A Journal lists the changes to a table since it was last reset. The table's lock guards it.
type Journal struct {
	// Rows has one row for each change: its kind, and then the row as it was written or
	// deleted. A delete has no time.
	Rows *tuple.Batch
	// Omitted counts the changes that came after Rows had reached its limit.
	Omitted int

	maxBytes int
	values   []tuple.Value
}

// JournalSchema returns the columns of the journal of a table.
func JournalSchema(table *tuple.Schema) *tuple.Schema {
	kind := tuple.Column{Name: "_change", Type: tuple.String}
	for {
		if _, taken := table.Index(kind.Name); !taken {
			return tuple.NewSchema(append([]tuple.Column{kind}, table.Columns()...)...)
		}
		kind.Name = "_" + kind.Name
	}
}

// NewJournal returns an empty journal. Its schema must come from [JournalSchema].
func NewJournal(schema *tuple.Schema, maxBytes int) *Journal {
	return &Journal{Rows: tuple.NewBatch(schema), maxBytes: maxBytes}
}

// Add records one change.
func (j *Journal) Add(kind string, at tuple.Time, row []tuple.Value) {
	if j.Rows.Size() >= j.maxBytes {
		j.Omitted++
		return
	}
	j.values = append(append(j.values[:0], tuple.StringValue(kind)), row...)
	if err := j.Rows.Append(at, j.values...); err != nil {
		panic(err) // The table has checked the row against the same columns.
	}
}

// Reset empties the journal, and frees its memory if it had grown large.
func (j *Journal) Reset() {
	const maxKeptBytes = 64 << 10
	if j.Rows.Size() > maxKeptBytes {
		j.Rows = tuple.NewBatch(j.Rows.Schema())
	}
	j.Rows.Reset()
	j.Omitted = 0
}
