package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/netip"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/tuple"
)

const (
	wholeHousehold = "household"
	newDevices     = "default"
	personPrefix   = "person:"
)

// A home is a connection to a server that runs the household, and what the commands know of that.
type home struct {
	client         *clients.Client
	stdout, stderr io.Writer
	zone           *time.Location
	now            tuple.Time // by the server's clock
	devices        []device
	allowances     []string // their keys
}

type device struct {
	mac, name, person, status string
	lastSeen                  tuple.Time
	addresses                 []string
}

func (d device) label() string { return cmp.Or(d.name, d.mac) }

// asHomeClient is asClient for the commands that need the household.
func asHomeClient(command *cobra.Command, run func(ctx context.Context, h *home, args []string) error) *cobra.Command {
	return asClient(command, func(ctx context.Context, client *clients.Client, args []string) error {
		h := &home{client: client, stdout: command.OutOrStdout(), stderr: command.ErrOrStderr()}
		if err := h.load(ctx); err != nil {
			return err
		}
		return run(ctx, h, args)
	})
}

// commandGroup returns a command that only holds others, and refuses a word that names none of them.
func commandGroup(group *cobra.Command, members ...*cobra.Command) *cobra.Command {
	group.AddCommand(members...)
	group.RunE = func(_ *cobra.Command, args []string) error {
		if len(args) == 0 {
			return group.Help()
		}
		var names []string
		for _, member := range members {
			names = append(names, member.Name())
		}
		return usagef("%s has no command %q%s", group.Name(), args[0], diag.Suggest(args[0], names))
	}
	return group
}

func (h *home) load(ctx context.Context) error {
	if _, err := h.client.Table(ctx, "LineRate"); errors.As(err, new(*clients.Error)) {
		return errors.New("the server is not keeping a household's accounts: start it with --interface NAME, or with --household")
	}
	settings, err := h.client.Exec(ctx, "select zone from Household where id = 'settings'")
	if err != nil {
		return err
	}
	h.zone, h.now = time.Local, settings.Time
	if settings.Rows.Len() > 0 && settings.Rows.Text(0, 0) != "" {
		if zone, err := time.LoadLocation(settings.Rows.Text(0, 0)); err == nil {
			h.zone = zone
		}
	}
	rows, err := h.query(ctx, `select d.macaddr, name, person, status, last_seen, coalesce(ipaddr, '')
		from Devices d left join Addresses a on a.macaddr = d.macaddr order by name = '', lower(name), d.macaddr, family(ipaddr), ipaddr`)
	if err != nil {
		return err
	}
	for row := range rows.Len() {
		if row == 0 || rows.Text(row, 0) != rows.Text(row-1, 0) {
			h.devices = append(h.devices, device{rows.Text(row, 0), rows.Text(row, 1), rows.Text(row, 2), rows.Text(row, 3), rows.Tstamp(row, 4), nil})
		}
		if last := &h.devices[len(h.devices)-1]; rows.Text(row, 5) != "" {
			last.addresses = append(last.addresses, rows.Text(row, 5))
		}
	}
	if rows, err = h.query(ctx, "select ipaddr from Allowances"); err != nil {
		return err
	}
	for row := range rows.Len() {
		h.allowances = append(h.allowances, rows.Text(row, 0))
	}
	return nil
}

func (h *home) query(ctx context.Context, cql string, params ...tuple.Value) (*tuple.Batch, error) {
	result, err := h.client.Exec(ctx, cql, params...)
	return result.Rows, err
}

// settle returns when the automata have looked at the tables and saved their counts.
// A reader may not ask for that, and gets the tables as they are.
func (h *home) settle(ctx context.Context) error {
	if _, err := h.client.Exec(ctx, "insert into HouseholdRequests values ('save')"); errors.Is(err, clients.ErrDenied) {
		return nil
	} else if err != nil {
		return err
	}
	return h.client.Drain(ctx)
}

