package model

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/units"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

const secondsInDay = 24 * 60 * 60

// An AllowanceChange is what to change about the allowances of a who. A nil field is left
// as it is, or in a new allowance has the table's default.
//
// ID, or else Period and the unit of the amounts, say which allowance is meant. A top-up
// or a pause that could mean several is for each of them, so that it has its effect.
type AllowanceChange struct {
	Guard
	ID     string  `json:"id"`
	Period *string `json:"period"` // one of [Periods]; beside an ID, the period to move it to

	Bytes   *int64  `json:"bytes"`   // with this or Seconds, an allowance is made if there is none
	Seconds *int64  `json:"seconds"` // of active time
	Used    *int64  `json:"used"`    // so far in this period, in its unit
	Action  *string `json:"action"`  // one of [Actions]
	Rate    *int64  `json:"rate"`    // in bytes a second; it implies the action throttle

	TopUp        *int64 `json:"top_up"` // to add until the next reset: bytes, or beside an ID in that allowance's unit
	TopUpSeconds *int64 `json:"top_up_seconds"`
	PauseChange         // while paused, it is neither charged nor enforced
}

// Check refuses a change that no household would take.
func (c AllowanceChange) Check() error {
	switch {
	case c == AllowanceChange{Guard: c.Guard, ID: c.ID}:
		return diag.Usagef("there is nothing to change: give bytes, seconds, an action, a rate, used, top_up, paused or pause_seconds")
	case c.unit() == UnitSeconds && (c.Bytes != nil || c.TopUp != nil && c.Seconds == nil):
		return diag.Usagef("an allowance counts either bytes or time: change one at a time")
	case c.unit() == UnitSeconds && c.Period != nil && *c.Period != "day":
		return diag.Usagef("active time is limited by the day, not the %.40s", *c.Period)
	}
	return cmp.Or(
		checkThrottle(c.Action, c.Rate),
		c.span().check(),
		checkRange("the size in bytes", c.Bytes, 0, units.MaxSize),
		checkRange("the active time in seconds", c.Seconds, 0, secondsInDay),
		checkRange("the amount used", c.Used, 0, units.MaxSize),
		checkRange("the top-up in bytes", c.TopUp, 0, units.MaxSize),
		checkRange("the top-up in seconds", c.TopUpSeconds, 0, secondsInDay),
		checkChoice("the period", c.Period, Periods()),
		checkChoice("the action", c.Action, Actions()))
}

func checkThrottle(action *string, rate *int64) error {
	if rate != nil && action != nil && *action != ActionThrottle {
		return diag.Usagef("a rate goes with the action throttle, not %.40s", *action)
	}
	return checkRange("the rate in bytes a second", rate, 1, units.MaxRate)
}

func checkChoice(what string, value *string, choices []string) error {
	if value != nil && !slices.Contains(choices, *value) {
		return diag.Usagef("%s is one of %s, not %.40q", what, strings.Join(choices, ", "), *value)
	}
	return nil
}

func checkRange(what string, value *int64, least, most int64) error {
	if value != nil && (*value < least || *value > most) {
		return diag.Usagef("%s is from %d to %d, not %d", what, least, most, *value)
	}
	return nil
}

// unit returns that of the change's amounts, or "" if they do not tell.
func (c AllowanceChange) unit() string {
	switch {
	case c.Seconds != nil || c.TopUpSeconds != nil:
		return UnitSeconds
	case c.Bytes != nil || c.ID == "" && (c.TopUp != nil || c.Used != nil):
		return UnitBytes
	default:
		return ""
	}
}

// terms returns the columns that say what an allowance is, as far as the change sets them.
func (c AllowanceChange) terms() (u update) {
	u.setInteger("bytes", cmp.Or(c.Bytes, c.Seconds))
	if c.ID != "" {
		u.setText("period", c.Period)
	}
	u.setAction(c.Action, c.Rate)
	return u
}

func (u *update) setAction(action *string, rate *int64) {
	if rate != nil {
		action = new(ActionThrottle)
	}
	u.setText("action", action)
	u.setInteger("rate", rate)
}

func allowanceRow(id string) rowKey { return rowKey{"Allowances", "ipaddr", id} }

