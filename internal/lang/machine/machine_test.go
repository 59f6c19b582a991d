package machine_test

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"
	_ "time/tzdata"

	"github.com/hwcache/hwcache/gapl"
	"github.com/hwcache/hwcache/internal/testing/vmtest"
	"github.com/hwcache/hwcache/tuple"
	"github.com/hwcache/hwcache/vm"
)

// The language itself is tested by the programs in gapl/testdata.

func start(t *testing.T, source string, options vm.Options) (*vm.Machine, *vmtest.Host) {
	t.Helper()
	program, err := gapl.Compile("x.gapl", source, vmtest.Tables())
	if err != nil {
		t.Fatal(err)
	}
	host := vmtest.NewHost(program)
	m := vm.New(program, host, options)
	if err := m.Init(); err != nil {
		t.Fatal(err)
	}
	return m, host
}

func batch(table string) *tuple.Batch {
	found, _ := vmtest.Tables().Table(table)
	return tuple.NewBatch(found.Schema)
}

func nums(values ...int64) *tuple.Batch {
	rows := batch("Nums")
	for _, n := range values {
		rows.SetInt(rows.Extend(1), 0, n)
	}
	return rows
}

// runAll handles every row, and stops at a fault.
func runAll(m *vm.Machine, rows *tuple.Batch) (err error) {
	for row := 0; row < rows.Len() && err == nil; {
		row, err = m.Run(0, rows, row, rows.Len())
	}
	return err
}

func TestRunGoesOnAfterAFault(t *testing.T) {
	m, host := start(t, "subscribe e to Nums; int n; behavior { send(n); n = 6 / e.n; }", vm.Options{})
	rows := nums(2, 0, 1)
	next, err := m.Run(0, rows, 0, 3)
	if located, ok := errors.AsType[*gapl.SourceError](err); next != 2 || !ok || located.Column != 55 {
		t.Fatalf("got %d, %v", next, err)
	}
	if next, err = m.Run(0, rows, next, 3); next != 3 || err != nil || !slices.Equal(host.Lines, []string{"0", "3", "3"}) {
		t.Errorf("got %d, %v, %v", next, err, host.Lines)
	}
}

func TestPauseEndsRunAfterTheEvent(t *testing.T) {
	m, host := start(t, "subscribe e to Nums; behavior { send(e.n); send(-e.n); }", vm.Options{})
	host.OnSend = func() error {
		if m.Row() == 1 {
			m.Pause()
		}
		return nil
	}
	if next, err := m.Run(0, nums(1, 2, 3), 0, 3); next != 2 || err != nil || len(host.Lines) != 4 {
		t.Errorf("got %d, %v, %v", next, err, host.Lines)
	}
}

func TestFaultCarriesTheHostsError(t *testing.T) {
	m, host := start(t, "subscribe e to Nums; behavior { send(1); }", vm.Options{})
	refusal := errors.New("no room")
	host.OnSend = func() error { return refusal }
	if err := runAll(m, nums(1)); !errors.Is(err, refusal) || !strings.HasPrefix(err.Error(), "x.gapl:1:33: no room") {
		t.Errorf("got %v", err)
	}
}

func TestLoopBudget(t *testing.T) {
	m, _ := start(t, "subscribe e to Nums; int i; behavior { i = 0; while (i < e.n) i += 1; }", vm.Options{})
	rows := nums(60_000, 60_000, 10_000_000, 10_000_001)
	if next, err := m.Run(0, rows, 0, 4); next != 2 || err != nil {
		t.Fatalf("got %d, %v; want to yield after 100,000 turns", next, err)
	}
	if next, err := m.Run(0, rows, 1, 4); next != 3 || err != nil {
		t.Fatalf("got %d, %v; want the whole budget for each event", next, err)
	}
	if _, err := m.Run(0, rows, 3, 4); err == nil || !strings.Contains(err.Error(), "1:47: loops and calls went over the limit of 10000000 turns") {
		t.Errorf("got %v", err)
	}
}

func TestWorkOnLargeValuesCountsAsTurns(t *testing.T) {
	m, _ := start(t, `subscribe e to Nums; string s = 'x';
		behavior { while (length(s) < 1000000) s = String(s, s); while (true) contains(s, 'x'); }`, vm.Options{})
	if err := runAll(m, nums(0)); err == nil || !strings.Contains(err.Error(), "turns") {
		t.Errorf("got %v", err)
	}
}

