package fleet

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// positionsTable holds each link's position, as JSON. A row that is marked as
// running when the member starts was left by a kill or a power cut.
var positionsTable = tuple.Table{Name: "FleetPositions", Persistent: true, Schema: tuple.NewSchema(
	tuple.Column{Name: "link", Type: tuple.String},
	tuple.Column{Name: "position", Type: tuple.String},
	tuple.Column{Name: "running", Type: tuple.Bool},
)}

type position interface {
	cursor | imported | missing | checkpoint | collected
}

// loadPosition reads a link's saved position, if there is one. It reports whether the link's last run was interrupted.
func loadPosition[P position](c *cache.Cache, link string, into *P) (interrupted bool, err error) {
	ctx := context.Background()
	if err := c.Create(ctx, positionsTable); err != nil {
		return false, err
	}
	saved, err := c.Exec(ctx, selectFrom(positionsTable, "")+" where link = ?", tuple.StringValue(link))
	if err != nil || saved.Rows.Len() == 0 {
		return false, err
	}
	if err := json.Unmarshal([]byte(saved.Rows.Text(0, 1)), into); err != nil {
		return false, fmt.Errorf("the row of %s for %q: %w", positionsTable.Name, link, err)
	}
	return saved.Rows.Value(0, 2).Bool(), nil
}

func encodePosition[P position](at P) string {
	encoded, _ := json.Marshal(at) // positions hold only numbers, so this cannot fail
	return string(encoded)
}

// positions maps the name of each link to its encoded position.
type positions map[string]string

func (p positions) rows(running bool) *tuple.Batch {
	rows := tuple.NewBatch(positionsTable.Schema)
	for link, at := range p {
		_ = rows.Append(0, tuple.StringValue(link), tuple.StringValue(at), tuple.BoolValue(running)) // the values match the schema
	}
	return rows
}

// save writes the positions to disk, in one transaction with what automata have written so far.
func (p positions) save(c *cache.Cache, running bool) error {
	if len(p) == 0 {
		return nil
	}
	_, err := c.Upsert(context.Background(), positionsTable.Name, p.rows(running))
	return err
}

func (m *Member) positions() positions {
	all := positions{}
	for _, l := range m.links {
		if l.position != nil {
			all[l.name] = l.position()
		}
	}
	return all
}

// openInlet returns the way in for the rows of the links that read, whose positions the cache then saves with them.
func (m *Member) openInlet() (_ inlet, err error) {
	if m.intake == nil {
		m.intake, err = m.cache.Intake(positionsTable.Name, func() *tuple.Batch { return m.positions().rows(true) })
	}
	return inlet{m.intake, m.cache}, err
}

// closePositions marks the run as complete, unless automata lag too far to finish with its rows.
func (m *Member) closePositions() error {
	if m.intake != nil {
		ctx, cancel := context.WithTimeout(context.Background(), stopGrace)
		defer cancel()
		if err := m.intake.Settle(ctx); err != nil {
			return err
		}
	}
	return m.positions().save(m.cache, false)
}
