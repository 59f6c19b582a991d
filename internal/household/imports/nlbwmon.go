package imports

import (
	"archive/tar"
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"net"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/tuple"
)

// nlbwmon keeps a database for each period, usually a month, with a record for each host and protocol.
// "In" and "rx" are what the host downloaded.

const nlbwmon = "nlbwmon"

// maxBackupFiles bounds the databases in a backup. nlbwmon keeps 10 unless it is told otherwise.
const maxBackupFiles = 400

// A nlbwmonLayout gives the offsets in a database. It is the program's C structs as they lie in memory, with big-endian numbers.
type nlbwmonLayout struct{ headerSize, kindAt, daysAt, recordSize, macAt int }

func nlbwmonLayouts() []nlbwmonLayout {
	return []nlbwmonLayout{
		{headerSize: 40, kindAt: 16, daysAt: 32, recordSize: 72, macAt: 8},
		{headerSize: 28, kindAt: 12, daysAt: 24, recordSize: 68, macAt: 4}, // 32-bit x86 aligns 64-bit numbers to 4 bytes.
	}
}

func isNlbwmonDatabase(content []byte) bool { return bytes.HasPrefix(content, []byte("nlbm")) }

func (r reader) readNlbwmonDatabase(content []byte) (*File, error) {
	const countAt, dateAt, fixedLength = 4, 8, 2
	const upAfterMAC, downAfterMAC = 40, 56
	number := func(at int) int64 { return int64(binary.BigEndian.Uint32(content[at:])) }
	i := slices.IndexFunc(nlbwmonLayouts(), func(l nlbwmonLayout) bool {
		return len(content) >= l.headerSize && int64(len(content)-l.headerSize) == number(countAt)*int64(l.recordSize)
	})
	if i < 0 {
		return nil, fmt.Errorf("nlbwmon's database is damaged or cut short: its %d bytes are not those of the records that it counts", len(content))
	}
	layout := nlbwmonLayouts()[i]
	if date := number(dateAt); date != 0 { // The working copy in /tmp has none.
		r.hints.Date = strconv.FormatInt(date, 10)
	}
	switch days := number(layout.daysAt); {
	case content[layout.kindAt] != fixedLength || days >= 28 && days <= 31:
		r.hints.Per = month
	case days == 1:
		r.hints.Per = day
	default:
		return nil, fmt.Errorf("nlbwmon counted in periods of %d days, and history has only days and months", days)
	}
	var hosts hostSums
	for record := range slices.Chunk(content[layout.headerSize:], layout.recordSize) {
		fields := record[layout.macAt:]
		hosts.add(fields[:6], int64(binary.BigEndian.Uint64(fields[downAfterMAC:])), int64(binary.BigEndian.Uint64(fields[upAfterMAC:])))
	}
	return r.nlbwmonFile(hosts)
}

func isTar(content []byte) bool {
	const magicAt = 257
	return len(content) > magicAt && bytes.HasPrefix(content[magicAt:], []byte("ustar"))
}

var databaseName = regexp.MustCompile(`^\d{8}\.db(\.gz)?$`)

// readNlbwmonBackup reads the archive of databases that LuCI makes.
func (r reader) readNlbwmonBackup(content []byte) (*File, error) {
	all, archive := &File{Format: nlbwmon}, tar.NewReader(bytes.NewReader(content))
	var dates []string
	for {
		header, err := archive.Next()
		switch {
		case errors.Is(err, io.EOF) && len(dates) > 0:
			return all, nil
		case errors.Is(err, io.EOF):
			return nil, errors.New("the archive has none of nlbwmon's databases, whose names are like 20260301.db.gz")
		case err != nil:
			return nil, fmt.Errorf("cannot read the archive: %w", err)
		}
		name := path.Base(header.Name)
		if !databaseName.MatchString(name) {
			continue
		}
		date, _, _ := strings.Cut(name, ".")
		if slices.Contains(dates, date) {
			return nil, fmt.Errorf("the archive has two databases for %s: import the one that you want by itself", date)
		}
		if dates = append(dates, date); len(dates) > maxBackupFiles || len(all.Rows) > maxRows {
			return nil, fmt.Errorf("the archive has more than %d databases or %d rows", maxBackupFiles, maxRows)
		}
		file, err := r.readArchivedDatabase(archive)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", name, err)
		}
		all.Rows = append(all.Rows, file.Rows...)
	}
}

func (r reader) readArchivedDatabase(member io.Reader) (*File, error) {
	content, err := io.ReadAll(io.LimitReader(member, MaxFileBytes+1))
	if err == nil {
		content, err = unpack(content)
	}
	if err != nil {
		return nil, err
	}
	if !isNlbwmonDatabase(content) {
		return nil, errors.New("this is not a database of nlbwmon's")
	}
	return r.readNlbwmonDatabase(content)
}

