package fleet

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

// positionsTable keeps, as JSON, how far each link has come. A row that says it is
// running, in a member that has only just started, was left by a kill or a power cut.
var positionsTable = tuple.Table{Name: "FleetPositions", Persistent: true, Schema: tuple.NewSchema(
	tuple.Column{Name: "link", Type: tuple.String},
	tuple.Column{Name: "position", Type: tuple.String},
	tuple.Column{Name: "running", Type: tuple.Bool},
)}

type position interface {
	cursor | missing | checkpoint | collected
}

// loadPosition changes nothing if none was saved. It reports whether the link's last run was cut short.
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
	encoded, _ := json.Marshal(at) // each is made of numbers
	return string(encoded)
}

// positions are encoded, by link.
type positions map[string]string

func (p positions) rows(running bool) *tuple.Batch {
	rows := tuple.NewBatch(positionsTable.Schema)
	for link, at := range p {
		_ = rows.Append(0, tuple.StringValue(link), tuple.StringValue(at), tuple.BoolValue(running)) // these are its columns
	}
	return rows
}

// save puts them on disk, in one transaction with what automata have written so far.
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

// notePositions keeps the table just behind the automata, until the member stops.
//
// A position is written once they have finished with the rows before it, and only to memory. So
// whenever the cache saves their tables, it saves with them a position that skips no row, and repeats few.
func (m *Member) notePositions(noted positions) {
	feed, err := m.cache.Feed(m.running, cache.FeedOptions{Live: true})
	if err != nil {
		return // the member or the cache has closed already
	}
	defer feed.Close()
	for failing := false; pause(m.running, positionInterval); {
		news := m.positions()
		if maps.DeleteFunc(news, func(link, at string) bool { return noted[link] == at }); len(news) == 0 {
			continue
		}
		if err = m.cache.Drain(m.running); err == nil {
			err = feed.Insert(positionsTable.Name, news.rows(true))
		}
		if err == nil {
			maps.Copy(noted, news)
		} else if !failing && m.running.Err() == nil {
			m.log.Warn("cannot record how far the fleet's links have come, so a restart may repeat rows", "error", err)
		}
		failing = err != nil
	}
}

// closePositions marks the run as complete, unless automata lag too far to finish with its rows.
func (m *Member) closePositions() error {
	last := m.positions()
	if len(last) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), stopGrace)
	defer cancel()
	if err := m.cache.Drain(ctx); err != nil {
		return err
	}
	return last.save(m.cache, false)
}
