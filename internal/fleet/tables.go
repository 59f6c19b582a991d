package fleet

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// A pushed table has one entry of the bucket for each row: tables.NAME.KEY holds a message with that row.
func tablePrefix(name string) string { return "tables." + strings.ToLower(name) + "." }

// rowKey begins with a letter, as a row's key may be empty.
func rowKey(key tuple.Value) string {
	return "k" + base64.RawURLEncoding.EncodeToString([]byte(key.String()))
}

func selectFrom(table tuple.Table, wrapper string) string {
	var names []string
	for _, column := range table.Schema.Columns() {
		names = append(names, quote(column.Name))
	}
	list := strings.Join(names, ", ")
	if wrapper != "" {
		list = wrapper + "(" + list + ")"
	}
	return "select " + list + " from " + quote(table.Name)
}

func rowsOf(ctx context.Context, c *cache.Cache, name string) (tuple.Table, *tuple.Batch, error) {
	table, ok := c.Table(name)
	if !ok || !table.Persistent {
		return table, nil, fmt.Errorf("there is no persistent table %s", name)
	}
	result, err := c.Exec(ctx, selectFrom(table, ""))
	return table, result.Rows, err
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

// watchTable keeps entries equal to a table's in the bucket, and calls changed when they
// first are, and after each run of changes. It passes the keys that were touched, or nil at first.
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
				entries[key], touched = entry.Value(), append(touched, key) // a deleted one is empty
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

// A pusher makes the bucket follow a table.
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
			if err := p.push(s.ctx, bucket, stored); err != nil {
				return err
			}
			pushed = now
			p.setProblem(nil)
		}
		if !more {
			return s.stopped()
		}
	}
}

func (p *pusher) push(ctx context.Context, bucket jetstream.KeyValue, stored map[string][]byte) error {
	table, rows, err := rowsOf(ctx, p.cache, p.table)
	if err != nil {
		return err
	}
	present := map[string]bool{}
	for row := range rows.Len() {
		key, value := rowKey(rows.Value(row, 0)), (&message{parts: []part{{table.Name, true, rows.Slice(row, row+1)}}}).encode()
		if present[key] = true; !slices.Equal(value, stored[key]) {
			if _, err := bucket.Put(ctx, tablePrefix(p.table)+key, value); err != nil {
				return fmt.Errorf("the row %.60q: %w", rows.Value(row, 0), err)
			}
			stored[key] = value
			p.moved.Add(1)
		}
	}
	for key, value := range stored {
		if !present[key] && len(value) > 0 {
			if err := bucket.Delete(ctx, tablePrefix(p.table)+key); err != nil {
				return err
			}
			delete(stored, key)
			p.moved.Add(1)
		}
	}
	return nil
}

// A puller makes a table follow the bucket.
type puller struct {
	*link
	cache   *cache.Cache
	table   string
	changes atomic.Int64
	current chan struct{} // closed once the table has caught up for the first time
	arrive  func()
}

func (m *Member) addPulls() error {
	for _, name := range m.options.Pull {
		if table, ok := m.cache.Table(name); ok && !table.Persistent {
			return fmt.Errorf("pull %s: it is a stream, and only a persistent table can be pulled; import it instead", name)
		}
		p := &puller{cache: m.cache, table: name, current: make(chan struct{})}
		p.link, p.arrive = m.addLink("pull "+name, p.run), sync.OnceFunc(func() { close(p.current) })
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
		p.arrive()
		return nil
	})
}

func (p *puller) apply(ctx context.Context, entries map[string][]byte, touched []string) error {
	// The first push to a watcher that found nothing must also remove the site's own rows.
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
		return nil // it has no rows, and so no columns yet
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
		table = tuple.Table{Name: p.table, Schema: m.parts[0].rows.Schema(), Persistent: true}
		if err := p.cache.Create(ctx, table); err != nil {
			return nil, err
		}
	}
	return land(m.parts[0].rows, "", table, 0)
}

// mirror makes the rows of a table whose keys are in scope equal to wanted, which has its columns
// and may be nil. It writes only those that differ, so automata wake for no others.
func mirror(ctx context.Context, c *cache.Cache, name string, wanted *tuple.Batch, inScope func(tuple.Value) bool) (changed int64, err error) {
	table, held, err := rowsOf(ctx, c, name)
	if err != nil {
		return 0, err
	}
	surplus, writes := map[tuple.Value]int{}, tuple.NewBatch(table.Schema)
	for row := range held.Len() {
		surplus[held.Value(row, 0)] = row
	}
	for row := 0; wanted != nil && row < wanted.Len(); row++ {
		old, ok := surplus[wanted.Value(row, 0)]
		if delete(surplus, wanted.Value(row, 0)); !ok || !slices.Equal(held.Values(old, nil), wanted.Values(row, nil)) {
			if err := writes.AppendRows(wanted, row, row+1); err != nil {
				return 0, err
			}
		}
	}
	var doomed []tuple.Value
	for key := range surplus {
		if inScope(key) {
			doomed = append(doomed, key)
		}
	}
	const keysAtOnce = 256
	for keys := range slices.Chunk(doomed, keysAtOnce) {
		text := fmt.Sprintf("delete from %s where %s in (?%s)", quote(name), quote(table.Schema.Column(0).Name), strings.Repeat(", ?", len(keys)-1))
		if _, err := c.Exec(ctx, text, keys...); err != nil {
			return 0, err
		}
	}
	_, err = c.Upsert(ctx, name, writes)
	return int64(len(doomed) + writes.Len()), err
}
