package model

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/smallsort"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// This file has the limits that depend on neither traffic nor the time of day: denials, speed limits and exemptions.

// A rule is a row of HouseholdRules. Each time is that until which it holds, and zero if it does not.
type rule struct {
	who                       string
	denied, permitted, exempt time.Time
	speedLimit                int64
}

// Access is what a device, a person, a network or the household has been denied.
type Access struct {
	Denied      bool      `json:"denied"`
	DeniedUntil time.Time `json:"denied_until,omitzero"` // zero if it lasts until it is permitted
	SpeedLimit  int64     `json:"speed_limit"`           // in bytes a second; 0 is none
}

func (v *View) readRules(ctx context.Context, m *Model) error {
	rules, err := selectRows(ctx, m, func(r row) rule {
		unlessPast := func(column string) (t time.Time) {
			if r.time(column).After(v.Now) {
				return r.time(column)
			}
			return t
		}
		return rule{r.text("who"), unlessPast("denied"), unlessPast("permitted"), unlessPast("exempt"), r.integer("speed_limit")}
	}, "select who, denied, permitted, exempt, speed_limit from HouseholdRules")
	v.rules = map[string]rule{}
	for _, r := range rules {
		v.rules[strings.ToLower(r.who)] = r
	}
	for _, d := range v.Devices {
		d.Access, d.Exempt = v.AccessOf(d.MAC), !v.ruleOf(d.MAC).exempt.IsZero()
		chosenName := d.Name
		if !d.Named {
			chosenName = "" // The device may change that at any time.
		}
		d.Version = versionOf(d.MAC, chosenName, d.Person, d.Access, d.Exempt)
	}
	return err
}

func (v *View) ruleOf(who string) rule { return v.rules[strings.ToLower(who)] }

// denialOf returns whose denial cuts a who off for longest, its own or its person's, and until when. The first is "" if there is none.
func (v *View) denialOf(who string) (source string, until time.Time) {
	source, until = who, v.ownDenial(who)
	if d := v.byMAC[who]; d != nil {
		if theirs := v.ruleOf(Person(d.Person)).denied; !theirs.Before(until) {
			source, until = Person(d.Person), theirs
		}
	}
	if until.IsZero() || !v.ruleOf(who).permitted.IsZero() {
		return "", time.Time{}
	}
	return source, unlessEndless(until)
}

// ownDenial returns when the denial of a who itself ends, or the zero time if it has none.
func (v *View) ownDenial(who string) time.Time {
	if d := v.byMAC[who]; d != nil && (strings.EqualFold(d.Status, "deny") || strings.EqualFold(d.Status, "denied")) { // the original cache's word
		return UntilResumed()
	}
	return v.ruleOf(who).denied
}

// AccessOf returns what a who has been denied. A device is also denied if its person is.
func (v *View) AccessOf(who string) Access {
	source, until := v.denialOf(who)
	return Access{source != "", until, v.ruleOf(who).speedLimit}
}

// A Group is a person, a network or the household, with its devices and what restricts them all.
type Group struct {
	Who     string   `json:"who"`
	Name    string   `json:"name"`
	Version string   `json:"version"`
	Devices []string `json:"devices"`
	Access
	Verdict Verdict `json:"verdict"`
}

// Group describes a who that stands for several devices.
func (v *View) Group(who string) Group {
	g := Group{Who: who, Name: v.Label(who), Devices: macsOf(v.Members(who)), Access: v.AccessOf(who), Verdict: v.Verdict(who)}
	g.Version = versionOf(strings.ToLower(who), g.Access)
	return g
}

// Groups describes each person, by name.
func (v *View) Groups() []Group {
	groups := []Group{}
	for _, name := range smallsort.Sorted(slices.Values(v.People), func(a, b string) int { return strings.Compare(strings.ToLower(a), strings.ToLower(b)) }) {
		groups = append(groups, v.Group(Person(name)))
	}
	return groups
}

func macsOf(devices []*Device) []string {
	macs := make([]string, len(devices))
	for i, d := range devices {
		macs[i] = d.MAC
	}
	return macs
}

func (v *View) ruleRow(who string) rowKey {
	return rowKey{"HouseholdRules", "who", cmp.Or(v.ruleOf(who).who, who)}
}

