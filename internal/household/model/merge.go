package model

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/units"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// A Merge says which device another one really is.
type Merge struct {
	Guard        // the version is that of the device to merge
	Into  string `json:"into"`
}

// MergeDevice makes a device's MAC a further one of an older device, whose key, settings and past then cover it.
// It returns that device's key. Repeating it changes nothing.
func (m *Model) MergeDevice(ctx context.Context, typed string, merge Merge) (key string, err error) {
	if merge.Into == "" {
		return "", diag.Usagef("give the device to merge it into")
	}
	err = m.commit(ctx, Guard{}, func(v *View, e *edit) error { // a repeat finds the merge made, so it needs no id
		kept, err := v.findOneDevice(merge.Into)
		if err != nil {
			return err
		}
		if v.byMAC[kept.MAC] == nil {
			return refusef(ErrNotFound, "%s is not a device%s", output.Printable(kept.MAC), listHint)
		}
		key = kept.MAC
		if mac, _ := parseLiteral(typed); v.mergedInto(mac) == kept {
			return nil
		}
		d, err := v.findToMerge(typed, kept)
		if err == nil {
			err = merge.expect(d.Label, d.Version)
		}
		if err != nil {
			return err
		}
		counted, _, err := m.Allowances(ctx)
		if err != nil {
			return err
		}
		if err := m.chargeForMerged(ctx, v, e, d, counted.AllowancesOver(kept.MAC)); err != nil {
			return err
		}
		for _, a := range counted.allowancesOf(d.MAC) {
			if err := m.moveAllowance(ctx, v, e, a, kept.MAC); err != nil {
				return err
			}
		}
		v.moveRules(e, d.MAC, kept.MAC)
		// The programs do the rest: household_devices joins the two rows, and those that keep history move the past.
		e.exec("insert into MergedMacs values (?, ?) on duplicate key update", tuple.StringValue(d.MAC), tuple.StringValue(kept.MAC))
		return nil
	})
	return key, err
}

