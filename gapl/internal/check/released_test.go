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
	"github.com/hwcache/hwcache/internal/bytecode"
	"github.com/hwcache/hwcache/internal/compat"
	"github.com/hwcache/hwcache/internal/diag"
)

func compiles(declarations, body string) bool {
	source := diag.Source{Text: "subscribe e to Timer; " + declarations + " behavior {" + body + "}"}
	tree, err := syntax.Parse(source)
	if err == nil {
		_, err = Program(source, tree, nil) // Timer is in no catalog
	}
	return err == nil
}

func namesVariable(word string) bool {
	return compiles("int "+word+";", strings.ReplaceAll("? = ? + 1; ?; if (? < 1) ? += (?);", "?", word))
}

// specialWords returns every word that the grammar or the checker knows.
func specialWords() []string {
	words := slices.Concat(slices.Collect(maps.Keys(builtins)), slices.Collect(maps.Keys(jumps)))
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
	takes("Map holds", mapElements)
	takes("Window holds", windowElements)
	for symbol, o := range operators {
		takes("operator "+symbol+" takes", o.takes)
	}
	for name, b := range builtins {
		for count := len(b.takes) - b.optional; count <= len(b.takes); count++ {
			facts = append(facts, fmt.Sprintf("builtin %s takes %s", name, diag.Count(count, "argument")))
		}
		for i, kinds := range b.takes {
			takes(fmt.Sprintf("builtin %s argument %d may be", name, i+1), kinds)
		}
		if takes("builtin "+name+" further arguments may be", b.rest); b.gives != 0 {
			facts = append(facts, fmt.Sprintf("builtin %s gives %v", name, b.gives))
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
	manual, err := os.ReadFile("../../../docs/gapl.md")
	if err != nil {
		t.Fatal(err)
	}
	for name := range builtins {
		listed := false
		for line := range strings.Lines(string(manual)) {
			if calls, _, _ := strings.Cut(line, " | "); strings.HasPrefix(calls, "| `") && strings.Contains(calls, "`"+name+"(") {
				if listed = true; strings.Contains(calls, "†") != namesVariable(name) {
					t.Errorf("the manual is wrong about whether %s is reserved", name)
				}
			}
		}
		if !listed {
			t.Errorf("the manual lacks %s", name)
		}
	}
}
