package cache

import (
	"fmt"
	"iter"
	"slices"

	"github.com/hwcache/hwcache/cache/internal/keyed"
	"github.com/hwcache/hwcache/tuple"
	"github.com/hwcache/hwcache/vm"
)

// host is an automaton as its machine sees it: a vm.Host.
type host struct{ *automaton }

func (h host) Now() tuple.Time {
	if h.replay {
		return h.eventTime()
	}
	return h.cache.Now()
}

func (h host) Table(i int) vm.Table { return h.associations[i] }

func (h host) Send(t tuple.Time, values []tuple.Value) error {
	return h.send(Send{Time: t, Values: values})
}

func (h host) SendElement(values []tuple.Value, last bool) error {
	return h.send(Send{Time: h.Now(), Values: values, Element: true, More: !last})
}

func (h host) Publish(name string, values []tuple.Value) error {
	t, err := h.targetNamed(name)
	if err != nil {
		return err
	}
	if !t.Persistent {
		return h.stage(t, values)
	}
	if len(values) > 0 && values[0].Type() == t.Schema.Column(0).Type && t.rows.Find(keyed.Key(values[0])) != nil {
		return t.duplicate(values[0])
	}
	return h.put(t, values)
}

func (h host) PublishRow(name string, rows *tuple.Batch, row int) error {
	t, err := h.targetNamed(name)
	if err != nil {
		return err
	}
	inHand := h.current != nil && rows == &h.current.rows && row == h.machine.Row()
	if echo := &h.out.echo; inHand && t == echo.target && rows == echo.rows && row == echo.to {
		echo.to++
		return nil
	}
	if rows.Schema() != h.copiedSchema || t != h.copiedTo {
		if t.Persistent || !sameTypes(rows.Schema(), t.Schema) {
			return h.Publish(name, h.eventValues(rows, row))
		}
		h.copiedSchema, h.copiedTo = rows.Schema(), t
	}
	origin, err := h.admit(t)
	if err != nil {
		return err
	}
	if inHand && origin == nil {
		h.out.echo = run{t, rows, row, row + 1}
		return nil
	}
	size := t.staged.Size()
	if err := t.staged.AppendRows(rows, row, row+1); err != nil {
		return err
	}
	if h.replay {
		t.staged.SetTime(t.staged.Len()-1, h.eventTime())
	}
	h.out.added(t, origin, t.staged.Size()-size)
	return nil
}

// eventValues returns an event's columns as GAPL reads them, NULL being the type's starting value.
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
	h.printed = append(append(h.printed, text...), '\n')
	if len(h.printed) > maxPrintedBytes {
		h.flushPrinted()
	} else if len(h.printed) > pauseBytes {
		h.paused = true
		h.machine.Pause()
	}
}

func (a *automaton) flushPrinted() {
	if len(a.printed) == 0 {
		return
	}
	a.cache.printing.Lock()
	defer a.cache.printing.Unlock()
	_, _ = a.cache.options.Print.Write(a.printed) // a closed terminal should not fault an automaton
	a.printed = nil
}

func (a *automaton) send(send Send) error {
	if err := a.checkOutput(); err != nil {
		return err
	}
	a.sender.add(send, a.eventOrder())
	return nil
}

// targetNamed finds the table that publish names, and locks it if it is persistent and new.
func (a *automaton) targetNamed(name string) (*target, error) {
	if t := a.lastTarget; t != nil && name == a.lastName && !t.dropped.Load() {
		return t, nil
	}
	t := a.named[name]
	if t == nil || t.dropped.Load() {
		found, err := a.cache.lookup(name)
		if err != nil {
			return nil, err
		}
		if found.Persistent && !slices.Contains(a.locks, found) {
			if a.lockNewTables(); !slices.Contains(a.locks, found) {
				return nil, found.gone()
			}
		}
		if len(a.named) >= maxTables {
			clear(a.named) // a name has many spellings
		}
		t = a.out.target(found)
		t.eventful = !t.Persistent || t.observed.Load()
		a.named[name] = t
	}
	a.lastName, a.lastTarget = name, t
	return t, nil
}

