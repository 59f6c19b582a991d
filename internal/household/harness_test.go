package household

import (
	"fmt"
	"log/slog"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

const (
	tablet   = "02:00:00:00:00:0a"
	phone    = "02:00:00:00:00:0b"
	tabletIP = "192.168.1.10"
	phoneIP  = "192.168.1.11"
	site     = "203.0.113.5"
	site6    = "2001:db8:2::5"
	mb       = 1_000_000
)

// A home is a cache with the household installed, on a clock that the test moves.
type home struct {
	testing.TB
	*cache.Cache
	dir   string
	clock *cache.ManualClock
}

func instant(t testing.TB, text string) time.Time {
	t.Helper()
	at, err := time.Parse(time.RFC3339, text)
	if err != nil {
		t.Fatal(err)
	}
	return at
}

// newHome starts at a time, and knows the tablet and the phone.
func newHome(t testing.TB, at string) *home { return startHome(t, t.TempDir(), at) }

// startHome is newHome with a choice of folder. Long tests have none, so as not to wait for the disk.
func startHome(t testing.TB, dir, at string) *home {
	h := &home{TB: t, dir: dir, clock: cache.NewManualClock(instant(t, at))}
	h.start()
	t.Cleanup(h.stop)
	h.meet(tablet, tabletIP)
	h.meet(phone, phoneIP)
	h.exec("update UnannouncedDevices set due = 0")
	h.save()
	return h
}

func (h *home) must(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *home) open() {
	var err error
	h.Cache, err = cache.Open(cache.Options{Dir: h.dir, Clock: h.clock, Location: time.UTC, Logger: slog.New(slog.DiscardHandler)})
	h.must(err)
}

func (h *home) start() {
	h.open()
	h.must(Install(h.Context(), h.Cache))
}

func (h *home) stop() {
	h.Helper()
	var faults int64
	var last string
	for _, a := range h.Status().Automata {
		faults, last = faults+a.Faults, last+a.LastFault
	}
	if faults != 0 {
		h.Errorf("%d faults: %s", faults, last)
	}
	h.must(h.Close())
}

func (h *home) save() { h.must(Save(h.Context(), h.Cache)) }

// restart stops cleanly, and starts again at a time.
func (h *home) restart(at string) {
	h.save()
	h.stop()
	h.clock.Set(instant(h.TB, at))
	h.start()
}

func (h *home) exec(format string, args ...any) *tuple.Batch {
	h.Helper()
	result, err := h.Exec(h.Context(), fmt.Sprintf(format, args...))
	h.must(err)
	h.must(h.Drain(h.Context()))
	return result.Rows
}

func (h *home) ticks(n int) {
	for range n {
		h.clock.Add(time.Second)
		h.must(h.Drain(h.Context()))
	}
}

func (h *home) jump(to string) {
	h.clock.Set(instant(h.TB, to))
	h.must(h.Drain(h.Context()))
}

func (h *home) meet(mac, ip string) { h.exec("insert into Neighbours values ('%s', '%s')", mac, ip) }

func (h *home) flow(from, to string, bytes int) {
	h.exec("insert into Flows values (6, '%s', 443, '%s', 50000, 1, %d)", from, to, bytes)
}

func (h *home) allow(who string, bytes int, period string) {
	h.exec("insert into Allowances (ipaddr, bytes, period) values ('%s', %d, '%s')", who, bytes, period)
	h.save()
}

// expect compares a query's rows, each written as its values with spaces between.
func (h *home) expect(query string, want ...string) {
	h.Helper()
	rows := h.exec("%s", query)
	var got []string
	for row := range rows.Len() {
		var cells []string
		for _, v := range rows.Values(row, nil) {
			cells = append(cells, v.String())
		}
		got = append(got, strings.Join(cells, " "))
	}
	if strings.Join(got, "\n") != strings.Join(want, "\n") {
		h.Errorf("%s\n got %q\nwant %q", query, got, want)
	}
}

// expectStatus compares what an allowance has used, and its state, after a review.
func (h *home) expectStatus(who string, used int, state string) {
	h.Helper()
	h.save()
	h.expect(fmt.Sprintf("select last(used), last(state) from AllowanceStatus where who = '%s'", who), fmt.Sprint(used, " ", state))
}

func (h *home) expectRestricted(who ...string) {
	h.Helper()
	h.expect("select who from Restrictions order by who", who...)
}

func (h *home) expectAlerts(kinds ...string) {
	h.Helper()
	h.expect("select kind from Alerts where kind <> 'new-device' order by id", kinds...)
}

func (h *home) expectProblems(messages ...string) {
	h.Helper()
	h.expect("select message from Alerts where kind = 'problem' order by message", messages...)
}

// replace saves a program under a name.
func (h *home) replace(name, source string) {
	h.Helper()
	_, err := h.Register(h.Context(), cache.AutomatonSpec{Name: name, Source: source, Save: true})
	h.must(err)
}

func (h *home) read(path string) string {
	h.Helper()
	text, err := os.ReadFile(path)
	h.must(err)
	return string(text)
}
