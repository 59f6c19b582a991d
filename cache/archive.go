package cache

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/hwcache/hwcache/cache/internal/archive"
	"github.com/hwcache/hwcache/cache/internal/errs"
	"github.com/hwcache/hwcache/cache/internal/schedule"
	"github.com/hwcache/hwcache/cache/internal/store"
	"github.com/hwcache/hwcache/internal/lang/cql"
	"github.com/hwcache/hwcache/tuple"
)

// archives starts and stops the archivers of a cache's streams. The methods that do so need the control lock.
type archives struct {
	*core
	file    *store.Archive // nil until there is one; changed under both the control lock and the commit lock
	running []*archiver    // guarded by the commit lock; replaced and never changed
}

// An archiver is an [archive.Archiver] that subscribes to its stream. So writers that can wait for it do.
type archiver struct {
	*archive.Archiver
	stream     string
	worker     *schedule.Worker
	loggedLost int64 // how many of its lost rows the log has told of

	cutter   *cutter
	imported bool // The rows of an intake have reached it, or may have.
}

func (a *archiver) Handle(work []schedule.Delivery) error {
	// Only a stream that intakes feed has provisional rows. Nothing would bring back those of another after a crash.
	cut := a.cutter.next.Load()
	if cut != 0 && !a.imported {
		if a.imported = a.cutter.reaches(a.worker); !a.imported {
			cut = 0
		}
	}
	for i := range work {
		d := &work[i]
		a.Append(d.Seq, d.Rows(), int(d.From), int(d.To), cut)
		a.worker.CountHandled(d.Len())
	}
	return nil
}

// Scan first empties the inbox, since rows there may have left the ring already.
func (a *archiver) Scan(span cql.Span, end uint64, warn func(string), visit func(*tuple.Batch) error) error {
	a.worker.CatchUp()
	return a.Archiver.Scan(span, end, warn, visit)
}

// openFile makes sure that there is a file for archives. A cache that has no folder gets a temporary one.
func (s *archives) openFile() (err error) {
	var file *store.Archive
	switch {
	case s.file != nil:
		return nil
	case s.storage.isOpen():
		s.storage.mu.Lock()
		defer s.storage.mu.Unlock()
		file, err = s.storage.store.OpenArchive()
	default:
		file, err = store.TemporaryArchive()
	}
	if err != nil {
		return fmt.Errorf("%w the archive: %w", ErrStorage, err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.file = file
	return nil
}

func (s *archives) closeTemporary() error {
	if s.file == nil {
		return nil
	}
	return s.file.Close()
}

// start archives a stream from the oldest row in its ring, or changes its retention. It follows openFile.
func (s *archives) start(t *table, retention time.Duration) error {
	limits := archive.Limits{Retention: retention, MaxBytes: maxArchiveBytes}
	if t.archiver != nil {
		t.archiver.SetLimits(limits)
		return nil
	}
	opened, err := archive.Open(archive.Env{Table: t.Definition(), Key: storedName(t.Name), File: s.file, Dir: s.storage.dir, Now: t.retentionClock}, limits)
	if err != nil {
		return err
	}
	a := &archiver{Archiver: opened, stream: t.Name, cutter: s.storage.cutter}
	a.worker = s.dispatcher.NewWorker(schedule.Spec{Kind: "archive", Name: t.Name, Task: a, Inputs: []*schedule.Topic{t.topic}, Passive: true})

	s.mu.Lock()
	defer s.mu.Unlock()
	rows := t.ring.View()
	if rows.Oldest > 1 {
		a.NoteMissing(0, rows.Dropped)
	}
	a.worker.Attach()
	a.worker.Backfill(0, t.Schema(), rows.Blocks)
	a.worker.Start()
	t.archiver, s.running = a, append(slices.Clip(s.running), a)
	return nil
}

// stop ends the archiving of a stream, and forgets the rows that are not yet on disk.
func (s *archives) stop(t *table) {
	a := t.archiver
	if a == nil {
		return
	}
	a.worker.Stop(schedule.ErrStopped)
	s.mu.Lock()
	t.archiver, s.running = nil, without(s.running, a)
	s.mu.Unlock()
	a.SetSuspended(true)
}

// drop deletes whatever was archived of a table, and then calls undefine to record that on disk. In that order
// a crash leaves no rows that nothing owns, and a full disk has room for undefine. If that fails, archiving goes on.
func (s *archives) drop(t *table, undefine func() error) (err error) {
	a := t.archiver
	switch {
	case a != nil:
		a.SetSuspended(true)
		err = a.Clear()
	case s.storage.durable() && t.isStored():
		// There may be rows under its name even so: from a named stream that
		// did not start, or from a definition that was lost with a damaged database.
		err = s.clear(t.Name)
	}
	if err == nil {
		err = undefine()
	}
	if err == nil {
		s.stop(t)
	} else if a != nil {
		a.SetSuspended(false)
	}
	return err
}

// clear deletes what was archived of a stream that has no archiver.
func (s *archives) clear(name string) error {
	if s.file == nil {
		return nil
	}
	return errs.Storage(s.storage.dir, s.file.Clear(storedName(name)))
}

func (s *archives) current() []*archiver {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.running
}

// save writes every archive's rows to disk, and deletes those that are past its limits.
func (s *archives) save() (err error) {
	for _, a := range s.current() {
		a.worker.CatchUp()
		err = errors.Join(err, a.Maintain())
	}
	return err
}

// rewrite passes all that is archived through edit, as [store.Archive.Rewrite] does.
func (s *archives) rewrite(ctx context.Context, edit func([]byte) ([]byte, error)) error {
	if err := s.save(); err != nil {
		return err
	}
	s.mu.Lock()
	file := s.file
	s.mu.Unlock()
	if file == nil {
		return nil
	}
	return errs.Storage(s.storage.dir, file.Rewrite(func(data []byte) ([]byte, error) {
		if err := s.interrupted(ctx); err != nil {
			return nil, err
		}
		return edit(data)
	}))
}

// maintain is save, and also logs the rows that were lost since the last call. One goroutine at a time calls it.
func (s *archives) maintain() error {
	err := s.save()
	for _, a := range s.current() {
		if _, lost := a.Counts(); lost > a.loggedLost {
			s.log.Error("rows were not archived, as the disk did not take them in time", "table", a.stream, "rows", lost-a.loggedLost)
			a.loggedLost = lost
		}
	}
	return err
}
