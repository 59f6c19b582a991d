package cache

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

func wantRows(t *testing.T, c *Cache, cql string, params []tuple.Value, want ...string) {
	t.Helper()
	result, err := c.Exec(t.Context(), cql, params...)
	if err != nil {
		t.Fatal(err)
	}
	if got := rowLines(result.Rows); !slices.Equal(got, want) {
		t.Errorf("%s: got %q, want %q", cql, got, want)
	}
}

func TestStatementsDescribeThemselves(t *testing.T) {
	c, _ := statementCache(t, Options{})
	for cql, want := range map[string]string{
		"select ?, ?":                                 "select 2 true false",
		"select istream(a) from T":                    "select 0 true true",
		"explain select istream(a) from T":            "explain 0 true false",
		"create stream S as select istream(a) from T": "create 0 false false",
		"insert into T values (1)":                    "insert 0 false false",
		"insert into T values (?)":                    "insert 1 false false",
		"update T set a = 1":                          "update 0 false false",
		"delete from T":                               "delete 0 false false",
		"alter table T archived":                      "alter 0 false false",
		"drop table T":                                "drop 0 false false",
		"show tables":                                 "show 0 true false",
		"unregister x":                                "unregister 0 false false",
		`register "" 127.0.0.1 1 s`:                   "register 0 false false",
	} {
		s, err := c.Prepare(cql)
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(s.Kind(), " ", s.Params(), s.ReadOnly(), s.Continuous()); got != want {
			t.Errorf("%s: got %s, want %s", cql, got, want)
		}
	}
}

func TestParametersAreValuesOfAnyType(t *testing.T) {
	c, _ := statementCache(t, Options{}, "create persistent table P (k text primary key, n integer)")
	key := tuple.StringValue("'); drop table P; --")
	for _, cql := range []string{"insert into P (n, k) values (?, ?)", "update P set n += ? where k = ?"} {
		if result, err := c.Exec(t.Context(), cql, tuple.IntValue(2), key); err != nil || result.Changed != 1 || result.Time == 0 || result.Rows != nil {
			t.Fatalf("%s: %+v, %v", cql, result, err)
		}
	}
	wantRows(t, c, "select k, n / ? from P", []tuple.Value{tuple.IntValue(8)}, key.Text()+" | 0")
	wantRows(t, c, "select k, n / ? from P", []tuple.Value{tuple.RealValue(8)}, key.Text()+" | 0.5")
	wantRows(t, c, "select k, n / ? from P", []tuple.Value{{}}, key.Text()+" | NULL")
	if _, err := c.Exec(t.Context(), "insert into P values ('a', 1)", key); !strings.Contains(fmt.Sprint(err), "0 question marks, but was given 1 parameter") {
		t.Errorf("got %v", err)
	}
}

func TestPreparedStatementFollowsTheCatalog(t *testing.T) {
	c, _ := statementCache(t, Options{})
	s, err := c.Prepare("select a from T")
	if err != nil {
		t.Fatal(err)
	}
	for _, typ := range []tuple.Type{tuple.Int, tuple.String} {
		if _, err := s.Run(t.Context(), nil, nil); err == nil {
			t.Fatal("it ran without its table")
		}
		if _, err := c.Exec(t.Context(), fmt.Sprintf("create table T (a %s)", typ)); err != nil {
			t.Fatal(err)
		}
		var got tuple.Type
		if _, err := s.Run(t.Context(), nil, func(rows *tuple.Batch) error { got = rows.Schema().Column(0).Type; return nil }); err != nil || got != typ {
			t.Fatalf("got %s, %v; want %s", got, err, typ)
		}
		if _, err := c.Exec(t.Context(), "drop table T"); err != nil {
			t.Fatal(err)
		}
	}
}

func TestStatementErrorsKeepTheirPlaceAndCause(t *testing.T) {
	c, _ := statementCache(t, Options{}, "create persistent table P (k integer primary key)")
	const script = "insert into P values (1)\nnonsense\n  insert into P values (1)\ninsert into Q values (1); insert into P\nvalues (2),\n  ('x')\ninsert into P values (3)"
	var places []string
	var errs []error
	for s, err := range c.Script("x.cql", script) {
		if err == nil {
			_, err = s.Run(t.Context(), nil, nil)
		}
		if place, ok := errors.AsType[*SourceError](err); ok {
			places, errs = append(places, fmt.Sprintf("%s:%d:%d", place.File, place.Line, place.Column)), append(errs, err)
		}
	}
	if want := []string{"x.cql:2:1", "x.cql:3:3", "x.cql:4:13", "x.cql:6:4"}; !slices.Equal(places, want) {
		t.Fatalf("got %q, want %q", places, want)
	}
	if !errors.Is(errs[1], ErrDuplicateKey) || !errors.Is(errs[2], ErrNotFound) {
		t.Errorf("got %q", errs)
	}
	wantRows(t, c, "select k from P", nil, "1", "3")
}

