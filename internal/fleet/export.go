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

// An exporter sends one topic to the broker. It holds one batch of rows at a time; the rest wait in the ring.
type exporter struct {
	*link
	member *Member
	source atomic.Pointer[cache.Subscription]
	gone   bool // the table of source has been dropped
	table  tuple.Table
	site   string
	layout layout
	key    []int // as layout.columns gives them
	origin int   // the column that marks imported rows, which must not be exported again; or -1

	lanes            []lane // by partition
	mark             mark
	held             atomic.Int64            // rows in the lanes
	unreported       missing                 // losses that no message has reported yet
	unreportedAtStop atomic.Pointer[missing] // losses that the next run must report
}

// A lane holds the rows bound for one partition.
type lane struct {
	appender
	runs     []changeRun // the rows not yet packed into a message; a run that removes has only their keys
	inFlight *message    // a message that the broker may or may not have stored

	acknowledged uint64 // the sequence number of the last message that the broker acknowledged
	follows      uint64 // the sequence number that inFlight was last written after

	sent, repeated progress // of the last row that was packed, and of the last that was passed over as a repeat
	mayRepeat      bool     // no row of this run has yet been new
}

func (m *Member) addExports() error {
	for _, topic := range m.options.Export {
		if err := m.addExport(topic); err != nil {
			return fmt.Errorf("export %s: %w", topic, err)
		}
	}
	return nil
}

func (m *Member) addExport(topic string) error {
	e := &exporter{member: m, site: m.options.Site, layout: m.options.layoutOf(topic), mark: mark{run: m.cache.Epoch()}}
	for n := range e.layout.partitions {
		e.lanes = append(e.lanes, lane{appender: appender{subject: rowsSubject(strconv.Itoa(n), topic, e.site)}})
	}
	if err := e.subscribe(m.running, topic); err != nil {
		return err
	}
	e.link = m.addLink("export "+e.table.Name, e.run)
	e.behind = func() int64 { return int64(e.source.Load().Lag()) + e.held.Load() }
	e.finish, e.position = e.close, func() string { return encodePosition(*e.unreportedAtStop.Load()) }
	e.unreportedAtStop.Store(new(missing))
	interrupted, err := loadPosition(m.cache, e.name, &e.unreported)
	if interrupted {
		e.expectRepeats()
		e.unreported.Gaps++
		e.noteGap("the last run was cut short, so any rows that it had not sent are lost")
	}
	return err
}

// subscribe follows the table that has a name now, from the rows that it holds.
func (e *exporter) subscribe(ctx context.Context, topic string) error {
	m := e.member
	table, _ := m.cache.Table(topic)
	source, err := m.cache.Subscribe(ctx, topic, cache.SubscribeOptions{Snapshot: true, Changes: table.Persistent, AddedColumns: true})
	if err != nil {
		return err
	}
	if table.Schema == nil || source.Schema() == nil {
		source.Close()
		return errors.New("that is an automaton; have it publish to a stream, and export that")
	}
	if e.key, err = e.layout.columns(table.Schema); err != nil {
		source.Close()
		return err
	}
	if column, ok := table.Schema.Index(siteColumn); ok {
		if i := slices.Index(e.key, column); i >= 0 {
			e.key[i] = -1
		}
	}
	if table.Persistent && e.layout.partitions > 1 && slices.ContainsFunc(e.key, func(column int) bool { return column >= table.KeyLen() }) {
		source.Close()
		return errors.New("a persistent table can be split only by columns of its key, or a row's changes would arrive out of order")
	}
	e.origin = -1
	for _, spec := range m.options.Import {
		if _, into := parseImport(spec); strings.EqualFold(into, topic) && hasOrigin(table) {
			e.origin, _ = table.Schema.Index(siteColumn)
		}
	}
	if old := e.source.Swap(source); old != nil {
		old.Close()
		for i := range e.lanes {
			e.lanes[i].mayRepeat = false
		}
	}
	e.table, e.gone = table, false
	e.startAfresh()
	return nil
}

func (e *exporter) close() {
	left := missing{Lost: e.behind()}
	e.countLoss(left, errStopped)
	left.add(e.unreported)
	for _, l := range e.lanes {
		if l.inFlight != nil {
			left.add(l.inFlight.missing)
		}
	}
	e.unreportedAtStop.Store(&left)
	e.source.Load().Close()
}

