package ring

import (
	"runtime"
	"testing"

	"github.com/hwcache/hwcache/tuple"
)

type borrowers struct{ finished bool }

func (b *borrowers) Mark() uint64         { return 1 }
func (b *borrowers) Finished(uint64) bool { return b.finished }

func TestCellsAreUsedAgainOnlyIfNobodyCanReadThem(t *testing.T) {
	schema := tuple.NewSchema(tuple.Column{Name: "n", Type: tuple.Int})
	rows := tuple.NewBatch(schema)
	rows.Extend(maxBlockRows)
	for name, c := range map[string]struct {
		read     func(*Ring)
		finished bool
		reused   bool
	}{
		"borrowed and returned": {func(*Ring) {}, true, true},
		"still borrowed":        {func(*Ring) {}, false, false},
		"kept":                  {(*Ring).Expose, true, false},
		"in a view":             {func(r *Ring) { r.View() }, true, false},
		"read by a subscriber":  {func(r *Ring) { r.BlockAt(1) }, true, false},
	} {
		r := New(schema, 16<<20)
		r.LendTo(&borrowers{c.finished})
		add(r, rows)
		first := r.open
		before, _ := first.Cells()
		add(r, rows)
		c.read(r)
		packAll(r)
		add(r, rows)
		if after, _ := r.open.Cells(); (&after[0] == &before[0]) != c.reused {
			t.Errorf("%s: reused is %v", name, !c.reused)
		}
		runtime.KeepAlive(first)
	}
}
