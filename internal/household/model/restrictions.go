package model

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/smallsort"
	"github.com/hwcache/hwcache/internal/data/units"
)

// A Restriction is one reason for a block or a throttle that the firewall holds, or would hold if the server enforced.
type Restriction struct {
	Who    string `json:"who"`
	Kind   Kind   `json:"kind"`
	Label  string `json:"label"`
	Action string `json:"action"`
	Rate   int64  `json:"rate"` // of a throttle, in bytes a second

	Reason string    `json:"reason"` // allowance, denied, schedule, speed limit, or that of a user's own request
	Source string    `json:"source"` // the id of the allowance, the schedule or the request, or who is denied or limited
	Text   string    `json:"text"`   // the reason in words, such as "Alice's allowance for the day is used up"
	Since  time.Time `json:"since,omitzero"`
	Until  time.Time `json:"until,omitzero"` // zero if it lasts until someone lifts it
}

// end is Until in a form that can be compared.
func (r Restriction) end() time.Time { return cmp.Or(r.Until, UntilResumed()) }

// The states of a [Verdict].
const (
	StateFree      = "free"
	StateThrottled = "throttled"
	StateBlocked   = "blocked"
)

// A Verdict says whether a device or a person is restricted, why, and until when.
type Verdict struct {
	State        string        `json:"state"`
	Rate         int64         `json:"rate,omitzero"`  // of the slowest throttle
	Until        time.Time     `json:"until,omitzero"` // when the state ends; zero if it lasts until someone lifts it
	Text         string        `json:"text"`           // all that in a sentence
	Restrictions []Restriction `json:"restrictions"`   // the strictest first, and of those the longest

	// OnOneLine is the reason, in words, for a restriction that holds on only some of the lines that share the traffic.
	OnOneLine string `json:"-"`
}

// Has reports whether any of the restrictions has an action.
func (v Verdict) Has(action string) bool {
	return slices.ContainsFunc(v.Restrictions, func(r Restriction) bool { return r.Action == action })
}

// restrictionsQuery has a row for each request that is as strict as the winner for its who. A saved
// older household_allowances makes no requests, and then the winner stands for itself.
const restrictionsQuery = `
select w.who as who, w.action as action, w.rate as rate, coalesce(r.id, '') as id, coalesce(r.reason, w.reason) as reason,
    coalesce(r.tstamp, w.tstamp) as since, r.ends as ends
from Restrictions w left join RestrictionRequests r on lower(trim(r.who)) = w.who and lower(trim(r.action)) = w.action
    and (w.action = 'block' or r.rate = w.rate) and (r.ends = 0 or r.ends > now())
order by who, id`

func (v *View) readRestrictions(ctx context.Context, m *Model) (err error) {
	v.Restrictions, err = selectRows(ctx, m, func(r row) Restriction {
		who := r.text("who")
		restriction := Restriction{
			Who: who, Kind: KindOf(who), Label: v.Label(who), Action: r.text("action"), Rate: r.integer("rate"),
			Reason: r.text("reason"), Source: r.text("id"), Text: r.text("reason"), Since: r.time("since"), Until: r.time("ends"),
		}
		v.explain(&restriction)
		return restriction
	}, restrictionsQuery)
	for _, d := range v.Devices {
		d.Verdict = v.Verdict(d.MAC)
		d.Blocked, d.Throttled = d.Verdict.Has(ActionBlock), d.Verdict.Has(ActionThrottle)
	}
	return err
}

// explain fills in the source, the words and the end of a restriction that one of the shipped programs asked for.
func (v *View) explain(r *Restriction) {
	switch program, key, _ := strings.Cut(r.Source, ":"); program {
	case newDevices:
		r.Text = "new devices have no allowance"
	case "allowance":
		if i := slices.IndexFunc(v.Allowances, func(a Allowance) bool { return a.ID == key }); i >= 0 {
			r.Source, r.Text, r.Until = key, v.Allowances[i].whyRestricted(), v.whenLifted(&v.Allowances[i])
		}
	case "schedule":
		if i := slices.IndexFunc(v.Schedules, func(s Schedule) bool { return s.ID == key }); i >= 0 {
			r.Source, r.Text, r.Until = key, v.Schedules[i].Name, v.Schedules[i].Ends
		}
	case "denied":
		r.Source, r.Until = v.denialOf(r.Who)
		r.Text = subjectOf(v.Label(r.Source)) + " is denied the Internet"
	case "limit":
		r.Source, r.Text = r.Who, possessive(r.Label)+" speed limit"
	}
}

func (a *Allowance) whyRestricted() string {
	if a.Inherited && a.Bytes+a.Extra <= 0 {
		return "new devices have no allowance"
	}
	return a.Title() + " is used up"
}

