package machine_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"unsafe"
	"weak"

	"github.com/hwcache/hwcache/vm"
)

const megabyte = 1 << 20

// everyKind starts a program with a variable of each kind, and a string of 1 KiB.
const everyKind = `subscribe e to Nums; int i; string s = 'x', t; sequence q = Sequence(); iterator it;
	map ints = Map(int), texts = Map(string), seqs = Map(sequence), windows = Map(window);
	window w = Window(int, ROWS, 100000000), rows = Window(sequence, SECS, 10);
	initialization { while (length(s) < 1024) s = String(s, s); }`

func liveHeap() int64 {
	var stats runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&stats)
	return int64(stats.HeapAlloc)
}

// TestUnboundedGrowthFaults also holds the charge against what the heap really grew by.
func TestUnboundedGrowthFaults(t *testing.T) {
	const limit = 4 * megabyte
	for _, body := range []string{
		"s = String(s, s);",
		"append(q, i);",
		"append(q, s); insert(seqs, 'k', q);",
		"insert(ints, Identifier(i), i);",
		"insert(ints, Identifier(s, i), i);",
		"insert(texts, Identifier(i), s);",
		"insert(seqs, Identifier(i), Sequence(s, i));",
		"insert(seqs, Identifier(i), Sequence());",
		"insert(windows, Identifier(i), Window(int, ROWS, 1));",
		"frequent(ints, Identifier(i), 1000000000);",
		"append(w, i); stdDev(w);",
		"append(rows, Sequence(i, s), e.tstamp);",
	} {
		m, _ := start(t, everyKind+"behavior { while (true) { i += 1; "+body+" } }", vm.Options{MaxBytes: limit})
		before := liveHeap()
		// A saved automaton goes on after a fault, and must not creep past the cap.
		for range 20 {
			if err := runAll(m, nums(0)); err == nil || !strings.Contains(err.Error(), "bytes of memory, and the limit is 4194304") {
				t.Fatalf("%s: got %v", body, err)
			}
		}
		m.Release()
		if grown := liveHeap() - before; grown < limit/3 || grown > limit*3/2 || m.Bytes() < limit/3 || m.Bytes() > limit+limit/16 {
			t.Errorf("%s: the heap grew by %d bytes, and %d are charged", body, grown, m.Bytes())
		}
		runtime.KeepAlive(m)
	}
}

func TestValuesOnTheStackCount(t *testing.T) {
	many := strings.Repeat("String(s, 1), ", 2000)
	m, _ := start(t, everyKind+"behavior { q = Sequence("+many+"0); }", vm.Options{MaxBytes: megabyte})
	if err := runAll(m, nums(0)); err == nil || !strings.Contains(err.Error(), "memory") {
		t.Errorf("got %v", err)
	}
}

func TestCompiledPatternsCount(t *testing.T) {
	for count, want := range map[int]string{6: "<nil>", 10: "memory"} {
		m, _ := start(t, everyKind+"behavior {"+strings.Repeat("matches('', '.{1000}');", count)+"}", vm.Options{MaxBytes: megabyte})
		if err := runAll(m, nums(0)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%d patterns: got %v", count, err)
		}
	}
}

// One string named many times takes no memory until it is copied.
func TestRowsAndPrintedTextAreLimited(t *testing.T) {
	// With the 32 bytes of its value, s is 1 MiB.
	head := "subscribe e to Nums; string s = '" + strings.Repeat("x", megabyte-32) + "';"
	times := func(n int) string { return "s" + strings.Repeat(", s", n-1) }
	for body, want := range map[string]string{
		"send(" + times(64) + ");":                     "<nil>",
		"send(" + times(63) + ", String(s, 1));":       "this row needs at least 67108865 bytes, and the limit is 67108864",
		"publish('T', Sequence(" + times(5000) + "));": "this row needs at least",
		"print(Sequence(" + times(5000) + "));":        "this text needs at least",
	} {
		m, _ := start(t, head+"behavior {"+body+"}", vm.Options{MaxBytes: 100 * megabyte})
		if err := runAll(m, nums(0)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%.30s: got %.200v", body, err)
		}
	}
}

