package imports

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
)

// vnStat counts whole interfaces, so its history is a line's. Version 1 of its JSON counts
// in KiB and has plural keys. Version 2 counts in bytes.
type vnStatFile struct {
	Version    string `json:"jsonversion"`
	Interfaces []vnStatInterface
}

type vnStatInterface struct {
	Name, ID string // of version 2, and of version 1
	Traffic  struct {
		Hour, Day, Top, Month     []vnStatEntry
		Hours, Days, Tops, Months []vnStatEntry
	}
}

func (i vnStatInterface) name() string { return strings.TrimSpace(cmp.Or(i.Name, i.ID)) }

type vnStatEntry struct {
	ID        int // in version 1, the hour
	Date      struct{ Year, Month, Day int }
	Time      struct{ Hour int }
	Timestamp int64 // since vnStat 2.10
	Rx, Tx    int64
}

func (r reader) readVnStat(text []byte) (*File, error) {
	var parsed vnStatFile
	if err := json.Unmarshal(text, &parsed); err != nil {
		return nil, describeJSONError(text, err)
	}
	if parsed.Version != "1" && parsed.Version != "2" {
		return nil, fmt.Errorf("its jsonversion is %.20q, and only vnStat's 1 and 2 are known", parsed.Version)
	}
	file := &File{Format: "vnStat"}
	chosen, err := r.chooseInterfaces(parsed.Interfaces)
	if err != nil {
		return nil, err
	}
	for _, one := range parsed.Interfaces {
		if !slices.Contains(chosen, one.name()) {
			file.Notes = append(file.Notes, fmt.Sprintf("The interface %.40q is not a line, and was left out.", one.name()))
			continue
		}
		line := one.name()
		if len(chosen) == 1 {
			line = r.lineFor(line)
		}
		rows, err := r.vnStatRows(one, line, parsed.Version == "1")
		if err != nil {
			return nil, err
		}
		file.Rows = append(file.Rows, rows...)
	}
	return file, nil
}

// chooseInterfaces returns the names of those that are lines. vnStat often watches the LAN too, which would count everything twice.
func (r reader) chooseInterfaces(interfaces []vnStatInterface) ([]string, error) {
	var all, lines []string
	for _, one := range interfaces {
		if one.name() == "" || slices.Contains(all, one.name()) {
			return nil, fmt.Errorf("the interface %.40q has no name, or comes twice", one.name())
		}
		all = append(all, one.name())
		if one.name() == r.hints.Line || r.hints.Line == "" && slices.Contains(r.Lines, one.name()) {
			lines = append(lines, one.name())
		}
	}
	switch {
	case len(all) == 0:
		return nil, errors.New("it has no interfaces")
	case len(lines) > 0:
		return lines, nil
	case len(all) == 1 && r.hints.Line == "":
		return all, nil
	}
	return nil, fmt.Errorf("say with --line which of its interfaces leads to the Internet: %.200s", strings.Join(all, ", "))
}

func (r reader) vnStatRows(from vnStatInterface, line string, isVersion1 bool) (rows []Row, err error) {
	traffic, unit := from.Traffic, int64(1)
	if isVersion1 {
		unit = 1024
	}
	type key struct {
		period string
		start  int64
	}
	seen := map[key]bool{} // The busiest days may also be among the latest.
	for period, entries := range map[string][]vnStatEntry{
		hour:  slices.Concat(traffic.Hour, traffic.Hours),
		day:   slices.Concat(traffic.Day, traffic.Days, traffic.Top, traffic.Tops),
		month: slices.Concat(traffic.Month, traffic.Months),
	} {
		for _, e := range entries {
			if isVersion1 && period == hour {
				e.Time.Hour = e.ID
			}
			start, err := r.vnStatStart(period, e)
			if err != nil {
				return nil, fmt.Errorf("the %ss of %.40s: %w", period, from.name(), err)
			}
			if !seen[key{period, start.Unix()}] {
				seen[key{period, start.Unix()}] = true
				rows = append(rows, Row{Period: period, Start: start, Line: line, Down: min(e.Rx, maxBytes+1) * unit, Up: min(e.Tx, maxBytes+1) * unit})
			}
		}
	}
	return rows, nil
}

// vnStatStart takes days and months by their dates, which are those of the machine that vnStat ran on.
func (r reader) vnStatStart(period string, e vnStatEntry) (time.Time, error) {
	midnight, err := r.midnight(e.Date.Year, e.Date.Month, cmp.Or(e.Date.Day, 1))
	switch {
	case period != hour || err != nil:
		return midnight, err
	case e.Timestamp != 0:
		return time.Unix(e.Timestamp, 0), nil
	default:
		return time.Date(e.Date.Year, time.Month(e.Date.Month), e.Date.Day, e.Time.Hour, 0, 0, 0, r.Zone), nil
	}
}

// describeJSONError adds the line.
func describeJSONError(text []byte, err error) error {
	offset := int64(len(text))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		offset = syntax.Offset
	} else if wrongType, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		offset, err = wrongType.Offset, fmt.Errorf("%s cannot be a JSON %.40s", wrongType.Field, wrongType.Value)
	}
	return fmt.Errorf("line %d: %w", 1+bytes.Count(text[:min(offset, int64(len(text)))], []byte("\n")), err)
}
