// Package clients_test builds the example programs, and runs them against a server.
package clients_test

import (
	"bufio"
	"context"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/rpc"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve returns the path of a new server's socket.
func serve(t *testing.T) string {
	c, err := cache.Open(cache.Options{})
	check(t, err)
	folder, err := os.MkdirTemp("/tmp", "example") // short enough for a socket
	check(t, err)
	listener, err := net.Listen("unix", filepath.Join(folder, "hwcache.sock"))
	check(t, err)
	server := rpc.NewServer(c, rpc.Options{})
	go func() { _ = server.ServeRPC(listener) }()
	t.Cleanup(func() {
		server.Close()
		c.Close()
		os.RemoveAll(folder)
	})
	return listener.Addr().String()
}

// start runs a program until the test ends, and returns a function that requires its next lines.
func start(t *testing.T, program string, args ...string) (expect func(lines ...string)) {
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	command := exec.CommandContext(ctx, program, args...)
	command.Stderr = t.Output()
	stdout, err := command.StdoutPipe()
	check(t, err)
	check(t, command.Start())
	t.Cleanup(func() {
		cancel()
		_ = command.Wait()
	})
	printed := bufio.NewScanner(stdout)
	return func(lines ...string) {
		t.Helper()
		for _, want := range lines {
			if !printed.Scan() || printed.Text() != want {
				t.Fatalf("%s printed %q, want %q", filepath.Base(program), printed.Text(), want)
			}
		}
	}
}

func TestPopulateReactAndDisplay(t *testing.T) {
	built := t.TempDir()
	if out, err := exec.Command(testenv.Program(t, "go"), "build", "-o", built, "./populate", "./react", "./display").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	socket := serve(t)
	populate := func(lines string) {
		command := exec.Command(filepath.Join(built, "populate"), socket)
		command.Stdin, command.Stderr = strings.NewReader(lines), t.Output()
		check(t, command.Run())
	}
	populate("attic 26\ncellar 4\nnonsense\nattic 28\n")
	react, display := start(t, filepath.Join(built, "react"), socket), start(t, filepath.Join(built, "display"), socket)
	react("attic: fan on")
	display(`mean "attic"     27.0 `+strings.Repeat("#", 27), `mean "cellar"     4.0 ####`)

	populate("attic 3.5\n")
	react("attic: fan off")
	display(`now  "attic"      3.5 ###`)
}

func TestPython(t *testing.T) {
	for _, python := range []string{"python3", "/usr/bin/python3"} {
		if exec.Command(python, "-c", "import msgpack").Run() == nil {
			start(t, python, "counter.py", serve(t))("/ 3", "/news 40", "/ 8", "2 long visits")
			return
		}
	}
	testenv.Missing(t, "needs python3 with msgpack")
}
