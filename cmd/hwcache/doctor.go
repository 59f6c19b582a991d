package main

import (
	"cmp"
	"context"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/cli/doctor"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/server/endpoint"
)

func newDoctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor",
		Short: "Explain why the numbers are empty or low",
		Long: `Doctor checks the server, its storage and clock, and this machine's interfaces and
firewall, and says what to do about each problem. It compares what is counted with
the interfaces' own counters for a few seconds, so run it during a download.
It changes nothing, and exits with 1 if it finds a problem.`,
		Example: `  sudo hwcache doctor
  hwcache doctor --interface auto`,
		Args: cobra.NoArgs,
	}
	var given endpoint.Setup
	var format output.Format
	addFormatFlag(command, &format, output.Table, output.JSONL)
	command.Flags().StringArrayVar(&given.Interfaces, "interface", nil, "check this `INTERFACE`, in place of the server's sources; may be repeated")
	command.Flags().BoolVar(&given.Conntrack, "conntrack", false, "check the connection tracker, in place of the server's sources")
	addServerFlags(command)
	command.RunE = func(command *cobra.Command, _ []string) error {
		subject := doctor.Find(command.Context(), targetOf(command))
		if subject.Client != nil {
			defer subject.Client.Close()
		}
		if len(given.Interfaces) > 0 || given.Conntrack {
			subject.Setup = &given
		}
		var err error
		doctor.Examine(command.Context(), subject, func(finding doctor.Finding) {
			if command.Context().Err() == nil {
				finding.Print(command.OutOrStdout(), format)
			}
			if finding.Verdict == doctor.Problem {
				err = output.ErrReported
			}
		})
		return cmp.Or(context.Cause(command.Context()), err)
	}
	return command
}