// ChangeAllowance makes or changes allowances of a device, a person, an address, a network, a line, the
// household or each new device. It returns their ids, or for a repeated request none.
func (m *Model) ChangeAllowance(ctx context.Context, typed string, c AllowanceChange) (ids []string, err error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	err = m.commit(ctx, c.Guard, func(v *View, e *edit) error {
		who, meant, err := v.findAllowances(typed, c)
		if err != nil {
			return err
		}
		switch {
		case len(meant) == 0 && (c.ID != "" || cmp.Or(c.Bytes, c.Seconds) == nil):
			return v.noAllowance(who, c)
		case who == newDevices && (cmp.Or(c.TopUp, c.TopUpSeconds, c.Used) != nil || c.span().isGiven()):
			return diag.Usagef("each device has its own copy of the default allowance: name the device")
		case len(meant) > 1 && (len(c.terms().columns) > 0 || c.Used != nil):
			return diag.Usagef("%s has %d allowances: give the period of the one to change", output.Printable(v.Label(who)), len(meant))
		case len(meant) == 0:
			id, err := m.addAllowance(ctx, v, e, who, c)
			ids = append(ids, id)
			return err
		}
		for _, a := range meant {
			if err := m.editAllowance(ctx, v, e, a, c); err != nil {
				return err
			}
			ids = append(ids, a.ID)
		}
		return nil
	})
	return ids, err
}

// findAllowances returns the allowances that a change means, having checked its version.
func (v *View) findAllowances(typed string, c AllowanceChange) (who string, meant []Allowance, err error) {
	who, err = v.findWho(typed)
	if err != nil {
		return "", nil, cmp.Or(c.expect(typed, ""), err)
	}
	var versions []string
	for _, a := range v.allowancesOf(who) {
		isChosen := c.ID == a.ID || c.ID == "" && (c.Period == nil || *c.Period == a.Period) && (c.unit() == "" || c.unit() == a.Unit)
		if isChosen {
			meant, versions = append(meant, a), append(versions, a.Version)
		}
	}
	if c.Version == VersionNew && len(meant) == 1 && meant[0].Inherited {
		return who, meant, nil // Nobody set the copy, so nobody's work is lost with it.
	}
	title := possessive(v.Label(who)) + " allowance"
	if len(meant) == 1 {
		title = meant[0].Title()
	}
	return who, meant, c.expect(title, strings.Join(versions, " "))
}

func (v *View) allowancesOf(who string) []Allowance {
	return slices.DeleteFunc(slices.Clone(v.Allowances), func(a Allowance) bool { return !strings.EqualFold(a.Who, who) })
}

// noAllowance is the error for a who that has no such allowance. If it is one device, the error suggests another that covers it.
func (v *View) noAllowance(who string, c AllowanceChange) error {
	what, hint := "allowance", "'hwcache allowance list' shows those that there are"
	hasUnit := func(a Allowance) bool { return c.unit() == "" || c.unit() == a.Unit }
	own := v.allowancesOf(who)
	if len(own) > 0 && !slices.ContainsFunc(own, hasUnit) {
		what, own = map[string]string{UnitBytes: "allowance of bytes", UnitSeconds: "allowance of time"}[c.unit()], nil
	}
	if len(own) > 0 {
		what, hint = "such allowance", "there is "+own[0].Title()
	} else if members := v.Members(who); len(members) == 1 && c.ID == "" {
		for _, a := range v.Allowances {
			if a.Kind != KindHousehold && hasUnit(a) && slices.Contains(a.Devices, members[0].MAC) {
				hint = "did you mean that of " + a.Label + "?"
			}
		}
	}
	return refusef(ErrNotFound, "%s has no %s; %s", output.Printable(v.Label(who)), what, output.Printable(hint))
}

func (m *Model) addAllowance(ctx context.Context, v *View, e *edit, who string, c AllowanceChange) (id string, err error) {
	a := Allowance{Who: who, Unit: c.unit(), Period: *cmp.Or(c.Period, new("month"))}
	if a.Unit == UnitSeconds {
		if kind := KindOf(who); kind == KindAddress || kind == KindLine {
			return "", diag.Usagef("active time is a device's, a person's, a network's or the household's, and %s is none of those", output.Printable(who))
		}
		a.Period = "day"
	}
	a.ID = v.freeAllowanceID(who, a.Unit)
	v.admit(e, who)
	if err := m.openCount(ctx, v, e, a, c.Used); err != nil {
		return "", err
	}
	u := c.terms()
	u.setText("period", &a.Period)
	u.setText("unit", &a.Unit)
	u.setInteger("extra", cmp.Or(c.TopUp, c.TopUpSeconds))
	if a.ID != who {
		u.setText("owner", &who)
	}
	if c.span().isGiven() {
		u.set("paused", c.span().end(v.Now))
	}
	e.put(allowanceRow(a.ID), u)
	return a.ID, nil
}