func TestWorkOutsideLoopsCountsToo(t *testing.T) {
	// Each match counts as 128 KiB times 1,000 steps, or 128,000 turns.
	const match = "matches(s, '^y{999}');"
	for count, want := range map[int]string{78: "<nil>", 79: "turns"} {
		m, _ := start(t, `subscribe e to Nums; string s = 'x';
			initialization { while (length(s) < 100000) s = String(s, s); } behavior {`+strings.Repeat(match, count)+"}", vm.Options{})
		if err := runAll(m, nums(0)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%d matches: got %v", count, err)
		}
	}
}

func TestWorkCountsAsTurnsFrom8KiB(t *testing.T) {
	// The first loop quickly takes 9,700 times 1,025 turns, which leaves 57,500.
	for size, most := range map[int]int64{8191: 57_500, 8192: 57_500 / (1 + 8)} {
		m, _ := start(t, `subscribe e to Nums; int i; string huge = 'x'; string s = '`+strings.Repeat("x", size)+`';
			initialization { while (length(huge) < 1048576) huge = String(huge, huge); }
			behavior {
				i = 0; while (i < 9700) { contains(huge, 'x'); i += 1; }
				i = 0; while (i < e.n) { contains(s, 'x'); i += 1; }
			}`, vm.Options{})
		if err := runAll(m, nums(most)); err != nil {
			t.Errorf("%d times %d bytes: got %.200v", most, size, err)
		}
		if err := runAll(m, nums(most+1)); !strings.Contains(fmt.Sprint(err), "limit of 10000000 turns") {
			t.Errorf("%d times %d bytes: got %.200v", most+1, size, err)
		}
	}
}

func TestTimeOfAnEventIsLimited(t *testing.T) {
	for taken, want := range map[time.Duration]string{time.Minute: "<nil>", time.Minute + 1: "and the limit is 1m0s"} {
		synctest.Test(t, func(t *testing.T) {
			// The clock is read every 8,192 turns, so the send comes between two readings.
			m, host := start(t, "subscribe e to Nums; int i; behavior { i = 0; while (i < 20000) { if (i == 10000) send(i); i += 1; } }", vm.Options{})
			host.OnSend = func() error { time.Sleep(taken); return nil }
			if err := runAll(m, nums(0, 0)); !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("two events of %v each: got %v", taken, err)
			}
		})
	}
}

func TestComputedPatternsAreLimited(t *testing.T) {
	for body, want := range map[string]string{
		"matches('', s);":                    "<nil>",
		"matches('', String(s, 'x'));":       "16385 bytes, and the limit is 16384",
		"matches(s, String('y{1000}'));":     "<nil>",
		"matches('', String('(', 'x'));":     "missing closing )",
		"matches(String(s, s, s, s, 1), s);": "65537 bytes, and the limit for a pattern of 16384 steps is 65536",
	} {
		m, _ := start(t, "subscribe e to Nums; string s = 'x'; initialization { while (length(s) < 16384) s = String(s, s); } behavior {"+body+"}", vm.Options{})
		if err := runAll(m, nums(0)); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v", body, err)
		}
	}
}

func TestCalendarUsesTheZone(t *testing.T) {
	london, err := time.LoadLocation("Europe/London")
	if err != nil {
		t.Fatal(err)
	}
	_, host := start(t, `subscribe e to Nums; tstamp t = Timestamp('2026/7/1:0:30:0');
		initialization { send(dayInMonth(t), hourInDay(t), t); } behavior {}`, vm.Options{Location: london})
	if want := "1 0 2026-06-30T23:30:00Z"; host.Lines[0] != want {
		t.Errorf("got %s, want %s", host.Lines[0], want)
	}
}

func TestCommonWorkAllocatesNothing(t *testing.T) {
	vmtest.OnBothEngines(t, countAllocationsOfCommonWork)
}

func countAllocationsOfCommonWork(t *testing.T) {
	rows := batch("Mixed")
	for i := range 100 {
		row := rows.Extend(1)
		rows.SetInt(row, 0, int64(i))
		rows.SetText(row, 2, fmt.Sprint("host", i%7))
	}
	for _, body := range []string{
		"k = Identifier(e.s); insert(counts, k, lookup(counts, k, 0) + 1);",
		"q = Sequence(e.s, e.i); append(q, e.r); n += seqSize(q);",
		"q = lookup(states, e.s, Sequence(0)); insert(states, e.s, Sequence(seqElement(q, 0) + 1, e.r));",
		"append(w, e.r); if (e.r > average(w) + stdDev(w) + winMax(w)) n += 1;",
		"if (startsWith(lower(e.s), 'host') && inNetwork('10.0.0.1', '10.0.0.0/8')) n += 1;",
	} {
		m, _ := start(t, `subscribe e to Mixed; identifier k; sequence q; int n; window w = Window(real, ROWS, 10);
			map counts = Map(int), states = Map(sequence); behavior {`+body+"}", vm.Options{})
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
