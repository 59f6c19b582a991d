package main

import (
	"cmp"
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/cli/dataflow"
	"github.com/hwcache/hwcache/internal/cli/settings"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

func newGraphCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "graph [STEP]...",
		Short: "Show what feeds what, and how soon each output answers",
		Long: `Graph prints the flow of events through topics, automata and continuous queries.
For each automaton and query it predicts, from windows and measured processing times:

  output latency   from the oldest event that an answer is made from, to the answer
  complexity       the part of that which goes on taking in events
  reactivity       from the event that sets an answer off, to the answer

With no steps it asks a server. With steps, which are those of hwcache run, it needs none.`,
		Example: `  hwcache graph
  hwcache graph --format dot tables.cql scans.gapl home.pcapng | dot -Tsvg > graph.svg`,
	}
	format, netFlow := "text", false
	command.Flags().Var(settings.OneOf(&format, "text", "dot"), "format", "how to print the graph")
	addNetFlowFlag(command, &netFlow)
	show := func(graph *dataflow.Graph) error {
		render := graph.Text
		if format == "dot" {
			render = graph.DOT
		}
		_, err := io.WriteString(command.OutOrStdout(), render())
		return err
	}
	fromServer := asClient(command, func(ctx context.Context, client *clients.Client, _ []string) error {
		status, err := client.Status(ctx)
		if err != nil {
			return err
		}
		return show(dataflow.New(status))
	}).RunE
	command.RunE = func(command *cobra.Command, steps []string) error {
		if len(steps) == 0 {
			return fromServer(command, nil)
		}
		if command.Flags().Changed("server") {
			return diag.Usagef("give either steps or --server")
		}
		graph, err := dataflow.OfSteps(command.Context(), steps, netFlow, command.ErrOrStderr())
		if graph == nil {
			return err
		}
		return cmp.Or(show(graph), err)
	}
	return command
}
