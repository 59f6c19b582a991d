package cache_test

import (
	"fmt"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/testing/compat"
	"github.com/hwcache/hwcache/tuple"
)

// A standard stream never gains a column, which would break a program that publishes its events whole.
// The other tables may, at the end, and with a default so that a row needs no more values than it did.
func TestReleasedTables(t *testing.T) {
	b := open(t, cache.Options{}, "")
	var facts []string
	describe := func(name string) tuple.Table {
		table, ok := b.Table(name)
		if !ok {
			t.Fatalf("there is no %s", name)
		}
		for i, column := range table.Schema.Columns() {
			fact := fmt.Sprintf("%s column %02d %s %s", name, i+1, column.Name, column.Type)
			if column.Nullable {
				fact += " nullable"
			}
			if !column.Default.IsNull() {
				fact += fmt.Sprintf(" default %q", column.Default.String())
			}
			facts = append(facts, fact)
			if column.Alias != "" {
				facts = append(facts, fmt.Sprintf("%s column %02d is also named %s", name, i+1, column.Alias))
			}
		}
		return table
	}
	for _, name := range b.TableNames() {
		table := describe(name)
		needed := table.Schema.Len()
		for !table.Schema.Column(needed - 1).Default.IsNull() {
			needed--
		}
		facts = append(facts, fmt.Sprintf("%s persistent=%v, a row needs %d values", name, table.Persistent, needed))
		if !table.Persistent {
			facts = append(facts, fmt.Sprintf("%s has %d columns", name, table.Schema.Len()))
		}
	}
	for _, name := range []string{"hwcache.tables", "hwcache.automata", "hwcache.queries"} {
		describe(name)
	}
	b.run("create table S (n integer) on overload keep counts; create table T (n integer) on overload keep sample")
	describe("S_shed")
	describe("T_shed")
	compat.Hold(t, "testdata/released_tables.txt", facts)
}

// BWUsage has gained a column since the original cache, as any persistent one may in a later release.
func TestAProgramOutlastsANewColumn(t *testing.T) {
	b := open(t, cache.Options{}, streamS+`insert into BWUsage values ('text', 1);
		create persistenttable BWUsage (ipaddr varchar primary key, bytes integer);
		insert into BWUsage (ipaddr, bytes) select 'selected', 2`)
	rows := tuple.NewBatch(tuple.NewSchema(tuple.Column{Type: tuple.String}, tuple.Column{Type: tuple.Int}))
	b.must(rows.Append(0, tuple.StringValue("batch"), tuple.IntValue(3)))
	b.insert("BWUsage", rows)
	b.must(b.outcome(`associate u with BWUsage; behavior {
		publish('BWUsage', 'published', 4);
		insert(u, Identifier('text'), Sequence('text', seqElement(lookup(u, Identifier('text')), 1) + 4)); }`, 0))
	b.expect("select ipaddr, bytes from BWUsage", "selected 2; batch 3; published 4; text 5")
}

func TestNamesAreKeptForLaterReleases(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	for _, statement := range []string{"create table `HWCache.clients` (n integer)", "create stream `hwcache.x` as select istream(n) from S"} {
		wantError(t, second(b.Exec(b.ctx, statement)), "kept for the cache's own tables")
	}
}
