package household

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/household/model"
)

// decode reads a change as the routes do, since JSON is the shortest way to write one.
func decode[T any](h *home, text string) (change T) {
	h.Helper()
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.DisallowUnknownFields()
	h.must(decoder.Decode(&change))
	return change
}

func (h *home) tryAllowance(who, change string) error {
	_, err := model.Local(h.Cache).ChangeAllowance(h.Context(), who, decode[model.AllowanceChange](h, change))
	return err
}

func (h *home) tryDevice(who, change string) error {
	_, err := model.Local(h.Cache).ChangeDevices(h.Context(), []string{who}, decode[model.DeviceChange](h, change))
	return err
}

func (h *home) trySchedule(name, change string) error {
	_, err := model.Local(h.Cache).ChangeSchedule(h.Context(), name, decode[model.ScheduleChange](h, change))
	return err
}

func (h *home) setAllowance(who, change string) { h.Helper(); h.must(h.tryAllowance(who, change)) }
func (h *home) setDevice(who, change string)    { h.Helper(); h.must(h.tryDevice(who, change)) }
func (h *home) setSchedule(name, change string) { h.Helper(); h.must(h.trySchedule(name, change)) }

func (h *home) refuses(err error, words string) {
	h.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		h.Errorf("got %v, want a refusal with %q", err, words)
	}
}

// fullView has the allowances' counts too.
func (h *home) fullView() *model.View {
	h.Helper()
	h.save()
	v, _, err := model.Local(h.Cache).Allowances(h.Context())
	h.must(err)
	return v
}

// expectAllowances compares each allowance, written as "label period used/allowed outlook".
func (h *home) expectAllowances(want ...string) {
	h.Helper()
	var got []string
	for _, a := range h.fullView().Allowances {
		if a.Status != nil {
			got = append(got, fmt.Sprintf("%s %s %d/%d %s", a.Label, a.Period, a.Used, a.Allowed, a.Outlook))
		}
	}
	if !slices.Equal(got, want) {
		h.Errorf("the allowances are\n     %q\nwant %q", got, want)
	}
}

func (h *home) expectVerdict(who, want string) {
	h.Helper()
	if got := h.fullView().Verdict(who).Text; got != want {
		h.Errorf("the verdict on %s is\n     %q\nwant %q", who, got, want)
	}
}

const unrestricted = "Not restricted."

// newFamily is a home in UTC in which the tablet is Alice's.
func newFamily(h *home) *home {
	h.exec("update Household set zone = 'UTC'")
	h.setDevice(tablet, `{"name": "tablet", "person": "Alice"}`)
	h.setDevice(phone, `{"name": "phone"}`)
	return h
}