var errNoMACs = errors.New("it has no column mac: ask nlbw for it with -g mac")

// readNlbwmonJSON reads the output of nlbw -c json.
func (r reader) readNlbwmonJSON(text []byte) (*File, error) {
	var table struct {
		Columns []string
		Data    [][]json.RawMessage
	}
	if err := json.Unmarshal(text, &table); err != nil {
		return nil, describeJSONError(text, err)
	}
	macAt, downAt, upAt := slices.Index(table.Columns, "mac"), slices.Index(table.Columns, "rx_bytes"), slices.Index(table.Columns, "tx_bytes")
	if min(downAt, upAt) < 0 {
		return nil, errUnknownFormat
	} else if macAt < 0 {
		return nil, errNoMACs
	}
	var hosts hostSums
	for i, row := range table.Data {
		if len(row) != len(table.Columns) {
			return nil, fmt.Errorf("row %d has %d values for %d columns", i+1, len(row), len(table.Columns))
		}
		var mac string
		var down, up int64
		err := cmp.Or(json.Unmarshal(row[macAt], &mac), json.Unmarshal(row[downAt], &down), json.Unmarshal(row[upAt], &up))
		if err = cmp.Or(err, hosts.addText(mac, down, up)); err != nil {
			return nil, fmt.Errorf("row %d: %w", i+1, err)
		}
	}
	return r.nlbwmonFile(hosts)
}

// readNlbwmonCSV reads the output of nlbw -c csv.
func (r reader) readNlbwmonCSV(table rawTable) (*File, error) {
	if !hasColumn(table.columns, "mac") {
		return nil, errNoMACs
	}
	rows, notes, err := r.readRows(table, optionalText("mac"), tuple.Column{Name: "rx_bytes", Type: tuple.Int}, tuple.Column{Name: "tx_bytes", Type: tuple.Int})
	if err != nil {
		return nil, err
	}
	var hosts hostSums
	for i := range rows.Len() {
		if err := hosts.addText(rows.Text(i, 0), rows.Int(i, 1), rows.Int(i, 2)); err != nil {
			return nil, fmt.Errorf("row %d: %w", i+1, err)
		}
	}
	return r.nlbwmonFile(hosts, notes...)
}

// hostSums adds up a period's records by MAC.
type hostSums struct {
	rows  []Row
	index map[string]int
}

func (h *hostSums) addText(mac string, down, up int64) error {
	parsed, err := net.ParseMAC(strings.TrimSpace(mac))
	if err != nil {
		return fmt.Errorf("%.40q is not a MAC", mac)
	}
	h.add(parsed, down, up)
	return nil
}

func (h *hostSums) add(mac net.HardwareAddr, down, up int64) {
	key := mac.String()
	if key == "00:00:00:00:00:00" { // nlbwmon could not find the host's MAC
		key = ""
	}
	i, known := h.index[key]
	if !known {
		if h.index == nil {
			h.index = map[string]int{}
		}
		i, h.index[key] = len(h.rows), len(h.rows)
		h.rows = append(h.rows, Row{MAC: key})
	}
	h.rows[i].Down, h.rows[i].Up = addCounts(h.rows[i].Down, down), addCounts(h.rows[i].Up, up)
}

// addCounts keeps an impossible count impossible, for [File.check] to find.
func addCounts(sum, more int64) int64 {
	if more < 0 || max(sum, more) > maxBytes {
		return math.MaxInt64
	}
	return sum + more
}

var dateInText = regexp.MustCompile(`(?:^|\D)(2\d{3})[-_./]?(\d\d)[-_./]?(\d\d)(?:\D|$)`)

// nlbwmonFile dates a period's sums.
func (r reader) nlbwmonFile(hosts hostSums, notes ...string) (*File, error) {
	found := dateInText.FindStringSubmatch(cmp.Or(r.hints.Date, path.Base(r.name)))
	if found == nil && r.hints.Date != "" {
		return nil, fmt.Errorf("%.40q is not a date such as 2026-03-01", r.hints.Date)
	} else if found == nil {
		return nil, errors.New("nlbwmon does not say which period this is: give the date on which it starts, as 'nlbw -c list' shows it, with --date or in the file's name")
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(found[i]) // the pattern has only digits there
		return n
	}
	start, err := r.midnight(number(1), number(2), number(3))
	if r.hints.Per == hour {
		err = errors.New("nlbwmon counts by the day or the month, not by the hour")
	}
	for i := range hosts.rows {
		hosts.rows[i].Period, hosts.rows[i].Start = cmp.Or(r.hints.Per, month), start
	}
	return &File{Format: nlbwmon, Rows: hosts.rows, Notes: notes}, err
}
