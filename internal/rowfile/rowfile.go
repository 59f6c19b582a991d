// Package rowfile reads CSV and JSON as batches of rows, in bounded memory.
//
// It takes files as people and spreadsheets save them, and finds the format,
// compression, encoding, separator, header and decimal mark by itself. It never
// guesses at a value: a cell that is bad or ambiguous is an error that gives
// its line and column. docs/run.md describes the formats.
//
// Open a file with [NewReader], name the table's columns with [Reader.Bind] (or
// learn them with [Reader.Infer]), and call [Reader.Next] until io.EOF.
package rowfile

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// ErrTooLarge matches the error of [Reader.ReadAll] for rows that are over its limit.
var ErrTooLarge = errors.New("too many rows")

// Options adjust a [Reader]. The zero value suits a file.
type Options struct {
	// Location is the zone of times that name none. Nil means UTC.
	Location *time.Location

	// MaxWait is how long rows that have arrived wait for more, on a pipe that is
	// fed slowly. With zero they wait for ever, and batches depend on the data alone.
	MaxWait time.Duration
}

// A Reader reads one file. It is not safe for concurrent use.
type Reader struct {
	in      *input
	scanner scanner
	cells   []cell // of the current record
	times   timeParser
	reopen  func() io.Reader // reads the file again from its start; nil for a pipe

	names       []string // of the fields; nil where cells count by position
	fields      []field
	byPosition  []field // for the rows of JSON that are arrays
	ignored     int     // fields that the table lacks
	timed       bool
	marks       marks
	headerStart int // in the window, until the first rows are read

	schema   *tuple.Schema
	columns  []tuple.Column
	squashed map[string]int // the columns, by their names as [squash] gives them
	filled   []int64        // for each column, the last record that set it
	records  int64
	inferred bool
	previous *tuple.Batch // sizes the next one

	countsLines bool
	lines       []int // of the rows of the batch being read

	warnings []string
	err      error
}

// NewReader starts to read a file. The name is for messages.
func NewReader(name string, file io.Reader, options Options) (*Reader, error) {
	r := &Reader{reopen: reopener(file), times: timeParser{location: options.Location}}
	text, err := decode(file)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	r.in = newInput(name, text, options.MaxWait)
	isJSON, err := r.in.holdsJSON()
	if err != nil {
		return nil, err
	}
	if isJSON {
		r.scanner = newJSONScanner()
	} else {
		r.scanner = newCSVScanner(',')
	}
	return r, nil
}

// Bind matches the file's fields to the columns of a table: by name, in any
// case and order, or by position if it has no names. A field called tstamp or
// timestamp is the row's time. Columns that have defaults may be left out.
func (r *Reader) Bind(schema *tuple.Schema) error {
	if r.schema != nil {
		return errors.New("rowfile: the reader is already bound")
	}
	r.schema, r.columns, r.filled = schema, schema.Columns(), make([]int64, schema.Len())
	r.squashed = map[string]int{}
	for i, column := range slices.Backward(r.columns) {
		r.squashed[squash(column.Name)] = i
	}
	if _, isCSV := r.scanner.(*csvScanner); isCSV {
		r.err = r.bindCSV()
	}
	return r.err
}

// Next returns the next rows, which the caller may keep, or io.EOF. All the
// rows before a bad one are returned before its error is.
//
// A row's time is zero if it has none, or one outside the years 1970 to 2554.
func (r *Reader) Next() (Rows, error) {
	r.lines = nil
	rows := r.read(batchRows, batchBytes)
	if rows == nil || rows.Len() == 0 {
		return Rows{}, r.err
	}
	return Rows{rows, r.in.name, r.lines}, nil
}

// CountLines makes the rows that come after it know their lines, which takes a little time.
func (r *Reader) CountLines() { r.countsLines = true }

// ReadAll returns all the remaining rows, or an error if they take more than maxBytes of memory.
func (r *Reader) ReadAll(maxBytes int) (*tuple.Batch, error) {
	r.in.maxWait = 0
	rows := r.read(maxBytes, maxBytes)
	switch {
	case r.err == nil:
		r.err = fmt.Errorf("%s: %w: the first %d take %d bytes, and the limit is %d", r.in.name, ErrTooLarge, rows.Len(), rows.Size(), maxBytes)
	case errors.Is(r.err, io.EOF):
		return rows, nil
	}
	return nil, r.err
}

// Timed reports whether the rows read so far have a field for their time.
func (r *Reader) Timed() bool { return r.timed }

// Warnings lists what the reader has passed over or assumed so far.
func (r *Reader) Warnings() []string {
	if r.in.encoding == windows1252 {
		return append([]string{r.in.name + ": the text is not UTF-8, and was read as Windows-1252"}, r.warnings...)
	}
	return r.warnings
}

func (r *Reader) warnf(format string, args ...any) {
	r.warnings = append(r.warnings, r.in.name+": "+fmt.Sprintf(format, args...))
}

// read converts records until it has maxRows, passes maxBytes, or sets r.err.
func (r *Reader) read(maxRows, maxBytes int) *tuple.Batch {
	if r.schema == nil {
		r.err = errors.New("rowfile: the reader is not bound")
		return nil
	}
	rows := tuple.NewBatch(r.schema)
	if r.previous != nil && r.err == nil {
		size, cells := r.previous.Size(), 8*r.previous.Len()*(1+len(r.columns))
		rows.Grow(r.previous.Len(), (size-cells)*9/8)
	}
	defer func() { r.in.waited = 0 }() // not before, since the first rows have waited while the header was sought
	for r.err == nil && rows.Len() < maxRows && rows.Size() <= maxBytes {
		switch err := r.scan(rows.Len() > 0); {
		case errors.Is(err, errStalled):
			maxRows = rows.Len()
		case err != nil:
			if r.err = err; errors.Is(err, io.EOF) {
				r.checkEnd(rows)
			}
		case !r.repeatsHeader():
			if r.err = r.convert(rows, rows.Extend(1)); r.err != nil {
				return rows.Slice(0, rows.Len()-1)
			}
			if r.countsLines {
				r.lines = append(r.lines, r.in.lineOf(r.recordStart()))
			}
		}
	}
	r.previous = rows.Slice(0, rows.Len())
	return rows
}

// checkEnd warns of a file that has no rows, or whose last row seems to sum up the others.
func (r *Reader) checkEnd(last *tuple.Batch) {
	if last.Len() == 0 {
		last = r.previous
	}
	if last == nil {
		r.warnf("there are no rows")
		return
	}
	for _, v := range last.Values(last.Len()-1, nil) {
		label := strings.ToLower(strings.TrimSuffix(v.Text(), ":"))
		if r.records > 1 && slices.Contains([]string{"total", "totals", "grand total", "sum"}, label) {
			r.warnf("the last row is labelled %q, and was read as data like the others", v.Text())
			return
		}
	}
}
