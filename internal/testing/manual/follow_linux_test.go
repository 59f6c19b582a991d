package manual

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

func TestPagesCanBeFollowed(t *testing.T) {
	testenv.Root(t)
	testenv.Program(t, "ip")
	binary := testenv.Binary(t)
	for _, p := range readManual(t) {
		if !slices.ContainsFunc(p.blocks, block.runs) {
			continue
		}
		t.Run(p.name(), func(t *testing.T) {
			t.Parallel()
			reader{startShell(t, binary), p}.follow()
		})
	}
}

// Debian's kernel has flowtables, so there the guide's router offloads. It also runs a real
// systemd, under which the service that the guide has installed is then put through its failures.
func TestKernelTheRouterGuideCanBeFollowed(t *testing.T) {
	testenv.Kernel(t)
	pages := readManual(t)
	r := reader{startShell(t, testenv.Binary(t)), pages[slices.IndexFunc(pages, func(p page) bool { return p.name() == "router" })]}
	r.require("debian_kernel=yes KERNEL_GUEST=" + quote(os.Getenv("KERNEL_GUEST")))
	r.follow()
	for _, check := range []string{
		"the_kernel_sums_the_flows",
		"a_crash_is_restarted",
		"a_hang_up_is_an_orderly_restart",
		"the_watchdog_restarts_only_a_stuck_server",
		"a_mistake_in_the_settings_is_not_retried",
		"removal_lifts_the_blocks",
	} {
		if output, ok := r.run("checked " + check); !ok {
			t.Errorf("%s does not hold:\n%s", check, output)
		}
	}
}

type reader struct {
	*shell
	page
}

func (r reader) follow() {
	if scene, err := os.ReadFile(filepath.Join("testdata", r.name()+".sh")); err == nil {
		for line := range strings.Lines(string(scene)) {
			if programs, ok := strings.CutPrefix(line, "# Needs: "); ok {
				for program := range strings.FieldsSeq(programs) {
					testenv.Program(r.t, program)
				}
			}
		}
		r.source(r.name() + ".sh")
	}
	for i, b := range r.blocks {
		switch {
		case b.isCommands():
			for _, c := range b.commands() {
				r.enter(c)
			}
		case b.runs():
			r.use(b, r.blocks[i+1:])
		}
	}
	r.require("finish")
}

// outputTimeout is how long a command is retried until it gives the output that the page shows. A test is
// faster than a reader, who would not notice that a device takes a second or two to be listed.
const outputTimeout = 30 * time.Second

func (r reader) enter(c command) {
	r.require("before " + quote(c.text))
	line := "enter " + quote(c.machine) + " " + quote(c.text)
	output, ok := r.run(line)
	if c.shown == "" {
		if !ok {
			r.t.Fatalf("%s:%d: %sfailed:\n%s", r.path, c.line, c.text, output)
		}
		return
	}
	first := output
	for deadline := time.Now().Add(outputTimeout); !matches(output, c.shown); output, _ = r.run(line) {
		if time.Now().After(deadline) {
			r.t.Fatalf("%s:%d: %sprinted at first\n%s\nand at last\n%s\nbut the page shows\n%s", r.path, c.line, c.text, first, output, c.shown)
		}
		time.Sleep(100 * time.Millisecond)
	}
}

// use saves a block as a program or a config file, and runs it unless a later command will.
func (r reader) use(b block, later []block) {
	file := b.file
	if file == "" {
		file = "example." + b.language
	}
	r.require("save " + quote(file) + " " + quote(b.text))
	if slices.ContainsFunc(later, func(next block) bool { return next.isCommands() && strings.Contains(next.text, file) }) {
		return
	}
	if output, ok := r.run("run_" + b.language + " " + quote(file)); !ok {
		r.t.Fatalf("%s:%d: the %s failed:\n%s", r.path, b.line, b.language, output)
	}
}
