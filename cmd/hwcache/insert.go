package main

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/cli/remote"
	"github.com/hwcache/hwcache/internal/cli/settings"
)

func newInsertCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "insert TABLE FILE...",
		Short: "Insert the rows of CSV or JSON Lines files",
		Long: `Insert matches each file's columns to the table's by name, and makes the table from
the first file if it is missing. A FILE may be gzipped, and - is standard input.

A table that is made from a file with times keeps them. Such a table gets the rows
of all the files in order of time. If a row is bad, insert stops and says how many went in.`,
		Example: `  hwcache insert Trades monday.csv tuesday.csv
  tail -f events.jsonl | hwcache insert UserEvents -`,
		Args: cobra.MinimumNArgs(2),
	}
	var options remote.LoadOptions
	var rows rowFlags
	command.Flags().BoolVar(&options.Upsert, "upsert", false, "in a persistent table, replace the rows that have the same keys")
	command.Flags().Var((*settings.Duration)(&options.Lateness), "lateness", "make a table that takes rows up to this `DURATION` out of order (default 5s, or 1h for an old file)")
	rows.add(command)
	return asClient(command, func(ctx context.Context, client *clients.Client, args []string) error {
		var files []remote.File
		var inputs []*os.File
		for _, path := range args[1:] {
			name, file, err := openInput(path)
			if err != nil {
				return err
			}
			defer file.Close()
			files, inputs = append(files, remote.File{Name: name, Content: file}), append(inputs, file)
		}
		closeBadRows, err := rows.openBadRows(inputs)
		if err != nil {
			return err
		}
		options.Table, options.Rows, options.Stderr = args[0], rows.options, command.ErrOrStderr()
		return cmp.Or(remote.Load(ctx, client, files, options), closeBadRows())
	})
}