// chargeForMerged adds what a device has used to the allowances that it escaped by having a new MAC.
func (m *Model) chargeForMerged(ctx context.Context, v *View, e *edit, d *Device, allowances []Allowance) error {
	for _, a := range allowances {
		escaped := (a.Kind == KindDevice || a.Kind == KindPerson) && !slices.Contains(a.Devices, d.MAC)
		if !escaped || a.Paused || a.Status == nil || a.State == "invalid" {
			continue
		}
		used, err := m.usedTowards(ctx, v, a, d.MAC)
		if err == nil && used > 0 {
			err = m.openCount(ctx, v, e, a, new(min(a.Used+used, units.MaxSize)))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// usedTowards returns what a device has used in the present period of an allowance that did not cover it.
func (m *Model) usedTowards(ctx context.Context, v *View, a Allowance, mac string) (int64, error) {
	start, _ := v.Calendar.Period(a.Period, v.Now)
	if a.Kind == KindPerson && a.Unit == UnitBytes { // What it used as someone's has been charged to them.
		wanted := v.selectionOf(mac)
		wanted.onlyOwnerless = true
		return m.chargeableSince(ctx, v, mac, wanted, start)
	}
	return m.recordedUse(ctx, v, Allowance{Who: mac, Unit: a.Unit}, start)
}

// moveAllowance gives a device another's allowance, unless it has been given one like it. A copy of the default gives way.
func (m *Model) moveAllowance(ctx context.Context, v *View, e *edit, a Allowance, to string) error {
	e.delete(allowanceRow(a.ID))
	has := v.allowancesOf(to)
	like := slices.IndexFunc(has, func(b Allowance) bool { return b.Period == a.Period && b.Unit == a.Unit })
	if a.Inherited || like >= 0 && !has[like].Inherited {
		return nil
	}
	used, err := m.usedTowards(ctx, v, a, to)
	if err != nil {
		return err
	}
	if a.Status != nil {
		used = min(used+a.Used, units.MaxSize)
	}
	v.admit(e, to)
	var id string
	if like >= 0 {
		id = has[like].ID
		v.Allowances = slices.DeleteFunc(v.Allowances, func(b Allowance) bool { return b.ID == id })
	} else {
		id = v.freeAllowanceID(to, a.Unit)
	}
	v.Allowances = append(v.Allowances, Allowance{ID: id, Who: to, Period: a.Period, Unit: a.Unit})
	start, _ := v.Calendar.Period(a.Period, v.Now)
	var paused time.Time
	if a.Paused {
		paused = cmp.Or(a.PausedUntil, UntilResumed())
	}
	text, integer := tuple.StringValue, tuple.IntValue
	e.exec("insert into OpeningCounts values (?, ?, ?, ?) on duplicate key update", text(id), text(a.Period), integer(used), timeOrNone(v.recordsBegin(start)))
	e.exec("insert into Allowances (ipaddr, owner, unit, bytes, extra, period, action, rate, paused, inherited) "+
		"values (?, ?, ?, ?, ?, ?, ?, ?, ?, false) on duplicate key update",
		text(id), text(to), text(a.Unit), integer(a.Bytes), integer(a.Extra), text(a.Period), text(a.Action), integer(a.Rate), timeOrNone(paused))
	return nil
}

// moveRules gives one device the schedules and the rules of another, unless it has the like already. The longer denial holds.
func (v *View) moveRules(e *edit, from, to string) {
	e.exec("delete from Schedules where who = ? and lower(name) in (select lower(name) from Schedules where who = ?)", tuple.StringValue(from), tuple.StringValue(to))
	e.exec("update Schedules set who = ? where who = ?", tuple.StringValue(to), tuple.StringValue(from))
	old, kept := v.ruleOf(from), v.ruleOf(to)
	if old.denied.After(kept.denied) {
		v.setRule(e, to, "denied", timeOrNone(old.denied))
	}
	if !v.ownDenial(from).IsZero() && old.permitted.IsZero() {
		v.setRule(e, to, "permitted", tuple.TstampValue(0))
	}
	v.setRule(e, to, "exempt", timeOrNone(cmp.Or(kept.exempt, old.exempt)))
	v.setRule(e, to, "speed_limit", tuple.IntValue(cmp.Or(kept.speedLimit, old.speedLimit)))
	e.delete(v.ruleRow(from))
}

// findToMerge returns the device that a user means, if that can be merged into another.
func (v *View) findToMerge(typed string, kept *Device) (*Device, error) {
	d, err := v.findOneDevice(typed)
	if err != nil {
		return nil, err
	}
	given, _ := parseLiteral(typed)
	switch {
	case d == kept:
		return nil, diag.Usagef("%s cannot be merged into itself", output.Printable(d.Label))
	case v.mergedInto(given) != nil:
		return nil, diag.Usagef("%s is a MAC of %s: unmerge it first", given, output.Printable(d.Label))
	case KindOf(d.MAC) != KindDevice || KindOf(kept.MAC) != KindDevice:
		return nil, diag.Usagef("only devices whose MACs are known can be merged")
	}
	return d, nil
}

func (v *View) findOneDevice(typed string) (*Device, error) {
	found, err := v.findDevices([]string{typed})
	if err != nil {
		return nil, err
	}
	if len(found) != 1 {
		return nil, diag.Usagef("%s has %d devices: give one of them", output.Printable(typed), len(found))
	}
	return found[0], nil
}

// Unmerge makes a merged MAC a device of its own again, when it is next seen. What it has used stays with the other.
func (m *Model) Unmerge(ctx context.Context, typed string) error {
	mac, _ := parseLiteral(typed)
	if !strings.Contains(mac, ":") || KindOf(mac) != KindDevice {
		return diag.Usagef("%.80q is not a MAC; 'hwcache device list --format csv' shows those that are merged", typed)
	}
	return m.commit(ctx, Guard{}, func(v *View, e *edit) error {
		if v.mergedInto(mac) == nil {
			return refusef(ErrNotFound, "%s is not merged into a device; 'hwcache device list --format csv' shows the MACs that are", mac)
		}
		e.delete(rowKey{"MergedMacs", "macaddr", mac})
		return nil
	})
}
