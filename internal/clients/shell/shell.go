// Package shell reads CQL from a person or from a pipe.
//
// [Interact] prompts at a terminal, with line editing, a history, completion and
// statements of several lines. [Passages] reads anything else. Neither parses
// CQL or knows how to run it: that is left to the caller.
package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
)

const help = `End a statement with ; or with an empty line.

  show tables;         lists the tables
  show table NAME;     lists the columns of one
  Tab                  completes keywords, tables and columns
  Up, Down             bring back earlier statements
  Ctrl-C               stops a query, or drops what you have typed
  Ctrl-D, exit, quit   leave
`

// A Session is what a shell works on.
type Session interface {
	// Run runs statements, and shows their results and errors. Ctrl-C cancels the context.
	Run(ctx context.Context, text string)
	// Tables lists the tables, as far as it can.
	Tables(ctx context.Context) []string
	// Columns lists the columns of a table, as far as it can.
	Columns(ctx context.Context, table string) []string
}

// Interact runs a shell on a terminal until the user leaves or ctx ends. It keeps
// its history in historyFile, unless that is empty. It catches [os.Interrupt]
// meanwhile, so ctx must not end on that signal.
func Interact(ctx context.Context, session Session, terminal *os.File, out io.Writer, historyFile string) error {
	history, err := loadHistory(historyFile)
	if err != nil {
		fmt.Fprintln(out, "warning: history:", err)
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
		switch strings.ToLower(strings.TrimRight(s.draft.oneLine(), "; ")) {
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
	session Session
	out     io.Writer
	history *history
	editor  *editor
	draft   draft
}

// readStatement fills the draft anew.
func (s *shell) readStatement(ctx context.Context) error {
	for s.draft = (draft{}); ; {
		prompt := "    ...> "
		if s.draft.blank() {
			s.draft, prompt = draft{}, "hwcache> "
		}
		line, pasted, err := s.editor.readLine(ctx, prompt)
		if errors.Is(err, errInterrupted) {
			s.draft = draft{}
			continue
		} else if err != nil {
			return err
		}
		s.draft.add(line)
		emptyLine := strings.TrimSpace(line) == "" && !pasted && !s.draft.blank()
		if s.draft.terminated() || emptyLine || isCommand(s.draft.oneLine()) {
			return nil
		}
	}
}

func isCommand(text string) bool {
	return strings.EqualFold(text, "help") || strings.EqualFold(text, "exit") || strings.EqualFold(text, "quit")
}

func (s *shell) run(ctx context.Context) {
	if err := s.history.record(s.draft.oneLine()); err != nil {
		fmt.Fprintln(s.out, "warning: the history is not saved:", err)
	}
	ctx, stop := signal.NotifyContext(ctx, os.Interrupt)
	defer stop()
	s.session.Run(ctx, s.draft.text.String())
	if ctx.Err() != nil {
		fmt.Fprintln(s.out) // after the terminal's ^C
	}
}

// complete returns the line before the cursor with its last word as complete as
// it can be. If it cannot grow, the choices are listed.
func (s *shell) complete(ctx context.Context, before, after string) string {
	ctx, cancel := context.WithTimeout(ctx, namesTimeout)
	defer cancel()
	names := catalog{
		tables:  s.session.Tables(ctx),
		columns: func(table string) []string { return s.session.Columns(ctx, table) },
	}
	choices := names.complete(s.draft.oneLine()+" "+before, after)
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
