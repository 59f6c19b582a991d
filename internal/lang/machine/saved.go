package machine

import (
	"errors"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/bytecode"
	"github.com/hwcache/hwcache/tuple"
)

// Persistent variables are saved as a series of basic values. Users' folders hold these, so the form can never change:
//
//	variable   name, type, the name of its kind, element
//	element    a basic value, or for a container a reference
//	reference  NULL, or the number of a container that has come before, from 0, or -1 and then a new one
//	sequence   count, values; NULL comes before each value that stands for NULL, or is
//	map        the name of its elements' kind, count, and for each a key and an element
//	window     the name of its elements' kind, whether it is timed, its limit, count, and for each a time if it is timed and an element
//
// A container that two variables share is saved once, and they share it again.

const newContainer = -1

var errSaved = errors.New("the saved values are not of a form that this release knows")

// Save is described at vm.Machine.Save.
func (m *Machine) Save(put func(tuple.Value)) {
	w := saver{put: put, numbers: map[any]int64{}}
	for _, v := range m.program.Persistent {
		s := &m.slots[v.Slot]
		put(tuple.StringValue(v.Name))
		put(tuple.StringValue(v.Type))
		put(tuple.StringValue(s.kind.String()))
		switch {
		case s.kind >= bytecode.Sequence:
			w.container(s.ref)
		case s.kind.IsText() && s.isNull():
			put(tuple.Value{})
		default:
			put(s.value())
		}
	}
}

type saver struct {
	put     func(tuple.Value)
	numbers map[any]int64 // of the containers that may come again
	count   int64
}

func (w *saver) putInt(n int) { w.put(tuple.IntValue(int64(n))) }

func (w *saver) container(ref any) {
	if ref == nil {
		w.put(tuple.Value{})
		return
	}
	// Most containers are sequences with one reference, and need not be remembered.
	if q, ok := ref.(*sequence); !ok || q.refs > 1 {
		if number, seen := w.numbers[ref]; seen {
			w.put(tuple.IntValue(number))
			return
		}
		w.numbers[ref] = w.count
	}
	w.count++
	w.putInt(newContainer)
	switch c := ref.(type) {
	case *sequence:
		w.putInt(len(c.values))
		for i, v := range c.values {
			if c.isNull(i) || v.IsNull() {
				w.put(tuple.Value{})
			}
			w.put(v)
		}
	case *dict:
		w.put(tuple.StringValue(c.values.kind.String()))
		w.putInt(c.index.Len())
		for _, number := range c.entries() {
			w.put(tuple.StringValue(c.index.Key(number)))
			w.element(&c.values, number)
		}
	case *window:
		w.window(c)
	}
}

func (w *saver) window(c *window) {
	w.put(tuple.StringValue(c.values.kind.String()))
	w.put(tuple.BoolValue(c.timed))
	w.put(tuple.IntValue(c.limit))
	w.putInt(c.len())
	for position := c.oldest; position < c.end; position++ {
		if c.timed {
			w.put(tuple.TstampValue(c.times[c.at(position)]))
		}
		w.element(&c.values, c.at(position))
	}
}

func (w *saver) element(c *column, i int) {
	if c.kind >= bytecode.Sequence {
		w.container(c.refs[i])
	} else {
		w.put(c.value(i))
	}
}

// Restore is described at vm.Machine.Restore.
func (m *Machine) Restore(saved []tuple.Value) (retyped []string, err error) {
	r := restorer{m: m, rest: saved}
	m.audits++
	found := auditor{mark: m.audits}
	for len(r.rest) > 0 {
		name, typ := r.take(tuple.String).Text(), r.take(tuple.String).Text()
		value := r.element(r.kind(bytecode.Scalars | bytecode.Containers&^bytecode.Iterator.Set()))
		if r.failed {
			return nil, errSaved
		}
		i := slices.IndexFunc(m.program.Persistent, func(v bytecode.Persistent) bool { return v.Name == name })
		if i < 0 {
			continue
		}
		v := m.program.Persistent[i]
		s := &m.slots[v.Slot]
		if v.Type != typ || s.kind != value.kind {
			retyped = append(retyped, v.Name)
			continue
		}
		s.bits, s.text = value.bits, value.text
		m.assign(&s.ref, value.ref)
		m.slots[v.Restored].setBool(true)
		found.slot(s)
	}
	return retyped, m.reserve(found.bytes)
}

