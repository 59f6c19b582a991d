package check

import (
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/gapl/internal/grammar"
	"github.com/hwcache/hwcache/gapl/internal/syntax"
	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/internal/testing/compat"
	"github.com/hwcache/hwcache/tuple"
)

func compiles(declarations, body string) bool {
	source := diag.Source{Text: "subscribe e to Timer; " + declarations + " behavior {" + body + "}"}
	var mistakes diag.List
	if tree := syntax.Parse(source, &mistakes); tree != nil {
		Program(source, tree, noTables{}, &mistakes)
	}
	return mistakes.Len() == 0
}

type noTables struct{}

func (noTables) Table(string) (tuple.Table, bool) { return tuple.Table{}, false }
func (noTables) TableNames() []string             { return nil }

func namesVariable(word string) bool {
	return compiles("int "+word+";", strings.ReplaceAll("? = ? + 1; ?; if (? < 1) ? += (?);", "?", word))
}

// specialWords returns every word that the grammar or the checker knows.
func specialWords() []string {
	words := slices.Concat(slices.Collect(maps.Keys(builtin.Table)), slices.Collect(maps.Keys(jumps)))
	for _, literal := range grammar.NewGAPLLexer(nil).LiteralNames {
		if word := strings.Trim(literal, "'"); word != "" && word[0]|' ' >= 'a' && word[0]|' ' <= 'z' {
			words = append(words, word)
		}
	}
	slices.Sort(words)
	return words
}

// The reserved words are one fact, so that reserving another fails as surely as freeing one.
func TestReleasedLanguage(t *testing.T) {
	words := specialWords()
	facts := []string{"reserved: " + strings.Join(slices.DeleteFunc(slices.Clone(words), namesVariable), " ")}
	for _, word := range words {
		if compiles(word+" x;", "") {
			facts = append(facts, "type "+word)
		}
	}
	takes := func(what string, kinds bytecode.KindSet) {
		for kind := range kinds.All() {
			facts = append(facts, what+" "+kind.String())
		}
	}
	takes("Map holds", bytecode.MapElements)
	takes("Window holds", bytecode.WindowElements)
	for symbol, o := range operators {
		takes("operator "+symbol+" takes", o.takes)
	}
	for name, b := range builtin.Table {
		for count := len(b.Takes) - b.Optional; count <= len(b.Takes); count++ {
			facts = append(facts, fmt.Sprintf("builtin %s takes %s", name, diag.Count(count, "argument")))
		}
		for i, kinds := range b.Takes {
			takes(fmt.Sprintf("builtin %s argument %d may be", name, i+1), kinds)
		}
		takes("builtin "+name+" further arguments may be", b.Rest)
		if b.Gives != 0 {
			facts = append(facts, fmt.Sprintf("builtin %s gives %v", name, b.Gives))
		}
	}
	compat.Hold(t, "testdata/released.txt", facts)
}

func TestVariableLeavesItsBuiltinCallable(t *testing.T) {
	if !compiles("int min, length;", "min = min(min, length('a') + length);") {
		t.Error("a variable hides the builtin of its name")
	}
}

func TestManualListsEveryBuiltin(t *testing.T) {
	manual, err := os.ReadFile("../../../docs/reference/gapl.md")
	if err != nil {
		t.Fatal(err)
	}
	for name := range builtin.Table {
		listed := false
		for line := range strings.Lines(string(manual)) {
			if calls, _, _ := strings.Cut(line, " | "); strings.HasPrefix(calls, "| `") && strings.Contains(calls, "`"+name+"(") {
				listed = true
				if strings.Contains(calls, "†") != namesVariable(name) {
					t.Errorf("the manual is wrong about whether %s is reserved: a name that is not has † in the first cell of its row", name)
				}
			}
		}
		if !listed {
			t.Errorf("the manual lacks %s", name)
		}
	}
}
