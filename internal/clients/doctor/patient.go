package doctor

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/hwcache/hwcache/internal/locate"
	"github.com/hwcache/hwcache/internal/output"
)

const (
	setupName   = "setup.json"
	findTimeout = 15 * time.Second
)

// Leave writes the setup to a data folder, unless it is there already.
func (s Setup) Leave(folder string) error {
	text, _ := json.Marshal(s) // of strings and booleans
	path := filepath.Join(folder, setupName)
	if old, _ := os.ReadFile(path); bytes.Equal(old, text) {
		return nil
	}
	return os.WriteFile(path, text, 0o600)
}

// Find looks where other client commands do, and failing that takes a folder where a server has been.
func Find(ctx context.Context, target locate.Target) (patient Patient) {
	ctx, cancel := context.WithTimeout(ctx, findTimeout)
	defer cancel()
	patient.Client, patient.Absence = target.Dial(ctx)
	folders := target.Folders()
	if served := target.ServedFolder(ctx); served != "" {
		folders = []string{served}
	}
	for _, folder := range folders {
		text, err := os.ReadFile(filepath.Join(folder, setupName))
		if setup := new(Setup); err == nil && json.Unmarshal(text, setup) == nil {
			patient.Folder, patient.Setup = folder, setup
			break
		}
		if _, err := os.Stat(folder); err == nil && patient.Folder == "" {
			patient.Folder = folder
		}
	}
	return patient
}

// Print writes a finding as an object of JSON Lines, or else as lines for a person.
func (f Finding) Print(out io.Writer, format output.Format) {
	if format == output.JSONL {
		_ = json.NewEncoder(out).Encode(f)
		return
	}
	fmt.Fprintf(out, "%-8s %-11s %s\n", f.Verdict, f.Check, output.Printable(f.Text))
	if f.Advice != "" {
		fmt.Fprintf(out, "%-20s %s\n", "", output.Printable(f.Advice))
	}
}
