package fleet

import (
	"context"
	"errors"
	"os"
	"strconv"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

func (p *partition) backupName() string { return backupName(p.member.job.name, p.number) }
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
	_, aim := s.room()
	meta := jetstream.ObjectMeta{
		Name: p.backupName(), Description: strconv.FormatUint(uint64(p.saved.Clock), 10),
		Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(backupChunkBytes, aim))},
	}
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
	// With no deadline, the library allows 5 seconds for the whole copy.
	ctx, cancel := context.WithTimeout(s.ctx, readerTimeout+time.Duration(info.Size/slowestBackup)*time.Second)
	defer cancel()
	if err := store.GetFile(ctx, p.backupName(), p.backupFile()); err != nil {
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
