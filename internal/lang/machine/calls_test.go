package machine_test

import (
	"fmt"
	"runtime"
	"strings"
	"testing"
	"unsafe"
	"weak"

	"github.com/hwcache/hwcache/internal/testing/vmtest"
	"github.com/hwcache/hwcache/vm"
)

func TestFaultShowsTheCalls(t *testing.T) {
	m, _ := start(t, `subscribe e to Nums;
function int share(int n) { return 100 / n; }
function report(int n) { send(share(1), share(n)); }
behavior { report(e.n); send(1 / (e.n - 1)); }`, vm.Options{})
	want := `x.gapl:2:40: division by zero
  function int share(int n) { return 100 / n; }
                                         ^
  in share, called at x.gapl:3:41
  in report, called at x.gapl:4:12`
	if err := runAll(m, nums(0)); fmt.Sprint(err) != want {
		t.Errorf("got:\n%v\nwant:\n%s", err, want)
	}
	if err := runAll(m, nums(1)); err == nil || strings.Contains(err.Error(), "called at") {
		t.Errorf("a fault after the calls have returned: %v", err)
	}
}

// callChain defines f0 with the given body, and f1 to fN, each of which calls the one before it some times.
func callChain(body string, depth, times int) string {
	source := "function f0() {" + body + "}\n"
	for i := 1; i <= depth; i++ {
		source += fmt.Sprintf("function f%d() { %s}\n", i, strings.Repeat(fmt.Sprintf("f%d(); ", i-1), times))
	}
	return source
}

func TestLongTraceIsCut(t *testing.T) {
	for depth, ending := range map[int]string{19: "in f19, called at x.gapl:21:12", 20: "in f19, called at x.gapl:21:18\n  and 1 more"} {
		m, _ := start(t, "subscribe e to Nums;"+callChain("1 / e.n;", depth, 1)+fmt.Sprintf("behavior { f%d(); }", depth), vm.Options{})
		if err := runAll(m, nums(0)); !strings.HasSuffix(fmt.Sprint(err), ending) {
			t.Errorf("depth %d: got %v", depth, err)
		}
	}
}

func TestCallsCountAsTurns(t *testing.T) {
	// With no loop at all, this would make 2^61 calls.
	m, _ := start(t, "subscribe e to Nums;"+callChain("", 60, 2)+"behavior { f60(); }", vm.Options{})
	if err := runAll(m, nums(0)); !strings.Contains(fmt.Sprint(err), "limit of 10000000 turns") {
		t.Errorf("got %v", err)
	}

	m, _ = start(t, `subscribe e to Nums;
		function spin(int n) { int i; while (i < n) i += 1; }
		behavior { spin(5000000); spin(e.n); }`, vm.Options{})
	if err := runAll(m, nums(4_999_998)); err != nil {
		t.Errorf("at the limit: %v", err)
	}
	if err := runAll(m, nums(4_999_999)); !strings.Contains(fmt.Sprint(err), "limit of 10000000 turns") {
		t.Errorf("over the limit: got %v", err)
	}
}

func TestCallsAndRecordsAllocateNothing(t *testing.T) {
	vmtest.OnBothEngines(t, countAllocationsOfCalls)
}

func countAllocationsOfCalls(t *testing.T) {
	rows := batch("Mixed")
	for i := range 100 {
		row := rows.Extend(1)
		rows.SetInt(row, 0, int64(i))
		rows.SetText(row, 2, fmt.Sprint("host.", i%7))
	}
	for _, body := range []string{
		"n += twice(twice(e.i));",
		"n += length(host(e));",
		"Usage u = make(e.s, e.i); n += size(u) + size(make('', 1));",
		"row<Mixed> r = e; r.s = host(e); n += r.i;",
		"charge(usage, e.s, e.i);",
		"if (make(e.s, 1) == make(e.s, e.i)) n += 1;",
		"n += toInt(seqElement(split(e.s, '.'), 1)) + round(log(exp(1)));",
	} {
		m, _ := start(t, `subscribe e to Mixed; int n;
			record Usage { string host; int bytes; }
			map usage = Map(Usage);
			function int twice(int x) { int y = x; return x + y; }
			function string host(event<Mixed> m) { return substr(m.s, 0, 4); }
			function Usage make(string host, int bytes) { return Usage{host: host, bytes: bytes}; }
			function int size(Usage u) { return u.bytes; }
			function charge(map m, string key, int bytes) { lookup(m, key, Usage{}).bytes += bytes; }
			behavior {`+body+"}", vm.Options{})
		allocations := testing.AllocsPerRun(10, func() {
			if err := runAll(m, rows); err != nil {
				t.Fatal(err)
			}
			m.Release()
		})
		if allocations != 0 {
			t.Errorf("%s: %v allocations for a batch", body, allocations)
		}
	}
}

