// Package home is the commands that look after a household: device, allowance, history,
// firewall and household. Each is a method of [Home], which is for one command and one
// goroutine. They use only CQL, on the tables that package household keeps.
//
// As a table, their results are worded for people. In the other formats they are exact.
package home

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/tuple"
)

// A Home is a connection to a server that keeps a household's accounts, and what was there when it was opened.
type Home struct {
	client         *clients.Client
	stdout, stderr io.Writer
	zone           *time.Location
	now            tuple.Time // by the server's clock
	devices        []device
	allowances     []string // their keys
}

// Open reads the household's devices. Results go to stdout, and what is said about them to stderr.
func Open(ctx context.Context, client *clients.Client, stdout, stderr io.Writer) (*Home, error) {
	h := &Home{client: client, stdout: stdout, stderr: stderr}
	return h, h.load(ctx)
}

func (h *Home) load(ctx context.Context) error {
	if _, err := h.client.Table(ctx, "LineRate"); errors.Is(err, clients.ErrNotFound) {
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

func (h *Home) query(ctx context.Context, cql string, params ...tuple.Value) (*tuple.Batch, error) {
	result, err := h.client.Exec(ctx, cql, params...)
	return result.Rows, err
}

// settle returns when the automata have looked at the tables and saved their counts.
// A reader may not ask for that, and gets the tables as they are.
func (h *Home) settle(ctx context.Context) error {
	if _, err := h.client.Exec(ctx, "insert into HouseholdRequests values ('save')"); errors.Is(err, clients.ErrDenied) {
		return nil
	} else if err != nil {
		return err
	}
	return h.client.Drain(ctx)
}

// setColumns changes some columns of a row, and makes the row if there is none.
func (h *Home) setColumns(ctx context.Context, table, keyColumn, key string, columns []string, values []tuple.Value) error {
	values = append(slices.Clip(values), tuple.StringValue(key))
	result, err := h.client.Exec(ctx, fmt.Sprintf("update %s set %s = ? where %s = ?", table, strings.Join(columns, " = ?, "), keyColumn), values...)
	if err == nil && result.Changed == 0 {
		_, err = h.client.Exec(ctx, fmt.Sprintf("insert into %s (%s, %s) values (%s?)",
			table, strings.Join(columns, ", "), keyColumn, strings.Repeat("?, ", len(columns))), values...)
	}
	return err
}

func (h *Home) formatTime(t tuple.Time) string {
	if t == 0 {
		return ""
	}
	return t.UTC().In(h.zone).Format("Mon 2 Jan 15:04")
}

// note tells the user something that is not a result.
func (h *Home) note(format string, args ...any) {
	fmt.Fprintln(h.stderr, output.Printable(fmt.Sprintf(format, args...)))
}

// printTexts prints a table for people, or a hint if it has no rows.
func (h *Home) printTexts(headings string, lines [][]string, ifEmpty string) error {
	if len(lines) == 0 {
		h.note("%s", ifEmpty)
		return nil
	}
	values := make([][]tuple.Value, len(lines))
	for i, line := range lines {
		for _, text := range line {
			values[i] = append(values[i], tuple.StringValue(text))
		}
	}
	return output.Print(h.stdout, output.Table, output.Tabulate(headings, values))
}
