// Package testbroker runs a real Mosquitto on loopback, with its own clients.
package testbroker

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// A Broker lets anyone in, queues without limit, and keeps its sessions across a restart.
type Broker struct {
	URL string

	tb           testing.TB
	folder, port string
	process      *exec.Cmd
}

// New starts a broker until the test ends. Each setting is a line of mosquitto.conf.
func New(tb testing.TB, settings ...string) *Broker {
	b := &Broker{tb: tb, folder: tb.TempDir()}
	b.port = testenv.FreePort(tb)
	b.URL = "mqtt://127.0.0.1:" + b.port
	me, err := user.Current()
	b.check(err)
	config := fmt.Sprintf("user %s\nlistener %s 127.0.0.1\nallow_anonymous true\nmax_queued_messages 0\npersistence true\n%s\n",
		me.Username, b.port, strings.Join(settings, "\n"))
	b.check(os.WriteFile(filepath.Join(b.folder, "conf"), []byte(config), 0o600))
	b.Start()
	tb.Cleanup(b.Stop)
	return b
}

func (b *Broker) check(err error) {
	b.tb.Helper()
	if err != nil {
		b.tb.Fatal(err)
	}
}

// Start starts a broker that has been stopped.
func (b *Broker) Start() {
	b.process = exec.Command(testenv.Program(b.tb, "mosquitto"), "-c", "conf")
	b.process.Dir = b.folder
	log, err := b.process.StderrPipe()
	b.check(err)
	b.check(b.process.Start())
	for lines := bufio.NewScanner(log); lines.Scan(); {
		if strings.HasSuffix(lines.Text(), " running") {
			go func() { _, _ = io.Copy(io.Discard, log) }()
			return
		}
	}
	b.tb.Fatal("mosquitto did not start")
}

// Stop lets the broker save its sessions.
func (b *Broker) Stop() {
	// Mosquitto forgets a signal that comes just after it has said that it is running.
	go func(process *os.Process) {
		for process.Signal(syscall.SIGTERM) == nil {
			time.Sleep(100 * time.Millisecond)
		}
	}(b.process.Process)
	_ = b.process.Wait()
}

// Client returns a command for mosquitto_pub or mosquitto_sub, at QoS 1.
func (b *Broker) Client(program string, args ...string) *exec.Cmd {
	return exec.CommandContext(b.tb.Context(), testenv.Program(b.tb, program), append([]string{"-h", "127.0.0.1", "-p", b.port, "-q", "1"}, args...)...)
}

// Run runs such a client to its end, and returns what it printed.
func (b *Broker) Run(input, program string, args ...string) string {
	b.tb.Helper()
	command := b.Client(program, args...)
	command.Stdin = strings.NewReader(input)
	printed, err := command.CombinedOutput()
	if err != nil {
		b.tb.Fatalf("%s: %v: %.1000s", program, err, printed)
	}
	return string(printed)
}

// Publish sends each line as a message.
func (b *Broker) Publish(topic, lines string) {
	b.tb.Helper()
	b.Run(lines, "mosquitto_pub", "-t", topic, "-l")
}
