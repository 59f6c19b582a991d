package main

import (
	"bytes"
	"encoding/json"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// hwcacheRun runs "hwcache run --format jsonl" in a folder, and requires an exit status.
func hwcacheRun(t *testing.T, dir string, status int, env []string, args ...string) []byte {
	t.Helper()
	command := exec.CommandContext(t.Context(), "hwcache", append([]string{"run", "--format", "jsonl"}, args...)...)
	var stderr bytes.Buffer
	command.Dir, command.Stderr = dir, &stderr
	command.Env = slices.Concat(os.Environ(), []string{"TZ=UTC", "GORACE=atexit_sleep_ms=0"}, env)
	stdout, err := command.Output()
	if command.ProcessState.ExitCode() != status {
		t.Fatalf("got %v, want exit status %d\n%s", err, status, &stderr)
	}
	return stdout
}

// TestCases runs the folders that testdata/cases/README.md describes.
func TestCases(t *testing.T) {
	expectations, err := filepath.Glob("testdata/cases/*/*/expected.jsonl")
	if err != nil || len(expectations) == 0 {
		t.Fatalf("no cases: %v", err)
	}
	for _, expectation := range expectations {
		dir := filepath.Dir(expectation)
		t.Run(filepath.Base(dir), func(t *testing.T) {
			t.Parallel()
			present := func(pattern string) (names []string) {
				paths, _ := filepath.Glob(filepath.Join(dir, pattern))
				for _, path := range paths {
					names = append(names, filepath.Base(path))
				}
				return names
			}
			inputs, _ := os.ReadFile(filepath.Join(dir, "inputs")) // most cases have none
			steps := slices.Concat(present("setup.cql"), present("automaton*.gapl"), present("input.cql"),
				strings.Fields(string(inputs)), present("after.cql"))
			want := []byte(readFile(t, expectation))
			got := hwcacheRun(t, dir, len(present("faults")), nil, steps...)
			compareRows(t, valuesOf(t, got), valuesOf(t, want), present("any-order") == nil)
		})
	}
}

// valuesOf returns the values on each line, in order. A line may be an array, a row or a send.
func valuesOf(t *testing.T, lines []byte) (rows [][]any) {
	t.Helper()
	for line := range bytes.Lines(lines) {
		var send struct{ Values json.RawMessage }
		if json.Unmarshal(line, &send) == nil && bytes.HasPrefix(send.Values, []byte("[")) {
			line = send.Values
		}
		decoder := json.NewDecoder(bytes.NewReader(line))
		decoder.UseNumber()
		opener, err := decoder.Token()
		var row []any
		for err == nil && decoder.More() {
			if opener == json.Delim('{') {
				_, _ = decoder.Token() // Skip the key. Any error shows up again below.
			}
			row = append(row, nil)
			err = decoder.Decode(&row[len(row)-1])
		}
		if err != nil {
			t.Fatalf("%s: %v", line, err)
		}
		rows = append(rows, row)
	}
	return rows
}

func compareRows(t *testing.T, got, want [][]any, ordered bool) {
	t.Helper()
	for n, row := range want {
		i := slices.IndexFunc(got, func(candidate []any) bool { return slices.EqualFunc(candidate, row, sameValue) })
		if i < 0 || ordered && i > 0 {
			t.Fatalf("line %d: want %v, and the next lines are %v", n+1, row, got[:min(3, len(got))])
		}
		got = slices.Delete(got, i, i+1)
	}
	if len(got) > 0 {
		t.Fatalf("%d lines too many, the first being %v", len(got), got[0])
	}
}

func sameValue(got, want any) bool {
	switch want := want.(type) {
	case json.Number:
		if got, ok := got.(json.Number); ok && strings.ContainsAny(string(want), ".eE") {
			x, _ := got.Float64()
			y, _ := want.Float64()
			return math.Abs(x-y) <= max(0.006, math.Abs(y)*1e-9)
		}
	case string:
		text, _ := got.(string)
		x, err := time.Parse(time.RFC3339Nano, text)
		if y, _ := time.Parse(time.RFC3339Nano, want); err == nil {
			return x.Equal(y)
		}
	}
	return got == want
}
