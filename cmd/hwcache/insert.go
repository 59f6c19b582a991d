package main

import (
	"context"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/clients/load"
)

func newInsertCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "insert TABLE FILE",
		Short: "Insert the rows of a CSV or JSON Lines file",
		Long: `Insert matches the file's columns to the table's by name, and makes the table from
the file if it is missing. A FILE may be gzipped, and - is standard input.

Rows go in order, and get the time of their arrival. If one is bad, insert stops
and says how many went in.`,
		Example: `  hwcache insert Trades trades.csv
  tail -f events.jsonl | hwcache insert UserEvents -`,
		Args: cobra.ExactArgs(2),
	}
	upsert := command.Flags().Bool("upsert", false, "in a persistent table, replace the rows that have the same keys")
	return asClient(command, func(ctx context.Context, client *clients.Client, args []string) error {
		name, file, err := openInput(args[1])
		if err != nil {
			return err
		}
		defer file.Close()
		return load.File(ctx, client, name, file, load.Options{Table: args[0], Upsert: *upsert, Stderr: command.ErrOrStderr()})
	})
}
