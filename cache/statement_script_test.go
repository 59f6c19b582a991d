package cache

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/tuple"
)

var rewriteScripts = flag.Bool("rewrite", false, "rewrite the expected output in testdata/statements")

// statementCache opens a cache whose clock stands at 2026-01-05 10:00 UTC, in a zone an hour ahead.
func statementCache(t testing.TB, options Options, setup ...string) (*Cache, *ManualClock) {
	t.Helper()
	clock := NewManualClock(time.Date(2026, 1, 5, 10, 0, 0, 0, time.UTC))
	options.Clock, options.Location = clock, time.FixedZone("", 3600)
	c, err := Open(options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { c.Close() })
	for _, statement := range setup {
		if _, err := c.Exec(t.Context(), statement); err != nil {
			t.Fatal(err)
		}
	}
	return c, clock
}

// rowLines writes each row as its values, between bars.
func rowLines(rows *tuple.Batch) (lines []string) {
	for row := range rows.Len() {
		var cells []string
		for _, value := range rows.Values(row, nil) {
			cells = append(cells, value.String())
		}
		lines = append(lines, strings.TrimSpace(strings.Join(cells, " | ")))
	}
	return lines
}

// outcome writes the heading and rows of a statement, how many rows it changed, or its error.
func outcome(t *testing.T, s *Statement, err error) (lines []string) {
	var result Result
	if err == nil {
		result, err = s.Run(t.Context(), nil, func(rows *tuple.Batch) error {
			if lines == nil {
				var names []string
				for _, column := range rows.Schema().Columns() {
					names = append(names, column.Name)
				}
				lines = append(lines, strings.Join(names, " | "))
			}
			lines = append(lines, rowLines(rows)...)
			return nil
		})
	}
	if place, ok := errors.AsType[*SourceError](err); ok {
		return []string{fmt.Sprintf("error at %d: %s", place.Column, place.Message)}
	} else if err != nil {
		t.Errorf("an error with no place: %v", err)
	}
	if result.Changed > 0 {
		lines = append(lines, fmt.Sprint(result.Changed, " changed"))
	}
	return append(lines, result.Warnings...)
}

// A script has a statement on each line, and under it the outcome on lines that start
// with "=> ". The line "wait 5s" moves the clock. Each runs with and without the fast paths.
func TestStatementScripts(t *testing.T) {
	ways := map[string]func(*Cache, string) (*Statement, error){
		"prepared": (*Cache).Prepare,
		"parsed": func(c *Cache, text string) (*Statement, error) {
			s, err := c.statements.Parse(syntax.Standard, text)
			return (*Statement)(s), err
		},
		"script": func(c *Cache, text string) (s *Statement, err error) {
			for s, err = range c.Script("x", text) {
			}
			return s, err
		},
	}
	paths, err := filepath.Glob("testdata/statements/*.txt")
	if err != nil || len(paths) == 0 {
		t.Fatalf("no scripts: %v", err)
	}
	for _, path := range paths {
		for way, prepare := range ways {
			t.Run(filepath.Base(path)+"/"+way, func(t *testing.T) { checkStatementScript(t, path, prepare) })
		}
	}
}

func checkStatementScript(t *testing.T, path string, prepare func(*Cache, string) (*Statement, error)) {
	script, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	c, clock := statementCache(t, Options{})
	want := strings.Split(string(script), "\n")
	var got []string
	for _, line := range want {
		if strings.HasPrefix(line, "=> ") {
			continue
		}
		got = append(got, line)
		if length, ok := strings.CutPrefix(line, "wait "); ok {
			d, err := time.ParseDuration(length)
			if err != nil {
				t.Fatal(err)
			}
			clock.Add(d)
		} else if line != "" && line[0] != '#' {
			s, err := prepare(c, line)
			for _, output := range outcome(t, s, err) {
				got = append(got, "=> "+output)
			}
		}
		if err := c.Drain(t.Context()); err != nil {
			t.Fatal(err)
		}
	}
	if *rewriteScripts {
		if err := os.WriteFile(path, []byte(strings.Join(got, "\n")), 0o644); err != nil {
			t.Fatal(err)
		}
		return
	}
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("%s:%d:\n got %s\nwant %s", path, i+1, got[i], want[i])
		}
	}
	if len(got) != len(want) {
		t.Fatalf("%s: got %d lines, want %d", path, len(got), len(want))
	}
}
