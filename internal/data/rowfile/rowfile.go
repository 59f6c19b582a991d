// Package rowfile reads CSV and JSON as batches of rows, in bounded memory.
//
// It takes files as people, spreadsheets and loggers save them, and detects the format, compression, separator,
// header and decimal mark. It never guesses at a value: a cell that is bad or ambiguous is an error that
// gives its line and column, and whatever is passed over is counted in a warning. docs/reference/run.md describes the formats.
//
// Open a file with [NewReader], name its table with [Reader.Bind] (after [Reader.Infer] or [Reader.Guess], to make the
// table from the file), and call [Reader.Next] until io.EOF. [Sort] puts the rows in order of time.
// A [Tail] reads a file that is still growing, and a [Decoder] reads separate messages.
//
// A row passes through four stages. An input is a window on the text. A scanner splits that into records of cells,
// and copies nothing. The layout tells rows from headers, comments and summaries, and gives each cell its field.
// Last, convert sets each field's column, and the row's time.
//
// Three things make that fast, and none changes a result. A template takes rows that are written alike through the
// stages in one step. Copies of the reader work on the next pieces of a regular file, on other cores. And a guess at
// the types spares a file its second reading.
package rowfile

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/data/textfile"
	"github.com/hwcache/hwcache/tuple"
)

// Options adjust a [Reader]. The zero value suits a file.
type Options struct {
	Location   *time.Location // of times that name no zone; nil means UTC
	Encoding   textfile.Encoding
	HeaderLine int // of a CSV file; zero to find it

	// KeepTimes gives the rows their own times, even if their table has no TIME option.
	KeepTimes bool
	// Time names fields, of which the first that the file has gives the rows their times. [NoTime] may be among them.
	Time []string

	// BadRows, if set, gets a line of JSON for each row that is bad, and reading goes on.
	BadRows io.Writer

	// MaxWait is how long a partial batch waits for more rows from a slow pipe. Zero
	// means no limit, so that batches depend only on the data.
	MaxWait time.Duration

	maxTextBytes int64 // once unpacked; zero means no limit
	isRequest    bool

	// Tests set these. Zero means the default.
	cores, pieceBytes, guessRecords int
	noTemplates                     bool
}

// A Reader reads one file. It is not safe for concurrent use.
type Reader struct {
	options Options
	in      *input
	reopen  func() io.Reader // reads the file again from its start; nil for a pipe
	origin  *origin          // nil until the first row has been found

	scanner scanner
	csv     *csvScanner  // the scanner, if it is of this kind
	json    *jsonScanner // likewise
	cells   []cell       // of the current record

	template    template
	ahead       *readAhead // nil while it reads every line itself
	lookedAhead bool       // what it has read may depend on later lines

	layout      layout
	headerStart int // in the window, until the first rows are read
	sample      sample

	survey       *survey // on which the table and the clock rest
	running      *survey // takes in each row as it is read; nil if none does
	guess        *guess  // nil unless survey stands in for that of the whole file
	inferred     bool    // the table was made from the file
	sampledTypes bool    // and from its first rows alone

	table        tuple.Table
	columns      []tuple.Column
	exactColumns map[string]int // by their names
	normalized   map[string]int // by their names as [normalizeName] gives them
	fields       []field
	ignored      int     // fields that the table lacks
	filled       []int64 // for each column, the last record that set it
	records      int64
	previous     *tuple.Batch // the last batch, by which the next is sized
	spares       chan *tuple.Batch

	times        timeParser
	clock        *rowClock // nil if no field gives the rows' time
	doubt        string    // as in [Timing]
	keepsTimes   bool
	ignoresTimes bool
	timeColumn   int  // the column that holds the row's time as it is, or -1
	timeStandsIn bool // the clock's field fills the table's TIME column, which the file lacks

	countsLines bool
	lines       []int // of the rows of the batch being read

	warnings []string
	err      error
}

// NewReader starts to read a file. The name is for messages.
func NewReader(name string, file io.Reader, options Options) (*Reader, error) {
	r := &Reader{options: options, reopen: reopener(file), spares: make(chan *tuple.Batch, maxSpareBatches)}
	r.times = timeParser{location: options.Location, findOrder: r.findDateOrder}
	text, err := openText(file, options.Encoding)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	if r.reopen != nil {
		options.MaxWait = 0 // a regular file never stalls
	}
	r.in = newInput(name, text, options.MaxWait)
	r.in.maxTextBytes, r.in.isRequest = options.maxTextBytes, options.isRequest
	isJSON, err := r.in.holdsJSON()
	if err != nil {
		return nil, err
	}
	if isJSON {
		r.use(newJSONScanner())
	} else {
		r.use(newCSVScanner(','))
	}
	return r, nil
}