// A restorer reads saved values. After a failure it gives zeros.
type restorer struct {
	m          *Machine
	rest       []tuple.Value
	containers []slot
	failed     bool
}

func (r *restorer) require(ok bool) bool {
	if !ok {
		r.failed, r.rest = true, nil
	}
	return !r.failed
}

// next returns a value that owns its text.
func (r *restorer) next() (v tuple.Value) {
	if r.require(len(r.rest) > 0) {
		v, r.rest = r.rest[0], r.rest[1:]
	}
	if v.Type() == tuple.String {
		return tuple.StringValue(strings.Clone(v.Text()))
	}
	return v
}

func (r *restorer) take(t tuple.Type) tuple.Value {
	if v := r.next(); r.require(v.Type() == t) {
		return v
	}
	return startingValue(t)
}

func (r *restorer) count() int {
	if n := r.take(tuple.Int).Int(); r.require(0 <= n && n <= int64(len(r.rest))) {
		return int(n)
	}
	return 0
}

func (r *restorer) kind(allowed bytecode.KindSet) bytecode.Kind {
	if kind := bytecode.KindNamed(r.take(tuple.String).Text()); r.require(kind < bytecode.Any && allowed.Has(kind)) {
		return kind
	}
	return bytecode.Int
}

func (r *restorer) element(kind bytecode.Kind) (s slot) {
	v := r.next()
	switch {
	case v.IsNull() && !kind.IsWord():
	case kind < bytecode.Sequence && r.require(bytecode.Kind(v.Type()) == min(kind, bytecode.String)):
		s.set(v)
	case !r.require(v.Type() == tuple.Int):
	case v.Int() == newContainer:
		s.ref = r.container(kind)
	case r.require(uint64(v.Int()) < uint64(len(r.containers)) && r.containers[v.Int()].kind == kind):
		s = r.containers[v.Int()]
	}
	s.kind = kind
	return s
}

func (r *restorer) container(kind bytecode.Kind) (ref any) {
	number := len(r.containers)
	r.containers = append(r.containers, slot{})
	switch kind {
	case bytecode.Sequence:
		q := &sequence{values: make([]tuple.Value, r.count()), inContainer: true}
		for i := range q.values {
			if q.values[i] = r.next(); q.values[i].IsNull() {
				q.values[i] = r.next()
				q.markNull(i)
			}
		}
		q.owned, ref = len(q.values), q
	case bytecode.Map:
		d := &dict{values: column{kind: r.kind(bytecode.MapElements)}, last: -1, plain: r.m.program.Plain}
		for range r.count() {
			if key := r.take(tuple.String).Text(); r.require(d.index.Find(key) < 0) {
				r.store(&d.values, d.add(key))
			}
		}
		ref = d
	default:
		ref = r.window()
	}
	r.containers[number] = slot{kind: kind, ref: ref}
	return ref
}

func (r *restorer) window() *window {
	w := &window{values: column{kind: r.kind(bytecode.WindowElements)}}
	w.timed, w.limit = r.take(tuple.Bool).Bool(), r.take(tuple.Int).Int()
	for range r.count() {
		if w.len() == w.capacity {
			w.resize(w.capacityFor(w.len() + 1))
		}
		at := w.at(w.end)
		if w.timed {
			w.times[at] = r.take(tuple.Tstamp).Tstamp()
		}
		if !r.store(&w.values, at) {
			break
		}
		w.end++
		if w.values.kind == bytecode.Sequence && w.shape == nil {
			w.shape = typesOf(w.values.refs[at].(*sequence).values)
		}
	}
	return w
}

// store reads an element into a column, and reports whether it could.
func (r *restorer) store(c *column, i int) bool {
	value := r.element(c.kind)
	if r.require(c.kind < bytecode.Sequence || value.ref != nil) {
		r.m.store(c, i, &value)
	}
	return !r.failed
}
