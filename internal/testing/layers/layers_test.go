// Package layers holds the import rules that docs/architecture.md describes. The rules cover
// product code; a test may import any package.
package layers

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/tools/go/packages"
)

const (
	module = "github.com/hwcache/hwcache/"
	antlr  = "github.com/antlr4-go/antlr/v4"
)

// A layer's packages may import each other, the layers that it stands on, and whatever those
// may import. A package belongs to the layer that names the longest part of its path.
type layer struct{ folders, standsOn string }

var layers = map[string]layer{
	"values":     {"tuple internal/lang/diag", ""},
	"data":       {"internal/data", "values"},
	"clients":    {"clients", "data"},
	"kernel":     {"internal/kernel", ""},
	"populators": {"populators", "data kernel"},
	"languages":  {"internal/lang gapl vm", "data"},
	"cache":      {"cache", "languages"},
	"fleet":      {"internal/fleet", "cache"},
	"rpc":        {"rpc", "cache clients"},
	"household":  {"internal/household", "cache clients populators"},
	"server":     {"internal/server", "rpc household fleet"},
	"commands":   {"cmd internal/cli internal/household/demo internal/fleet/fleetlab examples packaging", "server"},
	"testing":    {"internal/testing", "commands"},
}

// seeANTLR lists the only folders whose packages may import ANTLR's runtime.
const seeANTLR = "gapl/internal/syntax gapl/internal/grammar internal/lang/cql/syntax internal/lang/antlrwall"

func TestImportsGoDownward(t *testing.T) {
	for _, p := range load(t, "...", packages.NeedName|packages.NeedImports) {
		path := strings.TrimPrefix(p.PkgPath, module)
		from := layerOf(path)
		if from == "" {
			t.Errorf("%s is in no layer", path)
			continue
		}
		for imported := range p.Imports {
			if imported == antlr && longestMatch(path, seeANTLR) == 0 {
				t.Errorf("%s imports ANTLR, which only the parsers may", path)
			}
			imported, ours := strings.CutPrefix(imported, module)
			if to := layerOf(imported); ours && !mayImport(from, to) {
				t.Errorf("%s (layer %s) may not import %s (layer %s)", path, from, imported, to)
			}
		}
	}
}

// A program that only talks to a server should be small, and should cross-compile without a C compiler.
func TestTheClientLinksNeitherCgoNorANTLR(t *testing.T) {
	mode := packages.NeedName | packages.NeedImports | packages.NeedDeps | packages.NeedModule | packages.NeedFiles | packages.NeedCompiledGoFiles
	for p := range packages.Postorder(load(t, "clients", mode)) {
		if p.PkgPath == antlr {
			t.Error("clients links ANTLR")
		}
		isStandard := p.Module == nil // the standard library falls back to pure Go by itself
		usesCgo := !slices.Equal(p.GoFiles, p.CompiledGoFiles)
		if !isStandard && usesCgo {
			t.Errorf("clients links %s, which uses cgo", p.PkgPath)
		}
	}
}

// gopacket's layers would add more than 1 MB to the binary, and fill 5 MiB of tables at every start.
func TestTheCommandDoesNotLinkGopacketsLayers(t *testing.T) {
	for p := range packages.Postorder(load(t, "cmd/hwcache", packages.NeedName|packages.NeedImports|packages.NeedDeps)) {
		if p.Imports["github.com/google/gopacket/layers"] != nil {
			t.Errorf("%s imports gopacket's layers", p.PkgPath)
		}
	}
}

func load(t *testing.T, pattern string, mode packages.LoadMode) []*packages.Package {
	loaded, err := packages.Load(&packages.Config{Mode: mode}, module+pattern)
	if err != nil || len(loaded) == 0 || packages.PrintErrors(loaded) > 0 {
		t.Fatalf("cannot load %s: %v", pattern, err)
	}
	return loaded
}

func layerOf(path string) (name string) {
	longest := 0
	for candidate, l := range layers {
		if length := longestMatch(path, l.folders); length > longest {
			name, longest = candidate, length
		}
	}
	return name
}

// longestMatch returns the length of the longest of the folders that holds path, or 0 if none does.
func longestMatch(path, folders string) (length int) {
	for folder := range strings.FieldsSeq(folders) {
		if strings.HasPrefix(path+"/", folder+"/") {
			length = max(length, len(folder))
		}
	}
	return length
}

func mayImport(from, to string) bool {
	return from == to || slices.ContainsFunc(strings.Fields(layers[from].standsOn), func(below string) bool {
		return mayImport(below, to)
	})
}
