package bench

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/data/output"
)

// Run takes the chosen measurements, or all if none is chosen, and prints each as
// it ends. It returns a summary of them.
func Run(ctx context.Context, chosen []string, period time.Duration, out io.Writer, format output.Format) (verdict string, err error) {
	report := NewReport(out, format)
	for _, m := range Measurements() {
		if len(chosen) > 0 && !slices.Contains(chosen, m.Name) {
			continue
		}
		var results []Result
		err := m.Take(ctx, period, func(result Result) { results = append(results, result) })
		if ctx.Err() != nil {
			return "", ctx.Err()
		}
		if err != nil {
			return "", fmt.Errorf("measuring %s: %w", m.Name, err)
		}
		if err := report.Add(m, results); err != nil {
			return "", err
		}
	}
	return report.Verdict(), nil
}
