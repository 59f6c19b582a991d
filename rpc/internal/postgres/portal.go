package postgres

import (
	"context"
	"fmt"

	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/rpc/internal/postgres/catalog"
	"github.com/hwcache/hwcache/tuple"
)

// A portal is a command with the values of its parameters, and how far its rows have been read. A cursor is a portal too.
type portal struct {
	*command
	values  []tuple.Value
	columns *tuple.Schema // as they were described to the client
	formats formats
	held    bool // it outlives its transaction

	queue   *queue // nil unless it is being read in parts
	done    bool
	release func() // may be nil
}

func (p *portal) isContinuous() bool { return p.cql != nil && p.cql.Continuous() }

func (p *portal) close() {
	if p.queue != nil {
		p.queue.close()
	}
	if p.release != nil {
		p.release()
	}
}

// run returns the command's tag, or "" if it has stopped at a limit on its rows that is not 0.
func (p *portal) run(ctx context.Context, c *conn, rows *rowWriter, limit int64) (tag string, err error) {
	switch {
	case p.isEmpty():
		return "", nil
	case p.hasRows():
		if p.queue == nil && !p.done && limit == 0 {
			p.done = true
			err = p.readWhole(ctx, c, rows)
		} else if p.queue != nil || !p.done {
			err = p.readPart(ctx, c, rows, limit)
		}
		if limit > 0 && rows.count == limit {
			return "", err
		}
		return fmt.Sprint("SELECT ", rows.count), err
	case p.fetch != nil:
		return c.runFetch(ctx, p, rows, limit)
	case p.done:
		return "", failf(notInPrerequisiteState, "the portal has run already")
	case p.cql != nil:
		p.done = true
		return c.write(ctx, p.cql, p.values)
	default:
		p.done = true
		return p.action(ctx, p.values)
	}
}

// admit charges a snapshot to the quota of running queries.
func (p *portal) admit(c *conn) (release func(), err error) {
	if p.cql != nil {
		return c.core.AdmitOnce(c.role, p.cql.Statement, howToFollow)
	}
	return c.core.Access.Acquire(c.role, backend.RunningQueries)
}

// produce passes all the rows of a snapshot to emit. It may be called from any goroutine.
func (p *portal) produce(ctx context.Context, host catalog.Host, emit func(*tuple.Batch) error) (warnings []string, err error) {
	if p.cql != nil {
		result, err := p.cql.run(ctx, p.values, emit)
		return result.Warnings, err
	}
	return nil, locate(p.catalog.Run(ctx, host, p.values, emit), p.text)
}

// readWhole encodes the rows as the query makes them, with no copy in between.
func (p *portal) readWhole(ctx context.Context, c *conn, rows *rowWriter) error {
	release, err := p.admit(c)
	if err != nil {
		return err
	}
	defer release()
	defer c.watchForHangUp()()
	var host catalog.Host
	if p.catalog != nil {
		host = c.catalogHost()
	}
	warnings, err := p.produce(ctx, host, rows.write)
	c.sendWarnings(warnings)
	return err
}

// readPart passes on the next limit rows, or all that are left if limit is 0.
// With allRows, a continuous select gives those that it has, once it has any.
func (p *portal) readPart(ctx context.Context, c *conn, rows *rowWriter, limit int64) (err error) {
	if p.queue == nil {
		if p.queue, err = c.startQueue(ctx, p); err != nil {
			return err
		}
	}
	defer c.watchForHangUp()()
	p.queue.resume()
	defer p.queue.rest()
	rows.start(p.columns)
	for limit == 0 || rows.count < limit {
		wanted := int64(allRows)
		if limit > 0 {
			wanted = limit - rows.count
		}
		batch, ended := p.queue.take(wanted)
		switch {
		case ctx.Err() != nil:
			// Rows that are on their way will be dropped with the error, so a later fetch must not go on as if none were missing.
			if batch != nil || rows.count > 0 {
				p.queue.abandon(failf(notInPrerequisiteState, "the cursor was closed, because a fetch was canceled after it had taken rows"))
			}
			return context.Cause(ctx)
		case batch != nil:
			err = rows.write(batch)
		case ended:
			warnings, err := p.queue.outcome()
			c.sendWarnings(warnings)
			return err
		case limit == allRows && rows.count > 0 && p.isContinuous():
			return nil
		default:
			if err = c.flush(); err == nil {
				p.queue.wait(ctx)
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// runFetch runs FETCH or MOVE. An Execute with a limit of its own takes the rows of one fetch in several parts.
func (c *conn) runFetch(ctx context.Context, p *portal, rows *rowWriter, limit int64) (string, error) {
	cursor, err := c.findPortal(p.fetch.cursor)
	if err != nil {
		return "", err
	}
	if !cursor.hasRows() {
		return "", failf(notInPrerequisiteState, "%q is not a cursor", p.fetch.cursor)
	}
	tag, wanted := "FETCH ", p.fetch.count
	if p.fetch.discards {
		tag, rows.discards = "MOVE ", true
	}
	suspends := limit > 0 && limit < wanted && !p.fetch.discards
	if suspends {
		wanted = limit
	}
	if wanted == 0 || p.done || cursor.done {
		rows.start(cursor.columns)
	} else {
		err = cursor.readPart(ctx, c, rows, wanted)
	}
	if suspends && rows.count == limit {
		rest := *p.fetch
		if rest.count != allRows {
			rest.count -= limit
		}
		p.command = &command{text: p.text, fetch: &rest}
		return "", err
	}
	p.done = true
	return fmt.Sprint(tag, rows.count), err
}

// declare opens a cursor. Its select starts at once, so that a continuous one misses nothing before the first fetch.
func (c *conn) declare(ctx context.Context, name string, p *portal) (err error) {
	types := typesOf(p.values)
	if p.columns, err = p.describe(c, types); err != nil {
		return err
	}
	if err := c.addPortal(name, p); err != nil {
		return err
	}
	if p.queue, err = c.startQueue(ctx, p); err != nil {
		c.closePortal(name)
		return err
	}
	p.queue.rest()
	return nil
}

func (c *conn) addPortal(name string, p *portal) (err error) {
	if name == "" {
		c.closePortal("")
	} else if c.portals[name] != nil {
		return failf(duplicateCursor, "the cursor %q exists already", name)
	}
	bytes := len(p.text) + 2*len(p.formats)
	for _, v := range p.values {
		bytes += 8 + len(v.Text())
	}
	if p.release, err = c.admitHandle(name, bytes); err == nil {
		c.portals[name] = p
	}
	return err
}

func (c *conn) findPortal(name string) (*portal, error) {
	if p := c.portals[name]; p != nil {
		return p, nil
	}
	return nil, failf(invalidCursorName, "there is no cursor %.100q", name)
}

func (c *conn) closePortal(name string) {
	if p := c.portals[name]; p != nil {
		p.close()
		delete(c.portals, name)
	}
}

func (c *conn) closePortals(which func(*portal) bool) {
	for name, p := range c.portals {
		if which(p) {
			c.closePortal(name)
		}
	}
}
