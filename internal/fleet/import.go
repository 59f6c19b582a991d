package fleet

import (
	"context"
	"fmt"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/standard"
	"github.com/hwcache/hwcache/tuple"
)

// An importer puts the rows that other sites export into a table.
type importer struct {
	*link
	cache        *cache.Cache
	topic, table string
	site         string // its own
	at, saved    cursor
}

// declareImport creates the table for a standard topic. Another gets its columns from a script, or from its first rows.
func declareImport(ctx context.Context, c *cache.Cache, spec string) error {
	topic, name := parseImport(spec)
	table, known := standard.Find(topic)
	if existing, ok := c.Table(name); !known || ok && hasOrigin(existing) {
		return nil
	}
	if topic != name {
		table.Name = name
	}
	if err := c.Create(ctx, withOrigin(table)); err != nil {
		return fmt.Errorf("%w; %s", err, originAdvice(topic))
	}
	return nil
}

func originAdvice(topic string) string {
	return fmt.Sprintf("imported rows need the columns %s varchar and %s tstamp, so add those, or import into a new table, as in %s=All%[3]s",
		siteColumn, timeColumn, topic)
}

func (m *Member) addImports() error {
	for _, spec := range m.options.Import {
		i := &importer{cache: m.cache, site: m.options.Site}
		i.topic, i.table = parseImport(spec)
		if table, ok := m.cache.Table(i.table); ok && !hasOrigin(table) {
			return fmt.Errorf("import %s: %s", spec, originAdvice(i.topic))
		}
		i.link = m.addLink("import "+spec, i.run)
		if err := loadPosition(m.cache, i.name, &i.at); err != nil {
			return err
		}
		i.saved, i.finish = i.at, i.save
	}
	return nil
}

func (i *importer) run(s *session) error {
	if _, err := s.relocate(&i.at); err != nil {
		return err
	}
	deliveries, err := s.read(rowsSubject("*", i.topic, "*"), i.at.Seq)
	if err != nil {
		return err
	}
	i.setProblem(nil)
	for saving := time.Tick(positionInterval); ; {
		select {
		case <-s.running.Done():
			return s.stopped()
		case <-saving:
			i.save()
		case d := <-deliveries:
			if d.err != nil {
				return d.err
			}
			if err := i.handle(s.ctx, &d); err != nil {
				return err
			}
			i.at = d.at
		}
	}
}

func (i *importer) handle(ctx context.Context, d *delivery) error {
	if d.site == i.site {
		i.lag.Store(int64(d.pending))
		return nil
	}
	for _, p := range d.parts {
		if _, ok := i.cache.Table(i.table); !ok {
			p.name = i.table
			if err := i.cache.Create(ctx, withOrigin(p.table())); err != nil {
				i.log.Warn("cannot create the table", "site", d.site, "error", err) // and so its rows count as lost
			}
		}
		if err := i.insert(ctx, i.cache, i.table, p.rows, d.site); err != nil {
			return err
		}
	}
	i.account(d)
	return nil
}

// insert returns an error that may pass. Rows that will never fit the table count as lost, so that one site cannot stop the rest.
func (l *link) insert(ctx context.Context, c *cache.Cache, name string, rows *tuple.Batch, site string) error {
	table, ok := c.Table(name)
	if !ok {
		l.lose(int64(rows.Len()), fmt.Errorf("there is no table %.255q", name))
		return nil
	}
	landed, err := land(rows, site, table, 0)
	if err != nil {
		l.lose(int64(rows.Len()), fmt.Errorf("from %s: %w", site, err))
		return nil
	}
	if _, err = c.Upsert(ctx, name, landed); err == nil {
		l.moved.Add(int64(rows.Len()))
	}
	return err
}

func (i *importer) save() {
	if i.at == i.saved {
		return
	}
	if err := drainAndSave(i.cache, i.name, i.at); err != nil {
		i.log.Warn("cannot save the position", "error", err)
		return
	}
	i.saved = i.at
}
