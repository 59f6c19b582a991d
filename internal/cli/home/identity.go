package home

import (
	"context"
	"strings"

	"github.com/hwcache/hwcache/internal/household/model"
)

// Merge makes one device's MAC a further one of another.
func (h *Home) Merge(ctx context.Context, typed, into string) error {
	key, err := h.model.MergeDevice(ctx, typed, model.Merge{Into: into})
	if err != nil {
		return err
	}
	view, err := h.model.Read(ctx)
	if err != nil {
		return err
	}
	for _, d := range view.Members(key) {
		h.note("%s now has the MACs %s and %s.", d.Label, d.MAC, strings.Join(d.Merged, " and "))
	}
	return nil
}

// Unmerge undoes Merge for one MAC.
func (h *Home) Unmerge(ctx context.Context, mac string) error {
	if err := h.model.Unmerge(ctx, mac); err != nil {
		return err
	}
	h.note("%s is a device of its own from when it is next seen.", mac)
	return nil
}

// about says what helps to recognise a device.
func about(d *model.Device) string {
	var marks []string
	if d.New {
		marks = append(marks, "new")
	}
	if d.Maker != "" {
		marks = append(marks, d.Maker)
	}
	if d.RandomMAC {
		marks = append(marks, "random MAC")
	}
	return strings.Join(marks, ", ")
}

// suggestMerges gives MACs in its commands, since a name that a device chose must not reach a shell.
func (h *Home) suggestMerges(view *model.View) {
	for _, d := range view.Devices {
		if d.SameAs != "" {
			h.note("%s may be %s with a new MAC. If so: hwcache device merge %s %s", d.Label, view.Label(d.SameAs), d.MAC, d.SameAs)
		}
	}
}
