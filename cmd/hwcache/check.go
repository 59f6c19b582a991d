package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/gapl"
	"github.com/hwcache/hwcache/internal/replay"
	"github.com/hwcache/hwcache/tuple"
)

func newCheckCommand() *cobra.Command {
	var listing bool
	command := &cobra.Command{
		Use:   "check [flags] [SCRIPT.cql]... AUTOMATON.gapl...",
		Short: "Compile automata without running them",
		Long: `Check compiles each automaton and reports its first mistake. It prints nothing if all is well.

The standard tables are known. For others, name the scripts that create them first:
their create and drop statements run on an empty cache, and the rest are only parsed.`,
		Example: `  hwcache check alerts.gapl
  hwcache check --bytecode tables.cql alerts.gapl`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(command *cobra.Command, files []string) error {
			listings := io.Discard
			if listing {
				listings = command.OutOrStdout()
			}
			return checkFiles(command.Context(), files, listings, command.ErrOrStderr())
		},
	}
	command.Flags().BoolVar(&listing, "bytecode", false, "list each automaton's instructions")
	return command
}

func checkFiles(ctx context.Context, files []string, listings, problems io.Writer) error {
	tables, err := cache.Open(cache.Options{})
	if err != nil {
		return err
	}
	defer tables.Close()

	var outcome error
	for _, file := range files {
		if err := checkFile(ctx, tables, file, listings); err != nil {
			fmt.Fprintln(problems, replay.Describe(err))
			outcome = errReported
		}
	}
	return outcome
}

func checkFile(ctx context.Context, tables *cache.Cache, file string, listings io.Writer) error {
	text, err := os.ReadFile(file)
	if err != nil {
		return err
	}
	switch strings.ToLower(filepath.Ext(file)) {
	case ".cql", ".sql", ".rc":
		return defineTables(ctx, tables, file, string(text))
	}
	program, err := gapl.Compile(file, string(text), tables)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(listings, "# %s\n%s", file, program.Listing())
	return err
}

// defineTables runs the statements of a script that say which tables there are.
func defineTables(ctx context.Context, tables *cache.Cache, file, script string) error {
	var problems []error
	for statement, err := range tables.Script(file, script) {
		if err == nil && (statement.Kind() == "create" || statement.Kind() == "drop") {
			_, err = statement.Run(ctx, nil, func(*tuple.Batch) error { return nil })
		}
		problems = append(problems, err)
	}
	return errors.Join(problems...)
}
