// Package compat guards released interfaces against accidental change. A test describes an
// interface as a list of facts, such as "flag serve --data string". [Hold] compares them with a
// golden file of one fact per line, which later releases may only add to.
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

// Hold fails the test if a fact in the golden file is no longer true, because that breaks someone's
// program. It also fails if a fact is missing from the file, so that nothing is promised by
// accident. With RECORD=1 in the environment, it adds the missing facts instead.
func Hold(tb testing.TB, record string, facts []string) {
	tb.Helper()
	holdPromised(tb, record, facts, facts)
}

// holdPromised is [Hold] for an interface of which only some facts are promised. A recorded
// fact must stay true even after the manual has stopped showing it.
func holdPromised(tb testing.TB, record string, facts, promised []string) {
	tb.Helper()
	text, err := os.ReadFile(record)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		tb.Fatal(err)
	}
	recorded := strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
	if broken := without(recorded, facts); len(broken) > 0 {
		tb.Errorf("released, as %s says, and now changed or gone:\n\t%s", record, strings.Join(broken, "\n\t"))
	}
	added := without(promised, recorded)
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

// without returns the distinct lines that are not in others, in order.
func without(lines, others []string) []string {
	rest := slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return slices.Contains(others, line) })
	slices.Sort(rest)
	return slices.Compact(rest)
}
