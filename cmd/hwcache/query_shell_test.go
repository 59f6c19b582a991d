package main

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testenv"
)

// TestShell types at the shell in a real terminal.
func TestShell(t *testing.T) {
	program, home := testenv.Program(t, "tmux"), t.TempDir()
	p := startServe(t, nil)
	tmux := func(args ...string) string {
		t.Helper()
		command := exec.Command(program, append([]string{"-S", "tmux.sock", "-f", os.DevNull}, args...)...)
		command.Dir, command.Env = home, p.clientCommand().Env
		command.Env = append(command.Env, "HOME="+home, "PATH="+os.Getenv("PATH"), "SHELL=/bin/sh")
		out, err := command.CombinedOutput()
		if err != nil {
			t.Fatalf("tmux %q: %v\n%s", args, err, out)
		}
		return string(out)
	}
	// press waits for the screen to end with want. A screen gives no signal when it changes.
	press := func(want string, keys ...string) {
		t.Helper()
		tmux(append([]string{"send-keys"}, keys...)...)
		for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
			if screen := strings.TrimSpace(tmux("capture-pane", "-p")); strings.HasSuffix(screen, want) {
				return
			} else if time.Now().After(deadline) {
				t.Fatalf("after %q the screen is\n%s\nwant it to end with\n%s", keys, screen, want)
			}
		}
	}
	tmux("new-session", "-d", "-x", "100", "-y", "40", `trap : INT; hwcache query; echo "status $?"; hwcache query`)
	defer tmux("kill-server")
	const semicolon = `\;` // tmux would end its command at a plain one
	press("help.\nhwcache>")
	press("(done)\nhwcache>", "create table Visits (page varchar, seconds integer, sender varchar)"+semicolon, "Enter")
	press("insert into Visits", "ins", "Tab", " into v", "Tab")
	press("(1 row changed)\nhwcache>", "Enter", "values ('/', 3, 'me')", "Enter", "Enter")
	press("page  seconds\n----  -------\n/           3\n(1 row)\nhwcache>", "select page, seconds", "Enter", "from Visits"+semicolon, "Enter")
	press("hwcache> select page, seconds from Visits;", "Up")
	press("seconds  select   sender   set\nhwcache> select 1 from Visits where se", "C-c", "select 1 from Visits where se", "Tab")
	press("  select nope from Visits;\n         ^\nhwcache>", "C-u", "select nope from Visits"+semicolon, "Enter")
	press("7\n7", "select count(*) + 7 as n from Visits [range 20 millis slide 20 millis]"+semicolon, "Enter")
	press("hwcache>", "C-c")
	press("status 0\nEnd a statement with ; and type help for help.\nhwcache>", "C-d")
	press("hwcache> select nope from Visits;", "Up", "Up")
	if _, err := os.Stat(filepath.Join(home, ".hwcache_history")); err != nil {
		t.Error(err)
	}
}
