package shell

import (
	"context"
	"errors"
	"fmt"
	"io"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/cli/remote"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/lang/cql/ast"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A Session runs statements in a server, and prints their results and errors. It is for one goroutine.
type Session struct {
	client         *clients.Client
	events         remote.Follower
	out            *output.Writer
	stdout, stderr io.Writer
	interactive    bool
	failed         bool
}

// NewSession returns a session that prints in the format of events.
func NewSession(client *clients.Client, events remote.Follower, stdout, stderr io.Writer) *Session {
	return &Session{client: client, events: events, out: output.NewWriter(stdout, events.Format), stdout: stdout, stderr: stderr}
}

// RunTexts runs the statements in each text. Like [Session.RunInput], it goes on after
// one that fails, and then returns [output.ErrReported].
func (s *Session) RunTexts(ctx context.Context, texts []string) error {
	for _, text := range texts {
		if !s.runScript(ctx, diag.Source{Name: "query", Text: text}) {
			break
		}
	}
	return s.outcome()
}

func (s *Session) outcome() error {
	if s.failed {
		return output.ErrReported
	}
	return nil
}

// RunInput runs statements from a file or a pipe, as they arrive.
func (s *Session) RunInput(ctx context.Context, input io.Reader) error {
	// A read from the input cannot be cancelled, so a goroutine copies it into a pipe that can be closed.
	reader, writer := io.Pipe()
	go func() {
		_, err := io.Copy(writer, input)
		writer.CloseWithError(err)
	}()
	defer context.AfterFunc(ctx, func() { writer.CloseWithError(context.Canceled) })()
	for p, err := range segments(reader) {
		if err != nil {
			s.fail(err)
		} else if !s.runScript(ctx, diag.Source{Name: "stdin", Text: p.Text, Start: diag.Pos{Line: int32(p.Line)}}) {
			break
		}
	}
	return s.outcome()
}

// runScript runs each statement of a script. It returns false if the caller should
// stop, because the server is lost or the user has interrupted.
func (s *Session) runScript(ctx context.Context, script diag.Source) bool {
	for statement, err := range syntax.Parse(script, syntax.Options{Lift: true, Catalog: serverCatalog{ctx, s.client}}) {
		if err == nil {
			err = s.runStatement(ctx, statement)
		}
		if err != nil {
			s.fail(err)
		}
		// An interrupt is the usual end of a continuous select. Otherwise it fails whatever comes next.
		lost := err != nil && !errors.As(err, new(*clients.SourceError)) && !errors.As(err, new(*clients.Error))
		if lost || ctx.Err() != nil && (err != nil || isContinuous(statement)) {
			return false
		}
	}
	return true
}

func isContinuous(statement syntax.Statement) bool {
	_, isSelect := statement.Tree.(*ast.Select)
	return isSelect && statement.Continuous
}

func changesRows(statement syntax.Statement) bool {
	switch statement.Tree.(type) {
	case *ast.Insert, *ast.Update, *ast.Delete:
		return true
	default:
		return statement.Plain != nil
	}
}

func (s *Session) fail(err error) {
	s.failed = true
	output.Report(s.stderr, err)
}

func (s *Session) runStatement(ctx context.Context, statement syntax.Statement) (err error) {
	if isContinuous(statement) {
		err = s.follow(ctx, statement.Text)
	} else {
		err = s.print(ctx, statement)
	}
	if located, ok := errors.AsType[*clients.SourceError](err); ok { // the server's position is relative to the statement, not the script
		pos := diag.Pos{Line: statement.Pos.Line + int32(located.Line) - 1, Column: int32(located.Column)}
		if located.Line == 1 {
			pos.Column += statement.Pos.Column - 1
		}
		return statement.Source.Errorf(pos, "%s", located.Message)
	}
	return err
}

func (s *Session) follow(ctx context.Context, cql string) error {
	subscription, err := s.client.Subscribe(ctx, cql, clients.SubscribeOptions{})
	if err != nil {
		return err
	}
	return errors.Join(s.events.Print(ctx, subscription, s.out, s.stderr), s.out.End())
}

func (s *Session) print(ctx context.Context, statement syntax.Statement) error {
	var last clients.Result
	var count int64
	for chunk, err := range s.client.Query(ctx, statement.Text) {
		last = chunk
		if err == nil && chunk.Rows != nil {
			count += int64(chunk.Rows.Len())
			err = s.out.Rows(chunk.Rows)
		}
		if err != nil {
			_ = s.out.End() // shows the rows that did come
			return err
		}
	}
	if err := s.out.End(); err != nil {
		return err
	}
	output.Warn(s.stderr, last.Warnings...)
	switch {
	case !s.interactive:
	case last.Rows != nil:
		fmt.Fprintf(s.stderr, "(%s)\n", diag.Count(count, "row"))
	case changesRows(statement):
		fmt.Fprintf(s.stderr, "(%s changed)\n", diag.Count(last.Changed, "row"))
	default:
		fmt.Fprintln(s.stderr, "(done)")
	}
	return nil
}

func (s *Session) columns(ctx context.Context, name string) []string {
	names := []string{"timestamp"}
	if table, ok := (serverCatalog{ctx, s.client}).Table(name); ok {
		for _, column := range table.Schema.Columns() {
			names = append(names, column.Name)
		}
	}
	return names
}

// A serverCatalog asks a server about its tables. If the server cannot be reached, it reports none.
type serverCatalog struct {
	ctx    context.Context
	client *clients.Client
}

func (c serverCatalog) Table(name string) (tuple.Table, bool) {
	table, err := c.client.Table(c.ctx, name)
	return table, err == nil
}

func (c serverCatalog) TableNames() []string { return Tables(c.ctx, c.client) }

// Tables lists the tables of a server, or none if the request fails.
func Tables(ctx context.Context, client *clients.Client) (names []string) {
	if result, err := client.Exec(ctx, "show tables"); err == nil {
		for row := range result.Rows.Len() {
			names = append(names, result.Rows.Text(row, 0))
		}
	}
	return names
}
