package cache_test

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"sync"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// These are the mistakes of a program that embeds a cache. Each gives an error, and does no harm.

// everyCall makes each call that takes a context, and returns their errors by name.
func (b *fixture) everyCall(ctx context.Context) map[string]error {
	definition, _ := b.Table("S")
	definition.Name = "New"
	return map[string]error{
		"Backup":      b.Backup(ctx, b.t.TempDir()+"/backup"),
		"Create":      b.Create(ctx, definition),
		"Drain":       b.Drain(ctx),
		"Exec select": second(b.Exec(ctx, "select * from S")),
		"Exec insert": second(b.Exec(ctx, "insert into S values (1)")),
		"Exec delete": second(b.Exec(ctx, "delete from P")),
		"ExecScript":  b.ExecScript(ctx, cache.ScriptSpec{}),
		"Feed":        second(b.Feed(ctx, cache.FeedOptions{})),
		"Insert":      second(b.Insert(ctx, "S", numbers(0, 1))),
		"Register":    second(b.Register(ctx, cache.AutomatonSpec{Source: "subscribe s to S; behavior { }"})),
		"Start":       second(b.prepare("select istream(n) from S").Start(ctx, nil, discard)),
		"Subscribe":   second(b.Subscribe(ctx, "S", cache.SubscribeOptions{})),
		"Unregister":  b.Unregister(ctx, "x"),
		"Upsert":      second(b.Upsert(ctx, "P", numbers(0, 1))),
	}
}

const streamAndTable = streamS + "create persistenttable P (k integer primary key); insert into P values (7)"

func TestCallsWithAnEndedContextDoNothing(t *testing.T) {
	inBothModes(t, func(t *testing.T, options cache.Options) {
		options.Dir = t.TempDir()
		b := open(t, options, streamAndTable)
		b.register(cache.AutomatonSpec{Name: "x", Source: "subscribe s to S; behavior { }"})
		ctx, cancel := context.WithCancel(b.ctx)
		cancel()
		for call, err := range b.everyCall(ctx) {
			if !errors.Is(err, context.Canceled) {
				t.Errorf("%s: got %v", call, err)
			}
		}
		b.expect("select (select count(*) from S), k, (select count(*) from hwcache.automata) from P", "0 7 1")
	})
}

func TestUseAfterClose(t *testing.T) {
	inBothModes(t, func(t *testing.T, options cache.Options) {
		options.Dir = t.TempDir()
		b := open(t, options, streamAndTable)
		automaton, feed := b.register(cache.AutomatonSpec{Name: "x", Source: "subscribe s to S; behavior { }"}), b.liveFeed()
		query, err := b.prepare("select istream(n) from S").Start(b.ctx, nil, discard)
		b.must(err)
		subscription, err := b.Subscribe(b.ctx, "S", cache.SubscribeOptions{})
		b.must(err)
		b.must(b.Close())
		b.must(b.Close())
		automaton.Stop()
		query.Stop()

		calls := b.everyCall(b.ctx)
		calls["Automaton.Err"], calls["Query.Err"] = automaton.Err(), query.Err()
		calls["Feed.Insert"], calls["Feed.Advance"] = feed.Insert("S", numbers(0, 1)), feed.Advance(b.Now())
		calls["Next"] = second(subscription.Next(b.ctx))
		for call, err := range calls {
			if !errors.Is(err, cache.ErrClosed) {
				t.Errorf("%s: got %v", call, err)
			}
		}
		if status := b.Status(); len(status.Automata)+len(status.Queries) > 0 {
			t.Errorf("Status has %+v", status)
		}
	})
}

