package aggregate

import (
	"errors"
	"unsafe"

	"github.com/hwcache/hwcache/internal/lang/cql/function"
	"github.com/hwcache/hwcache/tuple"
)

// bindJoin binds string_agg, which SQLite calls group_concat.
func bindJoin(args []Arg) (Bound, error) {
	if len(args) != 1 && len(args) != 2 {
		return Bound{}, errors.New("takes a value and, unless it is to be a comma, a separator")
	}
	return Bound{
		Params: []tuple.Type{args[0].Type, tuple.String}[:len(args)], Result: tuple.String, Ordered: true,
		New: func() States { return new(joins) },
	}, nil
}

// An item is one row of string_agg. It becomes text only in a result, which many states never have.
type item struct {
	separator string
	value     tuple.Value
}

func (it *item) textBytes() int64 { return int64(len(it.separator) + len(it.value.Text())) }

type joins struct {
	array[[]item]
	bytes     int64
	separator string // the last one, which rows share since it is nearly always the same
	text      []byte
}

const itemBytes = int64(unsafe.Sizeof(item{}))

func (j *joins) push(i int, it item) {
	before := cap(j.states[i])
	j.states[i] = append(j.states[i], it)
	j.bytes += itemBytes*int64(cap(j.states[i])-before) + it.textBytes()
}

func (j *joins) Add(i int, args []tuple.Value) error {
	if len(args) == 1 {
		j.separator = ","
	} else if args[1].Text() != j.separator {
		j.separator = function.Own(args[1]).Text()
	}
	j.push(i, item{j.separator, function.Own(args[0])})
	return nil
}

func (j *joins) Merge(i int, from States, k int) {
	for _, it := range from.(*joins).states[k] {
		j.push(i, it)
	}
}

func (j *joins) Reset(i int) {
	const maxKept = 16 // The next rows can have a small slice.
	items := j.states[i]
	for k := range items {
		j.bytes, items[k] = j.bytes-items[k].textBytes(), item{}
	}
	j.states[i] = items[:0]
	if cap(items) > maxKept {
		j.bytes, j.states[i] = j.bytes-itemBytes*int64(cap(items)), nil
	}
}

func (j *joins) Result(i int) (tuple.Value, error) {
	if len(j.states[i]) == 0 {
		return tuple.Value{}, nil
	}
	j.text = j.text[:0]
	for k, it := range j.states[i] {
		if k > 0 {
			j.text = append(j.text, it.separator...)
		}
		j.text = append(j.text, it.value.String()...)
		if err := function.CheckText(int64(len(j.text))); err != nil {
			return tuple.Value{}, err
		}
	}
	return tuple.StringValue(string(j.text)), nil
}

func (j *joins) Bytes() int64 { return j.array.Bytes() + j.bytes + int64(cap(j.text)) }
