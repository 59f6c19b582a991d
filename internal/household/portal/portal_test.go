package portal

import (
	"context"
	"errors"
	"fmt"
	"html"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/household"
	"github.com/hwcache/hwcache/internal/household/model"
)

const tablet, phone, laptop = 10, 11, 12 // the ends of their MACs and addresses

// A home has Alice's tablet and phone, and nobody's laptop. It is Tuesday noon.
type home struct {
	*testing.T
	cache  *cache.Cache
	clock  *cache.ManualClock
	model  *model.Model
	portal *Portal
}

func macOf(device int) string         { return fmt.Sprint("02:00:00:00:00:", device) }
func addressOf(device int) netip.Addr { return netip.AddrFrom4([4]byte{192, 168, 1, byte(device)}) }

func newHome(t *testing.T) *home {
	h, log := &home{T: t, clock: cache.NewManualClock(time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC))}, slog.New(slog.DiscardHandler)
	var err error
	h.cache, err = cache.Open(cache.Options{Clock: h.clock, Location: time.UTC, Logger: log})
	h.check(err)
	t.Cleanup(func() { h.check(h.cache.Close()) })
	h.check(household.Install(t.Context(), h.cache))
	h.model = model.Local(h.cache)
	h.portal = New(h.model, log)
	h.exec("update Household set zone = 'UTC'")
	h.exec("insert into Enforcer values ('firewall', 'enforcing', '')")
	for device, name := range map[int]string{tablet: "tablet", phone: "phone", laptop: "laptop"} {
		h.join(device, name)
	}
	h.exec("update Devices set person = 'Alice' where name <> 'laptop'")
	return h
}

func (h *home) check(err error) {
	h.Helper()
	if err != nil {
		h.Fatal(err)
	}
}

func (h *home) exec(format string, args ...any) string {
	h.Helper()
	result, err := h.cache.Exec(h.Context(), fmt.Sprintf(format, args...))
	h.check(err)
	h.check(household.Save(h.Context(), h.cache))
	if result.Rows == nil || result.Rows.Len() == 0 {
		return ""
	}
	return result.Rows.Value(0, 0).String()
}

func (h *home) join(device int, name string) {
	h.exec("insert into Leases values ('%s', '%s', '%s', 'add')", macOf(device), addressOf(device), name)
}

func (h *home) download(device, bytes int) {
	h.exec("insert into Flows values (6, '203.0.113.5', 443, '%s', 50000, 1, %d)", addressOf(device), bytes)
}

func (h *home) allow(who string, change model.AllowanceChange) {
	h.Helper()
	_, err := h.model.ChangeAllowance(h.Context(), who, change)
	h.check(err)
}

func (h *home) schedule(name, who, from, to string) {
	h.Helper()
	_, err := h.model.ChangeSchedule(h.Context(), name, model.ScheduleChange{Who: &who, From: &from, To: &to})
	h.check(err)
}

func (h *home) pass(d time.Duration) {
	h.clock.Add(d)
	h.check(h.cache.Drain(h.Context()))
	h.check(household.Save(h.Context(), h.cache))
}

func (h *home) visit(device int, request *http.Request) *httptest.ResponseRecorder {
	h.portal.latest = nil // which lasts by the wall clock
	response := httptest.NewRecorder()
	h.portal.ServeVisitor(response, request, addressOf(device))
	return response
}

// expect checks the words of a device's page, and returns them.
func (h *home) expect(device int, wanted ...string) string {
	h.Helper()
	page := h.visit(device, httptest.NewRequestWithContext(h.Context(), http.MethodGet, "/me", nil)).Body.String()
	words := html.UnescapeString(strings.Join(strings.Fields(regexp.MustCompile(`(?s)<style>.*</style>|<[^>]*>`).ReplaceAllString(page, " ")), " "))
	for _, want := range wanted {
		if !strings.Contains(words, want) {
			h.Errorf("no %q in: %s", want, words)
		}
	}
	return words
}

// ask posts a device's form, and checks the status.
func (h *home) ask(device int, note string, status int) {
	h.Helper()
	form := url.Values{"note": {note}, "token": {h.portal.formToken(&model.Device{MAC: macOf(device)})}}
	request := httptest.NewRequestWithContext(h.Context(), http.MethodPost, "/me", strings.NewReader(form.Encode()))
	request.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	if got := h.visit(device, request).Code; got != status {
		h.Errorf("asking got %d, want %d", got, status)
	}
}

func (h *home) grant(who string, grant model.Grant) {
	h.Helper()
	_, err := h.model.GrantRequest(h.Context(), who, grant)
	h.check(err)
}