func TestUseOfWhatIsClosedOrGone(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	closed, err := b.Subscribe(b.ctx, "S", cache.SubscribeOptions{})
	b.must(err)
	orphan, err := b.Subscribe(b.ctx, "S", cache.SubscribeOptions{})
	b.must(err)
	feed := b.liveFeed()
	b.must(errors.Join(closed.Close(), closed.Close(), feed.Close(), feed.Close()))
	for _, err := range []error{second(closed.Next(b.ctx)), feed.Insert("S", numbers(0, 1)), feed.Advance(1)} {
		if !errors.Is(err, cache.ErrClosed) {
			t.Errorf("got %v", err)
		}
	}
	b.run("drop table S")
	if _, err := orphan.Next(b.ctx); !errors.Is(err, cache.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestAMissingTableIsNotFound(t *testing.T) {
	b := open(t, cache.Options{}, streamAndTable)
	for _, statement := range []string{
		"select * from Nope", "explain select * from S, Nope", "show table Nope", "create stream T as select istream(n) from Nope",
		"insert into Nope values (1)", "insert into S select n from Nope", "delete from Nope", "delete from P where k in (select n from Nope)",
		"alter table Nope archived", "drop table Nope",
	} {
		if _, err := b.Exec(b.ctx, statement); !errors.Is(err, cache.ErrNotFound) || !errors.As(err, new(*cache.SourceError)) {
			t.Errorf("%s: got %v", statement, err)
		}
	}
	if _, err := b.Exec(b.ctx, "with W as (select n from S) select nope from W"); err == nil || errors.Is(err, cache.ErrNotFound) {
		t.Errorf("got %v", err)
	}
}

func TestWrongArguments(t *testing.T) {
	b := open(t, cache.Options{}, streamS+"create table Two (n integer, m integer)")
	words := tuple.NewBatch(tuple.NewSchema(tuple.Column{Name: "n", Type: tuple.String}))
	b.must(errors.Join(words.Append(0, tuple.StringValue("1")), words.Append(0, tuple.StringValue("two"))))
	continuous, foreign := b.prepare("select istream(n) from S"), open(t, cache.Options{}, streamS).Snapshot()
	create := func(columns ...tuple.Column) error {
		return b.Create(b.ctx, tuple.Table{Name: "T", Schema: tuple.NewSchema(columns...)})
	}
	for i, test := range []struct {
		err  error
		want string
	}{
		{second(b.Insert(b.ctx, "S", nil)), "NewBatch"},
		{second(b.Insert(b.ctx, "S", new(tuple.Batch))), "NewBatch"},
		{second(b.Insert(b.ctx, "S", words)), "row 2: column n"},
		{second(b.Insert(b.ctx, "Two", numbers(0, 1))), "insert into Two"},
		{second(b.Exec(b.ctx, "select ?")), "1 question mark"},
		{second(continuous.Exec(b.ctx)), "is continuous"},
		{second(continuous.Start(b.ctx, nil, nil)), "needs an emit"},
		{second(continuous.With(cache.StatementOptions{Snapshot: b.Snapshot()}).Start(b.ctx, nil, discard)), "no new rows"},
		{second(b.prepare("select 1").Start(b.ctx, nil, discard)), "only a continuous"},
		{second(b.prepare("select n from S").With(cache.StatementOptions{Snapshot: foreign}).Exec(b.ctx)), "not of the statement's cache"},
		{second(b.Register(b.ctx, cache.AutomatonSpec{Save: true})), "needs a name"},
		{b.Create(b.ctx, tuple.Table{Name: "T"}), "at least one column"},
		{create(tuple.Column{Name: "a"}), "no type"},
		{create(tuple.Column{Name: "a", Type: tuple.Int, Alias: "tstamp"}), "cannot be named tstamp"},
		{create(tuple.Column{Name: "a", Type: tuple.Int}, tuple.Column{Name: "b", Type: tuple.Int, Alias: "A"}), "two columns named A"},
		{b.Finish(b.ctx), "only a replay"},
		{second(cache.Open(cache.Options{QueryBytes: -1})), "negative"},
	} {
		t.Run(fmt.Sprint(i), func(t *testing.T) { wantError(t, test.err, test.want) })
	}
	b.expect("select count(*) from S", "0")
}

func TestTheLargestLimitsMeanNone(t *testing.T) {
	inBothModes(t, func(t *testing.T, o cache.Options) {
		o.StreamBytes, o.TableBytes, o.AutomatonBytes, o.QueryBytes, o.QueryTimeout = math.MaxInt64, math.MaxInt64, math.MaxInt64, math.MaxInt64, math.MaxInt64
		b := open(t, o, streamAndTable+"; create table T (n integer)")
		a := b.register(cache.AutomatonSpec{Source: "subscribe s to S; int i; behavior { while (i < 20000) { publish('T', i); i += 1; } }"})
		b.insert("S", numbers(0, 1))
		b.drain()
		b.must(a.Err())
		b.expect("select count(*) from T, P", "20000")
	})
}

func TestWhatACallbackMayDo(t *testing.T) {
	b := open(t, cache.Options{Dir: t.TempDir()}, streamAndTable+"; create table T (n integer)")
	a := b.register(cache.AutomatonSpec{
		Source: "subscribe s to S; associate p with P; behavior { remove(p, Identifier(7)); send(s.n); }",
		OnSend: func(sends []cache.Send) error {
			subscription, err := b.Subscribe(b.ctx, "P", cache.SubscribeOptions{Snapshot: true})
			if err != nil {
				return err
			}
			return errors.Join(subscription.Close(), b.ExecScript(b.ctx, cache.ScriptSpec{
				Source: "insert into P values (8); insert into T select k from P; select * from hwcache.automata",
			}))
		},
	})
	b.insert("S", numbers(0, 1))
	b.drain()
	b.must(a.Err())
	_, err := b.prepare("select n from T").Run(b.ctx, nil, func(*tuple.Batch) error { return second(b.Exec(b.ctx, "alter table T capacity 1 MiB")) })
	b.must(err)
	b.expect("select n from T", "8")
}

// A callback must not do these. If it does, they wait for it only as long as their context lasts.
func TestACallThatWaitsForItsCallerEndsWithItsContext(t *testing.T) {
	spec := cache.AutomatonSpec{Name: "x", Save: true, Source: "subscribe s to S; behavior { send(s.n); }"}
	for name, call := range map[string]func(context.Context, *cache.Cache) error{
		"Drain":      func(ctx context.Context, c *cache.Cache) error { return c.Drain(ctx) },
		"Register":   func(ctx context.Context, c *cache.Cache) error { return second(c.Register(ctx, spec)) },
		"Unregister": func(ctx context.Context, c *cache.Cache) error { return c.Unregister(ctx, "x") },
	} {
		t.Run(name, func(t *testing.T) {
			inBothModes(t, func(t *testing.T, options cache.Options) {
				b, outcome, reentrant := open(t, options, streamS), make(chan error, 1), spec
				reentrant.OnSend = func([]cache.Send) error {
					ctx, cancel := context.WithTimeout(b.ctx, 20*time.Millisecond)
					defer cancel()
					outcome <- call(ctx, b.Cache)
					return nil
				}
				b.register(reentrant)
				b.insert("S", numbers(0, 1))
				mustReturn(t, func() { wantError(t, <-outcome, "deadline") })
				b.drain()
				b.run("create table T (n integer)")
			})
		})
	}
}

// testing.T.Fatal is the usual way to do this.
func TestACallbackThatEndsItsGoroutine(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	a := b.register(cache.AutomatonSpec{
		Source:  "subscribe s to S; behavior { send(1); }",
		OnSend:  func([]cache.Send) error { runtime.Goexit(); return nil },
		OnFault: func(error) { runtime.Goexit() },
	})
	b.insert("S", numbers(0, 1))
	mustReturn(t, func() { <-a.Done() })
	wantError(t, a.Err(), "ended its goroutine")
	b.drain()
}

// A fragile accumulator panics in the method that it names.
type fragile string

func (f fragile) panicIn(method string) {
	if string(f) == method {
		panic("boom")
	}
}

func (f fragile) Add([]tuple.Value) error      { f.panicIn("Add"); return nil }
func (f fragile) Merge(cache.Accumulator)      { f.panicIn("Merge") }
func (f fragile) Result() (tuple.Value, error) { f.panicIn("Result"); return tuple.Value{}, nil }
func (f fragile) Bytes() int64                 { f.panicIn("Bytes"); return 0 }

func TestAPanicInAFunctionFailsItsStatement(t *testing.T) {
	integer := []tuple.Type{tuple.Int}
	options := cache.Options{Dir: t.TempDir(), Functions: []cache.Function{{
		Name: "explode", Params: integer, Result: tuple.Int, Call: func([]tuple.Value) (tuple.Value, error) { panic("boom") },
	}}}
	for _, method := range []fragile{"New", "Add", "Merge", "Result", "Bytes"} {
		options.Aggregates = append(options.Aggregates, cache.Aggregate{
			Name: "in_" + string(method), Params: integer, Result: tuple.Int, New: func() cache.Accumulator { method.panicIn("New"); return method },
		})
	}
	b := open(t, options, streamAndTable)
	for _, statement := range []string{
		"select explode(1)", "update P set k = explode(k)",
		"select in_new(k) from P", "select in_add(k) from P", "select in_result(k) from P", "select in_bytes(k) from P",
	} {
		wantError(t, second(b.Exec(b.ctx, statement)), "panicked: boom")
	}
	query, err := b.prepare("select in_merge(n) from S [range 3 seconds slide 1 second]").Start(b.ctx, nil, discard)
	b.must(err)
	for range 2 {
		b.insert("S", numbers(0, 1))
		b.wait(time.Second)
	}
	wantError(t, query.Err(), "in_merge panicked: boom")
	b.run("update P set k = k + 1")
	b.expect("select k from P", "8")
}

func TestChangingABatchAfterwardsChangesNoTable(t *testing.T) {
	b := open(t, cache.Options{}, streamS)
	rows := numbers(1, 2)
	b.insert("S", rows)
	rows.SetInt(0, 0, -1)
	result := b.expect("select n from S", "1; 2")
	result.Rows.SetInt(0, 0, -1)
	subscription, err := b.Subscribe(b.ctx, "S", cache.SubscribeOptions{Snapshot: true})
	b.must(err)
	events, err := subscription.Next(b.ctx)
	b.must(err)
	b.must(events.Rows.Append(0, tuple.IntValue(-1)))
	b.insert("S", numbers(3, 1))
	b.expect("select n from S", "1; 2; 3")
}

func TestAManualClockLosesNoMove(t *testing.T) {
	var clock cache.ManualClock
	var movers sync.WaitGroup
	alarm := clock.Alarm(morning)
	for range 4 {
		movers.Go(func() {
			for range 1000 {
				clock.Add(time.Second)
			}
		})
	}
	movers.Wait()
	<-alarm
	if moved := clock.Now().Sub(time.Time{}); moved != 4000*time.Second {
		t.Errorf("it moved by %s", moved)
	}
}
