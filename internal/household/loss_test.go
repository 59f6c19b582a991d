package household

import (
	"fmt"
	"math"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
)

func TestImpossibleRowsAreRefusedCountedAndReported(t *testing.T) {
	const most = 10_000_000_000_000
	h := newHome(t, noon)
	h.allow(tablet, 100, "day")
	h.flow(site, tabletIP, 100)
	for _, bytes := range []int64{1 << 62, 1 << 62, most + 1, -5, most} {
		h.exec("insert into Flows values (6, '%s', 443, '%s', 50000, 1, %d)", site, tabletIP, bytes)
	}
	h.flow("example.org", tabletIP, 1)
	h.meet(phone, "192.168.1")
	h.ticks(1)
	const used = "10000000000100"
	h.expect("select down from LineRate [rows 1]", used)
	h.restart("2026-03-10T12:01:00Z")
	h.expect("select bytes from BWUsage", used)
	h.expect(totals, tablet+" "+used+" 0")
	h.expectRestricted(tablet)
	h.expect("select total, reason from RefusedRows order by reason", "4 a row of Flows whose nbytes is negative or over 10 TB",
		"1 a row of Flows with a malformed address", "1 a row of Neighbours or Leases with a malformed address")
	h.expect("select count(*) from Alerts where message contains 'has refused a row'", "3")
}

// A user's household_devices may publish anything.
func TestCountsSaturate(t *testing.T) {
	h := newHome(t, noon)
	h.allow(tablet, 100, "day")
	h.exec("insert into Allowances (ipaddr, bytes, extra) values ('%s', %d, %[2]d)", phone, int64(math.MaxInt64))
	for range 3 {
		for _, bytes := range []int64{1 << 62, 1 << 62, math.MaxInt64, -7} {
			h.exec("insert into Traffic values ('%s', '%s', '%s', %d, %[4]d)", tablet, tabletIP, site, bytes)
		}
		h.ticks(1)
		h.expect("select down, up from LineRate [rows 1]", "9000000000000000 9000000000000000")
		h.expect("select down, up from DeviceRates [rows 1]", "9000000000000000 9000000000000000")
		h.restart(h.clock.Now().Format(time.RFC3339))
		h.expectRestricted(tablet)
	}
	h.expect("select bytes from BWUsage order by ipaddr", "4000000000000000000", "0")
	h.expect(totals, tablet+" 1000000000000000 1000000000000000")
	h.expectAlerts("exceeded")
}

func TestABackupHasTheUnsavedMinute(t *testing.T) {
	h := newHome(t, noon)
	h.allow("household", 1000*mb, "day")
	h.flow(site, tabletIP, 30)
	h.flow(site, "192.168.1.12", 5) // which waits for its device
	backup := filepath.Join(t.TempDir(), "backup")
	h.must(h.Backup(t.Context(), backup))
	h.stop()
	h.dir = t.TempDir()
	h.must(cache.Restore(backup, h.dir))
	h.start()
	h.expect("select bytes, (select sum(down) from History where period = 'day') from BWUsage", "35 35")
}

func TestReplacingAProgramLosesNothing(t *testing.T) {
	h := startHome(t, "", noon)
	h.allow("household", 1000*mb, "day")
	h.flow(site, "192.168.1.12", 1) // which waits for its device

	// Flows keep coming, so some fall between any two steps of a replacement.
	stop, sent := make(chan struct{}), make(chan int)
	go func() {
		for n := 1; ; n++ {
			select {
			case <-stop:
				sent <- n
				return
			default:
			}
			if _, err := h.Exec(t.Context(), fmt.Sprintf("insert into Flows values (6, '%s', 443, '%s', 50000, 1, 1)", site, tabletIP)); err != nil {
				t.Error(err)
			}
		}
	}()
	for _, file := range Files()[1:] {
		source, _ := Source(file)
		h.replace(strings.TrimSuffix(file, ".gapl"), source)
	}
	close(stop)
	total := <-sent
	h.exec("unregister household_history")
	h.exec("unregister household_allowances")
	h.expect("select bytes, (select sum(down) from History where period = 'day') from BWUsage", fmt.Sprint(total, total))
}

func TestAnAlertThatWaitedAtACrashIsStoredOnce(t *testing.T) {
	h := newHome(t, noon)
	h.exec("unregister household_alerts")
	h.allow(tablet, 0, "day")
	h.ticks(1)
	h.exec("delete from Allowances")
	h.ticks(1)
	h.expectAlerts()
	for range 2 {
		h.restart("2026-03-10T12:01:00Z")
		h.expectAlerts("exceeded", "cleared")
	}
}

func TestAStartAfterACrashSaysSinceWhenCountsMayBeMissing(t *testing.T) {
	h := newHome(t, noon)
	h.exec("update Household set zone = 'Asia/Tokyo'")
	startAt := func(at string) {
		h.stop()
		h.clock.Set(instant(t, at))
		h.start()
		h.must(BeginRun(t.Context(), h.Cache))
		h.must(h.Drain(t.Context()))
	}
	since := func(at string) string {
		return "The server did not stop cleanly, or has been restored from a backup. Traffic since 2026-03-10 " + at + " JST may be missing from the counts."
	}
	startAt(noon)
	h.must(EndRun(t.Context(), h.Cache))
	startAt("2026-03-10T12:10:00Z")
	h.expectProblems()

	h.flow(site, tabletIP, 5)
	h.ticks(70)
	startAt("2026-03-10T13:00:00Z")
	h.expectProblems(since("21:11:00"))

	h.flow(site, tabletIP, 5)
	h.ticks(70)
	startAt("1970-01-01T00:00:10Z")
	h.expectProblems(since("21:11:00"), since("22:00:00"))
}

func TestAUsersTableWithAHouseholdsNameIsLeftAlone(t *testing.T) {
	h := &home{TB: t, clock: cache.NewManualClock(instant(t, noon))}
	h.open()
	defer h.stop()
	h.exec("create persistent table HouseholdMembers (name varchar primary key, age integer)")
	h.exec("insert into HouseholdMembers values ('Alice', 9)")
	if err := Install(t.Context(), h.Cache); err == nil || !strings.Contains(err.Error(), "--household=false") {
		t.Error(err)
	}
	h.expect("select name from HouseholdMembers", "Alice")
}