func TestOnlyVariablesInScopeCountAsMemory(t *testing.T) {
	// Each filled map takes more than half the limit.
	const functions = `subscribe e to Nums;
		function map filled() { map m = Map(int); while (mapSize(m) < 9000) insert(m, Identifier(mapSize(m)), 1); return m; }
		function int first() { map m = filled(); return mapSize(m); }
		function int second() { map m = filled(); return mapSize(m); }
		function int holding(map m) { return first(); }
		function int pair(map a, map b) { return 0; }`
	for body, want := range map[string]string{
		"first(); second(); first();":                 "<nil>",
		"{ map a = filled(); } { map b = filled(); }": "<nil>",
		"map a = filled(); first();":                  "bytes of memory",
		"holding(filled());":                          "bytes of memory",
		"pair(filled(), filled());":                   "bytes of memory",
	} {
		m, _ := start(t, functions+"behavior { if (e.n == 0) {"+body+"} else first(); }", vm.Options{MaxBytes: megabyte})
		if err := runAll(m, nums(0)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", body, err)
		}
		if err := runAll(m, nums(1)); err != nil {
			t.Errorf("the event after %s: %v", body, err)
		}
	}
}

func TestNewValuesCountAsMemory(t *testing.T) {
	for _, body := range []string{
		"insert(notes, Identifier(i), Note{}); lookup(notes, Identifier(i)).text = s;",
		"insert(seqs, Identifier(i), split(s, 'x'));",
		"append(q, i); insert(seqs, Identifier(i), sort(q));",
		"append(q, substr(s, 1));",
		"s = replace(s, 'x', s);",
		"s = String(s, s); q = split(s, 'x');",
	} {
		head := strings.Replace(everyKind, "initialization", "record Note { string text; } map notes = Map(Note); initialization", 1)
		m, _ := start(t, head+"behavior { while (true) { i += 1; "+body+" } }", vm.Options{MaxBytes: 4 * megabyte})
		before := liveHeap()
		if err := runAll(m, nums(0)); !strings.Contains(fmt.Sprint(err), "bytes of memory") {
			t.Fatalf("%s: got %v", body, err)
		}
		if grown := liveHeap() - before; grown > 6*megabyte {
			t.Errorf("%s: the heap grew by %d bytes", body, grown)
		}
		runtime.KeepAlive(m)
	}
}

func TestPartOfALongStringDoesNotKeepTheWhole(t *testing.T) {
	m, _ := start(t, everyKind+`behavior {
		while (length(s) < 1000000) s = String(s, s);
		while (i < 100) { i += 1; append(q, substr(String(s, i), 0, 20000)); }
	}`, vm.Options{MaxBytes: 8 * megabyte})
	before := liveHeap()
	if err := runAll(m, nums(0)); err != nil {
		t.Fatal(err)
	}
	if grown := liveHeap() - before; grown > 8*megabyte {
		t.Errorf("the heap grew by %d bytes", grown)
	}
	runtime.KeepAlive(m)
}

func TestRecordsAndParametersLetGoOfTheBatch(t *testing.T) {
	m, host := start(t, `subscribe e to Mixed;
		record Note { string text; }
		Note global = Note{}; row<Mixed> saved; map notes = Map(Note); sequence parts;
		function string echo(event<Mixed> m, string s) { string local = s; return local; }
		initialization { insert(notes, 'set', Note{}); }
		behavior {
			if (saved != NULL) { send(global, saved.s, lookup(notes, 'set'), lookup(notes, 'new'), parts); return; }
			global.text = echo(e, e.s); saved = e; parts = split(e.s, ',');
			lookup(notes, 'set').text = e.s; insert(notes, 'new', Note{text: e.s});
		}`, vm.Options{})
	rows := batch("Mixed")
	rows.Grow(1, 1024) // Otherwise the allocator would pack the text with other things.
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
	if err := runAll(m, rows); err != nil || host.Lines[0] != `"a" "a" "a" "a" "a"` {
		t.Errorf("got %s, %v", host.Lines, err)
	}
}
