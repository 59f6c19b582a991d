package main

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/internal/cli/settings"
	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// otherPrograms stand in for those that examples pipe to and from.
const otherPrograms = `set -o pipefail; sudo() { "$@"; }; jq() { cat; }; dot() { cat; }; tail() { cat "$2"; }; tcpdump() { cat home.pcapng; }; ` +
	`vnstat() { echo '{"jsonversion":"2","interfaces":[{"name":"wan0"}]}'; }; `

func exampleLines(command *cobra.Command) (lines []string) {
	for line := range strings.Lines(command.Example) {
		lines = append(lines, strings.TrimSpace(line))
	}
	return lines
}

// examplesFolder has the files that examples name.
func examplesFolder(t *testing.T) string {
	folder := t.TempDir()
	for _, name := range []string{".local/share/bash-completion/completions", ".zfunc", ".config/fish/completions"} {
		if err := os.MkdirAll(filepath.Join(folder, name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	var capture strings.Builder
	buffered := bufio.NewWriter(&capture)
	craft.WriteWorkload(buffered, 10, 2)
	_ = buffered.Flush() // to memory
	for name, text := range map[string]string{
		"home.pcapng":  capture.String(),
		"tables.cql":   "create table Trades (stock varchar, price real)",
		"scans.gapl":   "subscribe f to Flows; behavior { send(f.saddr); }",
		"trades.csv":   "stock,price\nA,1.5\n",
		"monday.csv":   "stock,price\nA,1.5\n",
		"tuesday.csv":  "stock,price\nA,2.5\n",
		"events.jsonl": `{"application":"a","logtype":"b","logdata":"c"}`,
	} {
		writeFile(t, filepath.Join(folder, name), text)
	}
	return folder
}

// TestEveryCommandHasValidExamples splits each example into words with a real
// shell, and checks them with the real flag parser.
func TestEveryCommandHasValidExamples(t *testing.T) {
	bash, folder := testenv.Program(t, "bash"), examplesFolder(t)
	const recorder = `hwcache() { printf '%s\n' "$(printf '%s\t' "$@")" >&3; cat >/dev/null; }; exec 3>&1 >/dev/null; `
	for command := range commands(newRootCommand()) {
		shell := exec.Command(bash, "-ec", otherPrograms+recorder+"\n"+command.Example)
		shell.Dir, shell.Env = folder, []string{"HOME=" + folder, "PATH=" + os.Getenv("PATH")}
		calls, err := shell.Output()
		if err != nil {
			t.Fatalf("%s: %v", command.Example, err)
		}
		shown := false
		for call := range strings.Lines(string(calls)) {
			words := strings.Split(strings.TrimSuffix(call, "\t\n"), "\t")
			called, err := parseCommandLine(words)
			if err != nil {
				t.Errorf("%q: %v", words, err)
			}
			shown = shown || strings.HasPrefix(called.CommandPath()+" ", command.CommandPath()+" ")
		}
		var help strings.Builder
		command.SetOut(&help)
		if err := command.Help(); err != nil || !shown || command.Short == "" || !strings.Contains(help.String(), command.Example) {
			t.Errorf("the help of %q lacks a summary or an example of it:\n%s", command.CommandPath(), &help)
		}
	}
}

// parseCommandLine validates a command line without running the command.
func parseCommandLine(words []string) (*cobra.Command, error) {
	command, rest, err := newRootCommand().Find(words)
	if err := cmp.Or(err, command.ParseFlags(rest)); err != nil {
		return command, err
	}
	args := command.Flags().Args()
	if command.HasSubCommands() {
		return command, fmt.Errorf("there is no command %q", args)
	}
	if err := command.ValidateArgs(args); err != nil || command.PreRunE == nil {
		return command, err
	}
	return command, command.PreRunE(command, args)
}

func TestExamplesRun(t *testing.T) {
	t.Parallel()
	// These need privileges, a network, a well-known port or half a minute, and have tests of their own.
	cannotRun := regexp.MustCompile(`sudo|--interface|--netflow|hwcache (demo|bench|alert test)`)
	endless := regexp.MustCompile(`hwcache (serve|watch|register \w)`)
	begun := regexp.MustCompile(`^(ready|watching|registered)`)
	bash, folder := testenv.Program(t, "bash"), examplesFolder(t)
	p := startServe(t, nil, "--household")
	client := p.dial()
	p.exec(client, "insert into Leases values ('02:00:00:00:00:01', '192.168.1.20', 'tablet', 'add')")
	p.check(client.Backup(p.ctx, filepath.Join(folder, "monday.backup")))

	done := map[string]bool{}
	for command := range commands(newRootCommand()) {
		for _, line := range exampleLines(command) {
			if done[line] || cannotRun.MatchString(line) {
				continue
			}
			done[line] = true
			// Restore what the examples refer to, in case an earlier example removed it.
			p.save(client, "scans", readFile(t, filepath.Join(folder, "scans.gapl")))
			p.exec(client, "insert into Allowances (ipaddr, bytes) values ('02:00:00:00:00:01', 5) on duplicate key update",
				"insert into Devices (macaddr, name, person) values ('02:00:00:00:00:02', 'phone', 'Alice') on duplicate key update")
			switch {
			case strings.Contains(line, "hwcache schedule"):
				p.do("schedule", "set", "bedtime", "Alice", "--from", "21:00", "--to", "07:00")
			case strings.Contains(line, "hwcache request"):
				p.exec(client, "update Devices set status = 'deny'",
					"insert into RequestsForMore select macaddr, macaddr || now(), '', now(), 'waiting', '' from Devices on duplicate key update")
			}
			if command.Name() == "backup" {
				p.check(os.Remove(filepath.Join(folder, "monday.backup")))
			}

			shell := exec.CommandContext(p.ctx, bash, "-c", otherPrograms+line)
			shell.Dir, shell.SysProcAttr = folder, &syscall.SysProcAttr{Setpgid: true}
			shell.Env = serveCommand(t, []string{"HWCACHE_SERVER=" + p.printed["data"], "HOME=" + folder, "PATH=" + os.Getenv("PATH")}).Env
			out, err := shell.StdoutPipe()
			p.check(err)
			shell.Stderr = shell.Stdout
			p.check(shell.Start())
			var said []string
			for lines := bufio.NewScanner(out); lines.Scan(); {
				said = append(said, lines.Text())
				if endless.MatchString(line) && begun.MatchString(lines.Text()) {
					p.check(syscall.Kill(-shell.Process.Pid, syscall.SIGINT))
				}
			}
			if err := shell.Wait(); err != nil {
				t.Errorf("%s: %v\n%s", line, err, strings.Join(said, "\n"))
			}
		}
	}
}

// Otherwise a relative path in a config file would start from wherever the server was run.
func TestEverySettingThatNamesAFileIsAPath(t *testing.T) {
	newServeCommand().Flags().VisitAll(func(flag *pflag.Flag) {
		placeholder, _ := pflag.UnquoteUsage(flag)
		if namesFile := placeholder == "FILE" || placeholder == "FOLDER"; namesFile != settings.IsPath(flag) {
			t.Errorf("--%s takes a %s, and has the type %T", flag.Name, placeholder, flag.Value)
		}
	})
}
