package manual

import (
	"bytes"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/yuin/goldmark"
	"github.com/yuin/goldmark/ast"
	"github.com/yuin/goldmark/extension"
	tables "github.com/yuin/goldmark/extension/ast"
	"github.com/yuin/goldmark/text"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// A page is the parts of one Markdown file that the tests use.
type page struct {
	path     string // The path is relative to the repository.
	blocks   []block
	mentions []located // These are the hwcache commands in running text.
	links    []located
	anchors  []string
}

type located struct {
	line int
	text string
}

// A block is a fenced block, or a command that fills the first cell of a table row.
type block struct {
	located
	language, file string
}

// name returns the name that the page has in subtests and in testdata.
func (p page) name() string {
	name := strings.TrimSuffix(p.path, ".md")
	if filepath.Base(name) == "README" {
		return strings.ReplaceAll(name, "/", "-")
	}
	return filepath.Base(name)
}

func readManual(t *testing.T) (pages []page) {
	checkout := testenv.Checkout(t)
	for _, pattern := range []string{"README.md", "docs/*.md", "docs/*/*.md", "examples/README.md"} {
		paths, err := filepath.Glob(filepath.Join(checkout, pattern))
		if err != nil || len(paths) == 0 {
			t.Fatalf("no %s: %v", pattern, err)
		}
		for _, path := range paths {
			source, err := os.ReadFile(path)
			if err != nil {
				t.Fatal(err)
			}
			pages = append(pages, parsePage(strings.TrimPrefix(path, checkout+"/"), source))
		}
	}
	return pages
}

var (
	commandStart = regexp.MustCompile(`(?m)^(\w*\$ )?(sudo )?hwcache [a-z-]`)
	placeholder  = regexp.MustCompile(`\[|\.\.\.| [A-Z]{3,}\b`)
	notInAnchors = regexp.MustCompile(`[^\pL\pN _-]`)
)

func parsePage(path string, source []byte) page {
	p := page{path: path}
	document := goldmark.New(goldmark.WithExtensions(extension.Table)).Parser().Parse(text.NewReader(source))
	at := func(node ast.Node, text string) located {
		return located{1 + bytes.Count(source[:max(node.Pos(), 0)], []byte("\n")), text}
	}
	_ = ast.Walk(document, func(node ast.Node, entering bool) (ast.WalkStatus, error) {
		if !entering {
			return ast.WalkContinue, nil
		}
		switch node := node.(type) {
		case *ast.CodeBlock:
			p.blocks = append(p.blocks, block{located: at(node, string(node.Lines().Value(source)))})
		case *ast.FencedCodeBlock:
			b := block{located: at(node, string(node.Lines().Value(source)))}
			if node.Info != nil {
				b.language, b.file, _ = strings.Cut(string(node.Info.Value(source)), " ")
			}
			p.blocks = append(p.blocks, b)
		case *ast.CodeSpan:
			code := at(node, plainText(node, source))
			if !commandStart.MatchString(code.text) {
				break
			}
			p.mentions = append(p.mentions, code)
			if fillsFirstCell(node) && !placeholder.MatchString(code.text) {
				p.blocks = append(p.blocks, block{located: located{code.line - 1, code.text + "\n"}, language: "sh"})
			}
		case *ast.Link:
			p.links = append(p.links, at(node, string(node.Destination)))
		case *ast.Image:
			p.links = append(p.links, at(node, string(node.Destination)))
		case *ast.Heading:
			words := notInAnchors.ReplaceAllString(strings.ToLower(plainText(node, source)), "")
			p.anchors = append(p.anchors, strings.ReplaceAll(words, " ", "-"))
		}
		return ast.WalkContinue, nil
	})
	return p
}

func fillsFirstCell(node ast.Node) bool {
	cell := node.Parent()
	return cell.Kind() == tables.KindTableCell && cell.PreviousSibling() == nil && cell.ChildCount() == 1
}

func plainText(node ast.Node, source []byte) (all string) {
	if leaf, ok := node.(*ast.Text); ok {
		return strings.ReplaceAll(string(leaf.Value(source)), "\n", " ")
	}
	for child := node.FirstChild(); child != nil; child = child.NextSibling() {
		all += plainText(child, source)
	}
	return all
}
