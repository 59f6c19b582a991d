package model

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// Limit in schedules: A household. Another is refused.
const maxSchedules = 256

// ScheduleActions lists what a schedule can do.
func ScheduleActions() []string { return []string{ActionBlock, ActionThrottle, ActionFree} }

// A Schedule blocks, throttles or frees a who between two times of day.
type Schedule struct {
	ID      string   `json:"id"`
	Version string   `json:"version"`
	Name    string   `json:"name"` // no other schedule of its who has it
	Who     string   `json:"who"`
	Kind    Kind     `json:"kind"`
	Label   string   `json:"label"`
	Devices []string `json:"devices"`

	From   string   `json:"from"` // such as 21:00
	To     string   `json:"to"`   // on the next day, unless it is later than From
	Days   []string `json:"days"` // on which it starts
	Action string   `json:"action"`
	Rate   int64    `json:"rate"` // of a throttle, in bytes a second
	Pause

	Active bool      `json:"active"`
	Starts time.Time `json:"starts,omitzero"` // of the present stretch, or else of the next
	Ends   time.Time `json:"ends,omitzero"`   // zero if it holds at all hours
}

func (v *View) readSchedules(ctx context.Context, m *Model) (err error) {
	v.Schedules, err = selectRows(ctx, m, func(r row) Schedule {
		who := r.text("who")
		s := Schedule{
			ID: r.text("id"), Name: r.text("name"), Who: who, Kind: KindOf(who), Label: v.Label(who), Devices: macsOf(v.Members(who)),
			From: r.text("from_time"), To: r.text("to_time"), Days: strings.Split(r.text("days"), ","),
			Action: r.text("action"), Rate: r.integer("rate"), Pause: v.pauseUntil(r.time("paused")),
			Active: r.integer("is_active") == 1, Starts: unlessEndless(r.time("starts")), Ends: unlessEndless(r.time("ends")),
		}
		s.Version = versionOf(s.ID, s.Name, s.Who, s.From, s.To, s.Days, s.Action, s.Rate, s.Pause)
		return s
	}, `select s.id as id, name, who, from_time, to_time, days, action, rate, paused, iif(active, 1, 0) as is_active, starts, ends
		from Schedules s left join ScheduleWindows w on w.id = s.id order by lower(name), who`)
	return err
}

// SchedulesOver returns the schedules that a device or a person is held to.
func (v *View) SchedulesOver(who string) []Schedule {
	return slices.DeleteFunc(append([]Schedule{}, v.Schedules...), func(s Schedule) bool { return !v.holds(s.Who, who) })
}

// freeHours returns the earliest of the schedules under which an allowance is neither charged nor enforced, or nil.
func (v *View) freeHours(a *Allowance) (earliest *Schedule) {
	for i, s := range v.Schedules {
		d := v.byMAC[a.Who]
		frees := strings.EqualFold(s.Who, a.Who) || s.Kind == KindHousehold && a.Kind != KindLine || d != nil && strings.EqualFold(s.Who, Person(d.Person))
		if frees && s.Action == ActionFree && a.Bytes+a.Extra > 0 && !s.Starts.IsZero() && (earliest == nil || s.Starts.Before(earliest.Starts)) {
			earliest = &v.Schedules[i]
		}
	}
	return earliest
}

// A ScheduleChange is what to change about the schedules of a name. A nil field is left as it is.
// A pause with neither an ID nor a who is for all of them.
type ScheduleChange struct {
	Guard
	ID  string  `json:"id"`  // change this one, and give it the name and any who
	Who *string `json:"who"` // with From and To, a schedule is made if there is none

	From   *string  `json:"from"` // such as 21:00 or 9pm
	To     *string  `json:"to"`
	Days   []string `json:"days"`   // such as mon, Friday, mon-fri or weekends
	Action *string  `json:"action"` // one of [ScheduleActions]
	Rate   *int64   `json:"rate"`   // in bytes a second; it implies the action throttle
	PauseChange
}

// Check refuses a change that no household would take.
func (c ScheduleChange) Check() error {
	_, err := c.terms()
	return err
}

// terms returns the columns that say when a schedule holds and what it does, as far as the change sets them.
func (c ScheduleChange) terms() (u update, err error) {
	for i, typed := range []*string{c.From, c.To} {
		if typed != nil {
			clock, err := parseTimeOfDay(*typed)
			if err != nil {
				return u, err
			}
			u.setText([]string{"from_time", "to_time"}[i], &clock)
		}
	}
	if c.Days != nil {
		days, err := parseDays(strings.Join(c.Days, ","))
		if err != nil {
			return u, err
		}
		u.setText("days", new(strings.Join(days, ",")))
	}
	u.setAction(c.Action, c.Rate)
	if len(u.columns) == 0 && !c.span().isGiven() && c.ID == "" {
		return u, diag.Usagef("there is nothing to change: give from and to, days, an action, a rate, paused or pause_seconds")
	}
	return u, cmp.Or(checkChoice("the action", c.Action, ScheduleActions()), checkThrottle(c.Action, c.Rate), c.span().check())
}

