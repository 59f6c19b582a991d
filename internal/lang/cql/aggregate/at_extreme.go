package aggregate

import (
	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/tuple"
)

// AtExtreme returns the aggregate of a value and a key that gives the value in the row whose key is greatest, if sign
// is 1, or least, if it is -1. As in SQLite, the oldest such row wins a tie, and the newest row wins if every key is NULL.
func AtExtreme(sign int, value, key tuple.Type) Bound {
	return Bound{
		Params: []tuple.Type{value, key}, Result: value, SeesNulls: true, Ordered: true, Extreme: sign, Exact: true,
		New: func() States { return &extremeRows{sign: sign} },
	}
}

type extremeRow struct {
	value, key tuple.Value
	isSet      bool
}

func (r *extremeRow) textBytes() int64 { return int64(len(r.value.Text()) + len(r.key.Text())) }

type extremeRows struct {
	array[extremeRow]
	sign int
	text int64
}

func (e *extremeRows) takes(i int, key tuple.Value) bool {
	held := e.states[i].key
	return held.IsNull() || !key.IsNull() && function.Compare(key, held) == e.sign
}

func (e *extremeRows) set(i int, to extremeRow) {
	e.text += to.textBytes() - e.states[i].textBytes()
	e.states[i] = to
}

func (e *extremeRows) Add(i int, args []tuple.Value) error {
	if e.takes(i, args[1]) {
		e.set(i, extremeRow{function.Own(args[0]), function.Own(args[1]), true})
	}
	return nil
}

func (e *extremeRows) Merge(i int, from States, j int) {
	if other := from.(*extremeRows).states[j]; other.isSet && e.takes(i, other.key) {
		e.set(i, other)
	}
}

func (e *extremeRows) Reset(i int)                       { e.set(i, extremeRow{}) }
func (e *extremeRows) Result(i int) (tuple.Value, error) { return e.states[i].value, nil }
func (e *extremeRows) Bytes() int64                      { return e.array.Bytes() + e.text }
