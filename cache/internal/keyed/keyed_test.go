package keyed

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/tuple"
)

var schema = tuple.NewSchema(tuple.Column{Name: "key", Type: tuple.String}, tuple.Column{Name: "text", Type: tuple.String, Default: tuple.StringValue("none")})

func row(texts ...string) (values []tuple.Value) {
	for _, text := range texts {
		values = append(values, tuple.StringValue(text))
	}
	return values
}

// The model is the rows in order of writing. A third copy is kept up by differences alone, as the disk is.
func TestTableAgreesWithAList(t *testing.T) {
	testenv.Property(t, func(t *rapid.T) {
		table := New(schema, 1, 1<<30)
		var model, atFreeze [][]tuple.Value
		var frozen, saved Frozen
		disk := map[string]Row{}
		remove := func(key string) {
			model = slices.DeleteFunc(slices.Clone(model), func(r []tuple.Value) bool { return r[0].Text() == key })
		}
		keys := rapid.SliceOfN(rapid.StringMatching("[a-m]{0,2}"), 1, 60)
		same := func(rows []Row, want [][]tuple.Value) bool {
			return slices.EqualFunc(rows, want, func(r Row, w []tuple.Value) bool { return slices.Equal(r.Values, w) })
		}
		t.Repeat(map[string]func(*rapid.T){
			"put": func(t *rapid.T) {
				for _, key := range keys.Draw(t, "keys") {
					given := row(key, rapid.StringN(0, 3, -1).Draw(t, "text"))[:rapid.IntRange(1, 2).Draw(t, "length")]
					if had := slices.ContainsFunc(model, func(r []tuple.Value) bool { return r[0] == given[0] }); had != (table.Find(key) != nil) {
						t.Fatalf("Find(%q) is wrong", key)
					}
					if err := table.Put(given, 1); err != nil {
						t.Fatal(err)
					}
					remove(key)
					model = append(model, append(given, row("none")...)[:2])
				}
			},
			"remove": func(t *rapid.T) {
				for _, key := range keys.Draw(t, "keys") {
					table.Remove(key)
					remove(key)
				}
			},
			"freeze": func(*rapid.T) { frozen, atFreeze = table.Freeze(), model },
			"revert": func(*rapid.T) { table.Revert(frozen); model = atFreeze },
			"save": func(t *rapid.T) {
				now, want := table.Freeze(), map[string]Row{}
				for r := range now.RemovedSince(saved) {
					delete(disk, builtin.Key(r.Values[0]))
				}
				for r := range now.WrittenSince(saved) {
					disk[builtin.Key(r.Values[0])] = r
				}
				for r := range now.Rows() {
					want[builtin.Key(r.Values[0])] = r
				}
				saved = now
				if !maps.EqualFunc(disk, want, func(a, b Row) bool { return a.Stamp == b.Stamp && slices.Equal(a.Values, b.Values) }) {
					t.Fatalf("the disk has %v, want %v", disk, want)
				}
			},
			"": func(t *rapid.T) {
				var bytes int64
				for _, r := range model {
					bytes += table.rowBytes(r[0].Text()) + textBytes(r[1:])
				}
				if !same(slices.Collect(table.Rows()), model) || !same(slices.Collect(frozen.Rows()), atFreeze) || table.Len() != len(model) || table.Bytes() != bytes {
					t.Fatalf("got %v in %d bytes, want %v in %d", slices.Collect(table.Rows()), table.Bytes(), model, bytes)
				}
			},
		})
	})
}

func TestAFullTableRefusesToGrow(t *testing.T) {
	table := New(schema, 1, 1000)
	if err := table.Put(row("a", "x"), 1); err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{"a", "b"} {
		if err := table.Put(row(key, strings.Repeat("x", 1000)), 1); err == nil || !strings.Contains(err.Error(), "the limit is 1000") {
			t.Errorf("a long row with key %s: %v", key, err)
		}
	}
	if table.Len() != 1 || table.Find("a")[1].Text() != "x" {
		t.Errorf("the table changed to %v", slices.Collect(table.Rows()))
	}
}

func TestKeysCompareByValue(t *testing.T) {
	key := func(f float64) string { return builtin.Key(tuple.RealValue(f)) }
	if key(2.5) != "2.50000000" || key(math.Copysign(0, -1)) != key(0) || key(1e-9) == key(2e-9) {
		t.Errorf("got %s, %s and %s", key(2.5), key(math.Copysign(0, -1)), key(1e-9))
	}
}
