package postgres

import (
	"context"
	"fmt"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/rpc/internal/postgres/lexer"
	"github.com/hwcache/hwcache/tuple"
)

// A statement is a command that a client has prepared.
type statement struct {
	text       string
	parsed     *command // nil if only the text is kept
	paramTypes []oid
	columns    *tuple.Schema // nil if it has no rows
	release    func()
}

// handle answers one message.
func (c *conn) handle(message pgproto3.FrontendMessage) {
	switch message.(type) {
	case *pgproto3.Terminate:
		c.end(errHungUp)
	case *pgproto3.Sync:
		c.skipping = false
		c.sendReady()
	case *pgproto3.CopyData, *pgproto3.CopyDone, *pgproto3.CopyFail: // the rest of a COPY that has failed
	default:
		if c.skipping {
			return
		}
		err := c.answer(message)
		if c.life.Err() != nil {
			return // ReadyForQuery would tell the client that its statement has succeeded.
		} else if err != nil {
			c.sendError(err)
		}
		switch message.(type) {
		case *pgproto3.Query, *pgproto3.FunctionCall:
			c.sendReady()
		case *pgproto3.Flush:
			_ = c.flush()
		default:
			if c.skipping = err != nil; c.skipping {
				_ = c.flush()
			}
			_ = c.flushIfFull()
		}
	}
}

func (c *conn) answer(message pgproto3.FrontendMessage) error {
	switch message := message.(type) {
	case *pgproto3.Query:
		return c.simpleQuery(message.String)
	case *pgproto3.Parse:
		return c.prepare(message)
	case *pgproto3.Bind:
		return c.bind(message)
	case *pgproto3.Describe:
		return c.describe(message)
	case *pgproto3.Execute:
		p, err := c.findPortal(message.Portal)
		if err != nil {
			return err
		}
		return c.execute(p, &rowWriter{conn: c, columns: p.columns, formats: p.formats}, int64(max(int32(message.MaxRows), 0)))
	case *pgproto3.Close:
		if message.ObjectType == 'S' {
			c.closeStatement(message.Name)
		} else {
			c.closePortal(message.Name)
		}
		c.send(&pgproto3.CloseComplete{})
		return nil
	case *pgproto3.Flush:
		return nil
	case *pgproto3.FunctionCall:
		return failf(featureNotSupported, "functions can be called only in a statement")
	default:
		return failf(protocolViolation, "the client has shown its token already")
	}
}

// sendError also says what has been written, since a client of PostgreSQL takes an error to have undone that.
func (c *conn) sendError(err error) {
	f := *asFailure(err, dataException)
	if n := c.transaction.writes; n > 0 {
		f.message += fmt.Sprintf(" (not undone: %s before this one)", diag.Count(n, "write"))
	}
	c.send(f.response("ERROR"))
}

// sendReady ends a round of messages and, outside BEGIN and COMMIT, the transaction that it implies.
func (c *conn) sendReady() {
	status := byte('T')
	if !c.transaction.open {
		status = 'I'
		c.endTransaction()
	}
	for _, change := range c.settings.takeChanges() {
		c.send(change)
	}
	c.send(&pgproto3.ReadyForQuery{TxStatus: status})
	_ = c.flush()
}

// simpleQuery runs the statements of a text, up to the first that fails.
func (c *conn) simpleQuery(text string) error {
	c.closeStatement("")
	c.closePortal("")
	empty := true
	for tokens := range statementsOf(text) {
		empty = false
		cmd, err := c.parse(tokens)
		if err != nil {
			return err
		}
		if cmd.params > 0 {
			return failf(syntaxError, "the statement has %s, but was sent with no values", diag.Count(cmd.params, "parameter"))
		}
		p := &portal{command: cmd}
		err = c.execute(p, &rowWriter{conn: c, describes: true}, 0)
		p.close()
		if err != nil {
			return err
		}
	}
	if empty {
		c.send(&pgproto3.EmptyQueryResponse{})
	}
	return nil
}

// execute runs a portal until it ends or has given limit rows, unless that is 0.
func (c *conn) execute(p *portal, rows *rowWriter, limit int64) error {
	c.requests.Add(1)
	ctx, stop := context.WithCancelCause(c.life)
	defer stop(nil)
	c.stopStatement.Store(&stop)
	defer c.stopStatement.Store(nil)
	if timeout := c.settings.timeout; timeout > 0 {
		var release func()
		ctx, release = context.WithTimeoutCause(ctx, timeout, errTimeout)
		defer release()
	}
	tag, err := p.run(ctx, c, rows, limit)
	switch {
	case err != nil:
		return backend.WithCause(ctx, err)
	case p.isEmpty():
		c.send(&pgproto3.EmptyQueryResponse{})
	case tag == "":
		c.send(&pgproto3.PortalSuspended{})
	default:
		c.send(&pgproto3.CommandComplete{CommandTag: []byte(tag)})
	}
	return c.flushIfFull()
}