// freeAllowanceID returns the key for a further allowance. The who itself is for one of bytes, where programs expect that.
func (v *View) freeAllowanceID(who, unit string) string {
	for n := 1; ; n++ {
		id := fmt.Sprint(who, " #", n)
		if n == 1 {
			id = who
		}
		isTaken := slices.ContainsFunc(v.Allowances, func(a Allowance) bool { return strings.EqualFold(a.ID, id) })
		if !isTaken && (n > 1 || unit == UnitBytes) {
			return id
		}
	}
}

// admit removes a device's copies of a default that is nothing, which kept it out until it had an allowance of its own.
func (v *View) admit(e *edit, who string) {
	for _, a := range v.allowancesOf(who) {
		if a.Inherited && a.Bytes == 0 {
			e.delete(allowanceRow(a.ID))
		}
	}
}

func (m *Model) editAllowance(ctx context.Context, v *View, e *edit, a Allowance, c AllowanceChange) error {
	moved := c.ID != "" && c.Period != nil && *c.Period != a.Period
	if moved {
		a.Period = *c.Period
	}
	switch {
	case c.unit() != "" && c.unit() != a.Unit:
		return diag.Usagef("%s counts %s, not %s", output.Printable(a.Title()), a.Unit, c.unit())
	case moved && a.Unit == UnitSeconds:
		return diag.Usagef("active time is limited by the day, not the %s", a.Period)
	case moved && slices.ContainsFunc(v.allowancesOf(a.Who), func(other Allowance) bool { return other.Period == a.Period && other.Unit == a.Unit }):
		return refusef(ErrNameTaken, "%s exists already: change that one", output.Printable(a.Title()))
	}
	if moved || c.Used != nil {
		if err := m.openCount(ctx, v, e, a, c.Used); err != nil {
			return err
		}
	}
	u := c.terms()
	if len(u.columns) > 0 {
		u.set("inherited", tuple.BoolValue(false)) // a copy of the default that is edited stops following it
	}
	if c.span().isGiven() {
		u.set("paused", c.span().end(v.Now))
	} else if cmp.Or(c.Bytes, c.Seconds) != nil {
		u.set("paused", tuple.TstampValue(0)) // Whoever sets an allowance means it to hold.
	}
	e.update(allowanceRow(a.ID), u)
	if amount := cmp.Or(c.TopUp, c.TopUpSeconds); amount != nil {
		v.topUp(e, a, *amount)
	}
	return nil
}

// topUp adds an amount, in the allowance's unit, until its next reset.
func (v *View) topUp(e *edit, a Allowance, amount int64) {
	add := fmt.Sprintf("update Allowances set extra = least(extra + ?, %d) where ipaddr = ?", int64(units.MaxSize))
	params := []tuple.Value{tuple.IntValue(amount), tuple.StringValue(a.ID)}
	e.execOnce(statement{add, params}, statement{add + " and extra = ?", append(params, tuple.IntValue(a.Extra))})
}

// An AllowanceChoice says which allowances of a who are meant: that with an ID, those of a period or a unit, or else all.
type AllowanceChoice struct {
	Guard
	ID, Period, Unit string
}

// RemoveAllowance removes allowances, which lifts any restriction that they caused, and returns them.
func (m *Model) RemoveAllowance(ctx context.Context, typed string, choice AllowanceChoice) (removed []Allowance, err error) {
	c := AllowanceChange{Guard: choice.Guard, ID: choice.ID}
	if choice.Period != "" {
		c.Period = &choice.Period
	}
	switch choice.Unit {
	case UnitSeconds:
		c.Seconds = new(int64)
	case UnitBytes:
		c.Bytes = new(int64)
	case "":
	default:
		return nil, checkChoice("the unit", &choice.Unit, []string{UnitBytes, UnitSeconds})
	}
	if err := checkChoice("the period", c.Period, Periods()); err != nil {
		return nil, err
	}
	err = m.commit(ctx, c.Guard, func(v *View, e *edit) error {
		var who string
		if who, removed, err = v.findAllowances(typed, c); err != nil {
			return err
		}
		if len(removed) == 0 {
			return v.noAllowance(who, c)
		}
		for _, a := range removed {
			e.delete(allowanceRow(a.ID))
		}
		return nil
	})
	return removed, err
}
