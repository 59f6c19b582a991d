package home

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/units"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/tuple"
)

// ChangeAllowance sets, tops up, pauses or resumes allowances, and prints all those of their who.
func (h *Home) ChangeAllowance(ctx context.Context, typed string, change model.AllowanceChange) error {
	ids, err := h.model.ChangeAllowance(ctx, typed, change)
	if err != nil {
		return err
	}
	view, all, err := h.model.Allowances(ctx)
	if err != nil {
		return err
	}
	var who string
	if i := slices.IndexFunc(all, func(a model.Allowance) bool { return a.ID == ids[0] }); i >= 0 {
		who = all[i].Who
	}
	if change.Bytes != nil || change.Seconds != nil {
		h.noteCoverage(view, who)
	}
	return h.printAllowances(ctx, view, slices.DeleteFunc(slices.Clone(all), func(a model.Allowance) bool { return a.Who != who }))
}

// noteCoverage says so if a who covers less than its user may think.
func (h *Home) noteCoverage(view *model.View, who string) {
	switch kind, members := model.KindOf(who), view.Members(who); {
	case kind == model.KindDevice && len(members) == 0:
		h.note("No device with that MAC has been seen yet.")
	case kind == model.KindLine && !view.IsLine(who):
		h.note("No such line has been seen yet; 'hwcache history --by line' shows those that have.")
	case kind == model.KindNetwork && len(members) == 0:
		h.note("No device has been seen on that network yet.")
	case kind == model.KindAddress && len(members) == 1 && members[0].MAC != who:
		h.note("This limits one address. To limit %s on all its addresses, give its name or MAC.", members[0].Label)
	}
}

// RemoveAllowance removes allowances, and says which.
func (h *Home) RemoveAllowance(ctx context.Context, typed string, choice model.AllowanceChoice) error {
	removed, err := h.model.RemoveAllowance(ctx, typed, choice)
	if err != nil {
		return err
	}
	for _, a := range removed {
		h.note("Removed %s.", a.Title())
	}
	return nil
}

// ListAllowances prints each allowance, what it has used, and whether it will last.
func (h *Home) ListAllowances(ctx context.Context, format output.Format) error {
	view, all, err := h.model.Allowances(ctx)
	if err != nil {
		return err
	}
	if format != output.Table {
		return export(h, format, "who,name,bytes,extra,period,action,rate,used,state,resets,forecast,runs_out,paused_until,id,unit,outlook", all, exactAllowance)
	}
	return h.printAllowances(ctx, view, all)
}

func exactAllowance(a model.Allowance) []tuple.Value {
	text, integer := tuple.StringValue, tuple.IntValue
	name, status := a.Who, make([]tuple.Value, 5)
	if a.Status != nil {
		name, status = a.Name, []tuple.Value{integer(a.Used), text(a.State), timeOrNull(a.Resets), integer(a.Forecast), timeOrNull(a.RunsOut)}
	}
	terms := []tuple.Value{text(a.Who), text(name), integer(a.Bytes), integer(a.Extra), text(a.Period), text(a.Action), integer(a.Rate)}
	return append(append(terms, status...), pauseEnd(a.Pause), text(a.ID), text(a.Unit), text(string(a.Outlook)))
}

func pauseEnd(p model.Pause) tuple.Value {
	if !p.Paused {
		return tuple.Value{}
	}
	return timeOrNull(cmp.Or(p.PausedUntil, model.UntilResumed()))
}

func (h *Home) printAllowances(ctx context.Context, view *model.View, allowances []model.Allowance) error {
	err := printTable(h, "who,allowance,then,used,resets,outlook", allowances, func(a model.Allowance) []string {
		size := a.Format(a.Bytes) + " a " + a.Period
		if a.Extra != 0 {
			size += " + " + a.Format(a.Extra)
		}
		line := []string{a.Label, size, formatAction(a.Action, a.Rate)}
		if a.Status == nil {
			return append(line, "", "", a.OutlookText)
		}
		used := a.Format(a.Used)
		if allowed := a.Bytes + a.Extra; allowed > 0 {
			used += fmt.Sprintf(" (%d%%)", int64(100*float64(a.Used)/float64(allowed)))
		}
		return append(line, used, view.FormatTime(a.Resets), a.OutlookText)
	}, "There are no allowances. Set one with: hwcache allowance set WHO 2GB --per day")
	if len(allowances) > 0 {
		h.noteZone(view)
	}
	if err != nil || !slices.ContainsFunc(allowances, func(a model.Allowance) bool { return a.Action != model.ActionWarn }) {
		return err
	}
	return h.noteEnforcement(ctx)
}

func formatAction(action string, rate int64) string {
	if action == model.ActionThrottle {
		return action + " to " + units.FormatRate(rate)
	}
	return action
}