func (c *conn) prepare(message *pgproto3.Parse) error {
	if message.Name == "" {
		c.closeStatement("")
	} else if c.statements[message.Name] != nil {
		return failf(duplicateStatement, "the prepared statement %q exists already", message.Name)
	}
	cmd, err := c.parseOne(message.Query)
	if err != nil {
		return err
	}
	s := &statement{text: message.Query, parsed: cmd}
	if err := s.findTypes(c, message.ParameterOIDs); err != nil {
		return err
	}
	// A driver fills its cache of statements unasked, and cannot make room. So once half
	// the quota is used, statements are kept as their text, and parsed again at each use.
	bytes := len(s.text) + 4*len(s.paramTypes)
	if c.core.Access.Used(c.role, backend.PreparedBytes)+bytes > c.role.Quota().Shared[backend.PreparedBytes]/2 {
		if s.columns != nil {
			bytes += bytesPerColumn * s.columns.Len()
		}
		s.parsed, bytes = nil, 1+bytes/parsedGrowth
	}
	if s.release, err = c.admitHandle(message.Name, bytes); err != nil {
		return err
	}
	c.statements[message.Name] = s
	c.send(&pgproto3.ParseComplete{})
	return nil
}

// parseOne reads a text of one statement, or of none.
func (c *conn) parseOne(text string) (cmd *command, err error) {
	cmd = new(command)
	for tokens := range statementsOf(text) {
		if !cmd.isEmpty() {
			return nil, locate(&lexer.Error{Code: syntaxError, Message: "only one statement can be prepared at a time", Offset: tokens.Start}, text)
		}
		if cmd, err = c.parse(tokens); err != nil {
			return nil, err
		}
	}
	return cmd, nil
}

// findTypes works out the statement's columns, and the types of the parameters that the client has not declared.
func (s *statement) findTypes(c *conn, declared []uint32) (err error) {
	s.paramTypes = make([]oid, max(s.parsed.params, len(declared)))
	types := make([]tuple.Type, len(s.paramTypes))
	for i, t := range declared {
		s.paramTypes[i], types[i] = oid(t), oid(t).valueType()
	}
	if s.columns, err = s.parsed.describe(c, types); err != nil {
		return err
	}
	for i, t := range s.paramTypes {
		if t.valueType() == tuple.Null {
			s.paramTypes[i] = oidOf(types[i])
		}
	}
	return nil
}

// admitHandle charges a statement or a portal to the quotas. An unnamed one replaces the last, so it is free unless it is a reader's and long.
func (c *conn) admitHandle(name string, bytes int) (release func(), err error) {
	count, limit := len(c.statements)+len(c.portals), handleFactor*c.role.Quota().Handles
	switch {
	case name == "" && (bytes <= freeHandleBytes || c.role == backend.Admin):
		return func() {}, nil
	case len(name) > maxNameBytes:
		return nil, &wire.LimitError{What: "bytes in a name", Seen: int64(len(name)), Allowed: maxNameBytes}
	case name != "" && count >= limit:
		return nil, wire.Errorf(wire.CodeQuota, "too many prepared statements and cursors: the limit for one connection is %d", limit)
	}
	return c.core.Access.AcquireMany(c.role, bytes, backend.PreparedBytes)
}

func (c *conn) findStatement(name string) (*statement, error) {
	if s := c.statements[name]; s != nil {
		return s, nil
	}
	return nil, failf(invalidStatementName, "there is no prepared statement %.100q", name)
}

func (c *conn) closeStatement(name string) {
	if s := c.statements[name]; s != nil {
		s.release()
		delete(c.statements, name)
	}
}

func (c *conn) bind(message *pgproto3.Bind) error {
	s, err := c.findStatement(message.PreparedStatement)
	if err != nil {
		return err
	}
	if len(message.Parameters) != len(s.paramTypes) {
		return failf(protocolViolation, "the statement has %s, but was given %d", diag.Count(len(s.paramTypes), "parameter"), len(message.Parameters))
	}
	p := &portal{command: s.parsed, columns: s.columns, formats: message.ResultFormatCodes, values: make([]tuple.Value, len(s.paramTypes))}
	if p.command == nil {
		if p.command, err = c.parseOne(s.text); err != nil {
			return err
		}
	}
	if p.fetch != nil { // Its cursor may have been declared anew.
		if p.columns, err = p.describe(c, nil); err != nil {
			return err
		}
	}
	if err := formats(message.ParameterFormatCodes).check(len(p.values)); err != nil {
		return err
	}
	if p.columns != nil {
		if err := p.formats.check(p.columns.Len()); err != nil {
			return err
		}
	}
	for i, data := range message.Parameters {
		if p.values[i], err = s.paramTypes[i].decode(data, formats(message.ParameterFormatCodes).isBinary(i)); err != nil {
			return failf(invalidText, "parameter $%d: %v", i+1, err)
		}
	}
	if err := c.addPortal(message.DestinationPortal, p); err != nil {
		return err
	}
	c.send(&pgproto3.BindComplete{})
	return nil
}

func (c *conn) describe(message *pgproto3.Describe) error {
	if message.ObjectType != 'S' {
		p, err := c.findPortal(message.Name)
		if err == nil {
			c.sendColumns(p.columns, p.formats)
		}
		return err
	}
	s, err := c.findStatement(message.Name)
	if err != nil {
		return err
	}
	types := make([]uint32, len(s.paramTypes))
	for i, t := range s.paramTypes {
		types[i] = uint32(t)
	}
	c.send(&pgproto3.ParameterDescription{ParameterOIDs: types})
	c.sendColumns(s.columns, nil)
	return nil
}
