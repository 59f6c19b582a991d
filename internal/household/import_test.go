package household

import (
	"bytes"
	"fmt"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/household/imports"
	"github.com/hwcache/hwcache/internal/household/model"
)

// importTwice checks that the second time changes nothing, and returns the report of the first.
func (h *home) importTwice(name, content string) (first *model.Imported) {
	h.Helper()
	const everything = "select id, down, up from History union all select id, down, up from LineHistory order by 1"
	state := func() (all string) {
		for rows, i := h.exec(everything), 0; i < rows.Len(); i++ {
			all += fmt.Sprintln(rows.Values(i, nil))
		}
		return all
	}
	first, err := model.Local(h.Cache).Import(h.Context(), name, []byte(content), imports.Hints{})
	h.must(err)
	before := state()
	second, err := model.Local(h.Cache).Import(h.Context(), name, []byte(content), imports.Hints{})
	h.must(err)
	if after := state(); after != before || second.Added != 0 || second.Total() != 0 {
		h.Errorf("the second import (%+v) changed\n%s\nto\n%s", second, before, after)
	}
	return first
}

func nlbwCSV(down int) string {
	return fmt.Sprintf("mac\trx_bytes\ttx_bytes\n%s\t%d\t0\n", tablet, down)
}

func TestAnImportedMonthGoesOnCounting(t *testing.T) {
	h := newHome(t, noon)
	h.give(tablet, "Alice")
	h.flow(site, tabletIP, 5) // which nlbwmon has seen too
	h.importTwice("2026-02-01.csv", nlbwCSV(9000))
	if report := h.importTwice("2026-03-01.csv", nlbwCSV(700)); report.Added != 1 || report.Down != 695 || report.First != "2026-03-01" || len(report.Notes) > 0 {
		t.Errorf("the report: %+v", report)
	}
	h.flow(site, tabletIP, 20)
	h.importTwice("2026-03-01.csv", nlbwCSV(700))
	h.expectHistory(model.HistoryQuery{Per: "month", By: model.ByPerson}, "2026-02-01 2026-02-28 Alice Alice 9000", "2026-03-01 2026-03-31 Alice Alice 720")
	h.expectUsed(25, 720)

	_, err := model.Local(h.Cache).MergeDevice(h.Context(), tablet, model.Merge{Into: phone})
	h.must(err)
	h.importTwice("2026-03-01.csv", nlbwCSV(700)) // which still has the MAC that was merged
	h.expectUsed(25, 720)
}

func TestImportedMonthsOfAnotherResetDay(t *testing.T) {
	h := newHome(t, noon)
	h.set("reset_day = 15")
	var days []string
	for _, date := range [][2]int{{2, 10}, {2, 20}, {3, 5}} {
		days = append(days, fmt.Sprintf(`{"date":{"year":2026,"month":%d,"day":%d},"rx":100,"tx":0}`, date[0], date[1]))
	}
	month := func(n, down int) string {
		return fmt.Sprintf(`{"date":{"year":2026,"month":%d},"rx":%d,"tx":0}`, n, down)
	}
	h.carry("wan0", 7, 0)
	h.importTwice("vnstat.json", fmt.Sprintf(`{"jsonversion":"2","interfaces":[{"name":"wan0","traffic":{"day":[%s],"month":[%s,%s,%s]}}]}`,
		strings.Join(days, ","), month(1, 5000), month(2, 230), month(3, 100)))
	h.expectTotals("month", "2026-01-01 2026-01-31 5000", "2026-02-01 2026-02-14 130", "2026-02-15 2026-03-14 207")

	if notes := h.importTwice("20260301.csv", nlbwCSV(50)).Notes; len(notes) != 1 || !strings.Contains(notes[0], "in the one from 2026-02-15") {
		t.Errorf("the notes: %q", notes)
	}
	if notes := h.importTwice("20260401.csv", nlbwCSV(50)).Notes; len(notes) != 1 || !strings.Contains(notes[0], "future") {
		t.Errorf("the notes: %q", notes)
	}
	h.expectHistory(model.HistoryQuery{Per: "month", Who: []string{tablet}}, "2026-02-15 2026-03-14 "+tablet+" 50")
}

func (h *home) export(format output.Format, per string) string {
	var text bytes.Buffer
	h.must(output.Print(&text, format, h.history(model.HistoryQuery{Per: per}).Export()))
	return text.String()
}

func TestAnExportComesBackWhole(t *testing.T) {
	from := newHome(t, "2026-02-27T20:00:00Z")
	from.set("zone = 'Asia/Kolkata'")
	for i, at := range []string{"2026-02-27T21:00:00Z", "2026-02-28T19:00:00Z", "2026-03-01T10:00:00Z"} {
		from.jump(at)
		from.give(tablet, []string{"Alice", "=Bob", "Alice"}[i])
		from.flow(site, tabletIP, 100<<i)
		from.flow(phoneIP, site, 7)
		from.carry("wan0", 110<<i, 7)
	}
	from.jump(noon)
	for _, format := range []output.Format{output.CSV, output.JSONL} {
		for _, per := range model.HistoryPeriods() {
			if report := from.importTwice("own", from.export(format, per)); report.Added != 0 {
				t.Errorf("its own export by %s has added %+v", per, report)
			}
			to := newHome(t, noon)
			to.set("zone = 'Asia/Kolkata'")
			to.importTwice("export", from.export(format, per))
			for _, longer := range []string{per, "month"} {
				if got, want := to.export(format, longer), from.export(format, longer); got != want {
					t.Errorf("the export by %s gives, by %s,\n%s\nwant\n%s", per, longer, got, want)
				}
			}
		}
	}
	elsewhere := newHome(t, noon)
	elsewhere.set("zone = 'America/Denver'")
	elsewhere.importTwice("export", from.export(output.CSV, "day"))
	elsewhere.expectTotals("day", "2026-02-28 117", "2026-03-01 674")
}

func TestAnImportSaysWhatFindsNoRoom(t *testing.T) {
	h := startHome(t, "", noon)
	rows := "start,macaddr,down,up,period\n"
	for n := range 2100 {
		rows += fmt.Sprintf("%d-01-01T00:00:00Z,06:00:00:00:00:%02x,1,0,month\n", 2005+n/100, n%100)
	}
	report, err := model.Local(h.Cache).Import(h.Context(), "many.csv", []byte(rows), imports.Hints{})
	if err != nil || len(report.Notes) != 1 || !strings.Contains(report.Notes[0], "300 were not kept") {
		t.Errorf("%+v, %v", report, err)
	}
	h.expect("select count(*), min(year(start)) from History", "1800 2008")
}