// who turns what a user typed into a key of Allowances.
func (h *home) who(typed string) (string, error) {
	who, err := h.identify(typed)
	for _, key := range h.allowances {
		if err == nil && strings.EqualFold(key, who) || errors.Is(err, errUnknown) && (key == typed || strings.EqualFold(key, personPrefix+typed)) {
			return key, nil
		}
	}
	return who, err
}

var errUnknown = errors.New("no device or person is called")

// identify tries names last, since a device chooses its own.
func (h *home) identify(typed string) (string, error) {
	if word := strings.ToLower(typed); word == wholeHousehold || word == newDevices {
		return word, nil
	}
	if mac, err := net.ParseMAC(typed); err == nil && len(mac) == 6 {
		return mac.String(), nil
	}
	if address, err := netip.ParseAddr(typed); err == nil {
		return address.Unmap().WithZone("").String(), nil
	}
	person, personOnly := strings.CutPrefix(typed, personPrefix)
	var found []string
	known := []string{wholeHousehold, newDevices}
	for _, d := range h.devices {
		known = append(known, d.label(), cmp.Or(d.person, d.mac))
		if d.name != "" && !personOnly && strings.EqualFold(d.name, typed) {
			found = append(found, d.mac)
		}
		if d.person != "" && strings.EqualFold(d.person, person) && !containsFold(found, personPrefix+person) {
			found = append(found, personPrefix+d.person)
		}
	}
	switch len(found) {
	case 0:
		hint := cmp.Or(diag.Suggest(person, known), "; 'hwcache device list' shows them")
		return "", fmt.Errorf("%w %q%s", errUnknown, person, printable(hint))
	case 1:
		return found[0], nil
	default:
		return "", fmt.Errorf("%q could be %s: give one of those", typed, printable(strings.Join(found, " or ")))
	}
}

// members returns the devices that who stands for. An address stands for its holder.
func (h *home) members(who string) []device {
	return slices.DeleteFunc(slices.Clone(h.devices), func(d device) bool {
		return who != wholeHousehold && who != d.mac && !slices.Contains(d.addresses, who) && !strings.EqualFold(who, personPrefix+d.person)
	})
}

// label is who, for people to read.
func (h *home) label(who string) string {
	if i := slices.IndexFunc(h.devices, func(d device) bool { return d.mac == who }); i >= 0 {
		return h.devices[i].label()
	}
	if members := h.members(who); strings.HasPrefix(who, personPrefix) && len(members) > 0 {
		return members[0].person
	}
	return strings.TrimPrefix(who, personPrefix)
}

func (h *home) formatTime(t tuple.Time) string {
	if t == 0 {
		return ""
	}
	return t.UTC().In(h.zone).Format("Mon 2 Jan 15:04")
}

// note tells the user something that is not a result.
func (h *home) note(format string, args ...any) {
	fmt.Fprintln(h.stderr, printable(fmt.Sprintf(format, args...)))
}

func printable(text string) string { return string(output.AppendPrintable(nil, text)) }

func containsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, text) })
}

func addFormatFlag(command *cobra.Command) *output.Format {
	format := output.Table
	command.Flags().Var(&format, "format", "how to print; csv and jsonl have exact bytes and times")
	return &format
}

func (h *home) print(format output.Format, rows *tuple.Batch) error {
	w := output.NewWriter(h.stdout, format)
	return errors.Join(w.Rows(rows), w.End())
}

// printTexts prints a table for people, or a hint if it has no rows.
func (h *home) printTexts(headings string, lines [][]string, ifEmpty string) error {
	if len(lines) == 0 {
		h.note("%s", ifEmpty)
		return nil
	}
	var columns []tuple.Column
	for heading := range strings.SplitSeq(headings, ",") {
		columns = append(columns, tuple.Column{Name: heading, Type: tuple.String})
	}
	rows := tuple.NewBatch(tuple.NewSchema(columns...))
	for _, line := range lines {
		row := rows.Extend(1)
		for column, text := range line {
			rows.SetText(row, column, text)
		}
	}
	return h.print(output.Table, rows)
}
