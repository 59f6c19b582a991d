package doctor

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"time"

	"github.com/hwcache/hwcache/internal/cli/locate"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/server/endpoint"
)

const findTimeout = 15 * time.Second

// Find looks where other client commands do, and failing that takes a folder where a server has been.
func Find(ctx context.Context, target locate.Target) (subject Subject) {
	ctx, cancel := context.WithTimeout(ctx, findTimeout)
	defer cancel()
	subject.Client, subject.DialError = target.Dial(ctx)
	folders := target.Folders()
	if served := target.ServedFolder(ctx); served != "" {
		folders = []string{served}
	}
	for _, folder := range folders {
		if setup := endpoint.ReadSetup(folder); setup != nil {
			subject.Folder, subject.Setup = folder, setup
			break
		}
		if _, err := os.Stat(folder); err == nil && subject.Folder == "" {
			subject.Folder = folder
		}
	}
	return subject
}

// Print writes a finding as an object of JSON Lines, or else as lines for a person.
func (f Finding) Print(out io.Writer, format output.Format) {
	if format == output.JSONL {
		_ = json.NewEncoder(output.PrintableJSON(out)).Encode(f)
		return
	}
	fmt.Fprintf(out, "%-8s %-11s %s\n", f.Verdict, f.Check, output.Printable(f.Text))
	if f.Advice != "" {
		fmt.Fprintf(out, "%-20s %s\n", "", output.Printable(f.Advice))
	}
}
