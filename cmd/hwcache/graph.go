package main

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/dataflow"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/internal/replay"
	"github.com/hwcache/hwcache/internal/status"
)

func newGraphCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "graph [flags] [STEP...]",
		Short: "Show what feeds what, and how soon each output answers",
		Long: `Graph prints the flow of events through topics, automata and continuous queries.
For each automaton and query it predicts, from windows and measured processing times:

  output latency   from the oldest event that an answer is made from, to the answer
  complexity       the part of that which goes on taking in events
  reactivity       from the event that sets an answer off, to the answer

With no steps it asks a server. With steps, which are those of hwcache run, it needs none.`,
		Example: `  hwcache graph
  hwcache graph --format dot queries.cql alerts.gapl home.pcapng | dot -Tsvg > graph.svg`,
	}
	format := command.Flags().String("format", "text", "the `FORMAT`: text or dot")
	netFlow := command.Flags().Bool("netflow", false, "read UDP in captures as NetFlow or IPFIX exports")
	show := func(status clients.Status) error {
		render := (*dataflow.Graph).Text
		if *format == "dot" {
			render = (*dataflow.Graph).DOT
		}
		_, err := io.WriteString(command.OutOrStdout(), render(dataflow.New(status)))
		return err
	}
	fromServer := asClient(command, func(ctx context.Context, client *clients.Client, _ []string) error {
		status, err := client.Status(ctx)
		if err != nil {
			return err
		}
		return show(status)
	}).RunE
	command.RunE = func(command *cobra.Command, steps []string) error {
		switch {
		case !slices.Contains([]string{"text", "dot"}, *format):
			return usagef("the formats are text and dot")
		case len(steps) == 0:
			return fromServer(command, nil)
		case command.Flags().Changed("server"):
			return usagef("give either steps or --server")
		default:
			return explainReplay(command, graphSteps(command, steps, *netFlow, show))
		}
	}
	return command
}

// graphSteps takes the steps without printing their results, and shows the status that they leave.
func graphSteps(command *cobra.Command, steps []string, netFlow bool, show func(clients.Status) error) error {
	r, err := replay.Open(command.Context(), steps)
	if err != nil {
		return err
	}
	defer r.Close()
	var showErr error
	err = r.Run(command.Context(), replay.Options{
		NetFlow: netFlow, Results: output.NewWriter(io.Discard, output.JSONL), Messages: command.ErrOrStderr(),
		Inspect: func(final cache.Status) { showErr = show(status.Of(final)) },
	})
	return errors.Join(err, showErr)
}
