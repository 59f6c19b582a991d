package model

import (
	"context"
	"slices"
	"strings"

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
		if err := m.chargeForMerged(ctx, v, e, d, kept); err != nil {
			return err
		}
		v.moveLimits(e, d.MAC, kept.MAC)
		// The programs do the rest: household_devices joins the two rows, and those that keep history move the past.
		e.exec("insert into MergedMacs values (?, ?) on duplicate key update", tuple.StringValue(d.MAC), tuple.StringValue(kept.MAC))
		return nil
	})
	return key, err
}

// chargeForMerged adds what a device has used to the allowances that it escaped by having a new MAC.
func (m *Model) chargeForMerged(ctx context.Context, v *View, e *edit, d, kept *Device) error {
	counted, _, err := m.Allowances(ctx)
	if err != nil {
		return err
	}
	for _, a := range counted.AllowancesOver(kept.MAC) {
		escaped := (a.Kind == KindDevice || a.Kind == KindPerson) && !slices.Contains(a.Devices, d.MAC)
		if !escaped || a.Unit != UnitBytes || a.Paused || a.Status == nil || a.State == "invalid" {
			continue
		}
		start, _ := v.Calendar.Period(a.Period, v.Now)
		used, err := m.chargeableSince(ctx, v, d.MAC, start)
		if err == nil && used > 0 {
			err = m.openCount(ctx, v, e, a, new(min(a.Used+used, units.MaxSize)))
		}
		if err != nil {
			return err
		}
	}
	return nil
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
	return m.commit(ctx, Guard{}, func(_ *View, e *edit) error {
		e.delete(rowKey{"MergedMacs", "macaddr", mac})
		return nil
	})
}
