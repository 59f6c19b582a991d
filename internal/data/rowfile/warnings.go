package rowfile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hwcache/hwcache/internal/lang/diag"
)

// A tally counts the lines or the cells of one kind that were not read as they stand.
type tally struct {
	count     int64
	firstLine int
}

type tallyKind int

const (
	titleLines tallyKind = iota
	commentLines
	unitRows
	laterHeaders
	summaryLines
	doubtfulTotals
	wordsForNoValue
	shortRows
	badRows
	tallyKinds
)

var tallyTexts = [tallyKinds]struct{ noun, outcome string }{
	titleLines:      {"line", "above the header passed over"},
	commentLines:    {"comment", "passed over"},
	unitRows:        {"row", "of units passed over"},
	laterHeaders:    {"further header", "passed over"},
	summaryLines:    {"line", "of summary passed over"},
	doubtfulTotals:  {"row", "labelled as a total but not the sum of the others, so read as data"},
	wordsForNoValue: {"word", "such as null or n/a read as no value"},
	shortRows:       {"row", "with too few cells filled out with NULL"},
	badRows:         {"bad row", "set aside"},
}

func (t *tally) add(line int) { t.merge(tally{1, line}) }

func (t *tally) merge(later tally) {
	t.count, t.firstLine = t.count+later.count, cmp.Or(t.firstLine, later.firstLine)
}

// count adds to a tally what is at an offset in the window.
func (r *Reader) count(kind tallyKind, offset int) {
	if t := &r.layout.tallies[kind]; t.count > 0 {
		t.count++
	} else {
		t.add(r.in.lineOf(offset))
	}
}

// Warnings lists what the reader has passed over or assumed so far.
func (r *Reader) Warnings() []string {
	warnings := slices.Clone(r.warnings)
	for kind, t := range r.layout.tallies {
		if t.count == 0 {
			continue
		}
		where := "on"
		if t.count > 1 {
			where = "the first on"
		}
		text := tallyTexts[kind]
		warnings = append(warnings, fmt.Sprintf("%s: %s %s, %s line %d", r.in.name, diag.Count(t.count, text.noun), text.outcome, where, t.firstLine))
	}
	return warnings
}

func (r *Reader) warnf(format string, args ...any) {
	if warning := r.in.name + ": " + fmt.Sprintf(format, args...); !slices.Contains(r.warnings, warning) {
		r.warnings = append(r.warnings, warning)
	}
}

// A badRow is a line of [Options.BadRows].
type badRow struct {
	File  string `json:"file"`
	Line  int    `json:"line"`
	Error string `json:"error"`
	Text  string `json:"text"`
}

func (b badRow) write(to io.Writer) error {
	encoder := json.NewEncoder(to) // it writes the line in one call, so several readers can share a file
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(b); err != nil {
		return fmt.Errorf("setting aside line %d of %s: %w", b.Line, b.File, err)
	}
	return nil
}

// canSkipLines reports whether reading can go on at the next line after text that is malformed.
// It cannot within a JSON array, where a line need not be a row.
func (r *Reader) canSkipLines() bool {
	return r.options.BadRows != nil && (r.json != nil && !r.json.enclosed || r.json == nil && r.layout.names != nil)
}

// setAside writes the text of a bad row, between two offsets in the window, to [Options.BadRows]. It returns the
// cause if there is no such writer, or if the text would not survive there because it is in another encoding.
func (r *Reader) setAside(cause error, start, end int) error {
	located, ok := errors.AsType[*diag.Error](cause)
	text := r.in.text(int32(start), int32(end))
	switch {
	case !ok || r.options.BadRows == nil:
		return cause
	case !utf8.ValidString(text):
		return r.in.errorAt(start, "%v", r.in.notUTF8())
	case r.in.held:
		return nil // this is a look ahead, and the row will come again
	}
	r.count(badRows, start)
	return badRow{r.in.name, r.in.lineOf(start), located.Message, strings.TrimRight(text, "\r\n")}.write(r.options.BadRows)
}
