package imports

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

func optionalText(name string) tuple.Column {
	return tuple.Column{Name: name, Type: tuple.String, Default: tuple.StringValue("")}
}

// An exportRow is a row of the history command's CSV or JSON. Those of the first release have no kind, period or zone.
type exportRow struct {
	Row
	name, kind, zone string
}

func (r reader) readExport(table rawTable) (*File, error) {
	batch, notes, err := r.readRows(table, tuple.Column{Name: "start", Type: tuple.Tstamp}, optionalText("name"), optionalText("person"), optionalText("macaddr"),
		tuple.Column{Name: "down", Type: tuple.Int}, tuple.Column{Name: "up", Type: tuple.Int}, optionalText("kind"), optionalText("period"), optionalText("zone"))
	if err != nil {
		return nil, err
	}
	rows := make([]exportRow, batch.Len())
	for i := range rows {
		text := func(column int) string { return strings.TrimSpace(batch.Text(i, column)) }
		rows[i] = exportRow{
			Row:  Row{Period: strings.ToLower(text(7)), Start: batch.Tstamp(i, 0).UTC(), MAC: text(3), Person: text(2), Down: batch.Int(i, 4), Up: batch.Int(i, 5)},
			name: text(1), kind: strings.ToLower(text(6)), zone: text(8),
		}
	}
	file := &File{Format: "hwcache", Notes: notes}
	return file, r.addExport(file, rows)
}

func (r reader) addExport(file *File, rows []exportRow) error {
	type slot struct {
		period string
		start  int64
	}
	totals, hasRest, lines, seen := map[slot]Row{}, map[slot]bool{}, map[string]bool{}, map[Row]bool{}
	usualPeriod := cmp.Or(r.hints.Per, periodOf(rows))
	for i, row := range rows {
		row.Period = cmp.Or(row.Period, usualPeriod)
		if err := r.complete(&row); err != nil {
			return fmt.Errorf("row %d: %w", i+1, err)
		}
		// Two exports that overlap may have been joined in one file.
		identity := Row{Period: row.Period, Start: rows[i].Start, Line: row.kind + " " + row.Line, MAC: row.MAC, Person: row.Person}
		if seen[identity] {
			return fmt.Errorf("row %d is for the same device and %s as an earlier one", i+1, row.Period)
		}
		seen[identity] = true
		if row.Line != "" {
			lines[row.Line] = true
			file.Rows = append(file.Rows, row.Row)
			continue
		}
		at := slot{row.Period, row.Start.Unix()}
		totals[at] = Row{Period: row.Period, Start: row.Start, Down: addCounts(totals[at].Down, row.Down), Up: addCounts(totals[at].Up, row.Up)}
		if row.kind == "unaccounted" {
			hasRest[at] = true
		} else {
			file.Rows = append(file.Rows, row.Row)
		}
	}
	if len(lines) == 1 {
		for i := range file.Rows {
			if file.Rows[i].Line != "" {
				file.Rows[i].Line = r.lineFor(file.Rows[i].Line)
			}
		}
	}
	// What no device accounts for is not stored: it follows from the line's total.
	for at := range hasRest {
		total := totals[at]
		total.Line = r.lineFor("wan")
		file.Rows = append(file.Rows, total)
	}
	return nil
}

// complete checks a row, and puts its start and its device or line in our terms.
func (r reader) complete(row *exportRow) (err error) {
	switch row.kind {
	case "line":
		row.Line, row.MAC, row.Person = cmp.Or(row.name, "wan"), "", ""
	case "", "device", "others", "unaccounted":
		if row.MAC, err = deviceKey(row.MAC); err != nil {
			return err
		}
	default:
		return fmt.Errorf("its kind is %.40q: only an export by device or by line can be imported", row.kind)
	}
	if len(row.Person) > maxNameBytes {
		return fmt.Errorf("the person's name has %d bytes, and the limit is %d", len(row.Person), maxNameBytes)
	}
	switch row.Period {
	case "":
		return errors.New("the file does not say whether its rows are hours, days or months: give that with --per")
	case hour:
		return nil
	case day, month:
		year, month, day := r.dateOf(row.Start, row.zone).Date()
		row.Start, err = r.midnight(year, int(month), day)
		return err
	default:
		return fmt.Errorf("its period is %.40q, and not hour, day or month", row.Period)
	}
}

// deviceKey returns a MAC or an address as the tables spell it.
func deviceKey(text string) (string, error) {
	if mac, err := net.ParseMAC(text); err == nil && len(mac) == 6 {
		return mac.String(), nil
	}
	if address, err := netip.ParseAddr(text); err == nil {
		return address.Unmap().WithZone("").String(), nil
	}
	if text != "" {
		return "", fmt.Errorf("%.60q is neither a MAC nor an address", text)
	}
	return "", nil
}

// dateOf returns a time on the date that starts at a midnight, which may be that of the zone that exported it.
func (r reader) dateOf(midnight time.Time, zoneName string) time.Time {
	if local := midnight.In(r.Zone); local.Hour() == 0 && local.Minute() == 0 && (zoneName == "" || zoneName == r.Zone.String()) {
		return local
	}
	if zone, err := time.LoadLocation(zoneName); err == nil && zoneName != "" {
		return midnight.Add(12 * time.Hour).In(zone)
	}
	return midnight.Add(13 * time.Hour).UTC() // Nearly all zones are from 11 hours behind UTC to 13 ahead.
}

// periodOf tells the length of rows from the least time between them. It returns "" if there are too few to tell by.
func periodOf(rows []exportRow) string {
	distinct := map[int64]bool{}
	for _, row := range rows {
		distinct[row.Start.Unix()] = true
	}
	starts := slices.Sorted(maps.Keys(distinct))
	least := 365 * 24 * time.Hour
	for i := 1; i < len(starts); i++ {
		least = min(least, time.Duration(starts[i]-starts[i-1])*time.Second)
	}
	switch days := least.Hours() / 24; {
	case least <= time.Hour:
		return hour
	case days > 0.9 && days < 1.1:
		return day
	case days > 27.9 && days < 31.1:
		return month
	default:
		return ""
	}
}
