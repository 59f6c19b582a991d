package dataflow

import (
	"context"
	"io"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/cli/replay"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/rpc"
)

// OfSteps runs the steps of hwcache run without printing their results, and returns the
// final graph. It returns both a graph and an error if a statement failed.
func OfSteps(ctx context.Context, steps []string, netFlow bool, stderr io.Writer) (graph *Graph, err error) {
	r, err := replay.Open(ctx, steps)
	if err != nil {
		return nil, err
	}
	defer r.Close()
	err = r.Run(ctx, replay.Options{
		NetFlow: netFlow, Results: io.Discard, Format: output.JSONL, Messages: stderr,
		Inspect: func(final cache.Status) { graph = New(rpc.StatusOf(final)) },
	})
	return graph, err
}
