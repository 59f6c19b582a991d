package home

import (
	"context"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/tuple"
)

// ChangeSchedule sets, pauses or resumes schedules, and prints them.
func (h *Home) ChangeSchedule(ctx context.Context, name string, change model.ScheduleChange) error {
	ids, err := h.model.ChangeSchedule(ctx, name, change)
	if err != nil {
		return err
	}
	view, err := h.model.Read(ctx)
	if err != nil {
		return err
	}
	changed := slices.DeleteFunc(slices.Clone(view.Schedules), func(s model.Schedule) bool { return !slices.Contains(ids, s.ID) })
	for _, s := range changed {
		h.noteCoverage(view, s.Who)
	}
	return h.printSchedules(ctx, view, changed)
}

// RemoveSchedule removes schedules, and says which.
func (h *Home) RemoveSchedule(ctx context.Context, name string, choice model.ScheduleChoice) error {
	removed, err := h.model.RemoveSchedule(ctx, name, choice)
	if err != nil {
		return err
	}
	for _, s := range removed {
		h.note("Removed the schedule %s of %s.", s.Name, s.Label)
	}
	return nil
}

// ListSchedules prints each schedule, and when it next begins or ends.
func (h *Home) ListSchedules(ctx context.Context, format output.Format) error {
	view, err := h.model.Read(ctx)
	if err != nil {
		return err
	}
	if format == output.Table {
		return h.printSchedules(ctx, view, view.Schedules)
	}
	return export(h, format, "name,who,from,to,days,action,rate,active,starts,ends,paused_until", view.Schedules, func(s model.Schedule) []tuple.Value {
		text := tuple.StringValue
		return []tuple.Value{text(s.Name), text(s.Who), text(s.From), text(s.To), text(strings.Join(s.Days, " ")), text(s.Action), tuple.IntValue(s.Rate),
			tuple.BoolValue(s.Active), timeOrNull(s.Starts), timeOrNull(s.Ends), pauseEnd(s.Pause)}
	})
}

func (h *Home) printSchedules(ctx context.Context, view *model.View, schedules []model.Schedule) error {
	err := printTable(h, "name,who,from,to,days,action,now", schedules, func(s model.Schedule) []string {
		now := "next " + view.FormatTime(s.Starts)
		switch {
		case s.Active:
			now = "on" + view.Until(s.Ends)
		case s.Paused:
			now = "paused" + view.Until(s.PausedUntil)
		case s.Starts.IsZero():
			now = "not in force: its terms are wrong, or the clock is not set"
		}
		return []string{s.Name, s.Label, s.From, s.To, model.FormatDays(s.Days), formatAction(s.Action, s.Rate), now}
	}, "There are no schedules. Set one with: hwcache schedule set bedtime WHO --from 21:00 --to 07:00")
	if err != nil || len(schedules) == 0 {
		return err
	}
	h.note("It is now %s for the household.", view.Now.In(view.Zone).Format("Mon 15:04 MST"))
	if slices.ContainsFunc(schedules, func(s model.Schedule) bool { return s.Action != model.ActionFree }) {
		return h.noteEnforcement(ctx)
	}
	return nil
}
