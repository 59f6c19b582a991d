package main

import (
	"context"
	"fmt"
	"net"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/tuple"
)

// untilResumed is the end of a pause that has none.
const untilResumed = tuple.Time(7258118400 * time.Second) // the year 2200

func newAllowanceCommand() *cobra.Command {
	return commandGroup(&cobra.Command{
		Use:   "allowance",
		Short: "Limit how much of the line a device, a person or the household uses",
		Long: `An allowance is so much Internet traffic, download and upload together, for each
day, week or month. WHO is one of:

  a device's name or MAC   that device, with all its addresses
  a person                 their devices together; see 'hwcache device group'
  an IP address            whichever device holds it
  household                all devices together
  default                  each device that is first seen from now on

A SIZE is such as 500MB, 1.5GB or 2GiB.`,
		Example: `  hwcache allowance set tablet 2GB --per day
  hwcache allowance set Alice 20GB --per week --action throttle --rate 2Mbit
  hwcache allowance top-up tablet 500MB
  hwcache allowance list`,
	}, newAllowanceSetCommand(), newAllowanceListCommand(), newAllowanceRemoveCommand(),
		newAllowanceTopUpCommand(), newAllowancePauseCommand(), newAllowanceResumeCommand())
}

func newAllowanceSetCommand() *cobra.Command {
	period, action := choice{allowed: []string{"day", "week", "month"}}, choice{allowed: []string{"warn", "throttle", "block"}}
	var rate string
	command := &cobra.Command{
		Use:   "set [flags] WHO SIZE",
		Short: "Set or change an allowance",
		Long: `A new allowance counts from now. Changing one keeps what it has used, unless --per
changes, and keeps the settings that you do not give.`,
		Example: "  hwcache allowance set tablet 2GB --per day --action block",
		Args:    cobra.RangeArgs(2, 3), // a size may have a space in it
	}
	command.Flags().Var(&period, "per", "how often it starts afresh (default month)")
	command.Flags().Var(&action, "action", "what happens once it is used up (default block)")
	command.Flags().StringVar(&rate, "rate", "", "throttle to this `RATE`, such as 2Mbit or 250kB/s (default 1Mbit)")
	return asHomeClient(command, func(ctx context.Context, h *home, args []string) error {
		bytes, err := parseSize(strings.Join(args[1:], " "))
		if err != nil {
			return err
		}
		columns, values := []string{"bytes", "inherited"}, []tuple.Value{tuple.IntValue(bytes), tuple.BoolValue(false)}
		if rate != "" {
			speed, err := parseRate(rate)
			if err != nil {
				return err
			}
			if action.value != "" && action.value != "throttle" {
				return usagef("--rate goes with --action throttle, not %s", action.value)
			}
			action.value, columns, values = "throttle", append(columns, "rate"), append(values, tuple.IntValue(speed))
		}
		for column, word := range map[string]string{"period": period.value, "action": action.value} {
			if word != "" {
				columns, values = append(columns, column), append(values, tuple.StringValue(word))
			}
		}
		who, err := h.who(args[0])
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
	})
}

// setColumns changes some columns of a row, and makes the row if there is none.
func (h *home) setColumns(ctx context.Context, table, keyColumn, key string, columns []string, values []tuple.Value) error {
	values = append(slices.Clip(values), tuple.StringValue(key))
	result, err := h.client.Exec(ctx, fmt.Sprintf("update %s set %s = ? where %s = ?", table, strings.Join(columns, " = ?, "), keyColumn), values...)
	if err == nil && result.Changed == 0 {
		_, err = h.client.Exec(ctx, fmt.Sprintf("insert into %s (%s, %s) values (%s?)",
			table, strings.Join(columns, ", "), keyColumn, strings.Repeat("?, ", len(columns))), values...)
	}
	return err
}

func newAllowanceRemoveCommand() *cobra.Command {
	command := &cobra.Command{Use: "remove [flags] WHO", Short: "Remove an allowance, and any block that it caused", Args: cobra.ExactArgs(1)}
	return asHomeClient(command, func(ctx context.Context, h *home, args []string) error {
		who, err := h.allowanceOf(args[0])
		if err != nil {
			return err
		}
		if _, err := h.query(ctx, "delete from Allowances where ipaddr = ?", tuple.StringValue(who)); err != nil {
			return err
		}
		h.note("Removed the allowance for %s.", h.label(who))
		return h.settle(ctx)
	})
}

