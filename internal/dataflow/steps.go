package dataflow

import (
	"context"
	"io"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/internal/replay"
	"github.com/hwcache/hwcache/internal/status"
)

// OfSteps takes the steps of hwcache run without printing their results, and returns the
// graph that they leave. There may be both a graph and an error, if a statement failed.
func OfSteps(ctx context.Context, steps []string, netFlow bool, stderr io.Writer) (graph *Graph, err error) {
	r, err := replay.Open(ctx, steps)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	err = r.Run(ctx, replay.Options{
		NetFlow: netFlow, Results: output.NewWriter(io.Discard, output.JSONL), Messages: stderr,
		Inspect: func(final cache.Status) { graph = New(status.Of(final)) },
	})
	return graph, err
}