func TestSelectEndsEarly(t *testing.T) {
	setup := []string{"create table T (a integer)", "insert into T values (1)" + strings.Repeat(", (1)", 2000)}
	const endless = "select count(*) from T x, T y, T z, T w where x.a + y.a + z.a + w.a < 0"
	c, _ := statementCache(t, Options{QueryTimeout: 10 * time.Millisecond}, setup...)
	if _, err := c.Exec(t.Context(), endless); !errors.Is(err, context.DeadlineExceeded) || !strings.Contains(err.Error(), "limit of 10ms") {
		t.Errorf("past its time: %v", err)
	}

	c, _ = statementCache(t, Options{QueryBytes: 1 << 20}, setup...)
	if _, err := c.Exec(t.Context(), "select x.a from T x, T y"); !strings.Contains(fmt.Sprint(err), "the limit is 1048576") {
		t.Errorf("past its memory: %v", err)
	}
	s, err := c.Prepare("select x.a from T x, T y, T z, T w")
	if err != nil {
		t.Fatal(err)
	}
	enough := errors.New("enough")
	if _, err := s.Run(t.Context(), nil, func(*tuple.Batch) error { return enough }); err != enough { //nolint:errorlint // it must come back as it is
		t.Errorf("refused by emit: %v", err)
	}
	ctx, cancel := context.WithCancel(t.Context())
	if _, err := s.Run(ctx, nil, func(*tuple.Batch) error { cancel(); return nil }); !errors.Is(err, context.Canceled) {
		t.Errorf("cancelled: %v", err)
	}
	if _, err := s.Run(t.Context(), nil, func(*tuple.Batch) error { return c.Close() }); !errors.Is(err, ErrClosed) {
		t.Errorf("closed: %v", err)
	}
}

func TestConcurrentUpdatesLoseNothing(t *testing.T) {
	c, _ := statementCache(t, Options{}, "create persistent table P (k integer primary key, n integer)", "insert into P values (1, 0)")
	var writers sync.WaitGroup
	for _, cql := range slices.Repeat([]string{"update P set n += 1 where k = 1", "update P set n = (select max(n) from P) + 1"}, 4) {
		writers.Go(func() {
			for range 50 {
				if _, err := c.Exec(t.Context(), cql); err != nil {
					t.Error(err)
				}
			}
		})
	}
	writers.Wait()
	wantRows(t, c, "select n from P", nil, "400")
}

func TestStartedSelectEmitsUntilStopped(t *testing.T) {
	c, _ := statementCache(t, Options{}, "create table T (a integer)")
	s, err := c.Prepare("select istream(a) from T where a > ?")
	if err != nil {
		t.Fatal(err)
	}
	var got []string
	query, err := s.Start(t.Context(), []tuple.Value{tuple.IntValue(1)}, func(rows *tuple.Batch) error {
		got = append(got, rowLines(rows)...)
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	for range 2 {
		if _, err := c.Exec(t.Context(), "insert into T values (1), (2), (3)"); err != nil {
			t.Fatal(err)
		}
		if err := c.Drain(t.Context()); err != nil {
			t.Fatal(err)
		}
		query.Stop()
	}
	if !slices.Equal(got, []string{"2", "3"}) || query.Err() != nil {
		t.Errorf("got %q, %v", got, query.Err())
	}
}

func flowInserts() []string {
	inserts := make([]string, 1024)
	for i := range inserts {
		inserts[i] = fmt.Sprintf("insert into Flows values (6, '192.168.1.%d', %d, '10.0.0.2', 443, %d, %d)", i%250, 40000+i, i%30, 60*i)
	}
	return inserts
}

func TestTextInsertAllocatesLittle(t *testing.T) {
	c, _ := statementCache(t, Options{})
	inserts, ctx, i := flowInserts(), t.Context(), 0
	allocations := testing.AllocsPerRun(1000, func() {
		if _, err := c.Exec(ctx, inserts[i]); err != nil {
			t.Fatal(err)
		}
		i++
	})
	// There are none, except under the race detector, which empties pools at random. The parser would make 200.
	if allocations > 3 {
		t.Errorf("%v allocations", allocations)
	}
}

func BenchmarkTextInsert(b *testing.B) {
	inserts, ctx := flowInserts(), b.Context()
	run := func(s *Statement, err error) error {
		if err == nil {
			_, err = s.Run(ctx, nil, nil)
		}
		return err
	}
	for _, way := range []struct {
		name   string
		insert func(c *Cache, text string) error
	}{
		{"exec", func(c *Cache, text string) error { _, err := c.Exec(ctx, text); return err }},
		{"prepare", func(c *Cache, text string) error { return run(c.Prepare(text)) }},
	} {
		b.Run(way.name, func(b *testing.B) {
			c, err := Open(Options{})
			if err != nil {
				b.Fatal(err)
			}
			defer c.Close()
			for i := 0; b.Loop(); i++ {
				if err := way.insert(c, inserts[i%len(inserts)]); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