// IsPipe reports whether the file can be read only once.
func (r *Reader) IsPipe() bool { return r.reopen == nil }

// Bind matches the file's fields to the columns of a table: by name, in any case and order, or by position if it has
// no names. Columns that have defaults or may be NULL can be left out. It may be called again until rows are read.
func (r *Reader) Bind(table tuple.Table) error {
	if r.records > 0 {
		return errors.New("rowfile: the reader has already given rows")
	}
	r.setTable(table)
	if r.err = r.findRows(); r.err != nil {
		return r.err
	}
	r.settleTime()
	if r.csv != nil {
		r.bindNewFields()
		r.err = r.checkHeader()
	}
	return r.err
}

func (r *Reader) setTable(table tuple.Table) {
	r.table, r.columns, r.filled = table, table.Schema.Columns(), make([]int64, table.Schema.Len())
	r.exactColumns, r.normalized, r.fields, r.ignored = map[string]int{}, map[string]int{}, nil, 0
	for i, column := range slices.Backward(r.columns) {
		r.exactColumns[column.Name], r.normalized[normalizeName(column.Name)] = i, i
	}
}

// Next returns the next rows, which the caller may keep, or io.EOF. All the
// rows before a bad one are returned before its error is.
//
// Either every row of a file has a time, or none has.
func (r *Reader) Next() (Rows, error) {
	schema := r.table.Schema
	if schema == nil {
		return Rows{}, errors.New("rowfile: the reader is not bound")
	}
	var rows *tuple.Batch
	select {
	case rows = <-r.spares:
		rows.Reset()
	default:
		rows = tuple.NewBatch(schema)
	}
	if r.previous == nil {
		r.readInPieces(true)
	} else if r.err == nil {
		growLike(rows, r.previous)
	}
	if r.guess != nil && r.guess.whole.Load() != nil {
		r.running = nil // another goroutine has had to survey the whole file
	}
	r.lines = nil
	rows = r.read(rows, batchRows, batchBytes)
	if rows.Len() == 0 {
		return Rows{}, cmp.Or(r.checkGuessAtEnd(), r.err)
	}
	return Rows{Batch: rows, file: r.in.name, lines: r.lines}, nil
}

// Spares takes batches from [Reader.Next] that nothing uses any more, so that their memory serves again. It may be full.
func (r *Reader) Spares() chan<- *tuple.Batch { return r.spares }

// CountLines makes later rows carry their line numbers, at a small cost in speed.
func (r *Reader) CountLines() { r.countsLines = true }

// IgnoresTimes reports whether the rows read so far have a tstamp or timestamp that their table does not keep.
func (r *Reader) IgnoresTimes() bool { return r.ignoresTimes }

// read converts records into rows until that has maxRows, passes maxBytes, or r.err is set.
func (r *Reader) read(rows *tuple.Batch, maxRows, maxBytes int) *tuple.Batch {
	defer func() { r.in.waited = 0 }() // reset afterwards, so that time spent looking for the header counts against the first batch
	for r.err == nil && rows.Len() < maxRows && rows.Size() <= maxBytes {
		if r.addFromPiece(rows, maxRows, maxBytes) {
			continue
		}
		switch err := r.nextSurveyed(rows.Len() > 0); {
		case err == nil:
			if err := r.addRows(rows, maxRows, maxBytes); err != nil {
				rows, r.err = withoutLast(rows), r.setAside(err, r.recordStart(), r.in.pos)
			}
		case errors.Is(err, errStalled):
			maxRows = rows.Len()
		default:
			if r.err = err; errors.Is(err, io.EOF) && r.records == 0 {
				r.warnf("there are no rows")
			}
		}
	}
	r.previous = rows.Slice(0, rows.Len())
	return rows
}

// addRows adds the current record to rows, and any that are written like it. After an error, their last is unfinished.
func (r *Reader) addRows(rows *tuple.Batch, maxRows, maxBytes int) error {
	if err := r.convert(rows, rows.Extend(1)); err != nil {
		return err
	}
	r.noteLine()
	return r.readAlike(rows, maxRows, maxBytes)
}

func (r *Reader) noteLine() {
	if r.countsLines {
		r.lines = append(r.lines, r.in.lineOf(r.recordStart()))
	}
}

// withoutLast drops a row and its text, of which a slice would keep as much as happens to have been set.
func withoutLast(rows *tuple.Batch) *tuple.Batch {
	kept := tuple.NewBatch(rows.Schema())
	_ = kept.AppendRows(rows, 0, rows.Len()-1) // the schemas are the same
	return kept
}
