package cql_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/testing/vmtest"
	"github.com/hwcache/hwcache/tuple"
)

func joined(item string, n int, separator string) string {
	return item + strings.Repeat(separator+item, n-1)
}

// numberedList joins n copies of item, with # replaced by each number from 0.
func numberedList(item string, n int, separator string) string {
	items := make([]string, n)
	for i := range items {
		items[i] = strings.ReplaceAll(item, "#", fmt.Sprint(i))
	}
	return strings.Join(items, separator)
}

func TestLimitsOfAPlan(t *testing.T) {
	wide := "with w as (select " + joined("1", 1000, ",") + ") "
	for _, test := range []struct {
		query   func(n int) string
		most    int
		refusal string
	}{
		{func(n int) string { return joined("select 1", n, " union all ") }, 256, "257 SELECTs, and the limit is 256"},
		{func(n int) string { return "with " + numberedList("w# as (select 1)", n, ",") + " select 1" }, 256, "257 queries in one WITH, and the limit is 256"},
		{func(n int) string { return "select 1 from " + joined("P", n, ",") }, 32, "33 tables in one FROM, and the limit is 32"},
		{func(n int) string { return "select 1 from P" + strings.Repeat(" left join P on true", n) }, 256, "257 joins, and the limit is 256"},
		{func(n int) string { return wide + "select *" + strings.Repeat(",1", n-2000) + " from w, w" }, 2000, "2001 columns in one result, and the limit is 2000"},
		{func(n int) string {
			return wide + "select " + joined("1", n-19_500, ",") + " from (select " + joined("1", 500, ",") + "), " + joined("w", 19, ",")
		}, 20_000, "20001 columns, and the limit is 20000"},
		{func(n int) string { // Each use of the alias counts as 1,001 terms.
			return "select coalesce(" + joined("n", 999, ",") + ") as a from S where coalesce(" + joined("a", 198, ",") + strings.Repeat(",n", n-199_199) + ")"
		}, 200_000, "200001 terms, and the limit is 200000"},
		{func(n int) string {
			return "select " + strings.Repeat("~", 499) + "n as a from S where " + strings.Repeat("~", n-501) + "a"
		}, 1000, "1001 levels of nesting, and the limit is 1000"},
		{func(n int) string { return fmt.Sprintf("select count(*) from S [range 1 s slide %d ns]", 2_000_000-n) }, 1_000_000, "999.999µs is too short, and the limit is 1ms"},
		{func(n int) string { return fmt.Sprintf("select approx_top_k(n, %d) from S", n) }, 1000, "from 1 to 1000"},
		{func(n int) string { return "select k like '" + strings.Repeat("%", n) + "' from S" }, 16 << 10, "16385 bytes, and the limit is 16384"},
		{func(n int) string {
			return "select regexp_like(k, '" + strings.Repeat("(?:ab){500}", 49) + strings.Repeat("c", n-49_000) + "') from S"
		}, 50_000, "50001 steps, and the limit is 50000"},
	} {
		w := numbered(t, 0)
		if _, err := w.plan(test.query(test.most), cql.Options{}); err != nil {
			t.Errorf("at the limit of %d: %.200v", test.most, err)
		}
		if _, err := w.plan(test.query(test.most+1), cql.Options{}); !strings.Contains(fmt.Sprint(err), test.refusal) {
			t.Errorf("past the limit of %d: %.200v", test.most, err)
		}
	}
}

func TestLongLiteralsAndWideTablesAreMoreTerms(t *testing.T) {
	// The alias is 1,000 terms and each "a is null or" 1,003, which leaves 405 for the last literal.
	head := "select '" + strings.Repeat("x", 999*256) + "' as a from W where " + strings.Repeat("a is null or ", 198)
	for columns, most := range map[int]int{499: 405*256 - 1, 500: (405-198)*256 - 1} {
		w := newWorld(t, "create table W ("+numberedList("c# integer", columns-1, ",")+")") // The time column makes up the total.
		for size, want := range map[int]string{most: "<nil>", most + 1: "200001 terms, and the limit is 200000"} {
			if _, err := w.plan(head+"'"+strings.Repeat("x", size)+"' is null", cql.Options{}); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%d columns, %d bytes: got %.200v", columns, size, err)
			}
		}
	}
}

func TestAHeadingIsCutPast255Bytes(t *testing.T) {
	literal := func(size int) string { return "'" + strings.Repeat("x", size-2) + "'" }
	for item, want := range map[string]string{
		literal(255):           literal(255),
		literal(256):           "...",
		literal(250) + " || k": literal(250) + " || k",
		literal(251) + " || k": literal(251) + "...",
		literal(252) + " || k": literal(252) + "...",
		literal(253) + " || k": "...",
	} {
		if got := numbered(t, 0).mustPlan(t, "select "+item+" from S", cql.Options{}).Schema().Column(0).Name; got != want {
			t.Errorf("%d bytes: got %s, want %s", len(item), got, want)
		}
	}
}

