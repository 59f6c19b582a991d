package bytecode

import (
	"iter"
	"math/bits"

	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A Kind is the type of a slot or a value. Up to String, it converts to and from a tuple.Type.
type Kind uint8

// The kinds.
const (
	Null   = Kind(tuple.Null)
	Int    = Kind(tuple.Int)
	Real   = Kind(tuple.Real)
	Bool   = Kind(tuple.Bool)
	Tstamp = Kind(tuple.Tstamp)
	String = Kind(tuple.String)

	Identifier Kind = iota
	Sequence
	Map
	Window
	Iterator
	Event
	Table // an association, which is never in a slot
	Any   // a slot that holds a value of any other kind, with its tag
)

var kindNames = [...]string{
	"NULL", "int", "real", "bool", "tstamp", "string",
	"identifier", "sequence", "map", "window", "iterator", "event", "table", "any",
}

// KindNamed returns the kind with the given name in GAPL, or Null.
func KindNamed(name string) Kind {
	for kind, known := range kindNames {
		if name == known {
			return Kind(kind)
		}
	}
	return Null
}

// String returns the kind's name in GAPL.
func (k Kind) String() string { return kindNames[k] }

// IsWord reports whether a value of the kind is 64 bits and nothing else.
func (k Kind) IsWord() bool { return k >= Int && k <= Tstamp }

// IsText reports whether the kind is String or Identifier.
func (k Kind) IsText() bool { return k == String || k == Identifier }

// Set returns the set that holds only k.
func (k Kind) Set() KindSet { return 1 << (k & 15) }

// A KindSet is what an expression may turn out to be.
type KindSet uint16

// Common sets.
const (
	Numbers  KindSet = 1<<Int | 1<<Real
	Basic    KindSet = Numbers | 1<<Bool | 1<<Tstamp | 1<<String
	Anything KindSet = 1<<Table - 1

	Scalars        KindSet = Basic | 1<<Identifier            // what has a text of its own
	RowParts       KindSet = Scalars | 1<<Sequence | 1<<Event // what send and publish make a row of
	WindowElements KindSet = Basic | 1<<Sequence
	MapElements    KindSet = WindowElements | 1<<Window
	Containers     KindSet = 1<<Sequence | 1<<Map | 1<<Window | 1<<Iterator
)

// Has reports whether k is in the set.
func (s KindSet) Has(k Kind) bool { return s&k.Set() != 0 }

// Kind returns the set's only member, or Any.
func (s KindSet) Kind() Kind {
	if bits.OnesCount16(uint16(s)) != 1 {
		return Any
	}
	return Kind(bits.TrailingZeros16(uint16(s)))
}

// All yields the members.
func (s KindSet) All() iter.Seq[Kind] {
	return func(yield func(Kind) bool) {
		for kind := range Any {
			if s.Has(kind) && !yield(kind) {
				return
			}
		}
	}
}

// String words the set for a message: "an int or a real".
func (s KindSet) String() string {
	var names []string
	if s&Basic == Basic {
		names, s = append(names, "a basic value"), s&^Basic
	}
	for kind := range s.All() {
		switch name := kind.String(); {
		case kind == Null:
			names = append(names, name)
		case name[0] == 'i' || name[0] == 'e':
			names = append(names, "an "+name)
		default:
			names = append(names, "a "+name)
		}
	}
	return diag.Choices(names)
}
