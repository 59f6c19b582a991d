package home

import (
	"context"
	"strings"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/tuple"
)

// ListRestrictions prints a line for each restriction that is in force, or would be if the server enforced.
func (h *Home) ListRestrictions(ctx context.Context, format output.Format) error {
	view, err := h.model.Read(ctx)
	if err != nil {
		return err
	}
	if format != output.Table {
		return export(h, format, "who,action,rate,reason,since,until,detail", view.Restrictions, func(r model.Restriction) []tuple.Value {
			text := tuple.StringValue
			return []tuple.Value{text(r.Who), text(r.Action), tuple.IntValue(r.Rate), text(r.Reason), timeOrNull(r.Since), timeOrNull(r.Until), text(r.Text)}
		})
	}
	err = printTable(h, "who,action,reason,since,until,macs", view.Restrictions, func(r model.Restriction) []string {
		var macs []string
		if kind := model.KindOf(r.Who); kind == model.KindDevice || kind == model.KindPerson { // the firewall matches the others without a MAC
			for _, d := range view.Members(r.Who) {
				macs = append(macs, d.MAC)
			}
		}
		reason := r.Text
		if !strings.Contains(reason, r.Reason) {
			reason = r.Reason + ": " + reason
		}
		return []string{r.Label, formatAction(r.Action, r.Rate), reason, view.FormatTime(r.Since), view.FormatTime(r.Until), strings.Join(macs, " ")}
	}, "Nobody is blocked or throttled.")
	if err != nil {
		return err
	}
	if len(view.Restrictions) > 0 {
		h.noteZone(view)
	}
	return h.noteEnforcement(ctx)
}

// noteEnforcement says so if the firewall is not doing what the tables ask.
func (h *Home) noteEnforcement(ctx context.Context) error {
	switch enforcement, err := h.model.Enforcement(ctx); {
	case err != nil:
		return err
	case enforcement.DryRun:
		h.note("Nothing is blocked or throttled until the server runs with --enforce.")
	case enforcement.Problem != "":
		output.Warn(h.stderr, enforcement.Problem)
	}
	return nil
}
