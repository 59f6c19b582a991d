package clients_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

func TestStatements(t *testing.T) {
	s, c := newSite(t)
	last := must(c.Insert(s.ctx, "T", numbered(1, 3, "\xff")))
	equal(t, must(c.Exec(s.ctx, "insert into T values (?, 'four')", tuple.IntValue(4))).Changed, 1)
	rows := must(c.Exec(s.ctx, "select n, s, tstamp, n / 2.0 as half, null from T where n = 3")).Rows
	equal(t, show(rows), fmt.Sprintf("[3 \xff %s 1.5 NULL]", last))
	equal(t, rows.Schema().Column(3).Name, "half")
	equal(t, must(c.Exec(s.ctx, "select s from T where n = 0")).Rows.Schema().String(), "(s varchar)")
	equal(t, must(c.Table(s.ctx, "urls")).Schema.Column(5).Alias, "hst")

	statement := must(c.Prepare(s.ctx, "select s from T where n = ?"))
	equal(t, fmt.Sprint(statement.Kind(), statement.Params(), statement.ReadOnly(), statement.Continuous()), "select1 true false")
	s.breakAll()
	must(c.Status(s.ctx)) // The client retries this call if it finds the connection broken.
	equal(t, show(must(statement.Exec(s.ctx, tuple.IntValue(4))).Rows), "[four]")
	check(statement.Close())
	_, err := statement.Exec(s.ctx, tuple.IntValue(4))
	is(t, err, clients.ErrClosed)
}

func TestErrors(t *testing.T) {
	s, c := newSite(t)
	_, err := c.Exec(s.ctx, "select n,\n  m from T")
	if located, ok := errors.AsType[*clients.SourceError](err); !ok || located.Line != 2 || located.Column != 3 || located.Error() != err.Error() {
		t.Errorf("%#v", err)
	}
	_, err = c.Exec(s.ctx, "select istream(n) from T")
	is(t, err, clients.ErrContinuous)
	_, err = c.Table(s.ctx, "Nowhere")
	is(t, err, clients.ErrNotFound)
	_, err = c.Exec(s.ctx, "insert into Allowances values ('a', 1), ('a', 2)")
	is(t, err, clients.ErrDuplicateKey)
	equal(t, errors.As(err, new(*clients.SourceError)) && !errors.Is(err, clients.ErrNotFound), true)
	_, err = clients.Dial(s.ctx, s.listener.Addr().String(), clients.Options{Token: "wrong"})
	is(t, err, clients.ErrDenied)
	_, err = c.Insert(s.ctx, "T", numbered(0, 17, strings.Repeat("x", 1<<20)))
	if !strings.Contains(fmt.Sprint(err), "the limit is 16777216") {
		t.Errorf("a large insert gave %v", err)
	}
	check(c.Drain(s.ctx))
	check(c.Close())
	is(t, c.Drain(s.ctx), clients.ErrClosed)
}

func TestQueryStreams(t *testing.T) {
	const count = 100_000
	s, c := newSite(t)
	s.insert(0, count)
	chunks, next := 0, int64(0)
	for chunk, err := range c.Query(s.ctx, "select n from T") {
		check(err)
		for row := range chunk.Rows.Len() {
			equal(t, chunk.Rows.Int(row, 0), next)
			next++
		}
		chunks++
		check(c.Drain(s.ctx)) // Other calls can use the connection while a query is open.
	}
	equal(t, next == count && chunks > 3, true)
	equal(t, must(c.Exec(s.ctx, "select n from T")).Rows.Int(count-1, 0), count-1)

	for range 70 { // More queries than the server lets a client keep open.
		for _, err := range c.Query(s.ctx, "select n from T") {
			check(err)
			break
		}
	}
	var last error
	for _, last = range c.Query(s.ctx, "select n from T") {
		s.breakAll()
	}
	is(t, last, clients.ErrInterrupted)
}

func TestContextCancelsAQueryInTheServer(t *testing.T) {
	s, c := newSite(t)
	s.insert(0, 5000)
	ctx, cancel := context.WithTimeout(s.ctx, 100*time.Millisecond)
	defer cancel()
	_, err := c.Exec(ctx, "select count(*) from T a, T b, T c where a.n + b.n + c.n < 0")
	is(t, err, context.DeadlineExceeded)
	ctx, cancel = context.WithTimeout(s.ctx, 20*time.Second) // Shorter than the server's own query timeout.
	defer cancel()
	check(c.Drain(ctx))
}

