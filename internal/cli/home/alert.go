package home

import (
	"context"
	"fmt"
)

// TestAlerts sends a test message to each notifier, and fails if any does not take it.
func (h *Home) TestAlerts(ctx context.Context) error {
	results, err := h.model.TestAlerts(ctx)
	failures := 0
	for _, r := range results {
		if r.Error == "" {
			h.note("--%s: %s took the test.", r.Name, r.To)
		} else {
			h.note("--%s: %s did not take the test: %s", r.Name, r.To, r.Error)
			failures++
		}
	}
	if failures > 0 {
		return fmt.Errorf("%d of %d tests were not delivered", failures, len(results))
	}
	return err
}
