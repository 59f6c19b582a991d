package machine_test

import (
	"bytes"
	"fmt"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/hwcache/hwcache/internal/lang/machine"
	"github.com/hwcache/hwcache/internal/lang/native"
	"github.com/hwcache/hwcache/internal/testing/vmtest"
	"github.com/hwcache/hwcache/vm"
)

// Package gapl holds the two engines equal on random programs.

// withNoCode starts a test in a process that has no machine code, and whose engine is chosen as given.
func withNoCode(t *testing.T, engine string) {
	if !native.Supported {
		t.Skip(native.Available())
	}
	t.Setenv(machine.EngineVariable, engine)
	for native.MappedBytes() > 0 {
		runtime.GC()
	}
}

const sumLoop = "subscribe e to Nums; int i, sum; behavior { i = 0; sum = 0; while (i < e.n) { sum += i % 7; i += 1; } send(sum); }"

func TestOnlyBusyProgramsAreCompiled(t *testing.T) {
	for _, c := range []struct {
		name, engine string
		events       []int64
		compiled     bool
	}{
		{"a little work", "", slices.Repeat([]int64{7}, 100), false},
		{"many events", "", slices.Repeat([]int64{0}, 5000), true},
		{"one long event", "", []int64{70_000}, true},
		{"a little work, with the compiler chosen", machine.Compiler, []int64{7}, true},
		{"one long event, with the interpreter chosen", machine.Interpreter, []int64{70_000}, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			withNoCode(t, c.engine)
			m, host := start(t, sumLoop, vm.Options{})
			err := runAll(m, nums(c.events...))
			if want := slices.Repeat([]string{fmt.Sprint(3 * c.events[0])}, len(c.events)); err != nil || !slices.Equal(host.Lines, want) {
				t.Errorf("got %.3q and the error %v, want %s", host.Lines[:1], err, want[0])
			}
			if compiled := native.MappedBytes() > 0; compiled != c.compiled {
				t.Errorf("compiled is %v", compiled)
			}
			runtime.KeepAlive(m)
		})
	}
}

func TestProgramsOfOneShapeShareTheirCode(t *testing.T) {
	withNoCode(t, machine.Compiler)
	var machines []*vm.Machine
	for n := range int64(100) {
		m, host := start(t, fmt.Sprintf("subscribe e to Nums; behavior { if (e.n == %d) send(e.n * 1000, 'number %[1]d'); }", n), vm.Options{})
		want := []string{fmt.Sprintf(`%d "number %d"`, n*1000, n)}
		if err := runAll(m, nums(n-1, n, n+1)); err != nil || !slices.Equal(host.Lines, want) {
			t.Fatalf("got %q and the error %v, want %q", host.Lines, err, want)
		}
		machines = append(machines, m)
	}
	if got := native.MappedBytes(); got != int64(os.Getpagesize()) {
		t.Errorf("%d programs have %d bytes of code", len(machines), got)
	}
	runtime.KeepAlive(machines)
}

func TestProgramThatIsTooLargeIsInterpreted(t *testing.T) {
	withNoCode(t, machine.Compiler)
	m, host := start(t, "subscribe e to Nums; sequence q; behavior {"+strings.Repeat("q=Sequence(1);", 5000)+"send(q); }", vm.Options{})
	if err := runAll(m, nums(0)); err != nil || !slices.Equal(host.Lines, []string{"1"}) || native.MappedBytes() > 0 {
		t.Errorf("got %q, the error %v, and %d bytes of code", host.Lines, err, native.MappedBytes())
	}
}

// On one thread, this goroutine gets a turn only if the other is preempted. That one would
// otherwise return to Go only at a check of its budget, by when it would have done 8,192 turns.
func TestMachineCodeIsPreempted(t *testing.T) {
	withNoCode(t, machine.Compiler)
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	source := "subscribe e to Nums; int i, x = 1; behavior { send(0); while (i < 8000) { i += 1;" + strings.Repeat("x=e.n/x+i;", 4000) + "} send(1); }"
	m, host := start(t, source, vm.Options{})
	sent := make(chan struct{}, 2)
	host.OnSend = func() error { sent <- struct{}{}; return nil }
	var running sync.WaitGroup
	running.Go(func() {
		if err := runAll(m, nums(1<<62)); err != nil {
			t.Error(err)
		}
	})
	<-sent
	if len(sent) > 0 || native.MappedBytes() == 0 {
		t.Errorf("the loop has ended, or is interpreted: there are %d bytes of code", native.MappedBytes())
	}
	running.Wait()
}

// The program moves its only references about, while collections run all the time and the profiler interrupts it.
func TestMachineCodeUnderCollectionAndProfiling(t *testing.T) {
	withNoCode(t, machine.Compiler)
	var profile bytes.Buffer
	if pprof.StartCPUProfile(&profile) == nil { // Otherwise the whole run is being profiled.
		defer pprof.StopCPUProfile()
	}
	stop := make(chan struct{})
	var collecting sync.WaitGroup
	collecting.Go(func() {
		for {
			select {
			case <-stop:
				return
			default:
				runtime.GC()
			}
		}
	})
	defer collecting.Wait()
	defer close(stop)

	vmtest.HoldEnginesEqual(t, "", func() []string {
		m, host := start(t, `subscribe e to Nums; sequence a, b, c; string s, u, v; int i;
			initialization { a = split('a', ','); b = a; }
			behavior {
				u = String(e.n, 'long enough to have memory of its own: `+strings.Repeat("-", 600)+`');
				b = split(u, ':');
				i = 0;
				while (i < 2001) { c = a; a = b; b = c; c = Sequence(u, i); v = s; s = u; u = v; v = ''; i += 1; }
				send(a, b, c, s, u);
			}`, vm.Options{})
		for n := range int64(300) {
			if err := runAll(m, nums(n)); err != nil {
				t.Fatal(err)
			}
		}
		return host.Lines
	})
}

func TestBudgetsAndFaultsInMachineCode(t *testing.T) {
	t.Setenv(machine.EngineVariable, machine.Compiler)
	for name, test := range map[string]func(*testing.T){
		"a fault": TestRunGoesOnAfterAFault, "its calls": TestFaultShowsTheCalls, "a pause": TestPauseEndsRunAfterTheEvent,
		"loops": TestLoopBudget, "calls": TestCallsCountAsTurns, "bulk work": TestWorkCountsAsTurnsFrom8KiB,
		"variables": TestOnlyVariablesInScopeCountAsMemory, "the stack": TestValuesOnTheStackCount, "release": TestReleaseLetsGoOfTheBatch,
		"an evaluator": TestEvaluatorSelectsAndCalls,
	} {
		t.Run(name, test)
	}
}