func newAllowanceTopUpCommand() *cobra.Command {
	command := &cobra.Command{Use: "top-up [flags] WHO SIZE", Short: "Add to an allowance until its next reset", Args: cobra.RangeArgs(2, 3)}
	return asHomeClient(command, func(ctx context.Context, h *home, args []string) error {
		bytes, err := parseSize(strings.Join(args[1:], " "))
		if err != nil {
			return err
		}
		return h.adjust(ctx, args[0], "extra += ?", tuple.IntValue(bytes))
	})
}

func newAllowancePauseCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "pause [flags] WHO",
		Short: "Neither count nor enforce an allowance for a while",
		Long:  "Pause lifts an allowance. To cut a device off, use 'hwcache device deny'.",
		Args:  cobra.ExactArgs(1),
	}
	length := command.Flags().String("for", "", "resume after this `TIME`, such as 30m, 2h or 7d (default: until 'allowance resume')")
	return asHomeClient(command, func(ctx context.Context, h *home, args []string) error {
		until := untilResumed
		if *length != "" {
			span, err := parseSpan(*length)
			if err != nil {
				return err
			}
			until = h.now.Add(span)
		}
		return h.adjust(ctx, args[0], "paused = ?", tuple.TstampValue(until))
	})
}

func newAllowanceResumeCommand() *cobra.Command {
	command := &cobra.Command{Use: "resume [flags] WHO", Short: "End a pause", Args: cobra.ExactArgs(1)}
	return asHomeClient(command, func(ctx context.Context, h *home, args []string) error {
		return h.adjust(ctx, args[0], "paused = ?", tuple.TstampValue(0))
	})
}

// allowanceOf is like who, but the allowance must exist.
func (h *home) allowanceOf(typed string) (string, error) {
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
	return "", fmt.Errorf("%s has no allowance; %s", printable(h.label(who)), printable(hint))
}

func (h *home) adjust(ctx context.Context, typed, assignment string, value tuple.Value) error {
	who, err := h.allowanceOf(typed)
	if err != nil {
		return err
	}
	if who == newDevices {
		return usagef("each device has its own copy of the default allowance: name the device")
	}
	if _, err := h.query(ctx, "update Allowances set "+assignment+" where ipaddr = ?", value, tuple.StringValue(who)); err != nil {
		return err
	}
	return h.showAllowance(ctx, who)
}

func (h *home) showAllowance(ctx context.Context, who string) error {
	if err := h.settle(ctx); err != nil {
		return err
	}
	return h.listAllowances(ctx, output.Table, who)
}

func newAllowanceListCommand() *cobra.Command {
	command := &cobra.Command{Use: "list [flags]", Short: "Show each allowance, what it has used, and whether it will last", Args: cobra.NoArgs}
	format := addFormatFlag(command)
	return asHomeClient(command, func(ctx context.Context, h *home, _ []string) error { return h.listAllowances(ctx, *format, "") })
}

// listAllowances prints all of them if only is empty.
func (h *home) listAllowances(ctx context.Context, format output.Format, only string) error {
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
		return h.print(format, rows)
	}
	var lines [][]string
	restrictive := false
	for row := range rows.Len() {
		size, then := formatSize(rows.Int(row, bytes))+" a "+rows.Text(row, period), rows.Text(row, action)
		if rows.Int(row, extra) != 0 {
			size += " + " + formatSize(rows.Int(row, extra))
		}
		restrictive = restrictive || then != "warn"
		if then == "throttle" {
			then += " to " + formatRate(rows.Int(row, rate))
		}
		line := []string{h.label(rows.Text(row, who)), size, then}
		if rows.IsNull(row, state) {
			lines = append(lines, line)
			continue
		}
		spent, outlook := formatSize(rows.Int(row, used)), "will last"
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
			outlook += ": on course for " + formatSize(rows.Int(row, forecast))
		}
		lines = append(lines, append(line, spent, h.formatTime(rows.Tstamp(row, resets)), outlook))
	}
	err = h.printTexts("who,allowance,then,used,resets,outlook", lines, "There are no allowances. Set one with: hwcache allowance set WHO 2GB --per day")
	if err != nil || !restrictive {
		return err
	}
	return h.noteEnforcement(ctx)
}
