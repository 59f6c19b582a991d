package cache_test

import (
	"context"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// mustReturn fails the test if do hangs, which is how most faults in these tests show.
func mustReturn(t *testing.T, do func()) {
	t.Helper()
	done := make(chan struct{})
	go func() { defer close(done); do() }()
	select {
	case <-done:
	case <-time.After(hangTimeout):
		t.Fatal("it did not return")
	}
}

const hangTimeout = 30 * time.Second

// megabytes returns n rows (n integer, s varchar) of a mebibyte each.
func megabytes(n int) *tuple.Batch {
	rows := tuple.NewBatch(tuple.NewSchema(tuple.Column{Name: "n", Type: tuple.Int}, tuple.Column{Name: "s", Type: tuple.String}))
	rows.Extend(n)
	for row, text := 0, strings.Repeat("x", 1<<20); row < n; row++ {
		rows.SetText(row, 1, text)
	}
	return rows
}

func TestAPanicStopsOnlyItsWorker(t *testing.T) {
	for _, replay := range []bool{false, true} {
		b := open(t, cache.Options{Replay: replay}, streamS+"create persistenttable P (k integer primary key)")
		explode := func([]cache.Send) error { panic("boom") }
		_, err := b.Register(b.ctx, cache.AutomatonSpec{Source: "subscribe s to S; initialization { send(1); } behavior { }", OnSend: explode})
		wantError(t, err, "panic", "boom")

		sender := b.register(cache.AutomatonSpec{
			Source: "subscribe s to S; associate p with P; behavior { insert(p, Identifier(s.n), Sequence(s.n)); send(1); }",
			OnSend: explode, OnFault: func(error) { panic("again") },
		})
		statement, err := b.Prepare("select istream(n) from S")
		b.must(err)
		query, err := statement.Start(t.Context(), nil, func(*tuple.Batch) error { panic("boom") })
		b.must(err)
		bystander := b.listen("subscribe s to S; behavior { send(s.n); }")
		for n := range 2 {
			b.insert("S", numbers(n, 1))
			b.drain()
		}
		wantError(t, sender.Err(), "panic", "boom")
		wantError(t, query.Err(), "panic", "boom")
		bystander.expect(t, "0; 1")
		b.expect("select k from P", "0")
		b.expect("select count(*) from Sys where message contains 'again'", "1")
	}
}

type writerFunc func([]byte)

func (f writerFunc) Write(text []byte) (int, error) { f(text); return len(text), nil }

func TestPrintingHoldsNoTable(t *testing.T) {
	printing, resume := make(chan string, 1), make(chan struct{})
	defer close(resume)
	terminal := writerFunc(func(text []byte) { printing <- string(text); <-resume })
	b := open(t, cache.Options{Print: terminal}, streamS+"create persistenttable P (k integer primary key)")
	b.listen("subscribe s to S; associate p with P; behavior { insert(p, Identifier(s.n), Sequence(s.n)); print('hello'); }")
	b.insert("S", numbers(7, 1))
	if text := <-printing; text != "hello\n" {
		t.Errorf("it printed %q", text)
	}
	mustReturn(t, func() { b.expect("select k from P", "7") })
}

func TestAWaitForAnotherChangeEndsWithItsContext(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	entered, resume := make(chan struct{}), make(chan struct{})
	defer close(resume)
	go func() {
		_, _ = b.Register(b.ctx, cache.AutomatonSpec{
			Source: "subscribe s to S; initialization { send(1); } behavior { }",
			OnSend: func([]cache.Send) error { close(entered); <-resume; return nil },
		})
	}()
	<-entered
	ctx, cancel := context.WithTimeout(b.ctx, time.Millisecond)
	defer cancel()
	mustReturn(t, func() {
		_, err := b.Exec(ctx, "create table T (n integer)")
		wantError(t, err, "deadline")
	})
}

func TestClosingIsNoFault(t *testing.T) {
	b := open(t, cache.Options{}, "create table In1 (n integer); create table S (n integer, s varchar default '')")
	faults, sent := new(journal), make(chan struct{})
	waiter := b.register(cache.AutomatonSpec{
		Source:  "subscribe i to In1; behavior { publish('S', 1); send(1); }",
		OnSend:  func([]cache.Send) error { close(sent); return nil },
		OnFault: func(err error) { faults.add(err.Error()) },
	})
	release := b.stall()
	b.insert("S", megabytes(5))
	b.insert("In1", numbers(0, 1))
	<-sent
	go func() {
		for waiter.Err() == nil {
			runtime.Gosched()
		}
		release()
	}()
	mustReturn(t, func() { _ = b.Close() })
	faults.expect(t, "")
}
