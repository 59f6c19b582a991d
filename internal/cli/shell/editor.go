package shell

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"sync/atomic"

	"golang.org/x/term"
)

var errInterrupted = errors.New("interrupted")

// An editor reads lines from a terminal. The terminal is in raw mode only during a read.
type editor struct {
	*term.Terminal
	keyboard *keyboard
	fd       int
	width    int
}

func newEditor(in *os.File, out io.Writer, history term.History) *editor {
	keyboard := &keyboard{in: in, Writer: out}
	e := &editor{Terminal: term.NewTerminal(keyboard, ""), keyboard: keyboard, fd: int(in.Fd()), width: 80}
	e.History = history
	return e
}

// readLine returns errInterrupted for Ctrl-C, and [io.EOF] for Ctrl-D.
func (e *editor) readLine(ctx context.Context, prompt string) (line string, pasted bool, err error) {
	saved, err := term.MakeRaw(e.fd)
	if err != nil {
		return "", false, err
	}
	defer func() { _ = term.Restore(e.fd, saved) }()
	e.SetBracketedPasteMode(true)
	defer e.SetBracketedPasteMode(false)
	if width, height, err := term.GetSize(e.fd); err == nil && width > 0 {
		e.width = width
		_ = e.SetSize(width, height)
	}
	e.SetPrompt(prompt)

	type result struct {
		line string
		err  error
	}
	done := make(chan result, 1)
	go func() { // a read from a terminal cannot be cancelled
		line, err := e.ReadLine()
		done <- result{line, err}
	}()
	select {
	case <-ctx.Done():
		return "", false, io.EOF
	case r := <-done:
		if e.keyboard.interrupted.Swap(false) {
			return "", false, errInterrupted
		}
		if errors.Is(r.err, term.ErrPasteIndicator) {
			return r.line, true, nil
		}
		return r.line, false, r.err
	}
}

// list shows choices in columns above the prompt.
func (e *editor) list(choices []string) {
	shown, widest := choices[:min(len(choices), maxListed)], 0
	for _, choice := range shown {
		widest = max(widest, len(choice)+2)
	}
	var text strings.Builder
	for i, choice := range shown {
		if i > 0 && i%max(e.width/widest, 1) == 0 {
			text.WriteByte('\n')
		}
		fmt.Fprintf(&text, "%-*s", widest, strings.Map(blankControl, choice))
	}
	if more := len(choices) - len(shown); more > 0 {
		fmt.Fprintf(&text, "\nand %d more", more)
	}
	fmt.Fprintln(e, text.String())
}

// A keyboard replaces Ctrl-C with Enter and sets interrupted, because package term
// would treat it as the end of the input.
type keyboard struct {
	io.Writer
	in          io.Reader
	interrupted atomic.Bool
}

// Read reads one byte at a time, so that an interrupt applies to the line being edited.
func (k *keyboard) Read(buf []byte) (int, error) {
	n, err := k.in.Read(buf[:min(len(buf), 1)])
	if n == 1 && buf[0] == 'C'-'@' {
		buf[0] = '\r'
		k.interrupted.Store(true)
	}
	return n, err
}
