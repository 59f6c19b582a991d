package home

import (
	"context"
	"fmt"
	"strings"

	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/internal/units"
	"github.com/hwcache/hwcache/tuple"
)

// NameDevice gives one device a name that nothing else has.
func (h *Home) NameDevice(ctx context.Context, typed, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	devices, err := h.findDevices(typed)
	if err != nil {
		return err
	}
	if len(devices) > 1 {
		return fmt.Errorf("%s has %d devices: give one of them", typed, len(devices))
	}
	if other, err := h.identify(name); err == nil && other != devices[0].mac {
		return fmt.Errorf("%q is already the name of %s", name, output.Printable(other))
	}
	return h.setDevices(ctx, []string{typed}, "name", name, "is now called "+name)
}

// Group gives devices to a person.
func (h *Home) Group(ctx context.Context, person string, typed []string) error {
	if err := checkName(person); err != nil {
		return err
	}
	person = h.label(personPrefix + person) // as it is spelled already, if it is
	return h.setDevices(ctx, typed, "person", person, "belongs to "+person)
}

// Ungroup takes devices away from their person.
func (h *Home) Ungroup(ctx context.Context, typed []string) error {
	return h.setDevices(ctx, typed, "person", "", "belongs to nobody")
}

// Deny cuts devices off from the Internet.
func (h *Home) Deny(ctx context.Context, typed []string) error {
	if err := h.setDevices(ctx, typed, "status", "deny", "is denied the Internet"); err != nil {
		return err
	}
	return h.noteEnforcement(ctx)
}

// Permit undoes [Home.Deny].
func (h *Home) Permit(ctx context.Context, typed []string) error {
	return h.setDevices(ctx, typed, "status", "permit", "is permitted")
}

// setDevices changes a column of each device, and says of each that it is done.
func (h *Home) setDevices(ctx context.Context, typed []string, column, value, done string) error {
	devices, err := h.findDevices(typed...)
	if err != nil {
		return err
	}
	for _, d := range devices {
		if err := h.setColumns(ctx, "Devices", "macaddr", d.mac, []string{column}, []tuple.Value{tuple.StringValue(value)}); err != nil {
			return err
		}
		h.note("%s %s.", d.label(), done)
	}
	return h.settle(ctx)
}

// Forget takes devices off the list.
func (h *Home) Forget(ctx context.Context, typed []string) error {
	devices, err := h.findDevices(typed...)
	if err != nil {
		return err
	}
	for _, d := range devices {
		if _, err := h.query(ctx, "delete from Devices where macaddr = ?", tuple.StringValue(d.mac)); err != nil {
			return err
		}
		h.note("Forgot %s.", d.label())
	}
	return h.settle(ctx)
}

// ListDevices prints each device, with its rates over the last 5 seconds.
func (h *Home) ListDevices(ctx context.Context, format output.Format) error {
	rates, err := h.query(ctx, "select macaddr, sum(down) / 5, sum(up) / 5 from Traffic [range 5 seconds] group by macaddr")
	if err != nil {
		return err
	}
	down, up := map[string]int64{}, map[string]int64{}
	for row := range rates.Len() {
		down[rates.Text(row, 0)], up[rates.Text(row, 0)] = rates.Int(row, 1), rates.Int(row, 2)
	}
	if format != output.Table {
		return h.exportDevices(format, down, up)
	}
	var lines [][]string
	for _, d := range h.devices {
		seen := h.formatTime(d.lastSeen)
		if down[d.mac]+up[d.mac] > 0 {
			seen = "now"
		}
		addresses := strings.Join(d.addresses[:min(len(d.addresses), 1)], "")
		if len(d.addresses) > 1 {
			addresses += fmt.Sprintf(" +%d", len(d.addresses)-1)
		}
		lines = append(lines, []string{d.name, d.person, d.mac, addresses, units.FormatRate(down[d.mac]), units.FormatRate(up[d.mac]), d.status, seen})
	}
	return h.printTexts("name,person,mac,address,down,up,status,seen", lines, "No device has been seen yet. If that lasts, try: hwcache doctor")
}

func (h *Home) exportDevices(format output.Format, down, up map[string]int64) error {
	var lines [][]tuple.Value
	for _, d := range h.devices {
		text, seen := tuple.StringValue, tuple.Value{}
		if d.lastSeen != 0 {
			seen = tuple.TstampValue(d.lastSeen)
		}
		lines = append(lines, []tuple.Value{text(d.mac), text(d.name), text(d.person), text(d.status), text(strings.Join(d.addresses, " ")),
			tuple.IntValue(down[d.mac]), tuple.IntValue(up[d.mac]), seen})
	}
	return output.Print(h.stdout, format, output.Tabulate("macaddr,name,person,status,addresses,down_rate,up_rate,last_seen", lines))
}
