package model

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/units"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// The limits on requests for more. Any device on the LAN can make one, and each buzzes a parent's phone.
const (
	// Limit in characters: The note in a request for more. It is cut short.
	MaxNoteLength = 140

	// Limit in time: The least time between one device's requests for more. It is told to wait.
	askPause = 10 * time.Minute
	// Limit in devices: Those that ask for more in one hour. Others are told to wait.
	maxAskers     = 12
	requestLasts  = 12 * time.Hour
	defaultBytes  = 500_000_000
	defaultLength = 30 * time.Minute
)

// The states of a [Request].
const (
	RequestWaiting  = "waiting"
	RequestGranted  = "granted"
	RequestDeclined = "declined"
)

// What a [Request] can need.
const (
	NeedsBytes = "bytes"
	NeedsTime  = "time"
)

// A Request is a device's latest request for more.
type Request struct {
	ID     string    `json:"id"`
	MAC    string    `json:"macaddr"`
	Label  string    `json:"label"`
	Person string    `json:"person"`
	Note   string    `json:"note"` // the asker's own words
	Asked  time.Time `json:"asked"`
	State  string    `json:"state"`
	Answer string    `json:"answer"` // what was granted, in words
	Needs  []string  `json:"needs"`  // what a grant would give now
}

// Requests returns the recent requests of the devices in a view, newest first.
func (m *Model) Requests(ctx context.Context, v *View) ([]Request, error) {
	all, err := selectRows(ctx, m, func(r row) Request {
		return Request{ID: r.text("id"), MAC: r.text("macaddr"), Note: r.text("note"), Asked: r.time("asked"), State: r.text("state"), Answer: r.text("answer")}
	}, "select id, macaddr, note, asked, state, answer from RequestsForMore order by asked desc")
	all = slices.DeleteFunc(all, func(r Request) bool { return v.byMAC[r.MAC] == nil || v.Now.Sub(r.Asked).Abs() > requestLasts })
	for i := range all {
		d := v.byMAC[all[i].MAC]
		all[i].Label, all[i].Person, all[i].Needs = d.Label, d.Person, v.Needs(d)
	}
	return all, err
}

// DeviceAt returns the key of the device that holds an address, or "". It is much cheaper than a view.
func (m *Model) DeviceAt(ctx context.Context, address netip.Addr) (string, error) {
	found, err := selectRows(ctx, m, func(r row) string { return r.text("macaddr") },
		"select macaddr from Addresses where ipaddr = ?", tuple.StringValue(address.WithZone("").String()))
	return cmp.Or(found...), err
}

// Needs says what a grant would give a device. It is empty if there is nothing that a grant could change.
func (v *View) Needs(d *Device) []string {
	needs, allowances := []string{}, v.toTopUp(d)
	counts := func(unit string) bool {
		return slices.ContainsFunc(allowances, func(a Allowance) bool { return a.Unit == unit })
	}
	if counts(UnitBytes) {
		needs = append(needs, NeedsBytes)
	}
	if counts(UnitSeconds) || slices.ContainsFunc(d.Verdict.Restrictions, isLiftable) {
		needs = append(needs, NeedsTime)
	}
	return needs
}

func isLiftable(r Restriction) bool { return r.Reason == "schedule" || r.Reason == "denied" }

// toTopUp returns the allowances that restrict a device. If nothing does yet, it returns the device's or its person's that would.
func (v *View) toTopUp(d *Device) []Allowance {
	restricts := func(a Allowance) bool {
		return slices.ContainsFunc(d.Verdict.Restrictions, func(r Restriction) bool { return r.Reason == "allowance" && r.Source == a.ID })
	}
	over := v.AllowancesOver(d.MAC)
	if slices.ContainsFunc(over, restricts) || slices.ContainsFunc(d.Verdict.Restrictions, isLiftable) {
		return slices.DeleteFunc(over, func(a Allowance) bool { return !restricts(a) })
	}
	return slices.DeleteFunc(over, func(a Allowance) bool { return !a.IsPersonal() || a.Action == ActionWarn || a.Paused })
}

// IsPersonal reports whether an allowance is one device's or one person's, and so tells nothing of what others use.
func (a *Allowance) IsPersonal() bool {
	return a.Kind == KindDevice || a.Kind == KindPerson || a.Kind == KindAddress
}

// NextAsk returns when a device may next ask for more, which is the zero time if it may now.
func (v *View) NextAsk(requests []Request, mac string) (next time.Time) {
	for i, r := range requests {
		allowed := time.Time{}
		if i == maxAskers-1 {
			allowed = r.Asked.Add(time.Hour)
		} else if r.MAC == mac {
			allowed = r.Asked.Add(askPause)
		}
		if !r.Asked.After(v.Now) && allowed.After(v.Now) && allowed.After(next) { // a clock that has gone back must not silence anyone
			next = allowed
		}
	}
	return next
}

