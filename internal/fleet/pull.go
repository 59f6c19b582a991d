package fleet

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// A puller keeps a table equal to its entries in the bucket.
type puller struct {
	*link
	cache       *cache.Cache
	table       string
	changes     atomic.Int64
	current     chan struct{} // closed once the table has caught up for the first time
	markCurrent func()
}

func (m *Member) addPulls() error {
	for _, name := range m.options.Pull {
		if table, ok := m.cache.Table(name); ok && !table.Persistent {
			return fmt.Errorf("pull %s: it is a stream, and only a persistent table can be pulled; import it instead", name)
		}
		p := &puller{cache: m.cache, table: name, current: make(chan struct{})}
		p.link, p.markCurrent = m.addLink("pull "+name, p.run), sync.OnceFunc(func() { close(p.current) })
		m.pullers = append(m.pullers, p)
	}
	return nil
}

func (p *puller) run(s *session) error {
	bucket, err := s.bucket()
	if err != nil {
		return err
	}
	return watchTable(s, bucket, p.table, func(entries map[string][]byte, touched []string) error {
		// A table that nobody has ever pushed is left alone, so that a new broker empties none.
		if len(entries) > 0 {
			if err := p.apply(s.ctx, entries, touched); err != nil {
				return err
			}
		}
		p.changes.Add(1)
		p.setProblem(nil)
		p.markCurrent()
		return nil
	})
}

func (p *puller) apply(ctx context.Context, entries map[string][]byte, touched []string) error {
	// The first update after an empty bucket covers every key, so that the site's own rows are removed too.
	scope := map[string]bool{}
	for _, key := range touched {
		scope[key] = true
	}
	everything := touched == nil || len(scope) == len(entries)
	var wanted *tuple.Batch
	for key, value := range entries {
		if len(value) == 0 || !everything && !scope[key] {
			continue
		}
		row, err := p.decode(ctx, value)
		if err != nil {
			return fmt.Errorf("the entry %s%s: %w", tablePrefix(p.table), key, err)
		}
		wanted = cmp.Or(wanted, tuple.NewBatch(row.Schema()))
		if err := wanted.AppendRows(row, 0, row.Len()); err != nil {
			return err
		}
	}
	if _, ok := p.cache.Table(p.table); !ok {
		return nil // no row has arrived to define its columns
	}
	changed, err := mirror(ctx, p.cache, p.table, wanted, func(key tuple.Value) bool { return everything || scope[rowKey(key)] })
	p.moved.Add(changed)
	return err
}

func (p *puller) decode(ctx context.Context, value []byte) (*tuple.Batch, error) {
	m, err := decodeMessage(value)
	if err != nil || len(m.parts) != 1 {
		return nil, cmp.Or(err, errors.New("it holds no row"))
	}
	table, ok := p.cache.Table(p.table)
	if !ok {
		table = m.parts[0].table()
		table.Name, table.Persistent = p.table, true
		if err := p.cache.Create(ctx, table); err != nil {
			return nil, err
		}
	}
	return convertRows(m.parts[0].rows, "", table, 0)
}
