package machine

import (
	"errors"

	"github.com/hwcache/hwcache/internal/lang/bytecode"
)

// An iterator walks a snapshot. A sequence needs no copy, since it never shrinks.
type iterator struct {
	items     column
	sequence  *sequence // or nil
	next, end int
}

func (m *Machine) iterate(in *instruction) error {
	it := &iterator{}
	switch source := in.b.ref.(type) {
	case *dict:
		it.items = column{kind: bytecode.Identifier, texts: make([]string, 0, source.index.Len())}
		for _, number := range source.entries() {
			it.items.texts = append(it.items.texts, source.index.Key(number))
		}
	case *window:
		it.items = source.values.pick(source.len(), source.len(), func(i int) int { return source.at(source.oldest + int64(i)) })
		for _, ref := range it.items.refs {
			ref.(*sequence).refs++
		}
	case *sequence:
		if err := m.ownForContainer(source); err != nil {
			return err
		}
		source.refs++
		it.sequence, it.end = source, len(source.values)
	default:
		return nullError(in.b.kind)
	}
	return m.startIterator(in.a, it)
}

func (m *Machine) startIterator(dst *slot, it *iterator) error {
	if err := m.reserve(iteratorBytes + int64(it.items.len())*it.items.width()); err != nil {
		return err
	}
	it.end += it.items.len()
	dst.ref = it
	return nil
}

func (m *Machine) stepIterator(in *instruction) error {
	dst := in.a
	it, ok := in.b.ref.(*iterator)
	switch {
	case !ok:
		return nullError(bytecode.Iterator)
	case in.op == bytecode.HasNext:
		dst.setBool(it.next < it.end)
		return nil
	case it.next == it.end:
		return errors.New("the iterator has no more elements")
	}
	i := it.next
	it.next++
	if it.sequence == nil {
		return m.load(dst, in.want, &it.items, i)
	}
	v := it.sequence.values[i]
	if !in.want.Has(bytecode.Kind(v.Type())) {
		return dst.setPromoted(v, in.want)
	}
	dst.set(v)
	return nil
}
