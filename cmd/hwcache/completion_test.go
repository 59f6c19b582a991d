package main

import (
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// TestCompletions requests completions as the shells' scripts do. The last word of
// a reply tells the shell what else to offer.
func TestCompletions(t *testing.T) {
	p := startServe(t, nil, "--household")
	client := p.dial()
	p.exec(client, "create table Visits (n integer)", "insert into Devices (macaddr, name, person) values "+
		"('02:00:00:00:00:01', 'tablet', 'Tom'), ('02:00:00:00:00:02', 't$(date)', '')")
	p.save(client, "Visitors", "subscribe v to Visits; behavior { send(v); }")
	const nothing, files, extensions, folders = ":4", ":0", ":8", ":16"
	for line, want := range map[string]string{
		"run --format ":                     "table csv jsonl " + nothing,
		"status --format ":                  "table jsonl " + nothing,
		"household settings --week-start s": "sunday saturday " + nothing,
		"serve --data ":                     folders,
		"serve -c ":                         "cql sql rc gapl " + extensions,
		"serve --config ":                   "toml " + extensions,
		"serve --interface lo":              "lo " + nothing,
		"serve --site ":                     nothing,
		"register ":                         "gapl " + extensions,
		"register x.gapl ":                  nothing,
		"run x.cql ":                        files,
		"bench loop a":                      "allowance automata arrivals " + nothing,
		"completion ":                       "bash zsh fish " + nothing,
		"help firewall ":                    "list remove " + nothing,
		"household source t":                "tables.cql " + nothing,
		"watch Vi":                          "Visits Visitors " + nothing,
		"insert Vi":                         "Visits " + nothing,
		"insert Visits ":                    files,
		"unregister V":                      "Visitors " + nothing,
		"unregister Visitors V":             nothing,
		"device deny t":                     "tablet " + nothing,
		"device group ":                     "Tom " + nothing,
		"allowance set ":                    "02:00:00:00:00:02 tablet 02:00:00:00:00:01 Tom household default " + nothing,
		"watch --server /nowhere V":         nothing,
	} {
		t.Setenv("HWCACHE_SERVER", p.printed["data"])
		var answer strings.Builder
		root := newRootCommand()
		root.SetArgs(append([]string{cobra.ShellCompNoDescRequestCmd}, strings.Split(line, " ")...))
		root.SetOut(&answer)
		root.SetErr(io.Discard)
		p.check(root.ExecuteContext(p.ctx))
		if got := strings.Join(strings.Fields(answer.String()), " "); got != want {
			t.Errorf("%q: got %q, want %q", line, got, want)
		}
	}
}

func TestCompletionInRealShells(t *testing.T) {
	t.Parallel()
	p := startServe(t, nil, "--household")
	p.exec(p.dial(), "insert into Devices (macaddr, name) values ('02:00:00:00:00:01', 'Attic tablet')")
	const bashCompletion = "/usr/share/bash-completion/bash_completion"
	for _, c := range []struct{ shell, start, setUp string }{
		{"bash", "bash --norc", ". " + bashCompletion + "; . <(hwcache completion bash); PS1=ready:"},
		{"zsh", "zsh -f", "autoload compinit; compinit -uD; . <(hwcache completion zsh); PS1=ready:"},
		{"fish", "fish --no-config", "set fish_autosuggestion_enabled 0; hwcache completion fish | source; function fish_prompt; echo ready:; end"},
	} {
		t.Run(c.shell, func(t *testing.T) {
			testenv.Program(t, c.shell)
			if _, err := os.Stat(bashCompletion); err != nil && c.shell == "bash" {
				testenv.Missing(t, "needs the package bash-completion")
			}
			home := t.TempDir()
			writeFile(t, filepath.Join(home, "scans.gapl"), "")
			press := startTerminal(t, p, home, c.start).press
			press("\nready:", c.setUp, "Enter")
			press("hwcache watch --format jsonl Leases", "hwcache wa", "Tab", "--form", "Tab", "j", "Tab", "Lea", "Tab")
			press(`hwcache device deny Attic\ tablet`, "C-u", "hwcache device den", "Tab", "At", "Tab")
			press("hwcache register scans.gapl", "C-u", "hwcache register sc", "Tab")
		})
	}
}