// AskForMore records a device's request, and raises an alert. It does nothing if the device may not ask yet, or has nothing to ask for.
func (m *Model) AskForMore(ctx context.Context, mac, note string) error {
	note = output.Printable(strings.Join(strings.Fields(note), " "))
	if letters := []rune(note); len(letters) > MaxNoteLength {
		note = string(letters[:MaxNoteLength])
	}
	return m.commit(ctx, Guard{}, func(v *View, e *edit) error {
		requests, err := m.Requests(ctx, v)
		d := v.byMAC[mac]
		if err != nil || d == nil || len(v.Needs(d)) == 0 || !v.NextAsk(requests, mac).IsZero() {
			return err
		}
		id, text := rand.Text(), tuple.StringValue
		e.exec("delete from RequestsForMore where asked < ?", timeValue(v.Now.Add(-requestLasts)))
		e.exec("insert into RequestsForMore values (?, ?, ?, ?, 'waiting', '') on duplicate key update", text(mac), text(id), text(note), timeValue(v.Now))
		e.exec("insert into NewAlerts (id, kind, who, name, message) values (?, 'request', ?, ?, ?) on duplicate key update",
			text(timeValue(v.Now).String()+" request "+id), text(mac), text(d.Label), text(requestMessage(d, note)))
		return nil
	})
}

const asksForMoreOn = " asks for more, on "

// requestMessage puts the asker's words last, so that they cannot pass for ours.
func requestMessage(d *Device, note string) string {
	message := d.Label + " asks for more."
	if d.Person != "" {
		message = d.Person + asksForMoreOn + d.Label + "."
	}
	if d.Verdict.State != StateFree {
		message += " " + d.Verdict.Text
	}
	if note != "" {
		message += " They say: “" + note + "”"
	}
	return message
}

// A Grant is how much more to give, of whichever a request needs. A nil field has a default.
type Grant struct {
	Guard          // is not needed, since a request is granted only once, but a form may send it
	Bytes   *int64 `json:"bytes"`
	Seconds *int64 `json:"seconds"`
}

// Check refuses a grant that no household would take.
func (g Grant) Check() error {
	return cmp.Or(checkRange("the size in bytes", g.Bytes, 1, units.MaxSize), checkRange("the time in seconds", g.Seconds, 1, secondsInDay))
}

// GrantRequest gives what a request needs: it tops up allowances, and lifts schedules and denials for a while.
// The request is given by its id, or by a device or a person that has one. Granting it again changes nothing.
func (m *Model) GrantRequest(ctx context.Context, typed string, g Grant) (Request, error) {
	if err := g.Check(); err != nil {
		return Request{}, err
	}
	amounts := map[string]int64{
		UnitBytes: *cmp.Or(g.Bytes, new(int64(defaultBytes))), UnitSeconds: *cmp.Or(g.Seconds, new(int64(defaultLength.Seconds()))),
	}
	return m.answerRequest(ctx, typed, RequestGranted, func(v *View, e *edit, d *Device) (string, error) {
		counted, _, err := m.Allowances(ctx)
		if err != nil {
			return "", err
		}
		var given []string
		for _, a := range counted.toTopUp(cmp.Or(counted.byMAC[d.MAC], d)) {
			overrun := int64(0) // which would otherwise eat into the grant
			if a.Status != nil {
				overrun = min(max(a.Used-a.Allowed, 0), units.MaxSize)
			}
			v.topUp(e, a, amounts[a.Unit]+overrun)
			given = append(given, a.Format(amounts[a.Unit])+" more of "+a.Title())
		}
		if slices.ContainsFunc(d.Verdict.Restrictions, isLiftable) {
			until := v.Now.Add(time.Duration(amounts[UnitSeconds]) * time.Second)
			v.liftFor(e, d, until)
			given = append(given, "the Internet"+v.Until(until))
		}
		if len(given) == 0 {
			return "", diag.Usagef("no allowance, schedule or denial limits %s now, so there is nothing to grant", output.Printable(d.Label))
		}
		return strings.Join(given, ", and "), nil
	})
}

// DeclineRequest says no to a request, which is given as for [Model.GrantRequest]. It can still be granted afterwards.
func (m *Model) DeclineRequest(ctx context.Context, typed string) (Request, error) {
	return m.answerRequest(ctx, typed, RequestDeclined, func(*View, *edit, *Device) (string, error) { return "", nil })
}

func (m *Model) answerRequest(ctx context.Context, typed, state string, act func(*View, *edit, *Device) (answer string, err error)) (r Request, err error) {
	err = m.commit(ctx, Guard{}, func(v *View, e *edit) error {
		switch r, err = m.findRequest(ctx, v, typed); {
		case err != nil || r.State == state:
			return err
		case r.State == RequestGranted:
			return refusef(ErrStale, "the request of %s has been granted already", output.Printable(r.Label))
		}
		r.State = state
		if r.Answer, err = act(v, e, v.byMAC[r.MAC]); err != nil {
			return err
		}
		e.exec("update RequestsForMore set state = ?, answer = ? where id = ?", tuple.StringValue(state), tuple.StringValue(r.Answer), tuple.StringValue(r.ID))
		return nil
	})
	return r, err
}

// findRequest returns the request with an id, or else the newest of a device or a person.
func (m *Model) findRequest(ctx context.Context, v *View, typed string) (Request, error) {
	requests, err := m.Requests(ctx, v)
	if err != nil {
		return Request{}, err
	}
	i := slices.IndexFunc(requests, func(r Request) bool { return r.ID == typed })
	if who, err := v.identify(typed); i < 0 && err == nil {
		i = slices.IndexFunc(requests, func(r Request) bool { return v.covers(who, v.byMAC[r.MAC]) })
	}
	if i < 0 {
		return Request{}, refusef(ErrNotFound, "there is no recent request of %.200q; 'hwcache request list' shows those that there are", typed)
	}
	return requests[i], nil
}
