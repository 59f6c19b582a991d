// Package ast is the tree of a CQL statement: plain structs, with no trace of
// the parser that built them.
//
// Start at [Statement]. A query is a [Select], which reads each [Source] through
// an optional [Window] and computes an [Expr] for each column. Names keep the
// case in which they were written and match in any case. The parser bounds the
// depth of a tree, so code may recurse over it. A tree never changes once it is
// built, and any number of goroutines may read it.
package ast

import (
	"strings"

	"github.com/hwcache/hwcache/internal/lang/diag"
)

// A Node is a part of a statement that an error can point at.
type Node interface{ Position() diag.Pos }

// At gives a node its position: where it starts or, for an operation, where its operator is.
type At struct{ Pos diag.Pos }

// Position returns the node's position.
func (a At) Position() diag.Pos { return a.Pos }

// A Name is an identifier without its backticks. An omitted name has no Text.
type Name struct {
	At
	Text string
}

// Is reports whether the name is text, in any case.
func (n Name) Is(text string) bool { return strings.EqualFold(n.Text, text) }