func scheduleRow(id string) rowKey { return rowKey{"Schedules", "id", id} }

// ChangeSchedule makes or changes schedules. It returns their ids, or for a repeated request none.
func (m *Model) ChangeSchedule(ctx context.Context, name string, c ScheduleChange) (ids []string, err error) {
	name = strings.TrimSpace(name)
	u, err := c.terms()
	if err != nil {
		return nil, err
	}
	if name == "" || len(name) > maxNameBytes {
		return nil, diag.Usagef("a schedule's name has from 1 to %d bytes, not %d", maxNameBytes, len(name))
	}
	err = m.commit(ctx, c.Guard, func(v *View, e *edit) error {
		who, meant, err := v.findSchedules(name, c)
		if err != nil {
			return err
		}
		isSet := len(u.columns) > 0
		if c.span().isGiven() {
			u.set("paused", c.span().end(v.Now))
		} else if isSet {
			u.set("paused", tuple.TstampValue(0)) // Whoever sets a schedule means it to hold.
		}
		if len(meant) == 0 && c.ID == "" && isSet {
			if meant, err = v.newSchedule(name, who, c); err != nil {
				return err
			}
		}
		if len(meant) == 0 {
			return v.noSchedule(name, who)
		}
		for _, s := range meant {
			s.Who = cmp.Or(who, s.Who)
			if slices.ContainsFunc(v.Schedules, func(other Schedule) bool { return other.ID != s.ID && other.isCalled(name, s.Who) }) {
				return refusef(ErrNameTaken, "%s has a schedule called %q already", output.Printable(v.Label(s.Who)), name)
			}
			whole := u.clone()
			whole.setText("name", &name)
			whole.setText("who", &s.Who)
			if s.Version == "" {
				e.put(scheduleRow(s.ID), whole)
			} else {
				e.update(scheduleRow(s.ID), whole)
			}
			ids = append(ids, s.ID)
		}
		return nil
	})
	return ids, err
}

// isCalled takes "" for any who.
func (s Schedule) isCalled(name, who string) bool {
	return strings.EqualFold(s.Name, name) && (who == "" || strings.EqualFold(s.Who, who))
}

// findSchedules returns the schedules that a change means, having checked its version, and its who if it has one.
func (v *View) findSchedules(name string, c ScheduleChange) (who string, meant []Schedule, err error) {
	if c.Who != nil {
		if who, err = v.findWho(*c.Who); err != nil {
			return "", nil, err
		}
	}
	if who == newDevices {
		return "", nil, diag.Usagef("only an allowance can be the default: give a device, a person, a network or household")
	}
	var versions []string
	for _, s := range v.Schedules {
		if s.ID == c.ID || c.ID == "" && s.isCalled(name, who) {
			meant, versions = append(meant, s), append(versions, s.Version)
		}
	}
	return who, meant, c.expect("the schedule "+name, strings.Join(versions, " "))
}

func (v *View) newSchedule(name, who string, c ScheduleChange) ([]Schedule, error) {
	switch {
	case who == "" || c.From == nil || c.To == nil:
		return nil, diag.Usagef("a new schedule needs a who, and the times from and to which it holds")
	case len(v.Schedules) >= maxSchedules:
		return nil, diag.Usagef("there are %d schedules already, which is the limit", len(v.Schedules))
	}
	return []Schedule{{ID: versionOf(name, who, v.Now.UnixNano(), len(v.Schedules))[:12]}}, nil
}

func (v *View) noSchedule(name, who string) error {
	var names []string
	for _, s := range v.Schedules {
		names = append(names, s.Name)
	}
	hint := output.Printable(cmp.Or(diag.Suggest(name, names), "; 'hwcache schedule list' shows those that there are"))
	if who != "" {
		return refusef(ErrNotFound, "%s has no schedule called %.200q%s", output.Printable(v.Label(who)), name, hint)
	}
	return refusef(ErrNotFound, "no schedule is called %.200q%s", name, hint)
}

// A ScheduleChoice says which schedules of a name are meant: that with an ID, that of a who, or else all.
type ScheduleChoice struct {
	Guard
	ID  string
	Who *string
}

// RemoveSchedule removes schedules, which lifts any restriction that they caused, and returns them.
func (m *Model) RemoveSchedule(ctx context.Context, name string, choice ScheduleChoice) (removed []Schedule, err error) {
	c := ScheduleChange{Guard: choice.Guard, ID: choice.ID, Who: choice.Who}
	err = m.commit(ctx, c.Guard, func(v *View, e *edit) error {
		var who string
		if who, removed, err = v.findSchedules(strings.TrimSpace(name), c); err != nil {
			return err
		}
		if len(removed) == 0 {
			return v.noSchedule(name, who)
		}
		for _, s := range removed {
			e.delete(scheduleRow(s.ID))
		}
		return nil
	})
	return removed, err
}
