package connectors

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/tuple"
)

// positionsTable has a row for each connector. The position is JSON, of a form that depends on its kind.
var positionsTable = tuple.Table{Name: "SourcePositions", Persistent: true, Schema: tuple.NewSchema(
	tuple.Column{Name: "source", Type: tuple.String},
	tuple.Column{Name: "position", Type: tuple.String},
	tuple.Column{Name: "good", Type: tuple.Int},
	tuple.Column{Name: "bad", Type: tuple.Int},
)}

// A position says how far a connector has come. Each kind uses one of the fields.
type position struct {
	Session   sessionPosition `json:"session,omitzero"`
	File      filePosition    `json:"file,omitzero"`
	Version   version         `json:"version,omitzero"`
	Published tuple.Time      `json:"published,omitzero"` // the time of the last row
}

// A connector is what every kind has: a position, counts, and a way into the cache.
type connector struct {
	Spec
	cache  *cache.Cache
	intake *cache.Intake
	log    *slog.Logger

	begun     context.Context // ends when it has first worked or failed
	markBegun context.CancelFunc

	mu        sync.Mutex // Its own goroutine, which alone writes these, reads them without it.
	at        position
	good, bad int64
	lag       func() int64
	last      time.Time // of its latest row
	problem   string
	rate      meter
}

func createTables(ctx context.Context, c *cache.Cache) error {
	if err := c.Create(ctx, positionsTable); err != nil {
		return err
	}
	if _, exists := c.Table(badRowsTable.Name); exists {
		return c.Create(ctx, badRowsTable) // This checks its columns, and keeps the settings that the user has given it.
	}
	_, err := c.Exec(ctx, "create table "+badRowsTable.Name+" (source varchar, place varchar, error varchar, content varchar) capacity 1 MiB archived for 7 days")
	return err
}

func openConnector(ctx context.Context, into *cache.Cache, spec Spec) (*connector, error) {
	c := &connector{Spec: spec, cache: into, log: into.Logger().With("source", spec.String()), lag: func() int64 { return 0 }}
	c.begun, c.markBegun = context.WithCancel(context.Background())
	saved, err := into.Exec(ctx, "select position, good, bad from "+positionsTable.Name+" where source = ?", tuple.StringValue(spec.key()))
	if err != nil {
		return nil, err
	}
	if rows := saved.Rows; rows.Len() > 0 {
		if err := json.Unmarshal([]byte(rows.Text(0, 0)), &c.at); err != nil {
			return nil, fmt.Errorf("its row of %s is damaged; delete that to start afresh: %w", positionsTable.Name, err)
		}
		c.good, c.bad = rows.Int(0, 1), rows.Int(0, 2)
	}
	c.intake, err = into.Intake(positionsTable.Name, c.positionRow)
	return c, err
}

func (c *connector) positionRow() *tuple.Batch {
	c.mu.Lock()
	defer c.mu.Unlock()
	encoded, _ := json.Marshal(c.at) // it holds only numbers and text
	row := tuple.NewBatch(positionsTable.Schema)
	_ = row.Append(0, tuple.StringValue(c.key()), tuple.StringValue(string(encoded)), tuple.IntValue(c.good), tuple.IntValue(c.bad)) // they match the schema
	return row
}

// save returns once the position is on disk, with its rows and all that has been made of them.
func (c *connector) save(ctx context.Context) error {
	if err := c.intake.Settle(ctx); err != nil {
		return err
	}
	_, err := c.cache.Upsert(ctx, positionsTable.Name, c.positionRow())
	return err
}

// update changes what other goroutines read.
func (c *connector) update(change func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	change()
}

// count adds to the totals. The caller holds c.mu.
func (c *connector) count(good, bad int) {
	c.good, c.bad = c.good+int64(good), c.bad+int64(bad)
	if good > 0 {
		c.last = time.Now()
		c.rate.add(c.last, good)
	}
}

func (c *connector) keepRunning(ctx context.Context) {
	for delay := firstRetry; ; delay = min(2*delay, slowestRetry) {
		began := time.Now()
		err := c.driver.run(ctx, c)
		if ctx.Err() != nil {
			return
		}
		if time.Since(began) > slowestRetry {
			delay = firstRetry
		}
		c.setProblem(err)
		if !pause(ctx, delay) {
			return
		}
	}
}

// setProblem says why the connector is held up, or with nil that it works. Only the start and the end of trouble are logged.
func (c *connector) setProblem(err error) {
	defer c.markBegun()
	problem := ""
	if err != nil {
		problem = err.Error()
	}
	switch {
	case problem == c.problem:
		return
	case c.problem == "":
		c.log.Warn("a source is held up, and will try again", "error", problem)
	case problem == "":
		c.log.Info("a source works again")
	}
	c.update(func() { c.problem = problem })
}

// awaitTable returns the connector's table, once that exists.
func (c *connector) awaitTable(ctx context.Context) (tuple.Table, error) {
	for waited := false; ; waited = true {
		if table, ok := c.cache.Table(c.table); ok {
			if waited {
				c.setProblem(nil)
			}
			return table, nil
		}
		c.setProblem(c.errNoTable())
		if !pause(ctx, firstRetry) {
			return tuple.Table{}, ctx.Err()
		}
	}
}

func (c *connector) status() clients.SourceStatus {
	c.mu.Lock()
	lag := c.lag
	status := clients.SourceStatus{
		Kind: c.kind, Table: c.table, Where: c.where, Rows: c.good, Bad: c.bad,
		Rate: c.rate.perSecond(time.Now()), LagUnit: c.lagUnit, Last: c.last.UTC(), Problem: c.problem,
	}
	c.mu.Unlock()
	status.Lag = max(lag(), 0) // It may ask the cache, which must not be done under c.mu.
	return status
}

func (c *connector) setLag(n int64) { c.update(func() { c.lag = func() int64 { return n } }) }

// pause reports whether the time passed before ctx ended.
func pause(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
		return true
	case <-ctx.Done():
		return false
	}
}

// A meter gives a rate over the last ratePeriod. It takes the rows of the period before to have come evenly.
type meter struct {
	start             time.Time // of the present period
	present, previous int
}

func (m *meter) add(now time.Time, n int) {
	switch age := now.Sub(m.start); {
	case age >= 2*ratePeriod:
		*m = meter{start: now}
	case age >= ratePeriod:
		*m = meter{start: m.start.Add(ratePeriod), previous: m.present}
	}
	m.present += n
}

func (m *meter) perSecond(now time.Time) float64 {
	m.add(now, 0)
	share := 1 - now.Sub(m.start).Seconds()/ratePeriod.Seconds()
	return (float64(m.present) + share*float64(m.previous)) / ratePeriod.Seconds()
}
