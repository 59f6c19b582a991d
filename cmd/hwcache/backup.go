package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
)

func newBackupCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "backup [flags] FILE",
		Short: "Copy what a running server stores to a file",
		Long: `Backup copies the persistent tables, the archives, the schemas, the saved automata and
the named streams, as they are at one moment. It does not copy the tokens, or the
rows in the streams' rings.

The server writes FILE itself, on its own machine and as its own user.`,
		Example: "  hwcache backup /mnt/usb/hwcache.backup",
		Args:    cobra.ExactArgs(1),
	}
	return asClient(command, func(ctx context.Context, client *clients.Client, args []string) error {
		path, err := filepath.Abs(args[0])
		if err != nil {
			return err
		}
		if err := client.Backup(ctx, path); err != nil {
			return err
		}
		fmt.Fprintln(command.ErrOrStderr(), "the server wrote", path)
		return nil
	})
}

func newRestoreCommand() *cobra.Command {
	var folder string
	command := &cobra.Command{
		Use:   "restore [flags] FILE",
		Short: "Make a data folder hold what a backup does",
		Long: `Restore checks the backup, and puts it in the data folder. The folder's server must be
stopped. The files that it replaces are kept there under other names.`,
		Example: "  hwcache restore --data /srv/hwcache /mnt/usb/hwcache.backup",
		Args:    cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, args []string) error {
			folder = cmp.Or(folder, os.Getenv("HWCACHE_DATA"), defaultDataFolder())
			if err := cache.Restore(args[0], folder); err != nil {
				return err
			}
			fmt.Fprintln(command.ErrOrStderr(), "restored", folder)
			return nil
		},
	}
	command.Flags().StringVar(&folder, "data", "", "the data `FOLDER` (default $HWCACHE_DATA, or that of serve)")
	return command
}
