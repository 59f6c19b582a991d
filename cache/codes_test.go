package cache_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// An automaton finds rows and entries by its keys' codes, and overwrites rows in place. Meanwhile keys come and
// go, selects share the table's pages, and the two streams give one text different codes. The model is a Go map.
func TestLookupsByCodeAgreeWithAMap(t *testing.T) {
	inBothModes(t, func(t *testing.T, options cache.Options) {
		b := open(t, options, `create table A (k varchar, n integer); create table B (k varchar, n integer);
			create persistenttable T (k varchar primary key, n integer)`)
		mismatches := b.listen(`subscribe a to A; subscribe b to B; associate t with T; map m = Map(int); identifier k; int n;
			behavior {
				if (currentTopic() == 'A') { k = Identifier(a.k); n = a.n; } else { k = Identifier(b.k); n = b.n; }
				if (hasEntry(t, k) != hasEntry(m, k)) send(String(k));
				if (n == 0) { remove(t, k); remove(m, k); } else {
					if (hasEntry(m, k)) insert(m, k, lookup(m, k) + n); else insert(m, k, n);
					if (hasEntry(t, k)) n += seqElement(lookup(t, k), 1);
					insert(t, k, Sequence(String(k), n));
					if (n != lookup(m, k)) send(String(k), n);
				}
			}`)
		random, model, puts := rand.New(rand.NewPCG(1, 2)), map[string]int64{}, int64(0)
		stream, _ := b.Table("A")
		for round := range 30 {
			rows := tuple.NewBatch(stream.Schema)
			for range 1500 {
				key, n := fmt.Sprint("host", random.IntN(200)), random.Int64N(700)
				b.must(rows.Append(0, tuple.StringValue(key), tuple.IntValue(n)))
				if n == 0 {
					delete(model, key)
				} else {
					model[key] += n
					puts++
				}
			}
			b.insert([]string{"A", "B"}[random.IntN(2)], rows)
			b.drain()
			if round%3 == 2 {
				var want []string
				for _, key := range slices.Sorted(maps.Keys(model)) {
					want = append(want, fmt.Sprint(key, " ", model[key]))
				}
				b.expect("select k, n from T order by k", strings.Join(want, "; "))
			}
		}
		mismatches.expect(t, "")
		if got := b.table("T").Inserted; got != puts {
			t.Errorf("the status counts %d writes, want %d", got, puts)
		}
	})
}
