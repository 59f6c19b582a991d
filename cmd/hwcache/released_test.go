package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/cli/doctor"
	"github.com/hwcache/hwcache/internal/cli/locate"
	"github.com/hwcache/hwcache/internal/cli/remote"
	"github.com/hwcache/hwcache/internal/cli/settings"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/internal/testing/compat"
	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// plainKinds keeps Go's type names out of the golden file, because they are not part of the interface.
var plainKinds = map[string]string{
	"bool": "no value", "string": "text", "stringArray": "text, repeatedly", "PATH": "text", "PATHS": "text, repeatedly",
	"int": "a number", "int64": "a number", "uint16": "a number", "uint64": "a number",
}

// TestReleasedCommandLine guards the commands, their arguments and flags, and the other ways to set the flags.
func TestReleasedCommandLine(t *testing.T) {
	var facts []string
	fact := func(format string, args ...any) { facts = append(facts, fmt.Sprintf(format, args...)) }
	for command := range commands(newRootCommand()) {
		path := command.CommandPath()
		fact("%s", path)
		for n := range 4 {
			if !command.HasSubCommands() && command.ValidateArgs(make([]string, n)) == nil {
				fact("%s takes %s", path, diag.Count(n, "argument"))
			}
		}
		command.Flags().VisitAll(func(flag *pflag.Flag) {
			for kind := range strings.SplitSeq(flag.Value.Type(), "|") { // Each choice is a separate fact, so that more can be added.
				fact("%s --%s takes %s", path, flag.Name, cmp.Or(plainKinds[kind], kind))
			}
			// Record only defaults that are values, not descriptions..
			if _, stated, ok := strings.Cut(flag.Usage, "(default "); ok && !strings.Contains(stated, " ") {
				fact("%s --%s is by default %s", path, flag.Name, strings.TrimSuffix(stated, ")"))
			} else if slices.Contains([]string{"", "[]", "0", "false"}, flag.DefValue) {
				fact("%s --%s is by default not set", path, flag.Name)
			} else {
				fact("%s --%s is by default %q", path, flag.Name, flag.DefValue)
			}
			if flag.Shorthand != "" {
				fact("%s --%s is also -%s", path, flag.Name, flag.Shorthand)
			}
		})
		if command.Name() == "serve" {
			for _, key := range settings.Keys(command.Flags()) {
				fact("config key %s", key)
				fact("variable %s", settings.Variable(key))
			}
		}
	}
	for _, folder := range []string{"cli/locate", "cli/shell", "server/service"} {
		sources, _ := filepath.Glob(filepath.Join(testenv.Checkout(t), "internal", folder, "*.go"))
		for _, source := range slices.DeleteFunc(sources, func(name string) bool { return strings.HasSuffix(name, "_test.go") }) {
			for _, read := range regexp.MustCompile(`os\.(?:Getenv|LookupEnv)\("(\w+)"\)`).FindAllStringSubmatch(readFile(t, source), -1) {
				fact("variable %s", read[1])
			}
		}
	}
	fact("the system's config file is %s, and its data folder %s", locate.SystemConfig, locate.SystemFolder)
	compat.Hold(t, "testdata/released/command-line.txt", facts)
}

// TestReleasedOutputs guards the output that programs parse: the keys and types of
// JSON Lines, the order of CSV columns, and what serve prints.
func TestReleasedOutputs(t *testing.T) {
	t.Parallel()
	p := startServe(t, nil, "--household", "--listen", "0", "--http", "0", "--postgres", "0", "--srpc", "0")
	client := p.dial()
	p.exec(client, "insert into Leases values ('02:00:00:00:00:01', '192.168.1.20', 'tablet', 'add')",
		"create stream Counts as select count(*) as n from Flows [range 1 second slide 1 second]")
	p.save(client, "x", "subscribe f to Flows; behavior { send(f.nbytes); }")
	p.do("allowance", "set", "tablet", "1kB")
	p.download("192.168.1.20", "2000")

	var facts []string
	for word := range p.printed {
		facts = append(facts, "serve prints a line that starts with "+word)
	}
	for _, line := range []string{
		"history", "sites", "device list", "allowance list", "firewall list", "household settings", "bench --duration 1ms loop",
		"watch --from-oldest -n 1 x", "watch --from-oldest -n 1 Flows", "status",
	} {
		name, _, _ := strings.Cut(line, " --")
		for object := range strings.Lines(p.do(append(strings.Fields(line), "--format", "jsonl")...).stdout) {
			facts = append(facts, keysOf(t, name, object)...)
		}
		if name != "status" && name != "watch" {
			header, _, _ := strings.Cut(p.do(append(strings.Fields(line), "--format", "csv")...).stdout, "\n")
			for i, column := range strings.Split(header, ",") {
				facts = append(facts, fmt.Sprintf("%s --format csv has %s as column %d", name, column, 1+i))
			}
		}
	}
	var cutOff, finding strings.Builder
	if err := remote.PrintStatus(&cutOff, output.JSONL, clients.Status{CutOffs: []clients.CutOff{{Following: []string{"x"}}}}); err != nil {
		t.Fatal(err)
	}
	facts = append(facts, keysOf(t, "status", strings.SplitAfter(cutOff.String(), "\n")[1])...)
	doctor.Finding{Advice: "given"}.Print(&finding, output.JSONL)
	compat.Hold(t, "testdata/released/outputs.txt", append(facts, keysOf(t, "doctor", finding.String())...))
}

func keysOf(t *testing.T, command, line string) (facts []string) {
	var object map[string]any
	if err := json.Unmarshal([]byte(line), &object); err != nil {
		t.Fatalf("%s printed %q: %v", command, line, err)
	}
	differsByKind := object["kind"] != nil && command != "history"
	command += " --format jsonl"
	if differsByKind {
		command += fmt.Sprint(", of kind ", object["kind"], ",")
	}
	for key, value := range object {
		if key == "slides" || key == "slide_busy_ns" { // these appear only after the first slide; the protocol's record covers them
			continue
		}
		facts = append(facts, command+" has "+key)
		switch value.(type) {
		case float64:
			facts = append(facts, command+" has a number in "+key)
		case bool:
			facts = append(facts, command+" has a boolean in "+key)
		}
	}
	return facts
}
