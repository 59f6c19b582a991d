package cql_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/internal/lang/cql/split"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

const daddrColumn = 3

type standardCatalog struct{}

func (standardCatalog) Table(name string) (tuple.Table, bool) { return standard.Find(name) }
func (standardCatalog) TableNames() []string                  { return nil }

// divideByDaddr expands W to a sliding window.
func divideByDaddr(t *testing.T, text string) (cql.Division, error) {
	t.Helper()
	src := diag.Source{Name: "job", Text: strings.ReplaceAll(text, "[W]", "[range 3 seconds slide 2 seconds]")}
	parsed, err := syntax.ParseOne(src, syntax.Options{})
	if err != nil {
		t.Fatal(err)
	}
	return cql.Divide(src, parsed.Tree.(*ast.Select), standardCatalog{}, func(table tuple.Table) split.Placement {
		return split.Placement{Divided: !table.Persistent, Key: map[string][]int{"Flows": {daddrColumn}}[table.Name]}
	}, cql.Options{})
}

var (
	dividedStart = tuple.Time(1000 * time.Second)
	dividedEnd   = dividedStart.Add(20 * time.Second)
)

func runDivided(t *testing.T, q *cql.Query, inputs ...*tuple.Batch) *tuple.Batch {
	t.Helper()
	out := tuple.NewBatch(q.Schema())
	r, err := q.Start(cql.Start{Now: dividedStart, Emit: func(rows *tuple.Batch) error { return out.AppendRows(rows, 0, rows.Len()) }})
	for second := dividedStart; err == nil && second < dividedEnd; second = second.Add(time.Second) {
		for _, rows := range inputs {
			for row := 0; err == nil && row < rows.Len(); row++ {
				if rows.Time(row).Truncate(time.Second) == second {
					err = r.Push(0, rows, row, row+1)
				}
			}
		}
		if err == nil {
			err = r.Advance(second.Add(time.Second))
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return out
}

func dividedLines(batches ...*tuple.Batch) (lines []string) {
	for _, rows := range batches {
		for row := range rows.Len() {
			lines = append(lines, fmt.Sprint(rows.Time(row), rows.Values(row, nil)))
		}
	}
	return lines
}

func TestPartitionsGiveWhatOneQueryDoes(t *testing.T) {
	random, all := rand.New(rand.NewPCG(1, 2)), tuple.NewBatch(standard.Flows.Schema)
	parts := []*tuple.Batch{tuple.NewBatch(all.Schema()), tuple.NewBatch(all.Schema()), tuple.NewBatch(all.Schema())}
	for i := range 12000 {
		n := func(limit int64) tuple.Value { return tuple.IntValue(random.Int64N(limit)) }
		daddr := tuple.StringValue(fmt.Sprint("d", n(40)))
		row := []tuple.Value{n(3), tuple.StringValue(fmt.Sprint("s", n(30))), tuple.IntValue(int64(i)), daddr, n(5), n(9), n(1500)}
		for _, rows := range []*tuple.Batch{all, parts[function.Fingerprint(row[daddrColumn:daddrColumn+1])%3]} {
			if err := rows.Append(dividedStart.Add(time.Duration(i)*700*time.Microsecond), row...); err != nil {
				t.Fatal(err)
			}
		}
	}
	for text, cut := range map[string]bool{
		"select istream(daddr, nbytes) from Flows where nbytes > 1490":                                                             false,
		"select daddr, last(nbytes), count(*) from Flows [W] group by dport, daddr":                                                false,
		"select istream(distinct daddr) from Flows":                                                                                false,
		"select daddr, sum(nbytes) from Flows [partition by daddr rows 2 slide 1 second] group by daddr":                           false,
		"select b.daddr, count(*) from Flows a [W] join Flows b [W] on a.daddr = b.daddr and a.nbytes = b.nbytes group by b.daddr": false,
		"select daddr from Flows [W] except select daddr from Flows [W] where nbytes > 1495":                                       false,

		"select daddr, count(*) from Flows group by time / 2, daddr":                                                                           false,
		"select daddr, count(*) from Flows [session 100 millis] group by daddr":                                                                false,
		"select sum(nbytes) from Flows [partition by daddr rows 7 slide 7]":                                                                    false,
		"select sport, lag(nbytes) over (partition by daddr order by tstamp) from Flows":                                                       false,
		"select * from (select sport, rank() over (partition by daddr order by nbytes) as r from Flows) where r < 3":                           false,
		"select a.sport, b.sport from Flows a join Flows b on a.daddr = b.daddr and b.tstamp - a.tstamp between 1 and interval 3 millis":       false,
		"select daddr, max(n) from (select daddr, count(*) as n from Flows group by time, daddr) [W] group by daddr":                           false,
		"select * from Flows match_recognize (partition by daddr measures A.sport as sport pattern (A B B) define B as nbytes > prev(nbytes))": false,

		"select tb, dport, count(*), avg(nbytes) from Flows group by time / 2 as tb, dport":                                                          true,
		"select istream(count(distinct proto)) from Flows group by time_bucket(interval 3 seconds, tstamp)":                                          true,
		"select dport, rank() over (partition by tb order by n) from (select tb, dport, sum(nbytes) as n from Flows group by time / 2 as tb, dport)": true,
		"select daddr, rank() over (order by sum(nbytes)) from Flows [W] group by daddr":                                                             true,
		"select sum(nbytes) from (select nbytes from Flows where proto = 1) [W]":                                                                     true,
		"select wtime(*), count(*), sum(nbytes), avg(nbytes), min(nbytes), max(nbytes), min(saddr) from Flows [W]":                                   true,
		"select dport + 1, sum(nbytes / 4.0), round(stddev(nbytes), 6) from Flows [W] group by 1 having count(*) > 600":                              true,
		"select proto, count(distinct saddr), sum(distinct nbytes) from Flows [W] group by proto":                                                    true,
		"select approx_count_distinct(sport), approx_count_distinct(saddr), approx_quantile(nbytes, 0.9) from Flows [W]":                             true,
		"select approx_top_k(saddr, 3, nbytes) from Flows [W]":                                                                                       true,
		"select nullif(proto, 0), sum(nbytes) from Flows [range unbounded slide 1 second] group by 1":                                                true,
		"select istream(distinct saddr) from Flows [W] where nbytes > 1490":                                                                          true,
		"select dstream(distinct saddr) from Flows [W] where nbytes > 1490":                                                                          true,
		"select distinct 1 from Flows [W]": true,
		"select daddr, sum(nbytes) as b from Flows [W] group by daddr order by b desc, daddr limit 3": true,
		"select saddr from Flows [W] order by nbytes desc, sport limit 3 offset 2":                    true,
		"select 1 from Flows [W] limit 2":                                                                                 true,
		"select max(b) from (select sum(nbytes) as b from Flows [W] group by daddr)":                                      true,
		"select max(b) from (select sum(nbytes) as b from Flows [W] group by saddr)":                                      true,
		"select count(*) from (select saddr from Flows [W] where proto = 1 union select daddr from Flows [W])":            true,
		"select a.dport, sum(b.npkts) from Flows a [W] join Flows b [W] using (daddr, nbytes) group by 1 order by 1 desc": true,
	} {
		t.Run(text, func(t *testing.T) {
			d, err := divideByDaddr(t, text)
			if err != nil || (d.Partial != nil) != cut {
				t.Fatalf("cut: %v, want %v; error: %v", d.Partial != nil, cut, err)
			}
			var results []*tuple.Batch
			for _, part := range parts {
				results = append(results, runDivided(t, map[bool]*cql.Query{false: d.Whole, true: d.Partial}[cut], part))
			}
			if cut {
				results = []*tuple.Batch{runDivided(t, d.Combining, results...)}
			}
			got, want := dividedLines(results...), dividedLines(runDivided(t, d.Whole, all))
			if !strings.Contains(text, "order by") || strings.Contains(text, " over ") {
				slices.Sort(got)
				slices.Sort(want)
			}
			if len(want) == 0 || !slices.Equal(got, want) {
				t.Errorf("got\n%.1000s\nwant\n%.1000s", strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		})
	}
}

func TestWhatCannotBeDividedIsRefused(t *testing.T) {
	for text, reason := range map[string]string{
		"select istream(count(*)) from Flows [range 1 minute]":                                          "no window has a SLIDE",
		"select count(*) from Flows [session 1 second] group by saddr":                                  "a session needs all its rows",
		"select count(*) from Flows [rows 5 slide 5]":                                                   "newest of all",
		"select count(*) from Flows group by tstamp":                                                    "buckets of under 1s",
		"select lag(nbytes) over (partition by saddr order by tstamp) from Flows":                       "add the stream's key to its PARTITION BY",
		"select sum(n) from (select tb, count(*) as n from Flows group by time as tb) group by tb / 60": "several of the buckets",
		"select max(n) from (select count(*) as n from Flows [W]) [W]":                                  "in a subquery that has a window",
		"select first(nbytes) from Flows [W]":                                                           "first(nbytes) depends on the order",
		"select saddr, count(*) from Flows [W] group by dport":                                          "last(saddr) depends on the order",
		"select saddr, count(*) from Flows [W]":                                                         "repeats an aggregate",
		"select sum(nbytes) from Flows [rows 5 slide 1 second]":                                         "newest of all",
		"select a.saddr from Flows a [W] join Flows b [W] on a.saddr = b.daddr":                         "other than their key",
		"select name from Flows [W] join Dns [W] on daddr = ipaddr":                                     "other than their key",
		"select hostname from Leases left join Flows [W] on daddr = ipaddr":                             "outer join",
		"select saddr from Flows [W] where nbytes > (select avg(nbytes) from Flows [W])":                "a subquery reads Flows",
		"select count(*) from Flows [W] having count(*) > (select count(*) from Leases)":                "a subquery follows",
		"select n from (select saddr, count(*) n from Flows [W] group by 1), Leases":                    "a join follows",
		"select saddr from Flows [W] intersect select daddr from Flows [W]":                             "the key in the same columns",
		"select saddr from Flows [W] union all select ipaddr from Leases":                               "only one side",
		"select count(*) from Leases [range unbounded slide 1 second]":                                  "no partitioned stream",
		"select istream(count(*)) from Flows [range 1 minute] group by lower(daddr)":                    "does not group on the key",
		"select istream(count(*)) from Leases right join Flows [now] on ipaddr=daddr group by ipaddr":   "does not group on the key",
	} {
		if _, err := divideByDaddr(t, text); err == nil || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s\ngot %v, want %q", text, err, reason)
		}
	}
}

func TestDividingNestedSubqueriesTakesLinearTime(t *testing.T) {
	text := "with w0 as (select dport from Flows [W])"
	for i := range 60 { // Work that doubled at each level would never finish.
		text += fmt.Sprintf(", w%d as (select dport + (select 1) as dport from w%d)", i+1, i)
	}
	if d, err := divideByDaddr(t, text+" select dport from w60"); err != nil || d.Cut != nil {
		t.Errorf("got the cut %v, %v", d.Cut, err)
	}
}
