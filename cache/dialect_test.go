package cache_test

import (
	"strings"
	"testing"

	"github.com/hwcache/hwcache/cache"
)

const staff = "create table E (dept varchar, `a\"b` integer);"

func (b *fixture) execIn(dialect cache.Dialect, text string) (cache.Result, error) {
	statement, err := b.PrepareIn(dialect, text)
	if err != nil {
		return cache.Result{}, err
	}
	return statement.Exec(b.ctx)
}

func TestDialectsDifferInDoubleQuotes(t *testing.T) {
	b := open(t, cache.Options{}, staff+`insert into E values ("eng", 7)`)
	const query = `select "dept" from E`
	for range 2 { // The second time, the statements are remembered ones.
		wantError(t, second(b.execIn(cache.DialectStandard, query)), "`dept`", "'dept'")
		for dialect, want := range map[cache.Dialect]string{cache.DialectOriginal: "dept", cache.DialectPostgres: "eng"} {
			result, err := b.execIn(dialect, query)
			b.must(err)
			if got := strings.Join(lines(result.Rows), "; "); got != want {
				t.Errorf("dialect %d gives %s, want %s", dialect, got, want)
			}
		}
	}
	b.must(second(b.execIn(cache.DialectPostgres, `insert into "E" ("a""b", "dept") values (8, 'o"ps')`)))
	b.expect("select dept from E where `a\"b` = 8", `o"ps`)
	wantError(t, second(b.execIn(cache.DialectPostgres, `insert into E values ("eng", 1)`)), "eng is not a value")
	wantError(t, second(b.PrepareIn(99, query)), "no dialect")
}

func TestASavedStreamKeepsTheMeaningOfItsQuotes(t *testing.T) {
	options := cache.Options{Dir: t.TempDir()}
	b := open(t, options, staff)
	b.must(second(b.execIn(cache.DialectOriginal, `create stream Strings as select "dept" as d from E`))) // stored as release 1 did
	b.must(second(b.execIn(cache.DialectPostgres, `create stream Names as select "dept" as d from E`)))
	b.must(b.Close())

	b = open(t, options, "insert into E values ('eng', 1)")
	b.drain()
	b.expect("select Strings.d, Names.d from Strings, Names", "dept eng")
}
