package household

import (
	"fmt"
	"strings"
	"testing"
	"time"
)

func TestHistoryByHourDayAndMonth(t *testing.T) {
	h := newHome(t, "2026-03-14T17:00:00Z")
	h.exec("update Household set zone = 'Asia/Kolkata', reset_day = 15")
	h.ticks(1)
	h.flow(site, tabletIP, 1)
	h.jump("2026-03-14T17:30:00Z")
	h.flow(site, tabletIP, 2)
	h.restart("2026-03-14T18:29:59Z")
	h.flow(tabletIP, site, 4)
	h.ticks(1)
	h.flow(site, tabletIP, 8)
	h.save()
	h.expect("select period, start, down, up from History order by period, start",
		"day 2026-03-13T18:30:00Z 3 4", "day 2026-03-14T18:30:00Z 8 0",
		"hour 2026-03-14T16:30:00Z 1 0", "hour 2026-03-14T17:30:00Z 2 4", "hour 2026-03-14T18:30:00Z 8 0",
		"month 2026-02-14T18:30:00Z 3 4", "month 2026-03-14T18:30:00Z 8 0")
}

func TestCountsAreWrittenOnceAMinute(t *testing.T) {
	h := newHome(t, noon)
	h.allow(tablet, 1000, "day")
	const saved = "select bytes, (select count(*) from History) from BWUsage"
	h.flow(site, tabletIP, 5)
	h.ticks(59)
	h.expect(saved, "0 0")
	h.ticks(1)
	h.expect(saved, "5 3")
	h.flow(site, tabletIP, 51) // over a twentieth of the allowance
	h.ticks(1)
	h.expect(saved, "56 3")
}

// busyPeriods gives some devices traffic in each of so many steps of the clock.
func (h *home) busyPeriods(devices, steps int, step time.Duration) {
	rows := make([]string, devices)
	for n := range rows {
		rows[n] = fmt.Sprintf("('06:00:00:00:%02x:%02x', '', '', 1, 0)", n/256, n%256)
	}
	for range steps {
		h.exec("insert into Traffic values %s", strings.Join(rows, ","))
		h.clock.Add(step)
		h.must(h.Drain(h.Context()))
	}
}

func TestHistoryIsBounded(t *testing.T) {
	h := startHome(t, "", noon)
	h.busyPeriods(300, 36, 31*24*time.Hour)
	// Each period has 256 devices and a row for the others, and loses no byte.
	h.expect(`select period, count(*) / 1000, sum(down) * 257 = count(*) * 300, max(start) > now() - interval '62 days'
		from History group by period order by 1`, "day 8 true true", "hour 8 true true", "month 2 true true")
}
