package fleet

import (
	"context"
	"fmt"
	"sync/atomic"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/standard"
)

// An importer puts the rows that other sites export into a table.
type importer struct {
	*link
	cache        *cache.Cache
	topic, table string
	site         string                 // its own
	at           atomic.Pointer[cursor] // the last message handled
}

// declareImport creates the table for a standard topic. Another gets its columns from a script, or from its first rows.
func declareImport(ctx context.Context, c *cache.Cache, spec string) error {
	topic, name := parseImport(spec)
	table, known := standard.Find(topic)
	if existing, ok := c.Table(name); !known || ok && hasOrigin(existing) {
		return nil
	}
	if topic != name { // or else it keeps its own spelling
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
		var at cursor
		if interrupted, err := loadPosition(m.cache, i.name, &at); err != nil {
			return err
		} else if interrupted {
			i.warnOfRepeats()
		}
		i.at.Store(&at)
		i.position = func() string { return encodePosition(*i.at.Load()) }
	}
	return nil
}

func (i *importer) run(s *session) error {
	from := *i.at.Load()
	if _, err := s.relocate(&from); err != nil {
		return err
	}
	i.at.Store(&from)
	deliveries, err := s.read(rowsSubject("*", i.topic, "*"), from.Seq)
	if err != nil {
		return err
	}
	i.setProblem(nil)
	for {
		select {
		case <-s.running.Done():
			return s.stopped()
		case d := <-deliveries:
			if d.err != nil {
				return d.err
			}
			if err := i.handle(s.ctx, &d); err != nil {
				return err
			}
			i.at.Store(new(d.at))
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
