package home

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/units"
	"github.com/hwcache/hwcache/internal/household/imports"
	"github.com/hwcache/hwcache/internal/household/model"
)

func sizes(v model.Volume) []string {
	return []string{units.FormatSize(v.Down), units.FormatSize(v.Up), units.FormatSize(v.Total())}
}

// History prints who used what in each hour, day or month. A table ends with the totals.
func (h *Home) History(ctx context.Context, format output.Format, q model.HistoryQuery) error {
	if err := h.model.Settle(ctx); err != nil {
		return err
	}
	history, err := h.model.History(ctx, q)
	if err != nil {
		return err
	}
	if format != output.Table {
		return output.Print(h.stdout, format, history.Export())
	}
	headings, names := history.By+",", func(s model.Share) []string { return []string{s.Label} }
	switch history.By {
	case model.ByDevice:
		headings, names = "device,person,", func(s model.Share) []string { return []string{s.Label, s.Person} }
	case model.ByTotal:
		headings, names = "", func(model.Share) []string { return nil }
	}
	var lines [][]string
	add := func(date string, s model.Share) {
		lines = append(lines, slices.Concat([]string{date}, names(s), sizes(s.Volume)))
	}
	for _, row := range history.Rows {
		add(history.Slots[row.Slot].Date, row.Share)
	}
	if len(history.Rows) > len(history.Totals) && len(history.Totals) > 1 {
		for _, share := range history.Totals {
			add("total", share)
		}
	}
	if len(history.Rows) > 1 {
		add("total", model.Share{Subject: model.Subject{Label: "all"}, Volume: history.Volume})
	}
	ifEmpty := "No traffic has been counted yet."
	if q.Range != (model.Range{}) {
		ifEmpty = "No traffic was counted in that time."
	} else if q.By == model.ByLine {
		ifEmpty = "No line has been metered: the server must run on the router, with --interface."
	}
	return printTable(h, fmt.Sprintf("%s (%s),%sdown,up,total", history.Per, history.Zone, headings), lines, func(line []string) []string { return line }, ifEmpty)
}

// Import adds files to history, in order, and stops at the first that cannot be read.
func (h *Home) Import(ctx context.Context, paths []string, hints imports.Hints, stdin io.Reader) error {
	for _, path := range paths {
		name, content, err := readImport(path, stdin)
		if err != nil {
			return err
		}
		report, err := h.model.Import(ctx, name, content, hints)
		if err != nil {
			return fmt.Errorf("%s", err.Error()) // A file that is wrong is no mistake in the command.
		}
		outcome := "History has them all already."
		if report.Added > 0 {
			outcome = fmt.Sprintf("%d of them were new, and added %s down and %s up.", report.Added, units.FormatSize(report.Down), units.FormatSize(report.Up))
		}
		summary := fmt.Sprintf("%s: %d rows of %s's, from %s to %s. %s", name, report.Rows, report.Format, report.First, report.Last, outcome)
		if report.Rows == 0 {
			summary = fmt.Sprintf("%s: this file of %s's has no traffic.", name, report.Format)
		}
		fmt.Fprintln(h.stdout, output.Printable(summary))
		for _, note := range report.Notes {
			h.note("%s", note)
		}
	}
	return nil
}

// readImport reads one byte more than may be imported, so that the model can refuse the file.
func readImport(path string, stdin io.Reader) (name string, content []byte, err error) {
	name, from := "standard input", stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return "", nil, err
		}
		defer file.Close()
		name, from = path, file
	}
	content, err = io.ReadAll(io.LimitReader(from, imports.MaxFileBytes+1))
	return name, content, err
}
