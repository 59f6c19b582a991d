package fleet

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

var (
	errOverwritten = errors.New("the ring overwrote them before they could be sent")
	errStopped     = errors.New("the server stopped before they were known to be sent")
)

// An exporter sends one topic to the broker. It holds one lot of rows; the rest wait in the ring.
type exporter struct {
	*link
	source *cache.Subscription
	table  tuple.Table
	site   string
	layout layout
	key    []int // as layout.columns gives them
	origin int   // the column that marks imported rows, which must not go back; or -1

	lanes   []lane // by partition
	mark    mark
	held    atomic.Int64            // rows in the lanes
	unsaid  missing                 // what no message has told of
	bequest atomic.Pointer[missing] // what the next run must tell of
}

// A lane is the rows on their way to one partition.
type lane struct {
	appender
	rows  *tuple.Batch
	next  int      // the first row that is in no message
	doubt *message // it may or may not be stored

	acknowledged uint64 // the place of its last message that the broker was known to have
	follows      uint64 // and of the message that the one in doubt was last written after
}

func (m *Member) addExports() error {
	for _, topic := range m.options.Export {
		if err := m.addExport(topic); err != nil {
			return fmt.Errorf("export %s: %w", topic, err)
		}
	}
	return nil
}

func (m *Member) addExport(topic string) (err error) {
	e := &exporter{site: m.options.Site, layout: m.options.layoutOf(topic), origin: -1, mark: mark{run: m.cache.Epoch()}}
	if e.source, err = m.cache.Subscribe(m.running, topic, cache.SubscribeOptions{Snapshot: true}); err != nil {
		return err
	}
	if e.table, _ = m.cache.Table(topic); e.source.Schema() == nil {
		return errors.New("that is an automaton; have it publish to a stream, and export that")
	}
	if e.key, err = e.layout.columns(e.table.Schema); err != nil {
		return err
	}
	if column, ok := e.table.Schema.Index(siteColumn); ok {
		if i := slices.Index(e.key, column); i >= 0 {
			e.key[i] = -1
		}
	}
	for _, spec := range m.options.Import {
		if _, table := parseImport(spec); strings.EqualFold(table, topic) && hasOrigin(e.table) {
			e.origin, _ = e.table.Schema.Index(siteColumn)
		}
	}
	for n := range e.layout.partitions {
		e.lanes = append(e.lanes, lane{appender: appender{subject: rowsSubject(strconv.Itoa(n), topic, e.site)}, rows: tuple.NewBatch(e.table.Schema)})
	}
	e.link = m.addLink("export "+e.table.Name, e.run)
	e.behind = func() int64 { return int64(e.source.Lag()) + e.held.Load() }
	e.finish, e.position = e.close, func() string { return encodePosition(*e.bequest.Load()) }
	e.bequest.Store(new(missing))
	interrupted, err := loadPosition(m.cache, e.name, &e.unsaid)
	if interrupted {
		e.unsaid.Gaps++
		e.noteGap("the last run was cut short, so any rows that it had not sent are lost")
	}
	return err
}

func (e *exporter) close() {
	left := missing{Lost: e.behind()}
	e.miss(left, errStopped)
	left.add(e.unsaid)
	for _, l := range e.lanes {
		if l.doubt != nil {
			left.add(l.doubt.missing)
		}
	}
	e.bequest.Store(&left)
	e.source.Close()
}

func (e *exporter) run(s *session) error {
	if err := s.agree(e.layout); err != nil {
		return err
	}
	for {
		if err := e.send(s); err != nil {
			return err
		}
		e.setProblem(nil)
		// Next gives what is there even after its context has ended, so a stop sends all that is left.
		if err := e.gather(s.running); s.running.Err() != nil && errors.Is(err, context.Cause(s.running)) {
			return s.stopped()
		} else if err != nil {
			return err
		}
	}
}

