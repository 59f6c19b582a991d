package cache

import (
	"io"
	"iter"
	"sync"

	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/internal/data/accountant"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/paged"
	"github.com/hwcache/hwcache/tuple"
	"github.com/hwcache/hwcache/vm"
)

// A host is an automaton as its machine sees it. It implements [vm.Host], and the machine's AccountedHost.
type host struct{ *automaton }

func (h host) Now() tuple.Time { return h.now() }

func (h host) Account() *accountant.Account { return &h.account }

// Columns implements the machine's NullableHost.
func (h host) Columns(name string) (*tuple.Schema, error) {
	t, err := h.targetNamed(name)
	if err != nil {
		return nil, err
	}
	return t.Schema(), nil
}

func (h host) Table(i int) vm.Table { return h.associations[i] }

func (h host) Send(t tuple.Time, values []tuple.Value) error {
	err := h.checkOutput()
	if err == nil {
		h.sendq.add(t, values, h.eventOrder())
	}
	return err
}

func (h host) SendElement(values []tuple.Value, last bool) error {
	err := h.checkOutput()
	if err == nil {
		send := h.sendq.add(h.now(), values, h.eventOrder())
		send.Element, send.More = true, !last
	}
	return err
}

func (h host) Publish(name string, values []tuple.Value) error {
	t, err := h.targetNamed(name)
	if err != nil {
		return err
	}
	if !t.Persistent {
		return h.publish(t, values)
	}
	if t.Schema().Check(values) == nil && t.rows.Find(t.rows.Key(values)) != nil {
		return errs.DuplicateKey(t.Definition(), values[:t.KeyLen()])
	}
	return h.put(t, values)
}

// PublishRow is the fast twin of Publish, for an event that is published whole.
func (h host) PublishRow(name string, rows *tuple.Batch, row int) error {
	inHand := rows == h.run.rows && row == h.machine.Row()
	if f := &h.out.forwarded; inHand && rows == f.rows && row == f.to && f.target == h.targets.last && name == h.targets.lastName {
		f.to++
		return nil
	}
	t, err := h.targetNamed(name)
	if err != nil {
		return err
	}
	if rows.Schema() != t.copyableSchema {
		if t.Persistent || !rows.Schema().SameTypes(t.Schema()) {
			return h.Publish(name, h.eventValues(rows, row))
		}
		t.copyableSchema = rows.Schema()
	}
	lineage, err := h.admit(t)
	if err != nil {
		return err
	}
	if inHand && lineage == nil {
		h.out.forwarded = segment{t, rows, row, row + 1}
		return nil
	}
	size := t.staged.Size()
	if err := t.staged.AppendRows(rows, row, row+1); err != nil {
		return err
	}
	t.staged.SetTime(t.staged.Len()-1, h.eventTime())
	h.out.addStaged(t, lineage, t.staged.Size()-size)
	return nil
}

// eventValues returns an event's columns as GAPL reads them, where NULL is the starting value of its type.
func (a *automaton) eventValues(rows *tuple.Batch, row int) []tuple.Value {
	a.values = rows.Values(row, a.values[:0])
	for i, v := range a.values {
		if v.IsNull() {
			a.values[i] = tuple.BitsValue(rows.Schema().Column(i).Type, 0)
		}
	}
	return a.values
}

// Print keeps text until the tables are unlocked, unless one event prints a great deal.
func (h host) Print(text string) {
	p := &h.printed
	p.text = append(output.AppendPrintableExcept(p.text, text, "\t"), '\n')
	if len(p.text) > maxPrintedBytes {
		p.flush()
	} else if len(p.text) > maxRunOutputBytes {
		h.pause()
	}
}

// A printer is [Options.Print], which all automata share.
type printer struct {
	mu  sync.Mutex
	out io.Writer
}

// A printBuffer is what one automaton has printed, and not yet written.
type printBuffer struct {
	printer *printer
	text    []byte
}

func (b *printBuffer) flush() {
	if len(b.text) == 0 {
		return
	}
	b.printer.mu.Lock()
	defer b.printer.mu.Unlock()
	_, _ = b.printer.out.Write(b.text) // A closed terminal should not fault an automaton.
	b.text = nil
}

// An association is a persistent table as a machine sees it. It implements [vm.Table].
type association struct {
	rows      *keyed.Table
	width     int // the columns that the program knows of; the table may have gained more
	target    *target
	automaton *automaton
}

// Paged and Locate implement the machine's PagedTable.
func (s *association) Paged() *paged.Table { return s.rows.Paged() }

func (s *association) Locate(code tuple.Code, key string) int { return s.rows.Locate(code, key) }

func (s *association) Remove(key string) { s.rows.Remove(key) }

func (s *association) Find(key string) []tuple.Value {
	row := s.rows.Find(key)
	return row[:min(len(row), s.width)]
}

func (s *association) Put(row []tuple.Value) error {
	if s.width < s.rows.Schema().Len() {
		row = s.withUnknownCells(row)
	}
	return s.automaton.put(s.target, row)
}

// withUnknownCells adds to a row what the table holds in the columns that the program does not know of, so that it erases none.
func (s *association) withUnknownCells(row []tuple.Value) []tuple.Value {
	schema := s.rows.Schema()
	if len(row) > s.width || schema.Check(row) != nil {
		return row
	}
	held := s.rows.Find(s.rows.Key(row))
	if held == nil {
		return row
	}
	a := s.automaton
	a.values = append(a.values[:0], row...)
	for column := len(row); column < s.width; column++ {
		a.values = append(a.values, schema.Column(column).Default)
	}
	a.values = append(a.values, held[s.width:]...)
	return a.values
}

func (s *association) Rows() iter.Seq2[string, []tuple.Value] {
	return func(yield func(string, []tuple.Value) bool) {
		for row := range s.rows.Rows() {
			if !yield(s.rows.Key(row.Values), row.Values[:s.width]) {
				return
			}
		}
	}
}