func TestLimitsOfARun(t *testing.T) {
	w, longest := numbered(t, 0), tuple.StringValue(strings.Repeat("x", 16<<20))
	for items, want := range map[string]string{
		"length(s || '') from T":  "<nil>",
		"length(s || 'x') from T": "16777217 bytes, and the limit is 16777216",
		"s, s, s, s from T":       "<nil>",
		"s, s, s, s, 'x' from T":  "a row of the result has 67108865 bytes of text, and the limit is 67108864",
		"1 from T group by s, trim(s), ltrim(s), rtrim(s), iif(s > '', 'x', '')": "a key has 67108865 bytes of text, and the limit is 67108864",
		"regexp_like(s, '^y{63}') from T":                                        "<nil>",
		"regexp_like(s, '^y{64}') from T":                                        "16777216 bytes, and the limit for a pattern of 65 steps is 16519104",
		"round(0.5, 300), round(0.5, -300)":                                      "<nil>",
		"round(0.5, 301)":                                                        "301 digits, and the limit is 300",
		"'' ilike '" + strings.Repeat("%", 16<<10) + "'":                         "<nil>",
	} {
		q := w.mustPlan(t, "with T as (select ? as s) select "+items, cql.Options{}, longest)
		if _, err := w.run(q, longest); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.60s: got %.200v", items, err)
		}
	}
}

func TestRowIsNoLargerThanItsQuerysMemory(t *testing.T) {
	w, half := numbered(t, 0), tuple.StringValue(strings.Repeat("x", 5000))
	for items, want := range map[string]string{"s, s": "<nil>", "s, s, 'x'": "10001 bytes of text, and the limit is 10000"} {
		q := w.mustPlan(t, "select "+items+" from (select ? as s)", cql.Options{MaxBytes: 10_000}, half)
		if _, err := w.run(q, half); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", items, err)
		}
	}
}

func TestLongLiteralCountsAtEachUse(t *testing.T) {
	text := "select '" + strings.Repeat("x", 1<<20) + "' as a, 1 from S where " + joined("k = a", 100, " or ")
	if _, err := numbered(t, 0).plan(text, cql.Options{}); !strings.Contains(fmt.Sprint(err), "terms, and the limit is 200000") {
		t.Errorf("got %.200v", err)
	}
}

// megabyte is a short expression for a long string.
var megabyte = "replace('" + strings.Repeat("x", 1000) + "', 'x', '" + strings.Repeat("x", 1000) + "')"

// Without an early check, each of these would allocate 200 MB to 1 GB before its
// first chunk counted against the memory limit.
func TestLongStringsAreChargedAtOnce(t *testing.T) {
	const limit = 4 << 20
	w := numbered(t, 1000)
	long := tuple.StringValue(strings.Repeat("x", 1<<20))
	for _, text := range []string{
		"select " + numberedList("length(? || #)", 200, " + "),
		"select " + numberedList("regexp_like(k, '(?:ab){500}(?:cd){500}#')", 500, " or ") + " from S",
		"select count(*) from S group by ? || n",
		"select count(*) from S group by n, iif(n >= 0, ?, '')",
		"select count(distinct ? || n) from S",
		"select max(iif(n >= 0, ?, '')) from S group by n",
		"select s from (select iif(n >= 0, ?, '') as s from S [range 1 hour slide 1 hour])",
		"select count(*) from S [range 1 hour slide 1 hour] group by ? || n",
		"select istream(distinct ? || n) from S",
		"select n from S [partition by n, iif(n >= 0, ?, '') rows 1 slide 1 hour]",
	} {
		params := make([]tuple.Value, strings.Count(strings.ReplaceAll(text, "(?:", ""), "?"))
		for i := range params {
			params[i] = long
		}
		q := w.mustPlan(t, text, cql.Options{MaxBytes: limit}, params...)
		var err error
		bytes := vmtest.Allocated(func() {
			if !q.Continuous() {
				_, err = w.run(q, params...)
			} else if watcher, failure := w.watch(q, params...); failure == nil {
				err = watcher.push("S", w.rows("S"), 0, 1000)
			}
		})
		if !strings.Contains(fmt.Sprint(err), "and the limit is 4194304") || bytes > 16*limit {
			t.Errorf("%.70s: allocated %d bytes, and got %.200v", text, bytes, err)
		}
	}
}

func TestWorkOnLongStringsCanBeCancelled(t *testing.T) {
	w, stop := numbered(t, 1000), errors.New("stop")
	for _, plain := range []bool{false, true} {
		ctx, cancel := context.WithCancelCause(t.Context())
		calls := 0
		trip := function.Pure("trip", tuple.Bool, func([]tuple.Value) (tuple.Value, error) {
			calls++
			cancel(stop)
			return tuple.BoolValue(false), nil
		}, tuple.String)
		q := w.mustPlan(t, "select n from S where trip("+megabyte+" || n)", cql.Options{Functions: []*function.Scalar{trip}, Plain: plain})
		if err := q.Run(ctx, w, nil, nil); !errors.Is(err, stop) || calls != 1 {
			t.Errorf("got %v after %d rows", err, calls)
		}
	}
}

func TestPlanningDoesLittleOfTheWorkOnConstants(t *testing.T) {
	text := "select length(" + megabyte + ") as a from S where n in (" + joined("a", 1000, ",") + ")"
	w := numbered(t, 0)
	if bytes := vmtest.Allocated(func() { w.mustPlan(t, text, cql.Options{}) }); bytes > 128<<20 {
		t.Errorf("allocated %d bytes", bytes)
	}
}
