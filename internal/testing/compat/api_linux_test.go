package compat

import (
	"bytes"
	"fmt"
	"go/types"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

const module = "github.com/hwcache/hwcache/"

// The test runs on Linux, because the API there includes that of every other system.
func TestReleasedGoAPI(t *testing.T) {
	listed, err := packages.Load(&packages.Config{Mode: packages.NeedName}, module+"...")
	if err != nil {
		t.Fatal(err)
	}
	var public []string
	for _, p := range listed {
		if p.Name != "main" && !isInternal(p.PkgPath) {
			public = append(public, p.PkgPath)
		}
	}
	loaded, err := packages.Load(&packages.Config{Mode: packages.NeedName | packages.NeedTypes}, public...)
	if err != nil || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("loading %v: %v", public, err)
	}
	var facts []string
	for _, p := range loaded {
		for _, name := range p.Types.Scope().Names() {
			if object := p.Types.Scope().Lookup(name); object.Exported() {
				facts = append(facts, describe(p.Name+"."+name, object)...)
			}
		}
	}
	shown := shownWords(t)
	holdPromised(t, "testdata/api.txt", facts, slices.DeleteFunc(slices.Clone(facts), func(fact string) bool {
		name, _, _ := strings.Cut(fact, " ")
		// No other module can call what takes an internal type. An Interner is the cache's own, but its methods have common names.
		return !shown[name[strings.LastIndex(name, ".")+1:]] || strings.Contains(fact, "internal/") || strings.HasPrefix(name, "tuple.Interner.")
	}))
}

// shownWords returns the words in the code of the users' manual, and of the Go examples that it sends them to.
func shownWords(t *testing.T) map[string]bool {
	code, word := regexp.MustCompile("(?s)```.*?```|`[^`]+`"), regexp.MustCompile(`\w+`)
	shown := map[string]bool{}
	for _, pattern := range []string{"docs/guides/*.md", "docs/reference/*.md", "examples/clients/*/*.go", "*/example*_test.go"} {
		paths, _ := filepath.Glob(filepath.Join(testenv.Checkout(t), pattern))
		if len(paths) == 0 {
			t.Fatalf("no file matches %s", pattern)
		}
		for _, path := range paths {
			text, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			if filepath.Ext(path) == ".md" {
				text = bytes.Join(code.FindAll(text, -1), nil)
			}
			for _, w := range word.FindAll(text, -1) {
				shown[string(w)] = true
			}
		}
	}
	return shown
}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

// describe lists the facts about one declaration that a program can rely on.
func describe(name string, object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("%s const %s = %s", name, formatType(object.Type()), object.Val().ExactString())}
	case *types.Var:
		return []string{name + " var " + formatType(object.Type())}
	case *types.Func:
		return []string{name + " " + formatType(object.Type())}
	}
	return describeType(name, types.Unalias(object.Type()))
}

func describeType(name string, t types.Type) (facts []string) {
	switch shape := t.Underlying().(type) {
	case *types.Interface:
		// The methods are one fact, because adding a method breaks every implementation.
		var methods []string
		for method := range shape.Methods() {
			methods = append(methods, method.Name()+strings.TrimPrefix(formatType(method.Type()), "func"))
		}
		return []string{name + " interface { " + strings.Join(methods, "; ") + " }"}
	case *types.Struct:
		facts = append(facts, name+" struct")
		for field := range shape.Fields() {
			if field.Exported() {
				facts = append(facts, name+"."+field.Name()+" field "+formatType(field.Type()))
			}
		}
	default:
		facts = append(facts, name+" type "+formatType(shape))
	}
	onValues := types.NewMethodSet(t)
	for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if method := selection.Obj(); method.Exported() {
			kind := " pointer method"
			if onValues.Lookup(nil, method.Name()) != nil {
				kind = " method"
			}
			facts = append(facts, name+"."+method.Name()+kind+strings.TrimPrefix(formatType(method.Type()), "func"))
		}
	}
	return facts
}

// formatType formats a type without parameter names, which are free to change.
func formatType(t types.Type) string {
	return types.TypeString(unnamed(t), func(p *types.Package) string { return strings.TrimPrefix(p.Path(), module) })
}

func unnamed(t types.Type) types.Type {
	signature, ok := t.(*types.Signature)
	if !ok {
		return t
	}
	bare := func(list *types.Tuple) *types.Tuple {
		var variables []*types.Var
		for v := range list.Variables() {
			variables = append(variables, types.NewParam(0, nil, "", unnamed(v.Type())))
		}
		return types.NewTuple(variables...)
	}
	return types.NewSignatureType(nil, nil, nil, bare(signature.Params()), bare(signature.Results()), signature.Variadic())
}
