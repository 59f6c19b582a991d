package main

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/cli/locate"
	"github.com/hwcache/hwcache/internal/cli/remote"
)

func newBackupCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "backup FILE",
		Short: "Copy what a running server stores to a file",
		Long: `Backup copies the persistent tables, the schemas, the saved automata and the named
streams, as they are at one moment, and then the archives. It does not copy the
tokens, or the rows in the streams' rings.

FILE must not exist. A server that is reached over TCP writes it on its own machine,
and as its own user.`,
		Example: "  hwcache backup monday.backup",
		Args:    cobra.ExactArgs(1),
	}
	return asClient(command, func(ctx context.Context, client *clients.Client, args []string) error {
		path, err := filepath.Abs(args[0])
		if err != nil {
			return err
		}
		if err := remote.Backup(ctx, client, path, targetOf(command).ServedFolder(ctx)); err != nil {
			return err
		}
		fmt.Fprintln(command.ErrOrStderr(), "wrote", path)
		return nil
	})
}

func newRestoreCommand() *cobra.Command {
	var folder, config string
	command := &cobra.Command{
		Use:   "restore FILE",
		Short: "Make a data folder hold what a backup does",
		Long: `Restore checks the backup, and puts it in the data folder. The folder's server must be
stopped. The files that it replaces are kept there under other names.`,
		Example: "  hwcache restore --data restored monday.backup",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			setup, err := locate.ThisMachine().Setup(config)
			if err != nil {
				return err
			}
			folder = cmp.Or(folder, setup.Folder)
			if err := cache.Restore(args[0], folder); err != nil {
				return err
			}
			fmt.Fprintln(command.ErrOrStderr(), "restored", folder)
			return nil
		},
	}
	command.Flags().StringVar(&folder, "data", "", "the data `FOLDER` (default that of serve)")
	command.Flags().StringVar(&config, "config", "", "take the data folder from this config `FILE` (default that of serve)")
	completesAs(command.Flags(), "config", "FILE.toml")
	return command
}
