package fleet

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hwcache/hwcache/cache"
)

// A pusher keeps the bucket's entries equal to a table.
type pusher struct {
	*link
	cache *cache.Cache
	table string
}

func (m *Member) addPushes() error {
	for _, name := range m.options.Push {
		if _, _, err := rowsOf(m.running, m.cache, name); err != nil {
			return fmt.Errorf("push %s: %w", name, err)
		}
		p := &pusher{cache: m.cache, table: name}
		p.link = m.addLink("push "+name, p.run)
	}
	return nil
}

func (p *pusher) run(s *session) error {
	bucket, err := s.bucket()
	if err != nil {
		return err
	}
	var stored map[string][]byte
	enough := errors.New("the entries are read")
	err = watchTable(s, bucket, p.table, func(entries map[string][]byte, _ []string) error {
		stored = entries
		return enough
	})
	if !errors.Is(err, enough) {
		return err
	}
	for pushed, more := (version{-1, -1}), true; ; more = pause(s.running, pushInterval) {
		if now := versionOf(p.cache, p.table); now != pushed {
			if err := p.push(s, bucket, stored); err != nil {
				return err
			}
			pushed = now
		}
		if !more {
			return s.stopped()
		}
	}
}

// push writes the rows that differ from stored. A row that is too large is
// skipped, and is reported as the link's problem until it changes.
func (p *pusher) push(s *session, bucket jetstream.KeyValue, stored map[string][]byte) error {
	table, rows, err := rowsOf(s.ctx, p.cache, p.table)
	if err != nil {
		return err
	}
	var problem error
	present := map[string]bool{}
	maxBytes, _ := s.messageLimits()
	for row := range rows.Len() {
		key, value := rowKey(keyOf(table, rows, row)), entryOf(table, rows, row)
		present[key] = true
		switch {
		case slices.Equal(value, stored[key]):
		case len(value) > maxBytes:
			problem = tooLarge(fmt.Sprintf("the row %.60q", keyOf(table, rows, row)), len(value), maxBytes)
		default:
			if _, err := bucket.Put(s.ctx, tablePrefix(p.table)+key, value); err != nil {
				return fmt.Errorf("the row %.60q: %w", keyOf(table, rows, row), err)
			}
			stored[key] = value
			p.moved.Add(1)
		}
	}
	for key, value := range stored {
		if !present[key] && len(value) > 0 {
			if err := bucket.Delete(s.ctx, tablePrefix(p.table)+key); err != nil {
				return err
			}
			delete(stored, key)
			p.moved.Add(1)
		}
	}
	p.setProblem(problem)
	return nil
}

// A version differs after any change to a persistent table. UPDATE and DELETE make no events, so this is what to watch.
type version struct{ written, rows int64 }

func versionOf(c *cache.Cache, name string) version {
	for _, table := range c.Status().Tables {
		if strings.EqualFold(table.Name, name) {
			return version{table.Inserted, table.Rows}
		}
	}
	return version{}
}
