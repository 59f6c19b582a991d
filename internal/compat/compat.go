// Package compat holds released interfaces still. A test describes an interface as
// facts, such as "flag serve --data string", and [Hold] compares them with a record:
// a text file of one fact a line, to which a release may only add.
package compat

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// Hold fails the test if a fact in the record no longer holds, since that breaks
// someone's program. It also fails if a fact is not in the record, so that nothing is
// promised by accident; with RECORD=1 in the environment it adds such facts instead.
func Hold(tb testing.TB, record string, facts []string) {
	tb.Helper()
	text, err := os.ReadFile(record)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		tb.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	if broken := without(recorded, facts); len(broken) > 0 {
		tb.Errorf("released, as %s says, and now changed or gone:\n\t%s", record, strings.Join(broken, "\n\t"))
	}
	added := without(facts, recorded)
	if len(added) == 0 {
		return
	}
	if os.Getenv("RECORD") != "1" {
		tb.Errorf("not in %s; to promise these for good, run the test with RECORD=1:\n\t%s", record, strings.Join(added, "\n\t"))
		return
	}
	all := slices.Sorted(slices.Values(append(recorded, added...)))
	if err = os.MkdirAll(filepath.Dir(record), 0o755); err == nil {
		err = os.WriteFile(record, []byte(strings.Join(all, "\n")+"\n"), 0o644)
	}
	if err != nil {
		tb.Fatal(err)
	}
}

// without returns the distinct lines that are not among others, in order.
func without(lines, others []string) []string {
	rest := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
	slices.Sort(rest)
	return slices.Compact(rest)
}
