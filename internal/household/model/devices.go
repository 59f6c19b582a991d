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

// A DeviceChange is what to change about some devices. A nil field is left as it is.
type DeviceChange struct {
	Guard
	Name      *string `json:"name"`       // for one device; nothing else may have it
	Person    *string `json:"person"`     // "" is nobody
	NewPerson bool    `json:"new_person"` // the person's name is no slip, though nobody has it yet
	New       *bool   `json:"new"`        // false dismisses the mark
	Exempt    *bool   `json:"exempt"`     // from the restrictions of the household and its lines

	// Those of a person, a network or the household are its own, and so cover the devices that join it later.
	Denied      *bool    `json:"denied"`       // cut off from the Internet
	DenySeconds *float64 `json:"deny_seconds"` // deny for this long, and not until permitted
	SpeedLimit  *int64   `json:"speed_limit"`  // in bytes a second; 0 is none
}

func (c DeviceChange) denial() span { return span{"denial", c.Denied, c.DenySeconds} }

// Check refuses a change that no household would take.
func (c DeviceChange) Check() error {
	if c == (DeviceChange{Guard: c.Guard, NewPerson: c.NewPerson}) {
		return diag.Usagef("there is nothing to change: give a name, a person, denied, deny_seconds, speed_limit or exempt")
	}
	if c.Name != nil {
		if err := checkName(strings.TrimSpace(*c.Name)); err != nil {
			return err
		}
	}
	if c.Person != nil && *c.Person != "" {
		if err := checkName(strings.TrimSpace(*c.Person)); err != nil {
			return err
		}
	}
	return cmp.Or(c.denial().check(), checkRange("the speed limit in bytes a second", c.SpeedLimit, 0, units.MaxRate))
}

func deviceRow(d *Device) rowKey { return rowKey{"Devices", "macaddr", d.MAC} }

// A Target is what one argument of a change stood for.
type Target struct {
	Who     string
	Devices []*Device // as they were before the change
	Left    []string  // the limits of their people that the change took them out of
}

// IsGroup reports whether the target is a person, a network, a line or the household, and not one device.
func (t Target) IsGroup() bool { return KindOf(t.Who) != KindDevice && KindOf(t.Who) != KindAddress }

// findTarget also checks the version. A MAC that is not listed has none, so a forgotten device is not brought back.
func (v *View) findTarget(typed string, guard Guard, mustBeDevices bool) (t Target, err error) {
	if t.Who, err = v.findWho(typed); err != nil {
		return t, cmp.Or(guard.expect(typed, ""), err)
	}
	if t.IsGroup() && !mustBeDevices && t.Who != newDevices {
		t.Devices = v.Members(t.Who)
	} else if t.Devices, err = v.findDevices([]string{t.Who}); err != nil {
		return t, cmp.Or(guard.expect(typed, ""), err)
	}
	if t.IsGroup() {
		return t, guard.expect(v.Label(t.Who), v.Group(t.Who).Version)
	}
	t.Who = t.Devices[0].MAC
	return t, guard.expect(t.Devices[0].Label, t.Devices[0].Version)
}

// ChangeDevices changes the devices that a user has given by name, MAC, address, person or network.
// It returns what each of those stood for, or for a repeated request nothing.
func (m *Model) ChangeDevices(ctx context.Context, typed []string, c DeviceChange) (targets []Target, err error) {
	if err := c.Check(); err != nil {
		return nil, err
	}
	err = m.commit(ctx, c.Guard, func(v *View, e *edit) error {
		for _, text := range typed {
			t, err := v.findTarget(text, c.Guard, c.Name != nil || c.Person != nil || c.New != nil || c.Exempt != nil)
			if err != nil {
				return err
			}
			if c.Name != nil && len(typed)*len(t.Devices) != 1 {
				return fmt.Errorf("%s has %d devices: give one of them", output.Printable(strings.Join(typed, ", ")), len(typed)*len(t.Devices))
			}
			if err := v.changeTarget(e, &t, c); err != nil {
				return err
			}
			targets = append(targets, t)
		}
		return nil
	})
	return targets, err
}

func (v *View) changeTarget(e *edit, t *Target, c DeviceChange) error {
	for _, d := range t.Devices {
		if err := v.changeDevice(e, d, c); err != nil {
			return err
		}
		if c.Person != nil {
			t.Left = slices.Compact(append(t.Left, v.LimitsLeft(d, *c.Person)...))
		}
	}
	if c.SpeedLimit != nil {
		v.setRule(e, t.Who, "speed_limit", tuple.IntValue(*c.SpeedLimit))
	}
	if c.denial().isGiven() && t.IsGroup() {
		v.denyGroup(e, t.Who, c.denial())
	} else if c.denial().isGiven() {
		v.denyDevice(e, t.Devices[0], c.denial())
	}
	return nil
}

func (v *View) changeDevice(e *edit, d *Device, c DeviceChange) error {
	var u update
	if c.Name != nil {
		name := strings.TrimSpace(*c.Name)
		if others := slices.DeleteFunc(v.given(name), func(who string) bool { return who == d.MAC }); len(others) > 0 {
			return refusef(ErrNameTaken, "%q is already the name of %s", name, output.Printable(others[0]))
		}
		u.set("name", tuple.StringValue(name))
		u.set("named", tuple.BoolValue(true))
	}
	if c.Person != nil {
		spelled, _ := v.person(strings.TrimSpace(*c.Person))
		if err := v.checkNewPerson(d, spelled); err != nil && !c.NewPerson {
			return err
		}
		u.set("person", tuple.StringValue(spelled))
		if spelled != d.Person { // What it was permitted was an exception to the denial of its last person.
			v.setRule(e, d.MAC, "permitted", tuple.TstampValue(0))
		}
		if spelled != d.Person && d.Person != "" { // The request and its note are the last person's.
			e.delete(rowKey{"RequestsForMore", "macaddr", d.MAC})
		}
	}
	if c.New != nil {
		u.set("is_new", tuple.BoolValue(*c.New))
	}
	if v.byMAC[d.MAC] == nil {
		u.set("status", tuple.StringValue("permit"))
		e.put(deviceRow(d), u)
	} else {
		e.update(deviceRow(d), u)
	}
	if c.Exempt != nil {
		v.setRule(e, d.MAC, "exempt", span{on: c.Exempt}.end(v.Now))
	}
	return nil
}

// ForgetDevices takes devices off the list, and returns them. Their history, allowances and schedules stay.
func (m *Model) ForgetDevices(ctx context.Context, typed []string, guard Guard) (devices []*Device, err error) {
	err = m.commit(ctx, guard, func(v *View, e *edit) error {
		for _, text := range typed {
			t, err := v.findTarget(text, guard, true)
			if err != nil {
				return err
			}
			devices = append(devices, t.Devices...)
		}
		for _, d := range devices {
			e.delete(deviceRow(d))
			e.delete(v.ruleRow(d.MAC))
		}
		return nil
	})
	return devices, err
}
