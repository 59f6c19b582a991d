// Package imports reads the history that other programs have kept, and our own export of it.
// [Read] finds out which a file is, and returns its rows. Package model adds them to a household's history.
package imports

import (
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"
	"unicode"

	"github.com/hwcache/hwcache/internal/data/rowfile"
	"github.com/hwcache/hwcache/internal/data/textfile"
	"github.com/hwcache/hwcache/internal/data/units"
	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/tuple"
)

const (
	// MaxFileBytes bounds a file, also once it is unpacked. A full history's export has about 2 MB.
	// Limit in bytes: A file of history to import, also once it is unpacked. It is refused.
	MaxFileBytes = 16 << 20

	// Limit in rows: A file of history to import. It is refused.
	maxRows      = 100_000
	maxNameBytes = 100
	maxBytes     = 1_000_000_000_000_000 // in one row, as in History
)

// The lengths of period.
const (
	hour  = "hour"
	day   = "day"
	month = "month"
)

// A Row is what a device or a line used in an hour, a day or a month. Several rows for one add up.
type Row struct {
	Period      string
	Start       time.Time // a day or a month starts at midnight in the household's zone
	Line        string    // if it is "", the row is a device's
	MAC, Person string    // the MAC "" is any other device
	Down, Up    int64
}

// A File is what has been read.
type File struct {
	Format string
	Rows   []Row
	Notes  []string // sentences on what was passed over
}

// A Household is what a reader needs to know of the one that imports.
type Household struct {
	Zone  *time.Location
	Lines []string // those that it meters
}

// lineFor returns the household's line that a file's only line must be, whatever it was called there.
func (h Household) lineFor(name string) string {
	if len(h.Lines) == 1 {
		return h.Lines[0]
	}
	return name
}

func (h Household) midnight(year, month, day int) (time.Time, error) {
	if y, m, d := time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Date(); y != year || int(m) != month || d != day {
		return time.Time{}, fmt.Errorf("%04d-%02d-%02d is not a date", year, month, day)
	}
	return builtin.StartOfDay(year, time.Month(month), day, h.Zone), nil
}

// Hints say what some files do not.
type Hints struct {
	Date string // on which the period of nlbwmon's CSV or JSON starts
	Per  string // the length of the rows' periods, where the file does not tell
	Line string // which of vnStat's interfaces is the line
}

// Read reads a whole file. Its name is for messages, and may give the date that nlbwmon's CSV and JSON lack.
func Read(name string, content []byte, household Household, hints Hints) (*File, error) {
	if hints.Per != "" && !slices.Contains([]string{hour, day, month}, hints.Per) {
		return nil, fmt.Errorf("per is hour, day or month, not %.40q", hints.Per)
	}
	file, err := reader{household, hints, name}.read(content)
	if err == nil {
		err = file.check()
	}
	if err != nil && !strings.HasPrefix(err.Error(), name) { // rowfile names the place itself
		err = fmt.Errorf("%s: %w", name, err)
	}
	return file, err
}

type reader struct {
	Household
	hints Hints
	name  string
}

var errUnknownFormat = errors.New("this is not a file of nlbwmon's (a database, a backup, CSV or JSON), the output of 'vnstat --json', or an export of 'hwcache history'")

func (r reader) read(content []byte) (*File, error) {
	content, err := unpack(content)
	switch {
	case err != nil:
		return nil, err
	case isNlbwmonDatabase(content):
		return r.readNlbwmonDatabase(content)
	case isTar(content):
		return r.readNlbwmonBackup(content)
	case bytes.HasPrefix(content, []byte("SQLite format 3")) || bytes.HasPrefix(content, []byte("<vnstat ")):
		return nil, errors.New("if this is vnStat's, import the output of 'vnstat --json' instead")
	}
	text, err := textfile.DecodeBytes(content)
	switch head := text[:min(len(text), 200)]; {
	case err != nil:
		return nil, err
	case bytes.Contains(head, []byte(`"jsonversion"`)) || bytes.Contains(head, []byte(`"interfaces"`)):
		return r.readVnStat(text)
	case bytes.Contains(head, []byte(`"columns"`)):
		return r.readNlbwmonJSON(text)
	}
	return r.readTable(content)
}

func unpack(content []byte) (_ []byte, err error) {
	if bytes.HasPrefix(content, []byte{0x1f, 0x8b}) {
		var unzipped io.Reader
		if unzipped, err = gzip.NewReader(bytes.NewReader(content)); err == nil {
			content, err = io.ReadAll(io.LimitReader(unzipped, MaxFileBytes+1))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("cannot unpack it: %w", err)
	}
	if len(content) > MaxFileBytes {
		return nil, fmt.Errorf("it has more than the limit of %s", units.FormatSize(MaxFileBytes))
	}
	return content, nil
}

// readTable tells nlbwmon's CSV from our export by their columns.
func (r reader) readTable(content []byte) (*File, error) {
	table, err := rowfile.NewReader(r.name, bytes.NewReader(content), rowfile.Options{Location: r.Zone})
	if err != nil {
		return nil, err
	}
	schema, err := table.Infer()
	if err != nil {
		return nil, errors.Join(err, errUnknownFormat)
	}
	found := schema.Columns()
	switch {
	case hasColumn(found, "rx_bytes"):
		return r.readNlbwmonCSV(rawTable{content, found})
	case hasColumn(found, "macaddr") && hasColumn(found, "down"):
		return r.readExport(rawTable{content, found})
	}
	return nil, errUnknownFormat
}

// A rawTable is a CSV or JSON file, and the columns that it has.
type rawTable struct {
	content []byte
	columns []tuple.Column
}

func hasColumn(columns []tuple.Column, name string) bool {
	plain := strings.NewReplacer(" ", "", "_", "", "-", "").Replace
	return slices.ContainsFunc(columns, func(c tuple.Column) bool { return strings.EqualFold(plain(c.Name), plain(name)) })
}

// readRows returns rows that begin with the wanted columns, and says what else than columns it has passed over.
func (r reader) readRows(table rawTable, wanted ...tuple.Column) (rows *tuple.Batch, notes []string, err error) {
	for _, other := range table.columns {
		if !hasColumn(wanted, other.Name) {
			wanted = append(wanted, optionalText(other.Name))
		}
	}
	rows, file, err := rowfile.ReadWhole(r.name, table.content, tuple.Table{Schema: tuple.NewSchema(wanted...)}, rowfile.Options{Location: r.Zone}, 2*MaxFileBytes)
	if err != nil {
		return nil, nil, err
	}
	return rows, file.Warnings(), nil
}

func (f *File) check() error {
	if len(f.Rows) > maxRows {
		return fmt.Errorf("it has %d rows, and the limit is %d", len(f.Rows), maxRows)
	}
	var sum int64
	for _, row := range f.Rows {
		if strings.ContainsFunc(row.Line, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }) || len(row.Line) > maxNameBytes {
			return fmt.Errorf("%.40q is not the name of an interface", row.Line)
		}
		if min(row.Down, row.Up) < 0 || max(row.Down, row.Up) > maxBytes {
			return fmt.Errorf("the %s from %s has %d bytes down and %d up for %s, which cannot be true",
				row.Period, row.Start.Format(time.DateOnly), row.Down, row.Up, row.MAC+row.Line)
		}
		if sum += row.Down + row.Up; sum > 1000*maxBytes {
			return errors.New("its rows add up to over 1,000 PB, which cannot be true")
		}
	}
	return nil
}
