package connectors

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// badRowsTable keeps what could not be made a row, or published.
var badRowsTable = tuple.Table{Name: "SourceBadRows", Schema: tuple.NewSchema(
	tuple.Column{Name: "source", Type: tuple.String},
	tuple.Column{Name: "place", Type: tuple.String},
	tuple.Column{Name: "error", Type: tuple.String},
	tuple.Column{Name: "content", Type: tuple.String},
)}

// A load is the rows, good and bad, of one step.
type load struct {
	source    string
	rows, bad *tuple.Batch
}

func (c *connector) newLoad(table tuple.Table) *load {
	return &load{source: c.String(), rows: tuple.NewBatch(table.Schema), bad: tuple.NewBatch(badRowsTable.Schema)}
}

func (l *load) setAside(place string, text []byte, cause error) {
	valid := func(s string) tuple.Value {
		return tuple.StringValue(strings.ToValidUTF8(s[:min(len(s), maxBadTextBytes)], "\uFFFD"))
	}
	_ = l.bad.Append(0, valid(l.source), valid(place), valid(cause.Error()), valid(string(text[:min(len(text), maxBadTextBytes)]))) // they match the schema
}

func (c *connector) errNoTable() error {
	return fmt.Errorf("there is no table %s%s", c.table, diag.Suggest(c.table, c.cache.TableNames()))
}

// commit writes a load and moves the position past it, in one step. After an error neither has happened.
func (c *connector) commit(ctx context.Context, l *load, move func(*position)) error {
	return c.intake.Step(ctx, func() error {
		good, err := c.insert(ctx, l)
		if err != nil {
			return err
		}
		if l.bad.Len() > 0 {
			if c.bad == 0 {
				c.log.Warn("a source has bad rows, which are kept in " + badRowsTable.Name)
			}
			if err := c.intake.Upsert(ctx, badRowsTable.Name, l.bad); err != nil {
				c.log.Warn("bad rows are counted, but cannot be kept", "error", err)
			}
		}
		c.update(func() {
			c.count(good, l.bad.Len())
			move(&c.at)
		})
		l.rows.Reset()
		l.bad.Reset()
		return nil
	})
}

// insert sets aside the rows that the table refuses. It fails, with none inserted, if trying again may help.
func (c *connector) insert(ctx context.Context, l *load) (good int, err error) {
	if l.rows.Len() == 0 {
		return 0, nil
	}
	switch err := c.intake.Upsert(ctx, c.table, l.rows); {
	case err == nil:
		return l.rows.Len(), nil
	case ctx.Err() != nil, errors.Is(err, cache.ErrNotFound), errors.Is(err, cache.ErrMemory), errors.Is(err, cache.ErrStorage), errors.Is(err, cache.ErrClosed):
		return 0, err
	}
	keys := output.NewJSONKeys(l.rows.Schema())
	for row := range l.rows.Len() {
		// Some rows may be in, so the step must now run to its end.
		if err := c.intake.Upsert(context.WithoutCancel(ctx), c.table, l.rows.Slice(row, row+1)); err != nil {
			l.setAside("", keys.AppendRow(nil, l.rows, row), err)
		} else {
			good++
		}
	}
	return good, nil
}