// whenLifted returns when a used-up allowance lets go: at its reset, or when its free hours begin.
func (v *View) whenLifted(a *Allowance) time.Time {
	if a.Bytes <= 0 {
		return time.Time{}
	}
	if free := v.freeHours(a); free != nil && free.Starts.Before(a.periodEnd) {
		return free.Starts
	}
	return a.periodEnd
}

// Verdict says whether a who is restricted, why, and until when. One that stands for
// several devices is restricted if all of them are, and for the reasons that they share.
func (v *View) Verdict(who string) Verdict {
	verdict := Verdict{State: StateFree, Text: "Not restricted.", Restrictions: v.restrictionsOver(who)}
	if len(verdict.Restrictions) == 0 {
		if r := v.restrictionOnOneLine(who); r != nil {
			verdict.OnOneLine, verdict.Text = r.Text, "Restricted only on "+strings.TrimPrefix(r.Who, linePrefix)+v.Until(r.Until)+": "+r.Text+"."
		}
		return verdict
	}
	smallsort.Sort(verdict.Restrictions, func(a, b Restriction) int {
		return cmp.Or(cmp.Compare(a.Rate, b.Rate), b.end().Compare(a.end()))
	})
	first := verdict.Restrictions[0]
	verdict.Rate, verdict.Until = first.Rate, v.prolonged(who, first)
	verdict.State, verdict.Text = StateBlocked, "Blocked"
	if first.Action == ActionThrottle {
		verdict.State, verdict.Text = StateThrottled, "Slowed to "+units.FormatRate(first.Rate)
	}
	verdict.Text += v.Until(verdict.Until) + ": " + first.Text + "."
	return verdict
}

func (v *View) restrictionsOver(who string) []Restriction {
	found, members := []Restriction{}, v.Members(who)
	for _, r := range v.Restrictions {
		// A person's denial is one restriction for each of their devices.
		isShared := func(d *Device) bool {
			return slices.ContainsFunc(d.Verdict.Restrictions, func(other Restriction) bool { return other.Source == r.Source && other.Reason == r.Reason })
		}
		isListed := slices.ContainsFunc(found, func(other Restriction) bool {
			return other.Source == r.Source && other.Reason == r.Reason && r.Source != ""
		})
		if !isListed && (v.holds(v.reachOf(r), who) || r.Reason == "denied" && strings.EqualFold(r.Source, who) && all(members, isShared)) {
			found = append(found, r)
		}
	}
	return found
}

// holds reports whether what is set for one who applies to the whole of another.
func (v *View) holds(wider, who string) bool {
	members := v.Members(who)
	if strings.EqualFold(wider, who) {
		return true
	}
	if len(v.linesInUse) == 1 && v.isInUse(wider) { // With another line, a device may well be online.
		wider = WholeHousehold
	}
	if len(members) == 0 || KindOf(who) == KindHousehold {
		return wider == WholeHousehold && KindOf(who) == KindDevice
	}
	return all(members, func(d *Device) bool { return v.covers(wider, d) && (wider != WholeHousehold || !d.Exempt) })
}

func (v *View) covers(who string, d *Device) bool { return slices.Contains(v.Members(who), d) }

func all[T any](items []T, test func(T) bool) bool {
	return !slices.ContainsFunc(items, func(item T) bool { return !test(item) })
}

// prolonged returns when a restriction ends, or if a schedule that is as strict has begun by then, when that does.
func (v *View) prolonged(who string, r Restriction) time.Time {
	until, schedules := r.Until, v.SchedulesOver(who)
	smallsort.Sort(schedules, func(a, b Schedule) int { return a.Starts.Compare(b.Starts) })
	for _, s := range schedules {
		isAsStrict := s.Action == r.Action && (s.Action == ActionBlock || s.Rate == r.Rate)
		if isAsStrict && !until.IsZero() && !s.Starts.IsZero() && !s.Starts.After(until) && (s.Ends.IsZero() || s.Ends.After(until)) {
			until = s.Ends
		}
	}
	return until
}

// FormatTime returns a time as people read it, in the household's zone, or "" for none.
func (v *View) FormatTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.In(v.Zone).Format("Mon 2 Jan 15:04")
}

// Until returns " until" and a time, or "" for none.
func (v *View) Until(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return " until " + v.FormatTime(t)
}

// subjectOf returns a label as it stands in a sentence.
func subjectOf(label string) string {
	if label == WholeHousehold || label == newDevices {
		return "the " + label
	}
	return label
}

func possessive(label string) string { return subjectOf(label) + "'s" }
