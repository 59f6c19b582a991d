package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/clients/shell"
	"github.com/hwcache/hwcache/internal/cql/ast"
	"github.com/hwcache/hwcache/internal/cql/syntax"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/tuple"
)

func newQueryCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "query [flags] [CQL]...",
		Short: "Run statements in the server, or open a shell",
		Long: `Query runs statements and prints their rows. It goes on after one that fails. A
continuous select prints its rows as they come, until it is interrupted.

With no CQL it reads standard input. On a terminal that is a shell, with
history and completion.`,
		Example: `  hwcache query 'select daddr, sum(nbytes) from Flows [range 5 minutes] group by daddr'
  hwcache query --format jsonl 'select sum(nbytes) from Flows [range 10 seconds slide 1 second]'
  hwcache query < tables.cql`,
	}
	var events follower
	events.addFlags(command)
	return asClient(command, func(ctx context.Context, client *clients.Client, scripts []string) error {
		s := &querySession{client: client, events: events, stdout: command.OutOrStdout(), stderr: command.ErrOrStderr()}
		s.out = output.NewWriter(s.stdout, events.format)
		terminal, _ := command.InOrStdin().(*os.File)
		switch {
		case len(scripts) > 0:
			for _, text := range scripts {
				if !s.runScript(ctx, diag.Source{Name: "query", Text: text}) {
					break
				}
			}
		case isTerminal(terminal) && isTerminal(s.stderr):
			return s.interact(ctx, terminal)
		default:
			s.runInput(ctx, command.InOrStdin())
		}
		if s.failed {
			return errReported
		}
		return nil
	})
}

// A querySession runs statements in a server. It is a shell.Session.
type querySession struct {
	client         *clients.Client
	events         follower
	out            *output.Writer
	stdout, stderr io.Writer
	interactive    bool
	failed         bool
}

func (s *querySession) interact(ctx context.Context, terminal *os.File) error {
	// An interrupt now stops a statement, not the command.
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	s.interactive = true
	return shell.Interact(ctx, s, terminal, s.stderr, historyFile())
}

// historyFile returns "" if the shell is to keep none.
func historyFile() string {
	if path, set := os.LookupEnv("HWCACHE_HISTORY"); set {
		return path
	}
	if home, err := os.UserHomeDir(); err == nil {
		return filepath.Join(home, ".hwcache_history")
	}
	return ""
}

func (s *querySession) runInput(ctx context.Context, input io.Reader) {
	// A read from a pipe cannot be cancelled, so it is left behind on another.
	passed, passing := io.Pipe()
	go func() {
		_, err := io.Copy(passing, input)
		passing.CloseWithError(err)
	}()
	defer context.AfterFunc(ctx, func() { passing.CloseWithError(context.Canceled) })()
	for passage, err := range shell.Passages(passed) {
		if err != nil {
			s.fail(err)
		} else if !s.runScript(ctx, diag.Source{Name: "stdin", Text: passage.Text, Start: diag.Pos{Line: int32(passage.Line)}}) {
			return
		}
	}
}

func (s *querySession) Run(ctx context.Context, text string) {
	s.out = output.NewWriter(s.stdout, s.events.format)
	s.runScript(ctx, diag.Source{Name: "query", Text: text})
}

// runScript reports whether it makes sense to go on: a bad statement spoils no other, but a lost server does.
func (s *querySession) runScript(ctx context.Context, script diag.Source) bool {
	for statement, err := range syntax.Parse(script, syntax.Options{Lift: true, Catalog: serverCatalog{ctx, s.client}}) {
		if err == nil {
			err = s.runStatement(ctx, statement)
		}
		if err != nil {
			s.fail(err)
		}
		if ctx.Err() != nil || err != nil && !errors.As(err, new(*clients.SourceError)) && !errors.As(err, new(*clients.Error)) {
			return false
		}
	}
	return true
}

func (s *querySession) fail(err error) {
	s.failed = true
	report(s.stderr, err)
}

func (s *querySession) runStatement(ctx context.Context, statement syntax.Statement) (err error) {
	if _, isSelect := statement.Tree.(*ast.Select); isSelect && statement.Continuous {
		err = s.follow(ctx, statement.Text)
	} else {
		err = s.print(ctx, statement.Text)
	}
	if placed, ok := errors.AsType[*clients.SourceError](err); ok { // the server saw the statement alone
		pos := diag.Pos{Line: statement.Pos.Line + int32(placed.Line) - 1, Column: int32(placed.Column)}
		if placed.Line == 1 {
			pos.Column += statement.Pos.Column - 1
		}
		return statement.Source.Errorf(pos, "%s", placed.Message)
	}
	return err
}

func (s *querySession) follow(ctx context.Context, cql string) error {
	subscription, err := s.client.Subscribe(ctx, cql, clients.SubscribeOptions{})
	if err != nil {
		return err
	}
	return errors.Join(s.events.follow(ctx, subscription, s.out, s.stderr), s.out.End())
}

func (s *querySession) print(ctx context.Context, cql string) error {
	var last clients.Result
	var count int64
	for chunk, err := range s.client.Query(ctx, cql) {
		if last = chunk; err == nil && chunk.Rows != nil {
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
	printWarnings(s.stderr, last.Warnings...)
	switch word := strings.ToLower(cql[:min(len(cql), len("delete"))]); {
	case !s.interactive:
	case last.Rows != nil:
		fmt.Fprintf(s.stderr, "(%s)\n", diag.Count(count, "row"))
	case word == "insert" || word == "update" || word == "delete":
		fmt.Fprintf(s.stderr, "(%s changed)\n", diag.Count(last.Changed, "row"))
	default:
		fmt.Fprintln(s.stderr, "(done)")
	}
	return nil
}

func (s *querySession) Tables(ctx context.Context) []string {
	return serverCatalog{ctx, s.client}.TableNames()
}

func (s *querySession) Columns(ctx context.Context, name string) []string {
	names := []string{"timestamp"}
	if table, ok := (serverCatalog{ctx, s.client}).Table(name); ok {
		for _, column := range table.Schema.Columns() {
			names = append(names, column.Name)
		}
	}
	return names
}

// A serverCatalog asks a server about its tables. To one that cannot be reached, there are none.
type serverCatalog struct {
	ctx    context.Context
	client *clients.Client
}

func (c serverCatalog) Table(name string) (tuple.Table, bool) {
	table, err := c.client.Table(c.ctx, name)
	return table, err == nil
}

func (c serverCatalog) TableNames() (names []string) {
	if result, err := c.client.Exec(c.ctx, "show tables"); err == nil {
		for row := range result.Rows.Len() {
			names = append(names, result.Rows.Text(row, 0))
		}
	}
	return names
}
