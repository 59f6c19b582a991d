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

// A backup is one of a partition's two objects in the broker. They are written alternately, because a Put
// that fails has already replaced the object's description, and so destroys the old copy.
type backup struct {
	name  string
	bytes uint64
	clock tuple.Time // the clock of its checkpoint; 0 if it is missing or incomplete
}

func (p *partition) backups(s *session, store objectStore) (newer, older backup, err error) {
	var both [2]backup
	for slot := range both {
		b := &both[slot]
		b.name = backupName(p.member.job.name, p.number, slot)
		info, err := store.completeInfo(s.ctx, b.name)
		if errors.Is(err, jetstream.ErrObjectNotFound) {
			continue
		} else if err != nil {
			return newer, older, err
		}
		clock, _ := strconv.ParseUint(info.Description, 10, 64)
		b.bytes, b.clock = info.Size, tuple.Time(clock)
	}
	if both[0].clock > both[1].clock {
		return both[0], both[1], nil
	}
	return both[1], both[0], nil
}

func (p *partition) backupFile() string { return p.dir + ".copy" }

// backUp stores a copy of the partition in the broker, so that another worker can
// take over after the stream has dropped its oldest messages.
func (p *partition) backUp(s *session) error {
	store, err := s.objects()
	if err != nil {
		return err
	}
	_, older, err := p.backups(s, store)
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
	_, targetBytes := s.messageLimits()
	meta := jetstream.ObjectMeta{
		Name: older.name, Description: strconv.FormatUint(uint64(p.saved.Clock), 10),
		Opts: &jetstream.ObjectMetaOptions{ChunkSize: uint32(min(backupChunkBytes, targetBytes))},
	}
	if _, err = store.Put(s.ctx, meta, file); err == nil {
		p.backedUp = p.saved
	}
	if p.number == 0 { // the store is shared, so only one partition sweeps it
		err = errors.Join(err, store.sweep(s.ctx, strayChunkAge))
	}
	return err
}

// fetchBackup replaces the engine with the broker's copy, if that is further ahead.
func (p *partition) fetchBackup(s *session) error {
	store, err := s.objects()
	if err != nil {
		return err
	}
	newer, _, err := p.backups(s, store)
	if err != nil || newer.clock <= p.engine.Clock {
		return err
	}
	defer os.Remove(p.backupFile())
	// With no deadline, the library allows 5 seconds for the whole copy.
	ctx, cancel := context.WithTimeout(s.ctx, readerTimeout+time.Duration(newer.bytes/slowestBackup)*time.Second)
	defer cancel()
	if err := store.GetFile(ctx, newer.name, p.backupFile()); err != nil {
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