func TestThePageShowsOnlyTheVisitorsOwn(t *testing.T) {
	h := newHome(t)
	h.allow("Alice", model.AllowanceChange{Bytes: new(int64(10e6)), Period: new("day")})
	h.allow("household", model.AllowanceChange{Bytes: new(int64(900e6))})
	h.schedule("bedtime", "Alice", "21:00", "07:00")
	h.download(tablet, 3e6)
	h.download(phone, 1e6)
	h.download(laptop, 77e6)
	words := h.expect(tablet, "tablet · Alice You are online", "Data today 6 MB left 4 MB of 10 MB, on all your devices. Resets at midnight.",
		"Bedtime No Internet from 21:00 to 07:00, every day.", "Today 3 MB This month 3 MB", "Times are in UTC")
	if other := regexp.MustCompile(`laptop|phone|77|81|900`).FindString(words); other != "" {
		t.Errorf("the tablet is told of %q: %s", other, words)
	}
	if words := h.expect(laptop, "Today 77 MB"); strings.Contains(words, "Alice") || strings.Contains(words, "Ask") {
		t.Errorf("the laptop, which has no limit of its own, is shown: %s", words)
	}
	h.expect(99, "This device is not known")
	h.pass(10 * time.Hour)
	h.expect(tablet, "No Internet for now until tomorrow at 07:00 The schedule “bedtime” is on.")
}

func TestAGrantGivesItsWholeAmountOnce(t *testing.T) {
	h := newHome(t)
	h.allow("Alice", model.AllowanceChange{Bytes: new(int64(10e6)), Period: new("day"), Rate: new(int64(125_000))})
	h.allow("Alice", model.AllowanceChange{Bytes: new(int64(5e9)), Period: new("month")})
	h.download(tablet, 700e6) // far past it, as under a throttle
	h.expect(tablet, "Slowed to 1 Mbit/s until midnight")
	h.ask(tablet, "a film", http.StatusSeeOther)
	for range 2 {
		h.grant("alice", model.Grant{})
	}
	h.expect(tablet, "You are online", "were given 500 MB more of Alice's allowance for the day", "Data today 500 MB left", "700 MB of 5 GB")
	if _, err := h.model.DeclineRequest(t.Context(), "tablet"); !errors.Is(err, model.ErrStale) {
		t.Errorf("declining what has been granted: %v", err)
	}
	if _, err := h.model.GrantRequest(t.Context(), "phone", model.Grant{}); !errors.Is(err, model.ErrNotFound) {
		t.Errorf("granting what was never asked: %v", err)
	}
}

func TestAGrantLiftsBedtimeForAWhile(t *testing.T) {
	h := newHome(t)
	h.schedule("homework", "Alice", "11:00", "18:00")
	h.ask(tablet, "", http.StatusSeeOther)
	_, err := h.model.DeclineRequest(t.Context(), "tablet")
	h.check(err)
	h.expect(tablet, "No Internet for now", "the answer was no")
	h.grant("tablet", model.Grant{Seconds: new(int64(3600))})
	h.expect(tablet, "You are online", "Lifted until 13:00")
	h.pass(61 * time.Minute)
	h.expect(tablet, "No Internet for now until 18:00")
}

func TestAGrantLiftsTheDenialOfANetwork(t *testing.T) {
	h := newHome(t)
	deny := func() {
		_, err := h.model.ChangeDevices(t.Context(), []string{"192.168.1.0/24"}, model.DeviceChange{Denied: new(true)})
		h.check(err)
		h.pass(time.Second)
		h.expect(tablet, "No Internet for now")
	}
	deny()
	h.ask(tablet, "", http.StatusSeeOther)
	h.grant("tablet", model.Grant{Seconds: new(int64(3600))})
	h.expect(tablet, "You are online")
	deny()
}

func TestRequestsAreRationed(t *testing.T) {
	h := newHome(t)
	h.ask(laptop, "", http.StatusTooManyRequests) // nothing limits it
	h.allow("household", model.AllowanceChange{Bytes: new(int64(0))})
	h.ask(tablet, strings.Repeat("x", 5000), http.StatusForbidden)
	h.ask(tablet, "a\r\n\x1b[2J"+strings.Repeat("é", 200), http.StatusSeeOther)
	if note := h.exec("select note from RequestsForMore"); len([]rune(note)) != model.MaxNoteLength || strings.ContainsAny(note, "\r\n\x1b") {
		t.Errorf("the note is %q", note)
	}
	h.pass(9 * time.Minute)
	h.ask(tablet, "", http.StatusTooManyRequests)
	h.pass(61 * time.Second)
	h.ask(tablet, "", http.StatusSeeOther)

	for device := 20; device < 35; device++ { // as one device that invents MACs would
		h.join(device, "")
		h.check(h.model.AskForMore(context.Background(), macOf(device), ""))
	}
	if alerts := h.exec("select count(*) from Alerts where kind = 'request'"); alerts != "13" {
		t.Errorf("12 devices, one of them twice, raised %s alerts", alerts)
	}
	h.pass(61 * time.Minute)
	h.ask(34, "", http.StatusSeeOther)
}
