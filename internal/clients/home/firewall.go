package home

import (
	"context"
	"strings"

	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/internal/units"
)

// ListRestrictions prints who is blocked or throttled, or would be if the server enforced.
func (h *Home) ListRestrictions(ctx context.Context, format output.Format) error {
	rows, err := h.query(ctx, "select who, action, rate, reason, tstamp as since from Restrictions order by who")
	if err != nil {
		return err
	}
	if format != output.Table {
		return output.Print(h.stdout, format, rows)
	}
	var lines [][]string
	for row := range rows.Len() {
		who, action := rows.Text(row, 0), rows.Text(row, 1)
		if action == "throttle" {
			action += " to " + units.FormatRate(rows.Int(row, 2))
		}
		var macs []string
		for _, d := range h.members(who) {
			if who == d.mac || strings.HasPrefix(who, personPrefix) {
				macs = append(macs, d.mac)
			}
		}
		lines = append(lines, []string{h.label(who), action, rows.Text(row, 3), h.formatTime(rows.Tstamp(row, 4)), strings.Join(macs, " ")})
	}
	if err := h.printTexts("who,action,reason,since,macs", lines, "Nobody is blocked or throttled."); err != nil {
		return err
	}
	return h.noteEnforcement(ctx)
}

// noteEnforcement says so if the firewall is not doing what the tables ask.
func (h *Home) noteEnforcement(ctx context.Context) error {
	rows, err := h.query(ctx, "select mode, detail from Enforcer")
	switch {
	case err != nil:
		return err
	case rows.Len() == 0 || rows.Text(0, 0) == "dry-run":
		h.note("Nothing is blocked or throttled until the server runs with --enforce.")
	case rows.Text(0, 1) != "":
		output.Warn(h.stderr, rows.Text(0, 1))
	}
	return nil
}
