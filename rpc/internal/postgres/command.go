package postgres

import (
	"context"
	"iter"
	"math"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/rpc/internal/postgres/catalog"
	"github.com/hwcache/hwcache/rpc/internal/postgres/lexer"
	"github.com/hwcache/hwcache/tuple"
)

// A command is one parsed statement. Just one of its last four fields is set, or none if it is empty.
type command struct {
	text   string // all that the client sent up to the statement's end, since positions count from there
	params int    // the greatest n of any $n

	// inner is the select within DECLARE or COPY, whose parameters are the command's.
	inner *command

	cql     *cqlStatement
	catalog *catalog.Query
	fetch   *fetch
	action  action
}

// An action carries out a command that concerns the connection, and returns the tag that reports it done.
type action func(ctx context.Context, values []tuple.Value) (tag string, err error)

func (cmd *command) isEmpty() bool { return cmd.text == "" }

// hasRows reports whether the command has rows of its own, which a cursor can hold.
func (cmd *command) hasRows() bool { return cmd.catalog != nil || cmd.cql != nil && cmd.cql.ReadOnly() }

// statementsOf yields a scanner for each statement of a text, whose source ends where the statement does.
func statementsOf(text string) iter.Seq[lexer.Scanner] {
	return func(yield func(lexer.Scanner) bool) {
		for s := lexer.New(text, 0); s.Kind != lexer.End; s.Next() {
			first := s
			for s.Kind != lexer.End && !s.Is(";") {
				s.Next()
			}
			first.Source = text[:s.Start]
			if first.Start < s.Start && !yield(first) {
				return
			}
		}
	}
}

// parse reads the statement that runs from a token to the end of its source.
func (c *conn) parse(tokens lexer.Scanner) (cmd *command, err error) {
	cmd = &command{text: tokens.Source}
	switch s := &tokens; {
	case s.Is("begin", "start", "commit", "end", "rollback", "abort", "savepoint", "release"):
		cmd.action, err = c.parseTransaction(s)
	case s.Take("set"):
		cmd.action, err = c.parseSet(s)
	case s.Take("reset"):
		cmd.action = c.parseReset(s)
	case s.Is("show") && !showsTables(*s):
		s.Next()
		cmd.catalog = catalog.Show(settingName(s))
	case s.Take("declare"):
		err = c.parseDeclare(s, cmd)
	case s.Is("fetch", "move"):
		cmd.fetch, err = parseFetch(s)
	case s.Take("copy"):
		err = c.parseCopy(s, cmd)
	case s.Is("close", "deallocate", "discard", "unlisten"):
		cmd.action, err = c.parseCleanUp(s)
	default:
		return c.parseQuery(tokens)
	}
	if err == nil && tokens.Kind != lexer.End {
		err = tokens.Expected("the end of the statement")
	}
	if cmd.inner != nil {
		cmd.params = cmd.inner.params
	}
	return cmd, locate(err, cmd.text)
}

func showsTables(s lexer.Scanner) bool { return s.Take("show") && s.Is("table", "tables") }

// parseQuery reads CQL, or a select from the catalog.
func (c *conn) parseQuery(tokens lexer.Scanner) (cmd *command, err error) {
	cmd = &command{text: tokens.Source}
	if catalog.Concerns(tokens) {
		if cmd.catalog, err = catalog.Parse(tokens); err == nil {
			cmd.params = cmd.catalog.Params
		}
	} else if cmd.cql, err = c.parseCQL(tokens); err == nil {
		for _, n := range cmd.cql.params {
			cmd.params = max(cmd.params, n+1)
		}
	}
	return cmd, locate(err, cmd.text)
}

// parseInner reads the select within another statement, from a token up to an offset.
func (c *conn) parseInner(tokens lexer.Scanner, end int) (*command, error) {
	tokens = lexer.New(tokens.Source[:end], tokens.Start)
	if tokens.Kind == lexer.End {
		return nil, tokens.Expected("a select")
	}
	inner, err := c.parseQuery(tokens)
	if err == nil && !inner.hasRows() {
		return nil, tokens.Expected("a select")
	}
	return inner, err
}

