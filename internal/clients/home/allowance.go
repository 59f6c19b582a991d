package home

import (
	"context"
	"fmt"
	"net"
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/internal/units"
	"github.com/hwcache/hwcache/internal/usage"
	"github.com/hwcache/hwcache/tuple"
)

// untilResumed is the end of a pause that has none.
const untilResumed = tuple.Time(7258118400 * time.Second) // the year 2200

// An Allowance is what a user sets. A field that is zero, other than Bytes, is left as it was.
type Allowance struct {
	Bytes  int64
	Period string
	Action string
	Rate   int64 // in bytes a second, for a throttle
}

// SetAllowance sets or changes the allowance of a device, a person, an address or the household.
func (h *Home) SetAllowance(ctx context.Context, typed string, a Allowance) error {
	columns, values := []string{"bytes", "inherited"}, []tuple.Value{tuple.IntValue(a.Bytes), tuple.BoolValue(false)}
	if a.Rate != 0 {
		columns, values = append(columns, "rate"), append(values, tuple.IntValue(a.Rate))
	}
	for column, word := range map[string]string{"period": a.Period, "action": a.Action} {
		if word != "" {
			columns, values = append(columns, column), append(values, tuple.StringValue(word))
		}
	}
	who, err := h.who(typed)
	if err != nil {
		return err
	}
	if err := h.setColumns(ctx, "Allowances", "ipaddr", who, columns, values); err != nil {
		return err
	}
	members := h.members(who)
	if _, err := net.ParseMAC(who); err == nil && len(members) == 0 {
		h.note("No device with that MAC has been seen yet.")
	} else if len(members) == 1 && members[0].mac != who && slices.Contains(members[0].addresses, who) {
		h.note("This limits one address. To limit %s on all its addresses, give its name or MAC.", members[0].label())
	}
	return h.showAllowance(ctx, who)
}

// RemoveAllowance also lifts any block that it caused.
func (h *Home) RemoveAllowance(ctx context.Context, typed string) error {
	who, err := h.allowanceOf(typed)
	if err != nil {
		return err
	}
	if _, err := h.query(ctx, "delete from Allowances where ipaddr = ?", tuple.StringValue(who)); err != nil {
		return err
	}
	h.note("Removed the allowance for %s.", h.label(who))
	return h.settle(ctx)
}

// TopUp adds to an allowance until its next reset.
func (h *Home) TopUp(ctx context.Context, typed string, bytes int64) error {
	return h.adjust(ctx, typed, fmt.Sprintf("extra = least(extra + ?, %d)", int64(units.MaxSize)), tuple.IntValue(bytes))
}

// Pause stops counting and enforcing an allowance for a span, or with 0 until it is resumed.
func (h *Home) Pause(ctx context.Context, typed string, span time.Duration) error {
	until := untilResumed
	if span != 0 {
		until = h.now.Add(span)
	}
	return h.adjust(ctx, typed, "paused = ?", tuple.TstampValue(until))
}

// Resume ends a pause.
func (h *Home) Resume(ctx context.Context, typed string) error {
	return h.adjust(ctx, typed, "paused = ?", tuple.TstampValue(0))
}

// allowanceOf is like who, but the allowance must exist.
func (h *Home) allowanceOf(typed string) (string, error) {
	who, err := h.who(typed)
	if err != nil || slices.Contains(h.allowances, who) {
		return who, err
	}
	hint := "'hwcache allowance list' shows those that there are"
	for _, key := range h.allowances {
		if members := h.members(who); len(members) == 1 && key != wholeHousehold && slices.ContainsFunc(h.members(key), func(d device) bool { return d.mac == members[0].mac }) {
			hint = "did you mean that of " + h.label(key) + "?"
		}
	}
	return "", fmt.Errorf("%s has no allowance; %s", output.Printable(h.label(who)), output.Printable(hint))
}

func (h *Home) adjust(ctx context.Context, typed, assignment string, value tuple.Value) error {
	who, err := h.allowanceOf(typed)
	if err != nil {
		return err
	}
	if who == newDevices {
		return usage.Errorf("each device has its own copy of the default allowance: name the device")
	}
	if _, err := h.query(ctx, "update Allowances set "+assignment+" where ipaddr = ?", value, tuple.StringValue(who)); err != nil {
		return err
	}
	return h.showAllowance(ctx, who)
}

func (h *Home) showAllowance(ctx context.Context, who string) error {
	if err := h.settle(ctx); err != nil {
		return err
	}
	return h.listAllowances(ctx, output.Table, who)
}

// ListAllowances prints each allowance, what it has used, and whether it will last.
func (h *Home) ListAllowances(ctx context.Context, format output.Format) error {
	return h.listAllowances(ctx, format, "")
}

// listAllowances prints all of them if only is empty.
func (h *Home) listAllowances(ctx context.Context, format output.Format, only string) error {
	const who, bytes, extra, period, action, rate, used, state, resets, forecast, runsOut, paused = 0, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12
	rows, err := h.query(ctx, `
		select ipaddr as who, coalesce(name, ipaddr) as name, bytes, extra, a.period as period, a.action as action, rate, used, state, resets,
		    forecast, iif(runs_out > to_timestamp(0), runs_out, null) as runs_out, iif(paused > now(), paused, null) as paused_until
		from Allowances a left join AllowanceStatus s [partition by who rows 1] on s.who = ipaddr
		where ? in ('', ipaddr) order by lower(coalesce(name, ipaddr)), ipaddr`, tuple.StringValue(only))
	if err != nil {
		return err
	}
	if format != output.Table {
		return output.Print(h.stdout, format, rows)
	}
	var lines [][]string
	restrictive := false
	for row := range rows.Len() {
		size, then := units.FormatSize(rows.Int(row, bytes))+" a "+rows.Text(row, period), rows.Text(row, action)
		if rows.Int(row, extra) != 0 {
			size += " + " + units.FormatSize(rows.Int(row, extra))
		}
		restrictive = restrictive || then != "warn"
		if then == "throttle" {
			then += " to " + units.FormatRate(rows.Int(row, rate))
		}
		line := []string{h.label(rows.Text(row, who)), size, then}
		if rows.IsNull(row, state) {
			lines = append(lines, line)
			continue
		}
		spent, outlook := units.FormatSize(rows.Int(row, used)), "will last"
		if allowed := rows.Int(row, bytes) + rows.Int(row, extra); allowed > 0 {
			spent += fmt.Sprintf(" (%d%%)", int64(100*float64(rows.Int(row, used))/float64(allowed)))
		}
		switch {
		case rows.Text(row, state) == "exceeded":
			outlook = "used up"
		case rows.Text(row, state) == "invalid":
			outlook = "ignored: unknown period or action"
		case !rows.IsNull(row, paused) && rows.Tstamp(row, paused) >= untilResumed.Add(-24*time.Hour): // in any zone
			outlook = "paused"
		case !rows.IsNull(row, paused):
			outlook = "paused until " + h.formatTime(rows.Tstamp(row, paused))
		case !rows.IsNull(row, runsOut):
			outlook = "runs out " + h.formatTime(rows.Tstamp(row, runsOut))
		case rows.Int(row, forecast) > 0:
			outlook += ": on course for " + units.FormatSize(rows.Int(row, forecast))
		}
		lines = append(lines, append(line, spent, h.formatTime(rows.Tstamp(row, resets)), outlook))
	}
	err = h.printTexts("who,allowance,then,used,resets,outlook", lines, "There are no allowances. Set one with: hwcache allowance set WHO 2GB --per day")
	if err != nil || !restrictive {
		return err
	}
	return h.noteEnforcement(ctx)
}
