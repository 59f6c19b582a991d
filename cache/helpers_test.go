package cache_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

var morning = time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC)

// A fixture is a cache under test, on a manual clock.
type fixture struct {
	*cache.Cache
	t     testing.TB
	ctx   context.Context
	clock *cache.ManualClock
}

func open(t testing.TB, options cache.Options, script string) *fixture {
	t.Helper()
	clock, _ := options.Clock.(*cache.ManualClock)
	if clock == nil {
		clock = cache.NewManualClock(morning)
	}
	options.Clock, options.Location = clock, time.UTC
	c, err := cache.Open(options)
	if err != nil {
		t.Fatal(err)
	}
	ctx, cancel := context.WithTimeout(t.Context(), 2*time.Minute)
	b := &fixture{c, t, ctx, clock}
	t.Cleanup(func() { cancel(); _ = c.Close() })
	b.run(script)
	return b
}

func (b *fixture) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b *fixture) run(script string) {
	b.t.Helper()
	b.must(b.ExecScript(b.ctx, cache.ScriptSpec{Source: script}))
}

func (b *fixture) drain() {
	b.t.Helper()
	b.must(b.Drain(b.ctx))
}

// wait moves the clock, and lets everything catch up.
func (b *fixture) wait(d time.Duration) {
	b.t.Helper()
	b.clock.Add(d)
	b.drain()
}

// expect checks a select's rows, written as "a b; c d".
func (b *fixture) expect(query, want string, params ...tuple.Value) cache.Result {
	b.t.Helper()
	result, err := b.Exec(b.ctx, query, params...)
	b.must(err)
	if got := strings.Join(lines(result.Rows), "; "); got != want {
		b.t.Errorf("%s\n got %.500s\nwant %s", query, got, want)
	}
	return result
}

func lines(rows *tuple.Batch) (all []string) {
	for row := range rows.Len() {
		all = append(all, line(rows.Values(row, nil)))
	}
	return all
}

func line(values []tuple.Value) string { return strings.Trim(fmt.Sprint(values), "[]") }

// numbers returns rows of one integer column, counting up from first.
func numbers(first, n int) *tuple.Batch {
	rows := tuple.NewBatch(tuple.NewSchema(tuple.Column{Name: "n", Type: tuple.Int}))
	rows.Extend(n)
	for row := range n {
		rows.SetInt(row, 0, int64(first+row))
	}
	return rows
}

func (b *fixture) insert(table string, rows *tuple.Batch) {
	b.t.Helper()
	_, err := b.Insert(b.ctx, table, rows)
	b.must(err)
}

// A journal collects lines from any goroutine.
type journal struct {
	mu    sync.Mutex
	lines []string
}

func (l *journal) add(lines ...string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.lines = append(l.lines, lines...)
}

func (l *journal) all() []string {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clone(l.lines)
}

func (l *journal) String() string { return strings.Join(l.all(), "; ") }

func (l *journal) onSend(sends []cache.Send) error {
	for _, send := range sends {
		l.add(line(send.Values))
	}
	return nil
}

func (l *journal) expect(t testing.TB, want string) {
	t.Helper()
	if got := l.String(); got != want {
		t.Errorf("\n got %.500s\nwant %s", got, want)
	}
}

func (b *fixture) register(spec cache.AutomatonSpec) *cache.Automaton {
	b.t.Helper()
	a, err := b.Register(b.ctx, spec)
	b.must(err)
	return a
}

// listen registers an automaton and returns the journal of its sends.
func (b *fixture) listen(source string) *journal {
	b.t.Helper()
	sends := new(journal)
	b.register(cache.AutomatonSpec{Source: source, OnSend: sends.onSend})
	return sends
}

// follow starts a continuous select and returns the journal of its rows.
func (b *fixture) follow(query string) *journal {
	b.t.Helper()
	statement, err := b.Prepare(query)
	b.must(err)
	rows := new(journal)
	_, err = statement.Start(b.ctx, nil, func(chunk *tuple.Batch) error { rows.add(lines(chunk)...); return nil })
	b.must(err)
	return rows
}

// stall registers an automaton on the stream S, which sends at its first event and stays in that send until released.
func (b *fixture) stall() (release func()) {
	b.t.Helper()
	stalled, released := make(chan struct{}), make(chan struct{})
	b.register(cache.AutomatonSpec{
		Name:   "slow",
		Source: "subscribe s to S; bool sent; behavior { if (!sent) send(s.n); sent = true; }",
		OnSend: func([]cache.Send) error { close(stalled); <-released; return nil },
	})
	release = sync.OnceFunc(func() { close(released) })
	b.t.Cleanup(release)
	b.insert("S", numbers(0, 1))
	<-stalled
	return release
}

func (b *fixture) automaton(name string) cache.WorkerStatus {
	b.t.Helper()
	all := b.Status().Automata
	i := slices.IndexFunc(all, func(s cache.WorkerStatus) bool { return s.Name == name })
	if i < 0 {
		b.t.Fatalf("Status does not list %s", name)
	}
	return all[i]
}

func (b *fixture) table(name string) cache.TableStatus {
	b.t.Helper()
	all := b.Status().Tables
	i := slices.IndexFunc(all, func(s cache.TableStatus) bool { return s.Name == name })
	if i < 0 {
		b.t.Fatalf("Status does not list %s", name)
	}
	return all[i]
}

func inBothModes(t *testing.T, test func(*testing.T, cache.Options)) {
	t.Run("wall", func(t *testing.T) { test(t, cache.Options{}) })
	t.Run("replay", func(t *testing.T) { test(t, cache.Options{Replay: true}) })
}

func second[T any](_ T, err error) error { return err }

func discard(*tuple.Batch) error { return nil }

func (b *fixture) prepare(text string) *cache.Statement {
	b.t.Helper()
	statement, err := b.Prepare(text)
	b.must(err)
	return statement
}

func wantError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("got the error %v, want one with %q", err, part)
		}
	}
}
