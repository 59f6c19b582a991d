package fleet

import (
	"errors"
	"fmt"
	"slices"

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
	for {
		stopping := s.running.Err() != nil
		if err := p.pushAndAwaitChange(s, bucket, stored); err != nil && s.ctx.Err() == nil {
			return err
		}
		if stopping || s.ctx.Err() != nil {
			return s.stopped()
		}
	}
}

// pushAndAwaitChange returns once the table may differ from what it has pushed, or the member is stopping.
func (p *pusher) pushAndAwaitChange(s *session, bucket jetstream.KeyValue, stored map[string][]byte) error {
	changes, err := p.cache.Subscribe(s.ctx, p.table, cache.SubscribeOptions{Changes: true})
	if err != nil {
		return err
	}
	defer changes.Close()
	if err := p.push(s, bucket, stored); err != nil {
		return err
	}
	pause(s.running, pushInterval)
	_, _ = changes.Next(s.running) // If the table has been dropped, the next turn finds its successor or fails.
	return nil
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
