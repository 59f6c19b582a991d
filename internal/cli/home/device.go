package home

import (
	"context"
	"fmt"
	"strings"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/units"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/tuple"
)

// ChangeDevices makes a change, and says of each device, or each group of them, what it now is.
func (h *Home) ChangeDevices(ctx context.Context, typed []string, change model.DeviceChange) error {
	targets, err := h.model.ChangeDevices(ctx, typed, change)
	if err != nil {
		return err
	}
	view, err := h.model.Read(ctx)
	if err != nil {
		return err
	}
	for _, t := range targets {
		if change.Denied != nil || change.SpeedLimit != nil {
			h.noteAccess(view, t.Who, change)
			continue
		}
		for _, d := range t.Devices {
			h.noteDevice(view, d, change)
		}
		if len(t.Left) > 0 {
			h.note("That is outside %s.", strings.Join(t.Left, " and "))
		}
	}
	if change.Denied != nil && *change.Denied || change.SpeedLimit != nil && *change.SpeedLimit > 0 {
		return h.noteEnforcement(ctx)
	}
	return nil
}

func (h *Home) noteDevice(view *model.View, d *model.Device, change model.DeviceChange) {
	switch {
	case change.Name != nil:
		h.note("%s is now called %s.", d.Label, view.Label(d.MAC))
	case change.Person != nil && *change.Person == "":
		h.note("%s belongs to nobody.", d.Label)
	case change.Person != nil:
		h.note("%s belongs to %s.", d.Label, view.Label(model.Person(*change.Person)))
	case *change.Exempt:
		h.note("%s is exempt from the household's restrictions.", d.Label)
	default:
		h.note("%s is held to the household's restrictions.", d.Label)
	}
}

func (h *Home) noteAccess(view *model.View, who string, change model.DeviceChange) {
	label, access := view.Label(who), view.AccessOf(who)
	switch {
	case change.SpeedLimit != nil && access.SpeedLimit > 0:
		h.note("%s is limited to %s.", label, units.FormatRate(access.SpeedLimit))
	case change.SpeedLimit != nil:
		h.note("%s has no speed limit.", label)
	case access.Denied:
		h.note("%s is denied the Internet%s.", label, view.Until(access.DeniedUntil))
	case view.Verdict(who).State == model.StateFree:
		h.note("%s is permitted.", label)
	default:
		h.note("%s is not denied, but is still restricted. %s", label, view.Verdict(who).Text)
	}
}

// statusOf says in a word whether a device reaches the Internet.
func statusOf(d *model.Device) string {
	switch {
	case d.Denied:
		return "deny"
	case d.Verdict.State != model.StateFree:
		return d.Verdict.State
	default:
		return "permit"
	}
}

// reasonOf says why a device is restricted, or is "".
func reasonOf(d *model.Device) string {
	if d.Verdict.State == model.StateFree {
		return d.Verdict.OnOneLine
	}
	return d.Verdict.Restrictions[0].Text
}

// Forget takes devices off the list.
func (h *Home) Forget(ctx context.Context, typed []string) error {
	devices, err := h.model.ForgetDevices(ctx, typed, model.Guard{})
	if err != nil {
		return err
	}
	for _, d := range devices {
		h.note("Forgot %s.", d.Label)
	}
	return nil
}

// Erase removes all that is recorded about devices or people, and says what is left.
func (h *Home) Erase(ctx context.Context, typed []string) error {
	erasure, err := h.model.Erase(ctx, typed)
	if err != nil {
		return err
	}
	h.note("Erased %s.", strings.Join(erasure.Labels, ", "))
	for _, table := range erasure.Mentions {
		h.note("A name is still in the table %s, which may mean something else by it.", table)
	}
	return nil
}

// ListDevices prints each device, with its rates over the last 5 seconds.
func (h *Home) ListDevices(ctx context.Context, format output.Format) error {
	view, err := h.model.Read(ctx)
	if err != nil {
		return err
	}
	rates, err := h.model.Rates(ctx)
	if err != nil {
		return err
	}
	if format != output.Table {
		return export(h, format, "macaddr,name,person,status,addresses,down_rate,up_rate,last_seen,maker,random_mac,new,merged,same_as,reason,until,exempt", view.Devices, func(d *model.Device) []tuple.Value {
			text, rate := tuple.StringValue, rates[d.MAC]
			return []tuple.Value{text(d.MAC), text(d.Name), text(d.Person), text(statusOf(d)), text(strings.Join(d.Addresses, " ")),
				tuple.IntValue(rate.Down), tuple.IntValue(rate.Up), timeOrNull(d.LastSeen),
				text(d.Maker), tuple.BoolValue(d.RandomMAC), tuple.BoolValue(d.New), text(strings.Join(d.Merged, " ")), text(d.SameAs),
				text(reasonOf(d)), timeOrNull(d.Verdict.Until), tuple.BoolValue(d.Exempt)}
		})
	}
	defer h.suggestMerges(view)
	if len(view.Devices) > 0 {
		defer h.noteZone(view)
	}
	return printTable(h, "name,person,mac,address,down,up,status,seen,about,why", view.Devices, func(d *model.Device) []string {
		rate, seen := rates[d.MAC], view.FormatTime(d.LastSeen)
		if rate.Down+rate.Up > 0 {
			seen = "now"
		}
		addresses := strings.Join(d.Addresses, "")
		if len(d.Addresses) > 1 {
			addresses = fmt.Sprintf("%s +%d", d.Addresses[0], len(d.Addresses)-1)
		}
		why := reasonOf(d)
		if !d.Verdict.Until.IsZero() {
			why += "," + view.Until(d.Verdict.Until)
		} else if why == "" && d.Exempt {
			why = "exempt"
		}
		name := d.Label // which tells devices of one name apart, and is what commands take
		if d.Name == "" {
			name = ""
		}
		return []string{name, d.Person, d.MAC, addresses, units.FormatRate(rate.Down), units.FormatRate(rate.Up), statusOf(d), seen, about(d), why}
	}, "No device has been seen yet. If that lasts, try: hwcache doctor")
}