// describe returns the command's columns, or nil if it has no rows. It fills in the types of parameters that are Null, where it can.
func (cmd *command) describe(c *conn, types []tuple.Type) (*tuple.Schema, error) {
	switch {
	case cmd.cql != nil:
		return cmd.cql.describe(types)
	case cmd.catalog != nil:
		columns, err := cmd.catalog.Describe(c.catalogHost(), types)
		return columns, locate(err, cmd.text)
	case cmd.fetch != nil && !cmd.fetch.discards:
		cursor, err := c.findPortal(cmd.fetch.cursor)
		if err != nil {
			return nil, err
		}
		return cursor.columns, nil
	case cmd.inner != nil:
		_, err := cmd.inner.describe(c, types)
		return nil, err
	default:
		return nil, nil
	}
}

// takeName reads the name of a statement, a cursor, a savepoint, a table or a column.
func takeName(s *lexer.Scanner) (string, error) {
	if !s.IsName() || s.End-s.Start > maxNameBytes {
		return "", s.Expected("a name")
	}
	return s.TakeValue(), nil
}

// parseDeclare reads DECLARE name [options] CURSOR [WITH HOLD] FOR select.
func (c *conn) parseDeclare(s *lexer.Scanner, cmd *command) error {
	name, err := takeName(s)
	if err != nil {
		return err
	}
	for s.TakeAny("insensitive", "asensitive") || s.Take("no", "scroll") {
	}
	if !s.Take("cursor") {
		return s.Expected("CURSOR, which can be neither BINARY nor SCROLL")
	}
	held := s.Take("with", "hold")
	s.Take("without", "hold")
	if !s.Take("for") {
		return s.Expected("FOR")
	}
	if cmd.inner, err = c.parseInner(*s, len(s.Source)); err != nil {
		return err
	}
	*s = lexer.New(s.Source, len(s.Source))
	cmd.action = func(ctx context.Context, values []tuple.Value) (string, error) {
		return "DECLARE CURSOR", c.declare(ctx, name, &portal{command: cmd.inner, values: values, held: held || !c.transaction.open})
	}
	return nil
}

// A fetch is FETCH or MOVE.
type fetch struct {
	cursor   string
	count    int64
	discards bool
}

// allRows is the count of FETCH ALL.
const allRows = math.MaxInt64

func parseFetch(s *lexer.Scanner) (f *fetch, err error) {
	f = &fetch{count: 1, discards: s.TakeValue() == "move"}
	s.TakeAny("next", "forward")
	switch {
	case s.Is("prior", "first", "last", "absolute", "relative", "backward", "-"):
		return nil, &lexer.Error{Code: featureNotSupported, Message: "a cursor can only go forward", Offset: s.Start}
	case s.Take("all"):
		f.count = allRows
	case s.Kind == lexer.Number:
		if f.count, err = strconv.ParseInt(s.Text(), 10, 64); err != nil {
			return nil, s.Expected("a number of rows")
		}
		s.Next()
	}
	s.TakeAny("from", "in")
	f.cursor, err = takeName(s)
	return f, err
}

// parseCleanUp reads the statements with which drivers and pools make a connection like new.
func (c *conn) parseCleanUp(s *lexer.Scanner) (action, error) {
	verb := s.TakeValue()
	s.Take("prepare")
	all, name := s.TakeAny("all", "*"), ""
	if !all {
		var err error
		if name, err = takeName(s); err != nil {
			return nil, err
		}
	}
	return func(context.Context, []tuple.Value) (tag string, err error) {
		switch tag = strings.ToUpper(verb); {
		case verb == "close" && all:
			c.closePortals(func(*portal) bool { return true })
			return "CLOSE CURSOR ALL", nil
		case verb == "close":
			_, err = c.findPortal(name)
			c.closePortal(name)
			return "CLOSE CURSOR", err
		case verb == "deallocate" && all:
			c.closeStatements()
			return "DEALLOCATE ALL", nil
		case verb == "deallocate":
			_, err = c.findStatement(name)
			c.closeStatement(name)
		case verb == "discard" && all:
			c.discardAll()
			return "DISCARD ALL", nil
		}
		return tag, err // There are no plans, temporary tables or channels to forget.
	}, nil
}

func (c *conn) closeStatements() {
	for name := range c.statements {
		c.closeStatement(name)
	}
}

func (c *conn) discardAll() {
	c.closePortals(func(*portal) bool { return true })
	c.closeStatements()
	c.settings.resetAll()
}
