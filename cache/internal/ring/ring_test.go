package ring

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"

	"pgregory.net/rapid"

	"github.com/hwcache/hwcache/internal/data/columnar"
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/internal/testing/testrows"
	"github.com/hwcache/hwcache/tuple"
)

type modelRow struct {
	time   tuple.Time
	values []tuple.Value
}

func sameRow(a, b modelRow) bool { return a.time == b.time && slices.Equal(a.values, b.values) }

func add(r *Ring, rows *tuple.Batch) {
	for from := 0; from < rows.Len(); {
		added := r.Append(rows, from, rows.Len())
		from += added.To - added.From
	}
}

func packAll(r *Ring) {
	for _, block := range r.Unpacked() {
		r.Replace(block.Pack())
	}
}

func scan(view View, from, to uint64) (got []modelRow) {
	_ = columnar.EachBatch(view.Run(from, to), func(rows *tuple.Batch) error {
		for row := range rows.Len() {
			got = append(got, modelRow{rows.Time(row), rows.Values(row, nil)})
		}
		return nil
	})
	return got
}

// The model is a slice of every row ever added. A ring must hold a suffix of it, and a view must never change.
func TestRingAgreesWithASlice(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		schema := testrows.Schema(t)
		r := New(schema, rapid.Int64Range(1<<10, 16<<10).Draw(t, "capacity"))
		var model, inOldView []modelRow
		oldView, now := r.View(), tuple.Time(1000)
		t.Repeat(map[string]func(*rapid.T){
			"append": func(t *rapid.T) {
				rows := tuple.NewBatch(schema)
				for range rapid.IntRange(1, 40).Draw(t, "rows") {
					now += tuple.Time(rapid.SampledFrom([]int64{0, 1, 1e12}).Draw(t, "gap"))
					model = append(model, modelRow{now, testrows.Row(t, schema)})
					if err := rows.Append(now, model[len(model)-1].values...); err != nil {
						t.Fatal(err)
					}
				}
				add(r, rows)
			},
			"pack": func(t *rapid.T) {
				packAll(r)
				if r.sealedBytes > r.Capacity() {
					t.Fatalf("holds %d bytes in a capacity of %d", r.sealedBytes, r.Capacity())
				}
			},
			"rewind": func(t *rapid.T) {
				to := tuple.Time(rapid.Uint64Range(1, uint64(now)).Draw(t, "to"))
				r.Rewind(now, to)
				for i := range model {
					model[i].time = min(model[i].time, to)
				}
				now = to
			},
			"view": func(*rapid.T) { oldView, inOldView = r.View(), slices.Clone(model[r.Oldest()-1:]) },
			"": func(t *rapid.T) {
				view := r.View()
				if view.Next != uint64(len(model)+1) || view.Oldest > 1 && view.Dropped != model[view.Oldest-2].time {
					t.Fatalf("rows %d to %d after %d, but the model has %d", view.Oldest, view.Next, view.Dropped, len(model))
				}
				to := rapid.Uint64Range(view.Oldest, view.Next).Draw(t, "to")
				from := rapid.Uint64Range(view.Oldest, to).Draw(t, "from")
				if got := scan(view, from, to); !slices.EqualFunc(got, model[from-1:to-1], sameRow) {
					t.Fatalf("got %v, want %v", got, model[from-1:to-1])
				}
				if got := scan(oldView, oldView.Oldest, oldView.Next); !slices.EqualFunc(got, inOldView, sameRow) {
					t.Fatalf("a view changed from %v to %v", inOldView, got)
				}
				at := now
				if to < view.Next {
					at = model[to-1].time + tuple.Time(rapid.IntRange(0, 1).Draw(t, "after"))
				}
				first := sort.Search(len(model), func(i int) bool { return model[i].time >= at })
				if got, want := view.Seek(at), max(uint64(first+1), view.Oldest); got != want {
					t.Fatalf("Seek(%d) = %d, want %d", at, got, want)
				}
			},
		})
	})
}

// A household's flows: 200 rows a second, among 20 devices and 2,000 servers.
func TestTwoHoursOfFlowsFit(t *testing.T) {
	const seconds, perSecond, bytesPerRow = 7200, 200, 32
	random := rand.New(rand.NewPCG(1, 2))
	var local, remote []string
	for i := range 2000 {
		local, remote = append(local, fmt.Sprint("192.168.1.", 100+i%20)), append(remote, fmt.Sprintf("203.0.%d.%d", 100+i/150, 100+i%150))
	}
	r, rows := New(standard.Flows.Schema, seconds*perSecond*bytesPerRow), tuple.NewBatch(standard.Flows.Schema)
	for second := range seconds {
		rows.Reset()
		for range perSecond {
			row, upload := rows.Extend(1), random.IntN(2)
			rows.SetTime(row, tuple.Time(second+1)*1e9-1)
			rows.SetInt(row, 0, 6+11*random.Int64N(2))
			rows.SetText(row, 1+2*upload, local[random.IntN(len(local))])
			rows.SetInt(row, 2+2*upload, 1024+random.Int64N(64000))
			rows.SetText(row, 3-2*upload, remote[int(float64(len(remote))*random.Float64()*random.Float64()*random.Float64())])
			rows.SetInt(row, 4-2*upload, 443)
			rows.SetInt(row, 5, random.Int64N(5000))
			rows.SetInt(row, 6, random.Int64N(7_000_000))
		}
		add(r, rows)
		packAll(r)
	}
	t.Logf("%.1f bytes a row", float64(r.Bytes())/float64(r.Next()-r.Oldest()))
	if r.Oldest() != 1 {
		t.Errorf("%d rows did not fit", r.Oldest()-1)
	}
}

// Blocks share their words, so those that never held a text may still keep it in memory.
func TestRewritingLeavesNoBlockWithTheOldText(t *testing.T) {
	schema := tuple.NewSchema(tuple.Column{Name: "site", Type: tuple.String})
	r := New(schema, 1<<20)
	for _, site := range []string{"secret.example", "other.example"} {
		rows := tuple.NewBatch(schema)
		rows.Extend(2 * maxBlockRows)
		for row := range rows.Len() {
			rows.SetText(row, 0, site)
		}
		add(r, rows)
	}
	sealed := r.Sealed()
	for _, block := range sealed.Blocks {
		block, replace := sealed.Rewritten(block, func(rows *tuple.Batch) (changed bool) {
			for row := range rows.Len() {
				if rows.Text(row, 0) == "secret.example" {
					rows.SetText(row, 0, "")
					changed = true
				}
			}
			return changed
		})
		if replace {
			r.Swap(block)
		}
	}
	if raw := slices.ContainsFunc(r.sealed, func(b Block) bool { return b.raw != nil }); raw || len(r.unpacked) > 0 || len(r.open.TextBytes()) > 0 {
		t.Errorf("a block is raw: %v; %d wait to be packed; the open one has the text %q", raw, len(r.unpacked), r.open.TextBytes())
	}
}
