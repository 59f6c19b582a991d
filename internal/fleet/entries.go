package fleet

import (
	"errors"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hwcache/hwcache/tuple"
)

// entryOf returns what the bucket holds for a pushed row: a message with that row alone.
func entryOf(table tuple.Table, rows *tuple.Batch, row int) []byte {
	return (&message{parts: []part{{table.Name, table.KeyLen(), rows.Slice(row, row+1)}}}).encode()
}

// watchTable mirrors a table's entries in the bucket into a map. It calls changed once the initial entries have
// arrived, with nil for touched, and then after each burst of changes, with the keys that changed.
func watchTable(s *session, bucket jetstream.KeyValue, name string, changed func(entries map[string][]byte, touched []string) error) error {
	watcher, err := bucket.Watch(s.running, tablePrefix(name)+"*")
	if err != nil {
		return err
	}
	defer func() {
		_ = watcher.Stop()
		go drain(watcher.Updates()) // the library's goroutine may be waiting to send
	}()
	entries, touched, complete := map[string][]byte{}, []string(nil), false
	for {
		select {
		case <-s.running.Done():
			return s.stopped()
		case entry, ok := <-watcher.Updates():
			switch {
			case !ok && s.running.Err() != nil:
				return s.stopped()
			case !ok:
				return errors.New("the broker ended the watch")
			case entry == nil:
				complete, touched = true, nil
			default:
				key := strings.TrimPrefix(entry.Key(), tablePrefix(name))
				entries[key], touched = entry.Value(), append(touched, key) // a deleted entry has an empty value
				if !complete || len(watcher.Updates()) > 0 {
					continue
				}
			}
			if err := changed(entries, touched); err != nil {
				return err
			}
			touched = nil
		}
	}
}

func drain(updates <-chan jetstream.KeyValueEntry) {
	for range updates {
	}
}
