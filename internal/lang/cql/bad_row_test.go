package cql_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/tuple"
)

// textRows runs a query over a row for each second and text, and returns its rows and the errors that it reported.
func textRows(t *testing.T, text string, options cql.Options, texts ...string) (results, reported []string) {
	t.Helper()
	w := newWorld(t, "create table S (s varchar)")
	rows := w.rows("S")
	for i, s := range texts {
		if s != "" && rows.Append(epoch.Add(time.Duration(i)*time.Second), tuple.StringValue(s)) != nil {
			t.Fatal("cannot insert")
		}
	}
	running, err := w.mustPlan(t, text, options).Start(cql.Start{
		Now:      epoch,
		OnBadRow: func(err error) { reported = append(reported, err.Error()) },
		Emit: func(chunk *tuple.Batch) error {
			for row := range chunk.Len() {
				results = append(results, show(chunk.Values(row, nil)))
			}
			return nil
		},
	})
	if err != nil || running.Push(0, rows, 0, rows.Len()) != nil || running.Advance(epoch.Add(time.Minute)) != nil {
		t.Fatalf("%s did not run: %v", text, err)
	}
	return results, reported
}

func TestABadRowIsAsIfItNeverCame(t *testing.T) {
	for _, text := range []string{
		"select istream(s::int) from S",
		"select istream(s) from S where s::int > 1",
		"select count(*), sum(s::int) from S [range 1 minute slide 1 minute]",
		"select s::int, count(*) from S [range 1 minute slide 1 minute] group by 1",
		"select istream(count(*), max(s::int)) from S [range 1 minute]",
		"select istream(s) from S [partition by s::int rows 1] where s > ''  group by s",
		"select changes(sum(x::int)) from (select s as x from S [range 5 seconds] union all select '1' from S [range 0 seconds] where s <> 'x')",
		"select changes(a.s, b.s) from S a [range 5 seconds] left join (select s from S [range 5 seconds] where s <> 'x') b on a.s::int = b.s::int + 1",
		"select istream(count(*), sum(s::int)) from S group by time / 60",
		"select istream(sum(s::int) over (order by tstamp rows 1 preceding)) from S",
		"select istream(a.s, b.n) from S a [range 1 minute], (select 2 as n) b where a.s::int = b.n",
	} {
		for _, options := range []cql.Options{{}, {Plain: true}} {
			want, _ := textRows(t, text, options, "1", "2", "", "3")
			got, reported := textRows(t, text, options, "1", "2", "x", "3")
			if len(want) == 0 || !slices.Equal(got, want) || len(reported) == 0 || !strings.Contains(reported[0], `"x"`) {
				t.Errorf("%s: got %q, want %q; it reported %q", text, got, want, reported)
			}
			if !options.Plain && len(reported) != 1 {
				t.Errorf("%s: reported %d times", text, len(reported))
			}
		}
	}
}

func TestHistory(t *testing.T) {
	const unbounded = -1
	w := numbered(t, 0)
	for text, want := range map[string]time.Duration{
		"select istream(n) from S join P using (k)":                   0,
		"select sum(n) from S [range 1 minute slide 1 second]":        62 * time.Second,
		"select istream(a.n) from S a [range 5 seconds], S b [now]":   5 * time.Second,
		"select istream(sum(n)) from S":                               unbounded,
		"select istream(sum(n)) from S [rows 5]":                      unbounded,
		"select istream(n) from S [now] where k in (select k from S)": unbounded,
	} {
		watcher, err := w.watch(w.mustPlan(t, text, cql.Options{}))
		if err != nil {
			t.Fatal(err)
		}
		if got, bounded := watcher.History(); bounded != (want != unbounded) || bounded && got != want {
			t.Errorf("%s: got %v, %t", text, got, bounded)
		}
	}
}
