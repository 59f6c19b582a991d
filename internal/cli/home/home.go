// Package home prints what the household's commands do: device, allowance, history, firewall and
// household. Each is a method of [Home], which is for one command and one goroutine. The work
// itself, with every check, is in package model.
//
// As a table, their results are worded for people. In the other formats they are exact.
package home

import (
	"fmt"
	"io"
	"time"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/tuple"
)

// A Home is a household, and the streams on which to report about it.
type Home struct {
	model          *model.Model
	stdout, stderr io.Writer
}

// New returns a Home whose results go to stdout, and what is said about them to stderr.
func New(m *model.Model, stdout, stderr io.Writer) *Home {
	return &Home{model: m, stdout: stdout, stderr: stderr}
}

// timeOrNull is a time as an exact format shows it.
func timeOrNull(t time.Time) tuple.Value {
	if t.IsZero() {
		return tuple.Value{}
	}
	return tuple.TstampValue(tuple.TimeOf(t))
}

// note tells the user something that is not a result.
func (h *Home) note(format string, args ...any) {
	fmt.Fprintln(h.stderr, output.Printable(fmt.Sprintf(format, args...)))
}

// export prints a line for each item, in an exact format.
func export[T any](h *Home, format output.Format, headings string, items []T, line func(T) []tuple.Value) error {
	lines := make([][]tuple.Value, len(items))
	for i, item := range items {
		lines[i] = line(item)
	}
	return output.Print(h.stdout, format, output.Tabulate(headings, lines))
}

// printTable prints a line for each item for people to read, or a hint if there are none.
func printTable[T any](h *Home, headings string, items []T, line func(T) []string, ifEmpty string) error {
	if len(items) == 0 {
		h.note("%s", ifEmpty)
		return nil
	}
	return export(h, output.Table, headings, items, func(item T) (values []tuple.Value) {
		for _, text := range line(item) {
			values = append(values, tuple.StringValue(text))
		}
		return values
	})
}

// noteZone names the household's zone if its clocks differ from this machine's, by which the times would otherwise be read.
func (h *Home) noteZone(view *model.View) {
	_, theirs := view.Now.In(view.Zone).Zone()
	if _, ours := view.Now.Local().Zone(); ours != theirs {
		h.note("Times are the household's (%s).", view.Calendar.ZoneName)
	}
}