func (v *View) setRule(e *edit, who, column string, value tuple.Value) {
	var u update
	u.set(column, value)
	if isNothing := value == tuple.TstampValue(0) || value == tuple.IntValue(0); !isNothing {
		e.put(v.ruleRow(who), u)
	} else if v.ruleOf(who).who != "" {
		e.update(v.ruleRow(who), u)
	}
}

// denyGroup denies or permits a who itself, so that this also covers the devices that join it later.
// A denial ends the time that was granted before it. Permitting a person also permits each of their devices.
func (v *View) denyGroup(e *edit, who string, denial span) {
	v.setRule(e, who, "denied", denial.end(v.Now))
	v.setRule(e, who, "permitted", tuple.TstampValue(0))
	for _, d := range v.Members(who) {
		switch kind := KindOf(who); {
		case kind == KindPerson:
			v.setRule(e, d.MAC, "permitted", tuple.TstampValue(0))
			if denial.isOff() {
				v.denyOwn(e, d, denial)
			}
		case kind == KindHousehold && !denial.isOff() && !unlessEndless(v.ruleOf(d.MAC).exempt).IsZero(): // Only a grant exempts for a while.
			v.setRule(e, d.MAC, "exempt", tuple.TstampValue(0))
		}
	}
}

// denyDevice denies or permits one device. That outweighs any denial of its person, for as long as that lasts.
func (v *View) denyDevice(e *edit, d *Device, denial span) {
	v.denyOwn(e, d, denial)
	var permitted time.Time
	if denial.isOff() {
		permitted = v.ruleOf(Person(d.Person)).denied
	}
	v.setRule(e, d.MAC, "permitted", timeOrNone(permitted))
}

// denyOwn keeps a denial with no end in Devices, where programs expect it.
func (v *View) denyOwn(e *edit, d *Device, denial span) {
	status, end := "permit", denial.end(v.Now)
	if end == timeOrNone(UntilResumed()) {
		status, end = "deny", tuple.TstampValue(0)
	}
	v.setRule(e, d.MAC, "denied", end)
	var u update
	u.setText("status", &status)
	e.update(deviceRow(d), u)
}

// limitsOf names what is set for a who itself.
func (v *View) limitsOf(who string) (names []string) {
	for _, a := range v.allowancesOf(who) {
		names = append(names, a.Title())
	}
	for _, s := range v.Schedules {
		if strings.EqualFold(s.Who, who) {
			names = append(names, "the schedule "+s.Name)
		}
	}
	if !v.ruleOf(who).denied.IsZero() {
		names = append(names, possessive(v.Label(who))+" denial")
	}
	if v.ruleOf(who).speedLimit > 0 {
		names = append(names, possessive(v.Label(who))+" speed limit")
	}
	return names
}

// LimitsLeft names the limits of a device's person that it would leave by going to another, or with "" to nobody.
func (v *View) LimitsLeft(d *Device, person string) []string {
	if d.Person == "" || strings.EqualFold(d.Person, strings.TrimSpace(person)) {
		return nil
	}
	return v.limitsOf(Person(d.Person))
}

// checkNewPerson refuses to take a device out of its person's limits for a name that may be a slip.
func (v *View) checkNewPerson(d *Device, name string) error {
	left := v.LimitsLeft(d, name)
	if _, known := v.person(name); known || name == "" || len(left) == 0 || len(v.limitsOf(Person(name))) > 0 {
		return nil
	}
	return diag.Usagef("nobody is called %q yet, and %s would leave %s%s To add a person, give --new (or new_person)",
		name, output.Printable(d.Label), output.Printable(strings.Join(left, " and ")), output.Printable(cmp.Or(diag.Suggest(name, v.People), ".")))
}

// liftFor frees a device from its denials and its schedules until a time. A person's schedule, and whatever
// is set for a network or a line, is lifted for all its devices. Allowances are left to a top-up.
func (v *View) liftFor(e *edit, d *Device, until time.Time) {
	for _, r := range d.Verdict.Restrictions {
		switch {
		case !isLiftable(r):
		case r.Kind == KindHousehold:
			v.setRule(e, d.MAC, "exempt", timeOrNone(until))
		case r.Reason == "schedule":
			var u update
			u.set("paused", timeOrNone(until))
			e.update(scheduleRow(r.Source), u)
		case r.Kind == KindDevice:
			v.setRule(e, d.MAC, "permitted", timeOrNone(until))
		default:
			v.setRule(e, r.Who, "permitted", timeOrNone(until))
		}
	}
}
