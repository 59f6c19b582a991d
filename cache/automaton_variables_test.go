package cache_test

import (
	"fmt"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
)

// everyKind keeps a value of each kind, of which some share a container, and sends them all.
const everyKind = `subscribe s to S;
	record Tally { int n; string last; }
	persistent int count = 100, starts;
	persistent real half; persistent bool odd; persistent tstamp first; persistent string text, never; persistent identifier id;
	persistent sequence all = Sequence(); persistent Tally even;
	persistent map tallies, same, recent = Map(window);
	persistent window rows = Window(sequence, ROWS, 5), timed = Window(real, SECS, 3);
	persistent window unused;
	initialization { tallies = Map(Tally); same = tallies; starts += 1; }
	behavior {
		identifier key = Identifier(s.n % 2);
		count += 1; half = s.n / 2.0; odd = !odd; text = String(text, s.n); id = key;
		if (count == 101) first = s.tstamp;
		append(all, String(s.n));
		if (!hasEntry(same, key)) { insert(same, key, Tally{}); insert(recent, key, Window(int, ROWS, 2)); }
		if (s.n == 0) even = lookup(tallies, key);
		lookup(tallies, key).n += 1; lookup(tallies, key).last = String(s.n);
		append(lookup(recent, key), s.n); append(rows, Sequence(s.n, text)); append(timed, half, s.tstamp);
		send(count, half, odd, first, text, never == NULL, id, all, even, mapSize(same), average(lookup(recent, key)), winElement(rows, 0), average(timed), unused == NULL);
	}`

func (b *fixture) save(name, source string) {
	b.t.Helper()
	b.register(cache.AutomatonSpec{Name: name, Save: true, Source: source})
}

// sendsOf inserts a row of S, and returns what a saved automaton sends for it.
func (b *fixture) sendsOf(name string, n int) string {
	b.t.Helper()
	sends, err := b.Subscribe(b.ctx, name, cache.SubscribeOptions{})
	b.must(err)
	defer sends.Close()
	b.insert("S", numbers(n, 1))
	b.wait(1100 * time.Millisecond)
	if fault := b.automaton(name).LastFault; fault != "" {
		b.t.Fatal(fault)
	}
	got, err := sends.Next(b.ctx)
	b.must(err)
	return line(got.Sends[0].Values)
}

func TestPersistentVariablesOutlastRestartsAndReplacements(t *testing.T) {
	dir := t.TempDir()
	steady, b := open(t, cache.Options{}, streamS), open(t, cache.Options{Dir: dir}, streamS)
	steady.save("x", everyKind)
	b.save("x", everyKind)
	for n := range 12 {
		switch n % 3 {
		case 0:
			b = b.reopen(dir, 0)
		case 1:
			b.save("x", everyKind+fmt.Sprint(" # ", n))
		}
		if got, want := b.sendsOf("x", n), steady.sendsOf("x", n); got != want {
			t.Fatalf("event %d:\n got %s\nwant %s", n, got, want)
		}
	}
	b.save("x", "subscribe s to S; persistent int starts; behavior { send(starts); }")
	if got := b.sendsOf("x", 0); got != "9" {
		t.Errorf("the initialization has counted %s starts, want 9", got)
	}
}

func TestAPersistentVariableComesBackOnlyToItsOwn(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, streamS)
	counter := func(declarations, value string) string {
		return "subscribe s to S; " + declarations + " behavior { n += 1; send(" + value + "); }"
	}
	expect := func(why, want string) {
		t.Helper()
		if got := b.sendsOf("x", 0); got != want {
			t.Errorf("%s: got %s, want %s", why, got, want)
		}
	}
	b.save("x", counter("persistent int n; persistent map m = Map(int); initialization { insert(m, 'a', 1); }", "n"))
	expect("at first", "1")
	b.save("X", counter("persistent int n = 50;", "n"))
	_, err := b.Register(b.ctx, cache.AutomatonSpec{Name: "x", Save: true, Source: counter("persistent int n; initialization { n += 7; n = n / (n - n); }", "n")})
	wantError(t, err, "zero")
	b = b.reopen(dir, 0)
	expect("after a replacement has failed", "2")
	b.save("x", counter("persistent int n; persistent map m = Map(real);", "n, mapSize(m)"))
	expect("with another type of element", "3 0")
	if log := strings.Join(b.all("select * from Sys"), "\n"); !strings.Contains(log, "its type has changed") {
		t.Errorf("the log has only %s", log)
	}
	b.save("x", counter("int n;", "n"))
	b.save("x", counter("persistent int n;", "n"))
	expect("after a version without it", "1")
	b.must(b.Unregister(b.ctx, "x"))
	b = b.reopen(dir, 0)
	b.save("x", counter("persistent int n;", "n"))
	expect("after it was unregistered", "1")
}

func TestPersistentVariablesAreSavedWithTheTables(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, streamS+"create persistent table Total (k integer primary key, n integer); create persistent table Other (k integer primary key)")
	b.save("x", `subscribe s to S; associate t with Total; persistent int n;
		behavior { if (s.n < 0) send(n - lookup(t, '0').n); else { n += 1; insert(t, '0', Sequence(0, n)); } }`)
	b.insert("S", numbers(0, 1))
	b.drain()
	var writer sync.WaitGroup
	writer.Go(func() {
		for range 2000 {
			_, _ = b.Insert(b.ctx, "S", numbers(0, 100))
		}
	})
	defer writer.Wait()
	for i := range 3 {
		b.run(fmt.Sprintf("insert into Other values (%d)", i))
		crashed := open(t, cache.Options{Dir: crash(t, dir)}, "")
		if got := crashed.sendsOf("x", -1); got != "0" {
			t.Errorf("the variable is %s ahead of the table", got)
		}
	}
}
