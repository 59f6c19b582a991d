package main

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/internal/clients/doctor"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/internal/wire"
)

// setupName is the file in which serve leaves its sources for doctor, who needs them most when it has failed to start.
const setupName = "setup.json"

func newDoctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor [flags]",
		Short: "Explain why the numbers are empty or low",
		Long: `Doctor checks the server, its storage and clock, and this machine's interfaces and
firewall, and says what to do about each problem. It compares what is counted with
the interfaces' own counters for a few seconds, so run it during a download.
It changes nothing, and exits with 1 if it finds a problem.`,
		Example: `  sudo hwcache doctor
  hwcache doctor --interface br-lan`,
		Args: cobra.NoArgs,
	}
	server := addServerFlags(command)
	var given doctor.Setup
	command.Flags().StringArrayVar(&given.Interfaces, "interface", nil, "check the interface `NAME`, in place of the server's sources; may be repeated")
	command.Flags().BoolVar(&given.Conntrack, "conntrack", false, "check the connection tracker, in place of the server's sources")
	format := command.Flags().String("format", "text", "the `FORMAT`: text or jsonl")
	command.RunE = func(command *cobra.Command, _ []string) error {
		printFinding := map[string]func(io.Writer, doctor.Finding){"text": printFindingText, "jsonl": printFindingJSON}[*format]
		if printFinding == nil {
			return usagef("the formats are text and jsonl")
		}
		patient := findPatient(command.Context(), server)
		if patient.Client != nil {
			defer patient.Client.Close()
		}
		if len(given.Interfaces) > 0 || given.Conntrack {
			patient.Setup = &given
		}
		var err error
		doctor.Examine(command.Context(), patient, func(finding doctor.Finding) {
			if command.Context().Err() == nil {
				printFinding(command.OutOrStdout(), finding)
			}
			if finding.Verdict == doctor.Problem {
				err = errReported
			}
		})
		return cmp.Or(context.Cause(command.Context()), err)
	}
	return command
}

// findPatient looks where other client commands do, and failing that takes a folder where a server has been.
func findPatient(ctx context.Context, server *serverFlags) (patient doctor.Patient) {
	ctx, cancel := context.WithTimeout(ctx, 15*time.Second)
	defer cancel()
	patient.Client, patient.Absence = server.dial(ctx)

	folders := localFolders()
	if address := cmp.Or(server.server, os.Getenv("HWCACHE_SERVER")); address != "" {
		if info, err := os.Stat(address); err == nil && info.IsDir() {
			folders = []string{address}
		} else if folders = nil; wire.IsSocketPath(address) && !strings.Contains(address, "://") {
			folders = []string{filepath.Dir(address)}
		}
	}
	for _, folder := range folders {
		if patient.Client != nil && len(folders) > 1 && !isServed(ctx, folder) {
			continue
		}
		text, err := os.ReadFile(filepath.Join(folder, setupName))
		if setup := new(doctor.Setup); err == nil && json.Unmarshal(text, setup) == nil {
			patient.Folder, patient.Setup = folder, setup
			break
		}
		if _, err := os.Stat(folder); err == nil && patient.Folder == "" {
			patient.Folder = folder
		}
	}
	return patient
}

func isServed(ctx context.Context, folder string) bool {
	client, err := (&serverFlags{server: filepath.Join(folder, socketName)}).dial(ctx)
	return err == nil && client.Close() == nil
}

func printFindingText(out io.Writer, f doctor.Finding) {
	fmt.Fprintf(out, "%-8s %-11s %s\n", f.Verdict, f.Check, output.AppendPrintable(nil, f.Text))
	if f.Advice != "" {
		fmt.Fprintf(out, "%-20s %s\n", "", output.AppendPrintable(nil, f.Advice))
	}
}

func printFindingJSON(out io.Writer, f doctor.Finding) { _ = json.NewEncoder(out).Encode(f) }

// setupPart records the server's sources before any of them can fail.
type setupPart struct{ sources *sourceFlags }

func (*setupPart) addFlags(*pflag.FlagSet) {}

func (p *setupPart) start(_ context.Context, s *service) error {
	enforce, _ := s.flags.GetBool("enforce")
	text, _ := json.Marshal(doctor.Setup{
		Interfaces: p.sources.interfaces, Conntrack: p.sources.conntrack, NetFlow: p.sources.netflow != "off",
		Enforce: enforce, Network: doctor.Network(),
	})
	path := filepath.Join(s.folder, setupName)
	if old, _ := os.ReadFile(path); !bytes.Equal(old, text) {
		if err := os.WriteFile(path, text, 0o600); err != nil {
			s.log.Warn("cannot leave the server's sources for doctor", "error", err)
		}
	}
	return nil
}
