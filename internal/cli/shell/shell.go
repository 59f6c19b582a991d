// Package shell implements hwcache query. A [Session] runs CQL in a server, from arguments or from a pipe.
// [Interact] prompts for it at a terminal, with line editing, a history, completion and multi-line statements.
package shell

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
	"unicode/utf8"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

const help = `End a statement with ; or with an empty line.

  show tables;         lists the tables
  show table NAME;     lists the columns of one
  Tab                  completes keywords, tables and columns
  Up, Down             bring back earlier statements
  Ctrl-C               stops a query, or drops what you have typed
  Ctrl-D, exit, quit   leave
`

// Interact runs a shell on a terminal until the user leaves or the process is terminated. It ignores the
// cancellation of ctx, because an interrupt should stop only the running statement.
func Interact(ctx context.Context, session *Session, terminal *os.File) error {
	ctx, stop := signal.NotifyContext(context.WithoutCancel(ctx), syscall.SIGTERM, syscall.SIGHUP)
	defer stop()
	session.interactive = true
	out := session.stderr
	history, err := loadHistory(historyFile())
	if err != nil {
		output.Warn(out, "the history is not read: "+err.Error())
	}
	s := &shell{session: session, out: out, history: history, editor: newEditor(terminal, out, history)}
	s.editor.AutoCompleteCallback = func(line string, cursor int, key rune) (string, int, bool) {
		if key != '\t' {
			return "", 0, false
		}
		before := s.complete(ctx, line[:cursor], line[cursor:])
		return before + line[cursor:], len(before), true
	}
	// A Ctrl-C that comes just too late for a query must not end the process.
	late := make(chan os.Signal, 1)
	signal.Notify(late, os.Interrupt)
	defer signal.Stop(late)

	fmt.Fprintln(out, "End a statement with ; and type help for help.")
	for {
		if err := s.readStatement(ctx); errors.Is(err, io.EOF) {
			fmt.Fprintln(out)
			return nil
		} else if err != nil {
			return err
		}
		switch strings.ToLower(strings.TrimRight(s.draft.OneLine(), "; ")) {
		case "exit", "quit":
			return nil
		case "help":
			fmt.Fprint(out, help)
		default:
			s.run(ctx)
		}
	}
}

type shell struct {
	session *Session
	out     io.Writer
	history *history
	editor  *editor
	draft   syntax.LineBuffer // the statement being typed
}

// readStatement reads lines into a new draft until they make a statement.
func (s *shell) readStatement(ctx context.Context) error {
	for s.draft = (syntax.LineBuffer{}); ; {
		prompt := "    ...> "
		if s.draft.Blank() {
			s.draft, prompt = syntax.LineBuffer{}, "hwcache> "
		}
		line, pasted, err := s.editor.readLine(ctx, prompt)
		if errors.Is(err, errInterrupted) {
			s.draft = syntax.LineBuffer{}
			continue
		} else if err != nil {
			return err
		}
		if utf8.RuneCountInString(line) > maxTypedLine { // the editor has dropped the rest
			fmt.Fprintf(s.out, "hwcache: the line has over %d characters, which is the limit; break it, or use a pipe\n", maxTypedLine)
			s.draft = syntax.LineBuffer{}
			continue
		}
		s.draft.Add(line + "\n")
		emptyLine := strings.TrimSpace(line) == "" && !pasted && !s.draft.Blank()
		if s.draft.Terminated() || emptyLine || isCommand(s.draft.OneLine()) {
			return nil
		}
	}
}

func isCommand(text string) bool {
	return strings.EqualFold(text, "help") || strings.EqualFold(text, "exit") || strings.EqualFold(text, "quit")
}

func (s *shell) run(ctx context.Context) {
	if err := s.history.record(s.draft.OneLine()); err != nil {
		output.Warn(s.out, "the history is not saved: "+err.Error())
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	s.session.out = output.NewWriter(s.session.stdout, s.session.events.Format)
	s.session.runScript(ctx, diag.Source{Name: "query", Text: s.draft.String()})
	if ctx.Err() != nil {
		fmt.Fprintln(s.out) // end the line on which the terminal echoed ^C
	}
}

// complete returns the text before the cursor, with its last word extended as far as the
// choices agree. If the word cannot be extended, it lists the choices.
func (s *shell) complete(ctx context.Context, before, after string) string {
	ctx, cancel := context.WithTimeout(ctx, namesTimeout)
	defer cancel()
	names := catalog{
		tables:  Tables(ctx, s.session.client),
		columns: func(table string) []string { return s.session.columns(ctx, table) },
	}
	choices := names.complete(s.draft.OneLine()+" "+before, after)
	start := wordStart(before)
	switch {
	case len(choices) == 0:
		return before
	case len(choices) == 1:
		return before[:start] + strings.Map(blankControl, quoted(choices[0]))
	}
	if prefix := commonPrefix(choices); wordEnd(prefix) > len(before)-start {
		return before[:start] + prefix[:wordEnd(prefix)]
	}
	s.editor.list(choices)
	return before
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
