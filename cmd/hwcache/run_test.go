package main

import (
	"bufio"
	"bytes"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"
)

func readFile(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func writeFile(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func TestRunIsDeterministic(t *testing.T) {
	dir := t.TempDir()
	files := map[string]string{
		"setup.cql": `create table A (k integer); create table B (k integer); create table Echo (n integer);
			create persistenttable State (k integer primary key, n integer);
			select count(*), sum(n) from Echo [range 3 seconds slide 1 second];`,
		"watch.gapl": `subscribe a to A; subscribe b to B; int n; behavior { n += 1; if (n % 97 == 0) send(currentTopic(), n); }`,
		"echo.gapl":  `subscribe e to Echo; subscribe t to Timer; int n; behavior { n += 1; if (n % 50 == 0) send(currentEvent(), n); }`,
	}
	// The updates do not commute, so any change in the order in which the automata run changes every later value.
	for i, topic := range []string{"A", "A", "B"} {
		files[fmt.Sprintf("mix%d.gapl", i)] = fmt.Sprintf(`subscribe e to %s; associate s with State; int n;
			behavior {
				n = 1;
				if (hasEntry(s, Identifier(e.k))) n = seqElement(lookup(s, Identifier(e.k)), 1);
				n = (n * 31 + %d) %% 1000003;
				insert(s, Identifier(e.k), Sequence(e.k, n));
				if (n %% 7 == 0) { publish('Echo', n); send(n); }
			}`, topic, i+1)
	}
	random := rand.New(rand.NewPCG(1, 2))
	for name, spacing := range map[string]int{"a.csv": 4, "b.csv": 4000} {
		text := []byte("tstamp,k\n")
		for millis := 0; millis < 20_000; millis += random.IntN(spacing) {
			text = fmt.Appendf(text, "%d,%d\n", 1767607200000+int64(millis), random.IntN(5))
		}
		files[name] = string(text)
	}
	for name, text := range files {
		writeFile(t, filepath.Join(dir, name), text)
	}

	var first []byte
	for _, cores := range []string{"1", "4", "4", "2"} {
		out := hwcacheRun(t, dir, 0, []string{"GOMAXPROCS=" + cores}, "setup.cql", "mix0.gapl", "watch.gapl", "mix1.gapl",
			"echo.gapl", "mix2.gapl", "A=a.csv", "B=b.csv", "-e", "select * from State")
		if first == nil {
			first = out
		}
		if lines := bytes.Count(out, []byte("\n")); lines < 1000 || !bytes.Equal(out, first) {
			t.Fatalf("with %s cores there are %d lines; the same as with one core: %t", cores, lines, bytes.Equal(out, first))
		}
	}
}

// A pipedRun is hwcache run between two pipes, with an automaton that sends each row back.
type pipedRun struct {
	*exec.Cmd
	in     io.WriteCloser
	out    io.ReadCloser
	stderr strings.Builder
}

// startPipedRun returns once a first row has come out, with the input still open.
func startPipedRun(t *testing.T) *pipedRun {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	t.Cleanup(cancel)
	r := &pipedRun{Cmd: exec.CommandContext(ctx, "hwcache", "run", "--format", "csv", "echo.gapl", "T=-")}
	r.Dir, r.Stderr = t.TempDir(), &r.stderr
	writeFile(t, filepath.Join(r.Dir, "echo.gapl"), "subscribe t to T; behavior { send(t); }")
	r.in, _ = r.StdinPipe() // a failure shows below
	r.out, _ = r.StdoutPipe()
	if err := r.Start(); err != nil {
		t.Fatal(err)
	}
	fmt.Fprint(r.in, "tstamp,n\n2026-01-05T10:00:00Z,1\n")
	if line, err := bufio.NewReader(r.out).ReadString('\n'); line != "echo,2026-01-05T10:00:00Z,1\n" {
		t.Fatalf("got %q, %v", line, err)
	}
	return r
}

func TestRunStopsAtAnInterrupt(t *testing.T) {
	t.Parallel()
	r := startPipedRun(t)
	if err := r.Process.Signal(os.Interrupt); err != nil {
		t.Fatal(err)
	}
	if err := r.Wait(); r.ProcessState.ExitCode() != 1 || r.stderr.String() != "hwcache: interrupted\n" {
		t.Errorf("got %v and %q", err, &r.stderr)
	}
}

func TestRunEndsQuietlyWhenItsReaderLeaves(t *testing.T) {
	t.Parallel()
	r := startPipedRun(t)
	r.out.Close()
	fmt.Fprint(r.in, "2026-01-05T10:00:01Z,2\n2026-01-05T10:01:00Z,3\n")
	if err := r.Wait(); err == nil || r.stderr.Len() > 0 {
		t.Errorf("got %v and %q", err, &r.stderr)
	}
}
