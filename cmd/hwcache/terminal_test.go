package main

import (
	"os"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// A terminal is a real terminal, in its own tmux server.
type terminal struct {
	t    *testing.T
	home string
	env  []string
}

// startTerminal runs a shell command in home, where client commands find p.
func startTerminal(t *testing.T, p *serveProcess, home, command string) *terminal {
	env := append([]string{"HOME=" + home, "PATH=" + os.Getenv("PATH"), "SHELL=/bin/sh", "LANG=C.UTF-8"}, p.clientCommand().Env...)
	screen := &terminal{t, home, env}
	testenv.Program(t, "tmux")
	screen.tmux("new-session", "-d", "-x", "100", "-y", "40", command)
	t.Cleanup(func() { screen.tmux("kill-server") })
	return screen
}

func (s *terminal) tmux(args ...string) string {
	s.t.Helper()
	command := exec.Command("tmux", append([]string{"-S", "tmux.sock", "-f", os.DevNull}, args...)...)
	command.Dir, command.Env = s.home, s.env
	out, err := command.CombinedOutput()
	if err != nil {
		s.t.Fatalf("tmux %q: %v\n%s", args, err, out)
	}
	return string(out)
}

// press sends keys, and polls until the screen ends with want.
func (s *terminal) press(want string, keys ...string) {
	s.t.Helper()
	s.tmux(append([]string{"send-keys"}, keys...)...)
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(10 * time.Millisecond) {
		if screen := strings.TrimSpace(s.tmux("capture-pane", "-p")); strings.HasSuffix(screen, want) {
			return
		} else if time.Now().After(deadline) {
			s.t.Fatalf("after %.200q the screen is\n%s\nwant it to end with\n%s", keys, screen, want)
		}
	}
}
