package compat

import (
	"fmt"
	"go/types"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const module = "github.com/hwcache/hwcache/"

// Linux has all the API that any system has.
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
	Hold(t, "testdata/api.txt", facts)
}

func isInternal(path string) bool { return strings.Contains(path+"/", "/internal/") }

// describe lists what a program can come to rely on in one declaration.
func describe(name string, object types.Object) []string {
	switch object := object.(type) {
	case *types.Const:
		return []string{fmt.Sprintf("%s const %s = %s", name, spell(object.Type()), object.Val().ExactString())}
	case *types.Var:
		return []string{name + " var " + spell(object.Type())}
	case *types.Func:
		return []string{name + " " + spell(object.Type())}
	}
	return describeType(name, types.Unalias(object.Type()))
}

func describeType(name string, t types.Type) (facts []string) {
	switch shape := t.Underlying().(type) {
	case *types.Interface:
		// One fact, since a new method breaks every implementation.
		var methods []string
		for method := range shape.Methods() {
			methods = append(methods, method.Name()+strings.TrimPrefix(spell(method.Type()), "func"))
		}
		return []string{name + " interface { " + strings.Join(methods, "; ") + " }"}
	case *types.Struct:
		facts = append(facts, name+" struct")
		for field := range shape.Fields() {
			if field.Exported() {
				facts = append(facts, name+"."+field.Name()+" field "+spell(field.Type()))
			}
		}
	default:
		facts = append(facts, name+" type "+spell(shape))
	}
	onValues := types.NewMethodSet(t)
	for selection := range types.NewMethodSet(types.NewPointer(t)).Methods() {
		if method := selection.Obj(); method.Exported() {
			kind := " pointer method"
			if onValues.Lookup(nil, method.Name()) != nil {
				kind = " method"
			}
			facts = append(facts, name+"."+method.Name()+kind+strings.TrimPrefix(spell(method.Type()), "func"))
		}
	}
	return facts
}

// spell writes a type without the names of parameters, which are free to change.
func spell(t types.Type) string {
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
