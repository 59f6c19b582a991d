package main

import (
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/internal/cli/remote"
	"github.com/hwcache/hwcache/internal/cli/settings"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/server/live"
	"github.com/hwcache/hwcache/internal/server/service"
)

// addFormatFlag offers table, jsonl and, where all rows have the same columns, csv.
func addFormatFlag(command *cobra.Command, format *output.Format, formats ...output.Format) {
	if len(formats) == 0 {
		formats = []output.Format{output.Table, output.CSV, output.JSONL}
	}
	*format = output.Table
	command.Flags().Var(settings.OneOf(format, formats...), "format", "how to print results")
}

func addFollowFlags(command *cobra.Command, options *remote.Follower) {
	addFormatFlag(command, &options.Format)
	command.Flags().Uint64VarP(&options.Count, "count", "n", 0, "stop following after `N` rows or sends")
}

func addNetFlowFlag(command *cobra.Command, on *bool) {
	command.Flags().BoolVar(on, "netflow", false, "read UDP in captures as NetFlow or IPFIX exports")
}

func addSourceFlags(command *cobra.Command, sources *live.Sources) {
	flagSection(command, "Live sources", func(flags *pflag.FlagSet) {
		flags.StringArrayVar(&sources.Interfaces, "interface", nil, "capture on this network `INTERFACE`, or with auto on every LAN; may be repeated")
		flags.BoolVar(&sources.Conntrack, "conntrack", false, "take Flows from the kernel's connection tracker, and not from capture")
		flags.Var(&sources.NetFlow, "netflow", "collect NetFlow v5, v9 and IPFIX on this UDP `ADDRESS`")
		flags.Var((*settings.Path)(&sources.Leases), "leases", "take Leases from this DHCP server's lease `FILE`, and not from capture")
		flags.BoolVar(&sources.NoBrowsing, "no-browsing", false, "record no names of sites: Urls and Dns stay empty (Flows still has addresses)")
	})
}

// addLogFlags adds the flags for logging. Call newService after the flags have been parsed.
func addLogFlags(command *cobra.Command) (newService func() *service.Service) {
	format, level := "text", "info"
	flagSection(command, "The log, on standard error", func(flags *pflag.FlagSet) {
		flags.Var(settings.OneOf(&format, "text", "json"), "log-format", "how to write it")
		flags.Var(settings.OneOf(&level, "debug", "info", "warn", "error"), "log-level", "the least that is logged")
	})
	return func() *service.Service {
		signal.Ignore(syscall.SIGPIPE) // a service must survive the exit of whatever reads its log
		var minLevel slog.Level
		_ = minLevel.UnmarshalText([]byte(level)) // the flag accepts only valid names
		options := &slog.HandlerOptions{Level: minLevel}
		var handler slog.Handler = slog.NewTextHandler(command.ErrOrStderr(), options)
		if format == "json" {
			handler = slog.NewJSONHandler(output.PrintableJSON(command.ErrOrStderr()), options)
		}
		return &service.Service{Version: version(), Log: slog.New(handler), Stdout: command.OutOrStdout()}
	}
}

// openInput opens a file, or standard input for "-". It also returns the name to use in messages.
func openInput(path string) (name string, file *os.File, err error) {
	if path == "-" {
		return "stdin", os.Stdin, nil
	}
	file, err = os.Open(path)
	return path, file, err
}
