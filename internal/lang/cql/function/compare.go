package function

import (
	"cmp"
	"encoding/binary"
	"math"
	"strings"

	"github.com/hwcache/hwcache/tuple"
)

// Compare orders two values of one type, or two numbers. NULL comes before everything. NaN
// equals itself and comes after every other number, so that sorting, grouping and = all agree.
func Compare(a, b tuple.Value) int {
	switch x, y := a.Type(), b.Type(); {
	case x == tuple.Int && y == tuple.Int:
		return cmp.Compare(a.Int(), b.Int())
	case x == tuple.Null || y == tuple.Null:
		return cmp.Compare(x, y)
	case x == tuple.String:
		return strings.Compare(a.Text(), b.Text())
	case x == tuple.Real && y == tuple.Real:
		return cmp.Compare(-b.Real(), -a.Real()) // cmp puts NaN first
	case x == tuple.Int:
		return compareMixed(a.Int(), b.Real())
	case x == tuple.Real:
		return -compareMixed(b.Int(), a.Real())
	default:
		return cmp.Compare(a.Bits(), b.Bits())
	}
}

// compareMixed compares an integer with a real exactly. Converting either to the other's type could round it.
func compareMixed(n int64, f float64) int {
	switch {
	case math.IsNaN(f) || f >= 1<<63:
		return -1
	case f < -1<<63:
		return 1
	default:
		return cmp.Or(cmp.Compare(n, int64(f)), cmp.Compare(math.Trunc(f), f))
	}
}

// Canonical returns a single representative for all the values that [Compare] finds equal to v.
func Canonical(v tuple.Value) tuple.Value {
	if v.Type() != tuple.Real {
		return v
	}
	switch f := v.Real(); {
	case math.IsNaN(f):
		return tuple.RealValue(math.NaN())
	case f == math.Trunc(f) && f >= -1<<63 && f < 1<<63:
		return tuple.IntValue(int64(f))
	default:
		return v
	}
}

// AppendKey appends v to a hash key. Two lists of values have equal keys exactly when they compare equal.
func AppendKey(key []byte, v tuple.Value) []byte {
	v = Canonical(v)
	key = append(key, byte(v.Type()))
	if v.Type() == tuple.String {
		return append(binary.AppendUvarint(key, uint64(len(v.Text()))), v.Text()...)
	}
	return binary.AppendUvarint(key, v.Bits())
}

// Own returns v with a copy of its text, so that keeping it does not keep a batch in memory.
func Own(v tuple.Value) tuple.Value {
	if v.Type() == tuple.String {
		return tuple.StringValue(strings.Clone(v.Text()))
	}
	return v
}

// In returns the operator that tests whether its one argument is among some constants.
func In(list []tuple.Value) *Scalar {
	var set Set
	shown := make([]string, len(list))
	for i, v := range list {
		set.Add(v)
		shown[i] = Quote(v)
	}
	has := func(args []tuple.Value) (tuple.Value, error) { return set.Has(args[0]), nil }
	in := seesNulls(operator(Pure("IN ("+strings.Join(shown, ", ")+")", tuple.Bool, has, Any)))
	in.Members, in.SafeArgs = list, 1
	return in
}

// Quote returns a value as CQL writes it.
func Quote(v tuple.Value) string {
	if v.Type() == tuple.String || v.Type() == tuple.Tstamp {
		return "'" + strings.ReplaceAll(v.String(), "'", "''") + "'"
	}
	return v.String()
}

// A Set is the right-hand side of IN. The zero Set is empty.
type Set struct {
	integers map[int64]bool
	texts    map[string]bool
	others   map[tuple.Value]bool
	hasNull  bool
	bytes    int64
}

// Add puts v in the set.
func (s *Set) Add(v tuple.Value) {
	const entryBytes = 48
	var added bool
	v = Canonical(v)
	switch v.Type() {
	case tuple.Null:
		added, s.hasNull = !s.hasNull, true
	case tuple.Int:
		added = insert(&s.integers, v.Int())
	case tuple.String:
		added = insert(&s.texts, v.Text())
	default:
		added = insert(&s.others, v)
	}
	if added {
		s.bytes += entryBytes + int64(len(v.Text()))
	}
}

func insert[K comparable](set *map[K]bool, key K) (added bool) {
	if *set == nil {
		*set = map[K]bool{}
	}
	before := len(*set)
	(*set)[key] = true
	return len(*set) > before
}

// Has returns the value of v IN s, which is NULL if a NULL makes the answer unknown.
func (s *Set) Has(v tuple.Value) tuple.Value {
	var found bool
	v = Canonical(v)
	switch v.Type() {
	case tuple.Null:
		if s.bytes > 0 {
			return v
		}
	case tuple.Int:
		found = s.integers[v.Int()]
	case tuple.String:
		found = s.texts[v.Text()]
	default:
		found = s.others[v]
	}
	if !found && s.hasNull {
		return tuple.Value{}
	}
	return tuple.BoolValue(found)
}

// Bytes returns about how much memory the set holds.
func (s *Set) Bytes() int64 { return s.bytes }

// Directed turns a result of [Compare], for which NULL is least, into the order that a key of ORDER BY asks for.
func Directed(order int, anyNull, desc, nullsFirst bool) int {
	if anyNull && !nullsFirst || !anyNull && desc {
		return -order
	}
	return order
}

// general returns the functions that work on every type.
func general() []*Scalar {
	list := []*Scalar{seesNulls(operator(Pure("IS", tuple.Bool, same, Any, Any)))}
	for _, t := range []tuple.Type{tuple.Int, tuple.Real, tuple.Bool, tuple.Tstamp, tuple.String} {
		list = append(append(list, seesNulls(Pure("nullif", t, nullIf, t, t))), extremes(t, Compare)...)
	}
	return list
}

// extremes returns the functions that pick the least or the greatest of their arguments.
func extremes(t tuple.Type, compare func(a, b tuple.Value) int) []*Scalar {
	return []*Scalar{
		seesNulls(variadic(Pure("least", t, extreme(-1, compare), t))),
		seesNulls(variadic(Pure("greatest", t, extreme(1, compare), t))),
		variadic(Pure("min", t, extreme(-1, compare), t, t)),
		variadic(Pure("max", t, extreme(1, compare), t, t)),
	}
}

func same(args []tuple.Value) (tuple.Value, error) {
	return tuple.BoolValue(Compare(args[0], args[1]) == 0), nil
}

func nullIf(args []tuple.Value) (tuple.Value, error) {
	if Compare(args[0], args[1]) == 0 {
		return tuple.Value{}, nil
	}
	return args[0], nil
}

func extreme(sign int, compare func(a, b tuple.Value) int) Func {
	return func(args []tuple.Value) (best tuple.Value, _ error) {
		for _, v := range args {
			if best.IsNull() || !v.IsNull() && compare(v, best) == sign {
				best = v
			}
		}
		return best, nil
	}
}