// gather waits for rows, and a little longer for more to join them.
func (e *exporter) gather(ctx context.Context) error {
	if err := e.take(ctx); err != nil {
		return err
	}
	lingering, cancel := context.WithTimeout(ctx, exportLinger)
	defer cancel()
	for e.held.Load() < lotRows && (lingering.Err() == nil || e.source.Lag() > 0) {
		if e.take(lingering) != nil {
			break // a lasting error comes again, after these rows have gone
		}
	}
	return nil
}

func (e *exporter) take(ctx context.Context) error {
	events, err := e.source.Next(ctx)
	if err != nil {
		return err
	}
	if events.Lost > 0 {
		e.unsaid.Lost += int64(events.Lost)
		e.lose(int64(events.Lost), errOverwritten)
	}
	rows, key := events.Rows, make([]tuple.Value, len(e.key))
	for to := 0; to < rows.Len(); {
		from, n := to, e.partitionOf(rows, to, key)
		for to++; to < rows.Len() && e.partitionOf(rows, to, key) == n; {
			to++
		}
		if n < 0 {
			continue
		}
		if err := e.lanes[n].rows.AppendRows(rows, from, to); err != nil {
			return err
		}
		e.held.Add(int64(to - from))
	}
	return nil
}

// partitionOf returns -1 for a row that was imported.
func (e *exporter) partitionOf(rows *tuple.Batch, row int, key []tuple.Value) int {
	if e.origin >= 0 && rows.Text(row, e.origin) != "" {
		return -1
	}
	for i, column := range e.key {
		if key[i] = tuple.StringValue(e.site); column >= 0 {
			key[i] = rows.Value(row, column)
		}
	}
	return e.layout.partitionOf(key)
}

// send empties the lanes. News of a loss does not wait for rows to go with.
func (e *exporter) send(s *session) error {
	_, aim := s.room()
	for i := range e.lanes {
		l := &e.lanes[i]
		for l.doubt != nil || l.next < l.rows.Len() || e.unsaid != (missing{}) && e.held.Load() == 0 {
			if l.doubt == nil {
				l.doubt = e.pack(l, aim)
			}
			if err := e.settle(s, l); err != nil && !errors.Is(err, errOvertaken) {
				return err
			}
		}
		if l.next > 0 {
			l.rows, l.next = tuple.NewBatch(e.table.Schema), 0
		}
	}
	return nil
}

// pack makes a message of as many of a lane's next rows as fit, or of the very next alone.
func (e *exporter) pack(l *lane, room int) *message {
	e.mark.step++
	m := &message{mark: e.mark, missing: e.unsaid}
	if e.unsaid = (missing{}); l.next < l.rows.Len() {
		to, _ := fit(l.rows, l.next, room)
		to = max(to, l.next+1)
		m.parts, l.next = []part{{e.table.Name, e.table.Persistent, l.rows.Slice(l.next, to)}}, to
	}
	return m
}

// settle stores the message in doubt, unless an earlier try has.
func (e *exporter) settle(s *session, l *lane) error {
	err, before := l.look(s), l.doubt.rows()
	if err == nil && !l.last.covers(l.doubt.mark) {
		l.follows = l.seq
		err = l.append(s, l.doubt)
	}
	sent := l.doubt.rows() // fewer, if a row was too large
	if e.held.Add(sent - before); err == nil {
		e.held.Add(-sent)
		e.moved.Add(sent)
		e.checkKept(s, l)
		l.doubt, l.acknowledged = nil, l.seq
	}
	return err
}

// checkKept counts a gap if the broker has lost a message that it acknowledged, as in a
// power cut. If nobody had read that yet, only its writer can tell.
func (e *exporter) checkKept(s *session, l *lane) {
	if l.follows >= l.acknowledged {
		return
	}
	if now, err := s.stream.Info(s.ctx); err == nil && now.State.FirstSeq > l.acknowledged {
		return // it was merely old, which readers see for themselves
	}
	e.unsaid.Gaps++
	e.miss(missing{Gaps: 1}, errors.New("the broker has lost messages that it had acknowledged"))
}
