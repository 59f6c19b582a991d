package machine

import (
	"math/big"

	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// A program reads a NULL cell as the starting value of its type, and that is what a row holds. The row also
// remembers which of its values stand for NULL, so that isNull can tell, and so that they are NULL again when it is written.

// A NullableHost is a host that takes NULL for the columns that may hold it. Any other is given starting values.
type NullableHost interface {
	// Columns returns those of a table that the program publishes to.
	Columns(table string) (*tuple.Schema, error)
}

func (q *sequence) isNull(i int) bool { return q.hasNulls && q.nulls.Bit(i) != 0 }

// markNull says that a value, which is its type's starting value, stands for NULL.
func (q *sequence) markNull(i int) {
	if !q.hasNulls {
		if q.nulls == nil {
			q.nulls = new(big.Int)
		}
		q.nulls.SetInt64(0)
		q.hasNulls = true
	}
	q.nulls.SetBit(q.nulls, i, 1)
}

func (q *sequence) unmarkNull(i int) {
	if q.hasNulls {
		q.nulls.SetBit(q.nulls, i, 0)
	}
}

func (q *sequence) setNull(i int, t tuple.Type) {
	q.values[i] = startingValue(t)
	q.markNull(i)
}

// copyNulls follows the copying of another sequence's values into a new one.
func (q *sequence) copyNulls(from *sequence) {
	for i := 0; from.hasNulls && i < len(from.values); i++ {
		if from.isNull(i) {
			q.markNull(i)
		}
	}
}

// replaceNulls follows the copying of a row of a table into a new sequence.
func (q *sequence) replaceNulls(schema *tuple.Schema) {
	for i := range q.values {
		if q.values[i].IsNull() {
			q.setNull(i, schema.Column(i).Type)
		}
	}
}

// cellIsNull reports whether a cell of an event, or a value of a sequence, is or stands for NULL.
func cellIsNull(row *slot, i int) bool {
	switch ref := row.ref.(type) {
	case *sequence:
		return ref.isNull(i)
	case *tuple.Batch:
		return ref.IsNull(int(row.bits), i)
	default:
		return false
	}
}

func fieldIsNull(in *instruction) error {
	if in.b.ref == nil {
		return nullError(in.b.kind)
	}
	in.a.setBool(cellIsNull(in.b, in.number))
	return nil
}

func setFieldNull(in *instruction) error {
	kind := bytecode.Kind(in.c.bits)
	q, err := field(in.a, in.number, kind)
	if err == nil {
		q.setNull(in.number, tuple.Type(kind))
	}
	return err
}

// restoreNulls puts NULL back among values, which are the parts spread out, wherever their column may hold it.
func restoreNulls(values []tuple.Value, schema *tuple.Schema, parts ...*slot) {
	first := 0
	for _, part := range parts {
		if part.kind <= bytecode.Identifier {
			first++
			continue
		}
		var width int
		if q, ok := part.ref.(*sequence); ok {
			width = len(q.values)
		} else {
			width = part.ref.(*tuple.Batch).Schema().Len()
		}
		for i := 0; i < width && first+i < schema.Len(); i++ {
			if cellIsNull(part, i) && schema.Column(first+i).Nullable {
				values[first+i] = tuple.Value{}
			}
		}
		first += width
	}
}