// forgetDropped lets go of the targets that are gone, and of their rows. It runs between runs.
func (a *automaton) forgetDropped() {
	version := a.cache.catalogVersion.Load()
	if version == a.catalogSeen {
		return
	}
	a.catalogSeen, a.lastTarget, a.copiedTo = version, nil, nil
	clear(a.named)
	a.out.targets = slices.DeleteFunc(a.out.targets, func(t *target) bool { return t.dropped.Load() })
}

// lockNewTables locks the persistent tables made since the run began. They come last in the order.
func (a *automaton) lockNewTables() {
	for _, t := range a.cache.persistentTables() {
		if len(a.locks) == 0 || t.id > a.locks[len(a.locks)-1].id {
			t.mu.Lock()
			a.locks = append(slices.Clip(a.locks), t)
		}
	}
}

// put writes a row of a persistent table, which is an event if anything listens.
func (a *automaton) put(t *target, values []tuple.Value) (err error) {
	var origin *lineage
	if t.eventful {
		if origin, err = a.admit(t); err != nil {
			return err
		}
	}
	if a.replay {
		t.latest = max(t.latest, a.eventTime())
	} else {
		t.latest = a.runTime()
	}
	if err := t.rows.Put(values, t.latest); err != nil {
		return fmt.Errorf("%s: %w", t.Name, err)
	}
	t.puts++
	if t.eventful {
		return a.append(t, t.latest, values, origin)
	}
	return nil
}

// stage adds a row to a stream.
func (a *automaton) stage(t *target, values []tuple.Value) error {
	origin, err := a.admit(t)
	if err != nil {
		return err
	}
	var at tuple.Time
	if a.replay {
		at = a.eventTime()
	}
	return a.append(t, at, values, origin)
}

func (a *automaton) append(t *target, at tuple.Time, values []tuple.Value, origin *lineage) error {
	size := t.staged.Size()
	if err := t.staged.Append(at, values...); err != nil {
		return fmt.Errorf("%s: %w", t.Name, err)
	}
	a.out.added(t, origin, t.staged.Size()-size)
	return nil
}

// admit checks that the automaton may make one more event. In a circle, it returns the event's lineage.
func (a *automaton) admit(t *target) (*lineage, error) {
	if a.out.endEcho(); !t.linked {
		if err := a.out.link(t); err != nil {
			return nil, err
		}
	}
	if err := a.checkOutput(); err != nil || !a.out.circular {
		return nil, err
	}
	origin := a.eventLineage()
	return origin, a.out.descend(origin)
}

// checkOutput ends the run early when much output waits, and faults an event that makes too much.
func (a *automaton) checkOutput() error {
	if bytes := a.out.bytes + a.sender.bytes - a.heldBytes; bytes > pauseBytes {
		return a.pause(bytes)
	}
	return nil
}

func (a *automaton) pause(bytes int64) error {
	a.paused = true
	a.machine.Pause()
	if limit := a.cache.options.AutomatonBytes; bytes > limit+pauseBytes {
		return fmt.Errorf("one event has sent and published %d bytes, and the limit is %d", bytes-pauseBytes, limit)
	}
	return nil
}

// An association is a persistent table as a machine sees it: a vm.Table.
type association struct {
	rows      *keyed.Table
	target    *target
	automaton *automaton
}

func (s *association) Find(key string) []tuple.Value { return s.rows.Find(key) }
func (s *association) Put(row []tuple.Value) error   { return s.automaton.put(s.target, row) }
func (s *association) Remove(key string)             { s.rows.Remove(key) }

func (s *association) Rows() iter.Seq2[string, []tuple.Value] {
	return func(yield func(string, []tuple.Value) bool) {
		for _, row := range s.rows.Rows() {
			if !yield(row.Key(), row.Values) {
				return
			}
		}
	}
}