func (e *exporter) run(s *session) error {
	if err := s.checkLayouts(e.layout); err != nil {
		return err
	}
	if e.gone {
		if err := e.subscribe(s.ctx, e.table.Name); err != nil {
			return err
		}
	}
	for {
		if err := e.send(s); err != nil {
			return err
		}
		e.setProblem(nil)
		// Next returns buffered rows even after its context has ended, so stopping sends all that is left.
		if err := e.gather(s.running); s.running.Err() != nil && errors.Is(err, context.Cause(s.running)) {
			return s.stopped()
		} else if err != nil {
			e.gone = errors.Is(err, cache.ErrNotFound)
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
	for e.held.Load() < exportBatchRows && (lingering.Err() == nil || e.source.Load().Lag() > 0) {
		if e.take(lingering) != nil {
			break // a lasting error will recur after these rows are sent
		}
	}
	return nil
}

func (e *exporter) take(ctx context.Context) error {
	events, err := e.source.Load().Next(ctx)
	if err != nil {
		return err
	}
	if events.Lost > 0 {
		e.unreported.Lost += int64(events.Lost)
		e.lose(int64(events.Lost), errOverwritten)
		e.startAfresh()
	}
	if !e.table.Persistent {
		return e.distribute(changeRun{rows: events.Rows})
	}
	for _, run := range runsOf(events.Rows) {
		if err := e.distribute(run); err != nil {
			return err
		}
	}
	return nil
}

// startAfresh comes before a snapshot of a persistent table. It tells readers to forget
// this site's rows, since some may have been deleted unseen, and drops those that wait.
func (e *exporter) startAfresh() {
	if !e.table.Persistent {
		return
	}
	for i := range e.lanes {
		for _, run := range e.lanes[i].runs {
			e.held.Add(-int64(run.rows.Len()))
		}
		e.lanes[i].runs = nil
	}
	e.lanes[0].runs = []changeRun{{removes: true, rows: keysOf(e.table)}}
}

// distribute adds rows to the lanes of their partitions.
func (e *exporter) distribute(run changeRun) error {
	rows, key := run.rows, make([]tuple.Value, len(e.key))
	e.table.Schema = rows.Schema() // It may have gained columns.
	for to := 0; to < rows.Len(); {
		from, n := to, e.partitionOf(rows, to, key)
		for to++; to < rows.Len() && e.partitionOf(rows, to, key) == n; {
			to++
		}
		if n < 0 {
			continue
		}
		if run.removes {
			appendKeys(e.lanes[n].open(true, keysOf(e.table).Schema()), rows, from, to)
		} else if err := e.lanes[n].open(false, rows.Schema()).AppendRows(rows, from, to); err != nil {
			return err
		}
		e.held.Add(int64(to - from))
	}
	return nil
}

// open returns the batch at the end of a lane, which is a new one unless the last is of the same kind and has rows.
func (l *lane) open(removes bool, schema *tuple.Schema) *tuple.Batch {
	if n := len(l.runs); n > 0 {
		if last := l.runs[n-1]; last.removes == removes && last.rows.Len() > 0 && last.rows.Schema().Len() == schema.Len() {
			return last.rows
		}
	}
	l.runs = append(l.runs, changeRun{removes, tuple.NewBatch(schema)})
	return l.runs[len(l.runs)-1].rows
}

// partitionOf returns a row's partition, or -1 if the row was imported.
func (e *exporter) partitionOf(rows *tuple.Batch, row int, key []tuple.Value) int {
	if e.origin >= 0 && rows.Text(row, e.origin) != "" {
		return -1
	}
	for i, column := range e.key {
		key[i] = tuple.StringValue(e.site)
		if column >= 0 {
			key[i] = rows.Value(row, column)
		}
	}
	return e.layout.partitionOf(key)
}

// send empties the lanes. A loss is reported even if there are no rows to send with it.
func (e *exporter) send(s *session) error {
	_, targetBytes := s.messageLimits()
	for i := range e.lanes {
		l := &e.lanes[i]
		if err := e.dropRepeats(s, l); err != nil {
			return err
		}
		for l.inFlight != nil || len(l.runs) > 0 || e.unreported != (missing{}) && e.held.Load() == 0 {
			if l.inFlight == nil {
				l.inFlight = e.pack(l, targetBytes)
				l.inFlight.clock, l.inFlight.row = l.sent.time, l.sent.rows
			}
			if err := e.settle(s, l); err != nil && !errors.Is(err, errOvertaken) {
				return err
			}
		}
	}
	return nil
}

// pack makes a message of as many of a lane's next rows as fit, and always at least one.
func (e *exporter) pack(l *lane, room int) *message {
	e.mark.step++
	m := &message{mark: e.mark, missing: e.unreported}
	e.unreported = (missing{})
	if len(l.runs) == 0 {
		return m
	}
	run := &l.runs[0]
	to, _ := fit(run.rows, 0, room)
	to = min(max(to, 1), run.rows.Len())
	if parts := []part{{e.table.Name, e.table.KeyLen(), run.rows.Slice(0, to)}}; run.removes {
		m.removed = parts
	} else {
		m.parts = parts
	}
	for row := range to {
		l.sent = l.sent.after(run.rows.Time(row))
	}
	if to < run.rows.Len() {
		run.rows = run.rows.Slice(to, run.rows.Len())
	} else {
		l.runs = slices.Delete(l.runs, 0, 1)
	}
	return m
}

// settle stores the in-flight message, unless an earlier attempt already has.
func (e *exporter) settle(s *session, l *lane) error {
	err, before := l.refresh(s), l.inFlight.rows()
	if err == nil && !l.last.covers(l.inFlight.mark) {
		l.follows = l.seq
		err = l.append(s, l.inFlight)
	}
	sent := l.inFlight.rows() // fewer than before, if a row was too large
	e.held.Add(sent - before)
	if err == nil {
		e.held.Add(-sent)
		e.moved.Add(sent)
		e.checkKept(s, l)
		l.inFlight, l.acknowledged = nil, l.seq
	}
	return err
}

// checkKept counts a gap if the broker has lost a message that it acknowledged, as in a power
// cut. Only the writer can notice this if nobody had read the message yet.
func (e *exporter) checkKept(s *session, l *lane) {
	if l.follows >= l.acknowledged {
		return
	}
	if now, err := s.stream.Info(s.ctx); err == nil && now.State.FirstSeq > l.acknowledged {
		return // the message merely expired, which readers detect by themselves
	}
	e.unreported.Gaps++
	e.countLoss(missing{Gaps: 1}, errors.New("the broker has lost messages that it had acknowledged"))
}
