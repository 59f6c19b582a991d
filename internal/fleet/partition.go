package fleet

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// A partition keeps an engine fed, its results published and its state saved.
type partition struct {
	*link
	member *Member
	number int
	dir    string
	engine *engine // nil until there is a session, and after a failure

	saved, backedUp     checkpoint
	savedAt, backedUpAt time.Time
	heardAt             time.Time
	pulled              int64 // the changes to pulled tables that the engine has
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
	for chores := time.Tick(flushInterval); err == nil; {
		select {
		case <-s.running.Done():
			if err := s.stopped(); err != nil {
				return err
			}
			return p.save(s, true)
		case <-chores:
			err = p.doChores(s)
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

func (p *partition) doChores(s *session) error {
	e := p.engine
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
		if _, err := s.js.Publish(s.ctx, rowsSubject(strconv.Itoa(p.number), "~", "~"), new(message).encode()); err != nil {
			return err
		}
		p.heardAt = time.Now()
	}
	if e.At.Seq > p.saved.At.Seq {
		p.setProblem(nil) // not before, or a message that always fails would look like a link that comes and goes
	}
	return nil
}

// save makes a checkpoint. Results go first, as nothing before a checkpoint is computed again.
func (p *partition) save(s *session, backUp bool) error {
	e := p.engine
	if !e.live {
		return nil
	}
	if err := e.flush(s); err != nil {
		return err
	}
	if err := savePosition(e.cache, checkpointName, e.checkpoint); err != nil {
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

// copyPulled writes to the engine's disk, and so would save what automata have written. It may only follow a checkpoint.
func (p *partition) copyPulled() error {
	e, changes := p.engine, p.pullChanges()
	for _, puller := range p.member.pullers {
		table, used := e.cache.Table(puller.table)
		if _, arrived := p.member.cache.Table(puller.table); !used || !arrived {
			continue
		}
		_, rows, err := rowsOf(e.ctx, p.member.cache, puller.table)
		if err == nil {
			rows, err = land(rows, "", table, 0)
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

// resume makes sure that there is an engine whose place in the stream means what it did.
func (p *partition) resume(s *session) error {
	for _, layout := range p.member.job.inputs {
		if err := s.agree(layout); err != nil {
			return err
		}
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

// recover opens the engine at the best place that the folder, the broker's copy and the stream allow.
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
	switch replayable := e.Rows <= maxReplayRows && kept.FirstSeq <= e.Origin; {
	case e.Clock == 0 || len(job.memory) > 0 && replayable:
		p.log.Info("starting from the first message")
		return p.startAfresh()
	case len(job.memory) > 0:
		p.noteGap("the history is too long to replay, or gone, so some state starts afresh at the checkpoint", "state", strings.Join(job.memory, ", "))
	}
	p.log.Info("starting from a checkpoint", "message", e.At.Seq)
	if e.read, p.saved = e.At.Seq, e.checkpoint; job.reach == 0 {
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

func (p *partition) startAfresh() error {
	p.discard()
	if err := os.RemoveAll(p.dir); err != nil {
		return err
	}
	return p.open()
}

func (p *partition) backupName() string { return fmt.Sprintf("%s/%d", p.member.job.name, p.number) }
func (p *partition) backupFile() string { return p.dir + ".copy" }

// backUp lets another worker take over when the stream no longer goes back to the beginning.
func (p *partition) backUp(s *session) error {
	store, err := s.objects()
	if err != nil {
		return err
	}
	_ = os.Remove(p.backupFile()) // a kill may have left one
	defer os.Remove(p.backupFile())
	if err := p.engine.cache.Backup(s.ctx, p.backupFile()); err != nil {
		return err
	}
	file, err := os.Open(p.backupFile())
	if err != nil {
		return err
	}
	defer file.Close()
	meta := jetstream.ObjectMeta{Name: p.backupName(), Description: strconv.FormatUint(uint64(p.saved.Clock), 10)}
	if _, err = store.Put(s.ctx, meta, file); err == nil {
		p.backedUp = p.saved
	}
	return err
}

// fetchBackup replaces the engine with the broker's copy, if that has come further.
func (p *partition) fetchBackup(s *session) error {
	store, err := s.objects()
	if err != nil {
		return err
	}
	info, err := store.GetInfo(s.ctx, p.backupName())
	if errors.Is(err, jetstream.ErrObjectNotFound) {
		return nil
	} else if err != nil {
		return err
	}
	if clock, _ := strconv.ParseUint(info.Description, 10, 64); tuple.Time(clock) <= p.engine.Clock {
		return nil
	}
	defer os.Remove(p.backupFile())
	if err := store.GetFile(s.ctx, p.backupName(), p.backupFile()); err != nil {
		return err
	}
	p.discard()
	if err := os.RemoveAll(p.dir); err != nil {
		return err
	}
	if err := cache.Restore(p.backupFile(), p.dir); err != nil {
		return err
	}
	return p.open()
}
