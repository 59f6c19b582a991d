package cache_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// restart closes the cache and opens its folder again.
func (b *fixture) restart(options cache.Options) *fixture {
	b.t.Helper()
	b.must(b.Close())
	options.Clock = b.clock
	return open(b.t, options, "")
}

func (b *fixture) expectRunning(workers int) {
	b.t.Helper()
	status := b.Status()
	for _, w := range append(status.Automata, status.Queries...) {
		workers--
		if w.Stopped {
			b.t.Errorf("%s has stopped: %s", w.Name, w.LastFault)
		}
	}
	if workers != 0 {
		b.t.Errorf("got %+v and %+v", status.Automata, status.Queries)
	}
}

func TestAnAutomatonComesBackAfterAStreamThatIsNewerThanItsName(t *testing.T) {
	options := cache.Options{Dir: t.TempDir()}
	b := open(t, options, streamS)
	b.register(cache.AutomatonSpec{Name: "x", Save: true, Source: "subscribe s to S; behavior { }"})
	b.run("create stream D as select istream(n) from S")
	b.register(cache.AutomatonSpec{Name: "x", Save: true, Source: "subscribe d to D; behavior { }"})
	b.restart(options).expectRunning(2)
}

func TestWhatReadsAProvidedStreamComesBackWithIt(t *testing.T) {
	const provided = "create stream D as select istream(n) from S"
	options := cache.Options{Dir: t.TempDir()}
	b := open(t, options, streamS+"create table Out (n integer)")
	b.must(b.ExecScript(b.ctx, cache.ScriptSpec{Source: provided, Provided: true}))
	b.run("create stream E as select istream(n + 1 as n) from D")
	b.register(cache.AutomatonSpec{Name: "x", Save: true, Source: "subscribe e to E; behavior { publish('Out', e.n); }"})
	for _, capacity := range []int64{48 << 20, 64 << 10, 64 << 10} {
		b = b.restart(options)
		b.must(b.ExecScript(b.ctx, cache.ScriptSpec{Source: provided, Provided: true}))
		b.expectRunning(3)
		b.insert("S", numbers(1, 1))
		b.drain()
		b.expect("select n from Out", "2")
		if got := b.table("E").Capacity; got != capacity {
			t.Errorf("E has a capacity of %d", got)
		}
		b.run("alter table E capacity 64 KiB")
	}
}

func TestANamedStreamComesBackAsItWasAltered(t *testing.T) {
	options := cache.Options{Dir: t.TempDir()}
	b := open(t, options, streamS+`create stream D on overload keep counts as select istream(n) from S;
		alter table D on overload block; drop table D_shed; alter table D on overload keep sample`)
	b = b.restart(options)
	b.expectRunning(1)
	b.expect("select count(weight) from D_shed", "0")
}

func TestAStreamThatCannotStartLeavesNoArchiveBehind(t *testing.T) {
	same := cache.Function{Name: "same", Params: []tuple.Type{tuple.Int}, Result: tuple.Int, Call: func(args []tuple.Value) (tuple.Value, error) { return args[0], nil }}
	for _, removal := range []string{"drop stream D", "create table d (n integer); drop table d"} {
		dir := t.TempDir()
		b := open(t, cache.Options{Dir: dir, Functions: []cache.Function{same}}, streamS+"create stream D archived as select istream(same(n) as n) from S")
		b.insert("S", numbers(0, 3))
		b.drain()
		b = b.restart(cache.Options{Dir: dir})
		b.run(removal + "; create table D (a varchar, b real) archived")
		b.expect("select count(*) from D", "0")
	}
}

func TestAnUnsavedAutomatonHidesNoSavedOne(t *testing.T) {
	options := cache.Options{Dir: t.TempDir()}
	b := open(t, options, counting)
	b.register(cache.AutomatonSpec{Name: "x", Save: true, Source: "subscribe s to S; associate p with P; initialization { lookup(p, Identifier(0)); } behavior { }"})
	b.run("delete from P where k = 0")
	b = b.restart(options)
	b.register(cache.AutomatonSpec{Name: "x", Source: "subscribe s to S; behavior { }"}).Stop()
	b.must(b.Unregister(b.ctx, "x"))
}

func TestCreatingAFailedStreamAgainRestartsIt(t *testing.T) {
	const create = "create stream D as select istream(checked(n) as n) from S"
	checked := cache.Function{Name: "checked", Params: []tuple.Type{tuple.Int}, Result: tuple.Int, Call: func(args []tuple.Value) (tuple.Value, error) {
		if args[0].Int() == 0 {
			return tuple.Value{}, errors.New("zero")
		}
		return args[0], nil
	}}
	b := open(t, cache.Options{Functions: []cache.Function{checked}}, streamS+create)
	reader := b.listen("subscribe d to D; behavior { send(d.n); }")
	b.insert("S", numbers(0, 1))
	b.drain()
	b.run(create)
	b.insert("S", numbers(5, 1))
	b.drain()
	reader.expect(t, "5")
	if queries := b.Status().Queries; len(queries) != 1 || queries[0].Stopped {
		t.Errorf("got %+v", queries)
	}
}

func TestAnAutomatonThatCannotStartIsKept(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, counting)
	b.register(cache.AutomatonSpec{Name: "x", Save: true, Source: "subscribe s to S; associate p with P; initialization { lookup(p, Identifier(0)); } behavior { }"})
	b.run("delete from P where k = 0")
	for range 2 {
		b.must(b.Close())
		b = open(t, cache.Options{Dir: dir}, "")
		if s := b.automaton("x"); !s.Stopped || !strings.HasPrefix(s.LastFault, "x.gapl:1:") {
			t.Errorf("got %+v", s)
		}
	}
	b.must(b.Unregister(b.ctx, "x"))
	b.must(b.Close())
	if automata := open(t, cache.Options{Dir: dir}, "").Status().Automata; automata != nil {
		t.Errorf("got %+v", automata)
	}
}
