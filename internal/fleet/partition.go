package fleet

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// A partition feeds an engine from the stream, publishes its results and saves its state.
type partition struct {
	*link
	member *Member
	number int
	dir    string
	engine *engine // nil until there is a session, and after a failure

	saved, backedUp     checkpoint
	savedAt, backedUpAt time.Time
	heardAt             time.Time
	pulled              int64 // how many changes to pulled tables the engine has copied
}

func (m *Member) addPartitions() error {
	for _, n := range m.options.Work {
		p := &partition{member: m, number: n, dir: filepath.Join(m.options.Dir, m.job.name, strconv.Itoa(n))}
		p.link = m.addLink(fmt.Sprint("work ", n), p.run)
		p.finish = p.discard
	}
	return nil
}

func (p *partition) discard() {
	if p.engine != nil {
		p.engine.close()
		p.engine = nil
	}
}

func (p *partition) run(s *session) error {
	if err := p.resume(s); err != nil || s.running.Err() != nil {
		return err
	}
	deliveries, err := s.read(rowsSubject(strconv.Itoa(p.number), "*", "*"), p.engine.read)
	if err != nil {
		return err
	}
	for ticks := time.Tick(flushInterval); err == nil; {
		select {
		case <-s.running.Done():
			if err := s.stopped(); err != nil {
				return err
			}
			return p.save(s, true)
		case <-ticks:
			err = p.runPeriodicWork(s)
		case d := <-deliveries:
			err = p.handle(s, &d)
		}
	}
	return err
}

func (p *partition) handle(s *session, d *delivery) error {
	if d.err != nil {
		return d.err
	}
	p.heardAt = time.Now()
	p.lag.Store(int64(d.pending))
	if err := p.engine.step(d); err != nil {
		p.discard()
		return err
	}
	if p.engine.outbox.bytes > outboxBytes {
		return p.engine.flush(s)
	}
	return nil
}

func (p *partition) runPeriodicWork(s *session) error {
	e := p.engine
	e.countSkipped()
	if err := e.flush(s); err != nil {
		return err
	}
	if waited := time.Since(p.savedAt); waited >= idleCheckpoint || waited >= checkpointInterval && (e.Rows != p.saved.Rows || p.pullChanges() != p.pulled) {
		if err := p.save(s, time.Since(p.backedUpAt) >= backupInterval); err != nil {
			return err
		}
	}
	if time.Since(p.heardAt) >= tickInterval {
		// The tick goes through the stream, so that every replay sees time pass at the same place.
		if _, err := s.js.Publish(s.ctx, tickSubject(p.number), new(message).encode()); err != nil {
			return err
		}
		p.heardAt = time.Now()
	}
	if e.At.Seq > p.saved.At.Seq {
		p.setProblem(nil) // only after progress, or a message that always fails would make the link flap
	}
	return nil
}

// save makes a checkpoint. It publishes the results first, since nothing before a checkpoint is computed again.
func (p *partition) save(s *session, backUp bool) error {
	e := p.engine
	if !e.live {
		return nil
	}
	if err := e.flush(s); err != nil {
		return err
	}
	if err := (positions{checkpointName: encodePosition(e.checkpoint)}).save(e.cache, false); err != nil {
		return err
	}
	p.saved, p.savedAt = e.checkpoint, time.Now()
	p.setProblem(nil)
	if backUp && p.saved != p.backedUp {
		p.backedUpAt = time.Now()
		if err := p.backUp(s); err != nil {
			p.log.Warn("cannot store a copy of the partition in the broker", "error", err)
		}
	}
	if p.pullChanges() == p.pulled {
		return nil
	}
	return p.copyPulled()
}

func (p *partition) pullChanges() (n int64) {
	for _, puller := range p.member.pullers {
		n += puller.changes.Load()
	}
	return n
}

// copyPulled copies the pulled tables into the engine. That write also saves what
// automata have written, so it must come straight after a checkpoint.
func (p *partition) copyPulled() error {
	e, changes := p.engine, p.pullChanges()
	for _, puller := range p.member.pullers {
		table, used := e.cache.Table(puller.table)
		if _, arrived := p.member.cache.Table(puller.table); !used || !arrived {
			continue
		}
		_, rows, err := rowsOf(e.ctx, p.member.cache, puller.table)
		if err == nil {
			rows, err = convertRows(rows, "", table, 0)
		}
		if err == nil {
			_, err = mirror(e.ctx, e.cache, table.Name, rows, func(tuple.Value) bool { return true })
		}
		if err != nil {
			return err
		}
	}
	p.pulled = changes
	return nil
}

// resume makes sure that there is an engine, and that its position in the stream is still valid.
func (p *partition) resume(s *session) error {
	if err := s.checkLayouts(p.member.job.inputs...); err != nil {
		return err
	}
	for _, puller := range p.member.pullers {
		select {
		case <-puller.current:
		case <-s.running.Done():
			return s.stopped()
		}
	}
	if p.engine != nil {
		at := p.engine.At
		if moved, err := s.relocate(&at); !moved {
			p.engine.outbox.known = false
			return err
		}
		p.discard()
	}
	err := p.recover(s)
	if err != nil {
		p.discard()
	}
	return err
}

// recover opens the engine at the latest position that the folder, the broker's copy and the stream allow.
func (p *partition) recover(s *session) error {
	if err := p.open(); err != nil {
		return err
	}
	if err := p.fetchBackup(s); err != nil {
		return err
	}
	e, job, kept := p.engine, p.member.job, s.stream.CachedInfo().State
	moved, err := s.relocate(&e.At)
	if err != nil {
		return err
	}
	if moved {
		e.Rows = max(e.Rows, maxReplayRows+1) // the stream no longer holds its history
	}
	switch {
	case e.Clock == 0 || len(job.unsavedState) > 0 && e.replayable(kept.FirstSeq):
		p.log.Info("starting from the first message")
		return p.startFromScratch()
	case len(job.unsavedState) > 0:
		p.noteGap("the history is too long to replay, or gone, so some state starts afresh at the checkpoint", "state", strings.Join(job.unsavedState, ", "))
	}
	p.log.Info("starting from a checkpoint", "message", e.At.Seq)
	e.read, p.saved = e.At.Seq, e.checkpoint
	if job.reach == 0 {
		return nil
	}
	from := min(e.At.Time, e.Clock).Add(-job.reach)
	if kept.FirstSeq > e.Origin && (kept.Msgs == 0 || tuple.TimeOf(kept.FirstTime) > from) {
		p.noteGap("the broker no longer has all the rows of the windows that were open")
	}
	e.read, err = s.seqBefore(from)
	e.read = min(e.read, e.At.Seq)
	return err
}

func (p *partition) open() (err error) {
	if err := os.MkdirAll(p.dir, 0o700); err != nil {
		return err
	}
	if p.engine, err = openEngine(p.member.job, p.link, cache.Options{Dir: p.dir, Logger: p.log, Print: p.member.options.Print}); err != nil {
		return err
	}
	p.engine.outbox.subject, p.engine.prepare = resultsSubject(p.number, p.member.job.name), p.copyPulled
	p.saved, p.savedAt, p.backedUpAt, p.heardAt = checkpoint{}, time.Now(), time.Now(), time.Now()
	return nil
}

func (p *partition) startFromScratch() error {
	p.discard()
	if err := os.RemoveAll(p.dir); err != nil {
		return err
	}
	return p.open()
}
