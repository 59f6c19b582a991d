package fleet

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/standard"
)

// An importer puts the rows that other sites export into a table.
type importer struct {
	*link
	inlet
	alive        context.Context // ends when the member gives up stopping cleanly
	topic, table string
	site         string                 // this member's site, whose rows are skipped
	at           atomic.Pointer[cursor] // the last message handled
	madeTable    atomic.Bool            // so the table follows the exporters' columns
	leftOut      map[string]bool        // the columns that the log has said the table lacks
}

// imported is an importer's saved position.
type imported struct {
	cursor
	MadeTable bool `json:"made_table,omitempty"`
}

// declareImport creates the table for a standard topic. Any other table gets its
// columns from a script, or from its first rows.
func declareImport(ctx context.Context, c *cache.Cache, spec string) error {
	topic, name := parseImport(spec)
	table, known := standard.Find(topic)
	if existing, ok := c.Table(name); !known || ok && hasOrigin(existing) {
		return nil
	}
	if topic != name { // otherwise keep the standard spelling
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
		i := &importer{alive: m.alive, site: m.options.Site, leftOut: map[string]bool{}}
		i.topic, i.table = parseImport(spec)
		if table, ok := m.cache.Table(i.table); ok && !hasOrigin(table) {
			return fmt.Errorf("import %s: %s", spec, originAdvice(i.topic))
		}
		i.link = m.addLink("import "+spec, i.run)
		var at imported
		_, err := loadPosition(m.cache, i.name, &at)
		if err != nil {
			return err
		}
		if i.inlet, err = m.openInlet(); err != nil {
			return err
		}
		i.at.Store(&at.cursor)
		i.madeTable.Store(at.MadeTable)
		i.position = func() string { return encodePosition(imported{*i.at.Load(), i.madeTable.Load()}) }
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
			if err := i.Step(s.ctx, func() error { return i.handleReady(d, deliveries) }); err != nil {
				return err
			}
		}
	}
}

// handleReady handles a delivery and some that are ready after it, since a step may have had to wait for a save.
func (i *importer) handleReady(d delivery, more <-chan delivery) error {
	for rows := int64(0); d.err == nil; {
		// A broken connection must not stop it in the middle of a message.
		if err := i.handle(i.alive, &d); err != nil {
			return err
		}
		i.at.Store(new(d.at))
		if rows += max(d.rows(), 1); rows >= stepRows || len(more) == 0 {
			return nil
		}
		d = <-more
	}
	return d.err
}

func (i *importer) handle(ctx context.Context, d *delivery) error {
	if d.site == i.site {
		i.lag.Store(int64(d.pending))
		return nil
	}
	for _, p := range d.removed {
		if err := i.remove(ctx, i.inlet, i.table, p.rows, d.site); err != nil {
			return err
		}
	}
	for _, p := range d.parts {
		i.fitTable(ctx, p, d.site)
		if err := i.insert(ctx, i.inlet, i.table, p.rows, d.site); err != nil {
			return err
		}
	}
	i.account(d)
	return nil
}

// fitTable makes the table from a site's first rows, and gives it the columns that later ones
// have gained. A table that a script has made keeps the columns that the script chose.
func (i *importer) fitTable(ctx context.Context, p part, site string) {
	table, exists := i.cache.Table(i.table)
	if !exists {
		p.name = i.table
		err := i.cache.Create(ctx, withOrigin(p.table()))
		if err != nil {
			i.log.Warn("cannot create the table", "site", site, "error", err) // the insert then counts its rows as lost
		}
		i.madeTable.Store(err == nil)
		return
	}
	for n := range p.rows.Schema().Len() {
		column := p.rows.Schema().Column(n)
		if _, has := table.Schema.Index(column.Name); has || i.leftOut[column.Name] || len(i.leftOut) >= maxLeftOutColumns {
			continue
		}
		err := errNotMadeHere
		if i.madeTable.Load() {
			_, err = i.cache.Exec(ctx, fmt.Sprintf("alter table %s add column %s %s null", output.QuoteName(i.table), output.QuoteName(column.Name), column.Type))
		}
		if err != nil && ctx.Err() == nil {
			i.leftOut[column.Name] = true
			i.log.Warn("a column is left out until ALTER TABLE adds it", "table", i.table, "column", column.Name, "site", site, "cause", err)
		}
	}
}

var errNotMadeHere = errors.New("a script or an earlier release made the table")
