package main

import (
	"context"
	"fmt"
	"net"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/tuple"
)

func newDeviceCommand() *cobra.Command {
	return commandGroup(&cobra.Command{
		Use:     "device",
		Aliases: []string{"devices"},
		Short:   "List, name, group and deny the household's devices",
		Long:    "A DEVICE is given by its name, its MAC, or an address that it holds. A person stands for all of theirs.",
		Example: `  hwcache device list
  hwcache device name 192.168.1.20 tablet
  hwcache device group Alice tablet phone
  hwcache device deny 02:00:5e:10:00:07`,
	},
		newDeviceListCommand(), newDeviceNameCommand(), newDeviceGroupCommand(),
		newDeviceSetter("ungroup", "Take devices away from their person", "person", "", "%s belongs to nobody."),
		newDeviceSetter("deny", "Cut devices off from the Internet", "status", "deny", "%s is denied the Internet."),
		newDeviceSetter("permit", "Undo deny", "status", "permit", "%s is permitted."),
		newDeviceForgetCommand())
}

// findDevices also takes a MAC that has not been seen, so that a device can be set up before it comes.
func (h *home) findDevices(typed ...string) (found []device, err error) {
	for _, text := range typed {
		who, err := h.identify(text)
		if err != nil {
			return nil, err
		}
		members := h.members(who)
		if _, err := net.ParseMAC(who); err == nil && len(members) == 0 {
			members = []device{{mac: who}}
		}
		if who == wholeHousehold || len(members) == 0 {
			return nil, fmt.Errorf("%s is not a device; 'hwcache device list' shows them", who)
		}
		found = append(found, members...)
	}
	return found, nil
}

func (h *home) setDevices(ctx context.Context, devices []device, column, value string, done func(label string)) error {
	for _, d := range devices {
		if err := h.setColumns(ctx, "Devices", "macaddr", d.mac, []string{column}, []tuple.Value{tuple.StringValue(value)}); err != nil {
			return err
		}
		done(d.label())
	}
	return h.settle(ctx)
}

func newDeviceSetter(name, short, column, value, done string) *cobra.Command {
	command := &cobra.Command{Use: name + " [flags] DEVICE...", Short: short, Args: cobra.MinimumNArgs(1)}
	return asHomeClient(command, func(ctx context.Context, h *home, args []string) error {
		devices, err := h.findDevices(args...)
		if err != nil {
			return err
		}
		if err := h.setDevices(ctx, devices, column, value, func(label string) { h.note(done, label) }); err != nil || value != "deny" {
			return err
		}
		return h.noteEnforcement(ctx)
	})
}

// checkName refuses a name that could never be given as WHO.
func checkName(name string) error {
	const longest = 100
	if len(name) > longest {
		return usagef("the name has %d bytes, and the limit is %d", len(name), longest)
	}
	if _, err := new(home).identify(name); err == nil || strings.TrimSpace(name) == "" || strings.HasPrefix(name, personPrefix) {
		return usagef("%q cannot be a name, since it is empty or means something else", name)
	}
	return nil
}

func newDeviceNameCommand() *cobra.Command {
	command := &cobra.Command{Use: "name [flags] DEVICE NAME", Short: "Name a device", Args: cobra.ExactArgs(2)}
	return asHomeClient(command, func(ctx context.Context, h *home, args []string) error {
		if err := checkName(args[1]); err != nil {
			return err
		}
		devices, err := h.findDevices(args[0])
		if err != nil {
			return err
		}
		if len(devices) > 1 {
			return fmt.Errorf("%s has %d devices: give one of them", args[0], len(devices))
		}
		if other, err := h.identify(args[1]); err == nil && other != devices[0].mac {
			return fmt.Errorf("%q is already the name of %s", args[1], printable(other))
		}
		return h.setDevices(ctx, devices, "name", args[1], func(label string) { h.note("%s is now called %s.", label, args[1]) })
	})
}

func newDeviceGroupCommand() *cobra.Command {
	command := &cobra.Command{Use: "group [flags] PERSON DEVICE...", Short: "Give devices to a person, to share an allowance", Args: cobra.MinimumNArgs(2)}
	return asHomeClient(command, func(ctx context.Context, h *home, args []string) error {
		if err := checkName(args[0]); err != nil {
			return err
		}
		devices, err := h.findDevices(args[1:]...)
		if err != nil {
			return err
		}
		person := h.label(personPrefix + args[0]) // as it is spelled already, if it is
		return h.setDevices(ctx, devices, "person", person, func(label string) { h.note("%s belongs to %s.", label, person) })
	})
}

func newDeviceForgetCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "forget [flags] DEVICE...",
		Short: "Take devices off the list",
		Long:  "A forgotten device is new if it comes back. Its history stays, and so does an allowance that was set for it.",
		Args:  cobra.MinimumNArgs(1),
	}
	return asHomeClient(command, func(ctx context.Context, h *home, args []string) error {
		devices, err := h.findDevices(args...)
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
	})
}

func newDeviceListCommand() *cobra.Command {
	command := &cobra.Command{Use: "list [flags]", Short: "Show each device, with its rates over the last 5 seconds", Args: cobra.NoArgs}
	format := addFormatFlag(command)
	return asHomeClient(command, func(ctx context.Context, h *home, _ []string) error {
		rates, err := h.query(ctx, "select macaddr, sum(down) / 5, sum(up) / 5 from Traffic [range 5 seconds] group by macaddr")
		if err != nil {
			return err
		}
		down, up := map[string]int64{}, map[string]int64{}
		for row := range rates.Len() {
			down[rates.Text(row, 0)], up[rates.Text(row, 0)] = rates.Int(row, 1), rates.Int(row, 2)
		}
		if *format != output.Table {
			return h.exportDevices(*format, down, up)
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
			lines = append(lines, []string{d.name, d.person, d.mac, addresses, formatRate(down[d.mac]), formatRate(up[d.mac]), d.status, seen})
		}
		return h.printTexts("name,person,mac,address,down,up,status,seen", lines, "No device has been seen yet. If that lasts, try: hwcache doctor")
	})
}

func (h *home) exportDevices(format output.Format, down, up map[string]int64) error {
	var columns []tuple.Column
	for _, name := range []string{"macaddr", "name", "person", "status", "addresses"} {
		columns = append(columns, tuple.Column{Name: name, Type: tuple.String})
	}
	rows := tuple.NewBatch(tuple.NewSchema(append(columns,
		tuple.Column{Name: "down", Type: tuple.Int}, tuple.Column{Name: "up", Type: tuple.Int}, tuple.Column{Name: "last_seen", Type: tuple.Tstamp})...))
	for _, d := range h.devices {
		text := tuple.StringValue
		err := rows.Append(0, text(d.mac), text(d.name), text(d.person), text(d.status), text(strings.Join(d.addresses, " ")),
			tuple.IntValue(down[d.mac]), tuple.IntValue(up[d.mac]), tuple.TstampValue(d.lastSeen))
		if err != nil {
			return err
		}
	}
	return h.print(format, rows)
}
