package home

import (
	"context"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/tuple"
)

// ListRequests prints each device's latest request for more.
func (h *Home) ListRequests(ctx context.Context, format output.Format) error {
	view, err := h.model.Read(ctx)
	if err != nil {
		return err
	}
	requests, err := h.model.Requests(ctx, view)
	if err != nil {
		return err
	}
	if format != output.Table {
		return export(h, format, "id,macaddr,name,person,asked,state,note,answer", requests, func(r model.Request) []tuple.Value {
			text := tuple.StringValue
			return []tuple.Value{text(r.ID), text(r.MAC), text(r.Label), text(r.Person), timeOrNull(r.Asked), text(r.State), text(r.Note), text(r.Answer)}
		})
	}
	return printTable(h, "device,person,asked,state,note", requests, func(r model.Request) []string {
		return []string{r.Label, r.Person, view.FormatTime(r.Asked), r.State, r.Note}
	}, "Nobody has asked for more lately.")
}

// GrantRequest gives what a request needs, and says what that was.
func (h *Home) GrantRequest(ctx context.Context, typed string, grant model.Grant) error {
	r, err := h.model.GrantRequest(ctx, typed, grant)
	if err == nil {
		h.note("%s has been granted %s.", r.Label, r.Answer)
	}
	return err
}

// DeclineRequest says no to a request.
func (h *Home) DeclineRequest(ctx context.Context, typed string) error {
	r, err := h.model.DeclineRequest(ctx, typed)
	if err == nil {
		h.note("The request of %s is declined.", r.Label)
	}
	return err
}