func TestGoroutinesShareAConnection(t *testing.T) {
	s, c := newSite(t)
	var group sync.WaitGroup
	for g := range int64(8) {
		group.Go(func() {
			for n := g * 100; n < g*100+100; n++ {
				must(c.Insert(s.ctx, "T", numbered(int(n), 1, "")))
				if got := show(must(c.Exec(s.ctx, "select n from T where n = ?", tuple.IntValue(n))).Rows); got != fmt.Sprint([]int64{n}) {
					t.Errorf("asked for %d and got %s", n, got)
				}
			}
		})
	}
	group.Wait()
	equal(t, len(must(c.Status(s.ctx)).Connections), 1)
}

func TestAnInterruptedWriteIsNeverRepeated(t *testing.T) {
	s, c := newSite(t)
	for cut := int64(1); ; cut++ {
		check(c.Drain(s.ctx))
		s.budget.Store(cut)
		_, err := c.Insert(s.ctx, "T", numbered(0, 1, ""))
		equal(t, s.count(), cut)
		if err == nil {
			equal(t, cut > 10, true)
			return
		}
		is(t, err, clients.ErrInterrupted)
	}
}

func TestPipeline(t *testing.T) {
	s, c := newSite(t)
	p := c.Pipeline(s.ctx)
	for n := range 5000 {
		check(p.Exec(fmt.Sprintf("insert into T values (%d, '')", 2*n)))
		check(p.Insert("T", numbered(2*n+1, 1, "")))
	}
	check(p.Wait())
	rows := must(c.Exec(s.ctx, "select n from T")).Rows
	for row := range 10_000 {
		equal(t, rows.Int(row, 0), int64(row))
	}
	check(p.Exec("insert into Nowhere values (1)"))
	err := p.Wait()
	equal(t, strings.HasPrefix(fmt.Sprint(err), "request 10001: "), true)
	is(t, p.Exec("insert into T values (0, '')"), err)

	p = c.Pipeline(s.ctx)
	s.budget.Store(1)
	check(p.Insert("T", numbered(0, 1, "")))
	is(t, p.Wait(), clients.ErrInterrupted)
}

func TestBatcher(t *testing.T) {
	s, c := newSite(t)
	events := must(c.Subscribe(s.ctx, "T", clients.SubscribeOptions{}))
	defer events.Close()
	b := must(c.Batcher(s.ctx, "T", clients.BatcherOptions{Rows: 64}))
	check(b.Add(tuple.IntValue(1), tuple.StringValue("alone")))
	equal(t, show(must(events.Next(s.ctx)).Rows), "[1 alone]") // The flush timer sends this row.
	equal(t, b.Add(tuple.StringValue("wrong")) != nil, true)
	for range 1000 {
		check(b.Add(tuple.IntValue(2), tuple.StringValue(strings.Repeat("x", 100))))
	}
	check(b.Close())
	equal(t, s.count(), 1001)
	is(t, b.Add(tuple.IntValue(3), tuple.StringValue("")), clients.ErrClosed)

	for _, upsert := range []bool{true, false} {
		b = must(c.Batcher(s.ctx, "Allowances", clients.BatcherOptions{Upsert: upsert}))
		check(b.Add(tuple.StringValue("a"), tuple.IntValue(1)))
		equal(t, b.Flush() == nil, upsert)
	}
}

func TestFeed(t *testing.T) {
	s, c := newSite(t)
	feed := must(c.Feed(s.ctx, clients.FeedOptions{Tables: []string{"T"}}))
	var sink populators.Sink = feed
	rows, at := numbered(1, 1, ""), s.cache.Now().Add(time.Second)
	rows.SetTime(0, at)
	check(sink.Insert("T", rows))
	equal(t, must(c.Exec(s.ctx, "select tstamp from T")).Rows.Tstamp(0, 0), at)
	s.breakAll()
	check(sink.Advance(at))
	equal(t, sink.Wants("T"), false)
	defer must(c.Subscribe(s.ctx, "T", clients.SubscribeOptions{})).Close()
	equal(t, sink.Wants("T"), true)
	check(feed.Close())
	is(t, sink.Insert("T", rows), clients.ErrClosed)
}