func TestDefaultCap(t *testing.T) {
	for mebibytes, want := range map[int64]string{62: "<nil>", 68: "bytes of memory, and the limit is 67108864"} {
		m, _ := start(t, everyKind+`behavior {
			while (length(s) < 1048576) s = String(s, s);
			while (i < e.n) { i += 1; insert(texts, Identifier(i), s); }
		}`, vm.Options{})
		if err := runAll(m, nums(mebibytes)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%d MiB: got %v", mebibytes, err)
		}
	}
}

func TestGarbageDoesNotCount(t *testing.T) {
	for _, body := range []string{
		"t = String(s, i);",
		"ints = Map(int); insert(ints, s, i);",
		"insert(ints, Identifier(s, i), i); remove(ints, Identifier(s, i - 100));",
		"insert(texts, Identifier(i % 100), String(s, i));",
		"insert(seqs, Identifier(i % 100), Sequence(s, i));",
		"append(rows, Sequence(s), tstampDelta(e.tstamp, i, false)); it = Iterator(rows);",
		"if (i < 200) append(q, s); insert(seqs, Identifier(i % 1000), q);", // one sequence, held many times
	} {
		m, _ := start(t, everyKind+"behavior { while (i < 20000) { i += 1; "+body+" } }", vm.Options{MaxBytes: megabyte})
		if err := runAll(m, nums(0)); err != nil {
			t.Errorf("%s: %v", body, err)
		}
	}
}

func TestDroppingALargeMapMakesRoom(t *testing.T) {
	m, _ := start(t, everyKind+`behavior {
		if (e.n == 0) seqs = Map(sequence);
		i = 0;
		while (i < e.n) { i += 1; insert(seqs, Identifier(i), Sequence(i)); }
	}`, vm.Options{MaxBytes: megabyte})
	if err := runAll(m, nums(1_000_000)); err == nil {
		t.Fatal("the large map did not fault")
	}
	if err := runAll(m, nums(0, 3000)); err != nil {
		t.Error(err)
	}
}

func TestReleaseLetsGoOfTheBatch(t *testing.T) {
	m, host := start(t, `subscribe e to Mixed; associate scores with Scores;
		string s; identifier k; event<Mixed> saved; sequence q, grown = Sequence(), stored = Sequence();
		map texts = Map(string), seqs = Map(sequence); window w = Window(string, ROWS, 2), rows = Window(sequence, ROWS, 2);
		initialization { insert(seqs, 'stored', stored); }
		behavior {
			if (saved) { send(s, k, saved.s, q, grown, stored, lookup(texts, k), lookup(seqs, k), winElement(w, 0), winElement(rows, 0)); return; }
			s = e.s; k = Identifier(e.s); saved = e; q = Sequence(1, e.s); q = Sequence(e.s);
			append(grown, e.s); append(lookup(seqs, 'stored'), e.s); append(w, e.s); append(rows, q);
			insert(texts, k, e.s); insert(seqs, k, Sequence(e.s));
			if (!hasEntry(scores, e.s)) send(e.s);
		}`, vm.Options{})
	rows := batch("Mixed")
	rows.Grow(1, 1024) // or the allocator would pack the text with other things
	rows.SetText(rows.Extend(1), 2, "a")
	text, cells := weak.Make(unsafe.StringData(rows.Text(0, 2))), weak.Make(rows)
	if err := runAll(m, rows); err != nil {
		t.Fatal(err)
	}
	m.Release()
	runtime.GC()
	if text.Value() != nil || cells.Value() != nil {
		t.Error("the machine still refers to the batch")
	}

	rows = batch("Mixed")
	rows.Extend(1)
	if err := runAll(m, rows); err != nil || host.Lines[1] != strings.TrimSpace(strings.Repeat(`"a" `, 10)) {
		t.Errorf("got %s, %v", host.Lines, err)
	}
}
