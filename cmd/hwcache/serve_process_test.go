package main

import (
	"bufio"
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hwcache/hwcache/clients"
)

// The names of the files in a data folder, which users' own programs rely on.
const (
	socketName     = "hwcache.sock"
	readTokenName  = "read.token"
	adminTokenName = "admin.token"
)

// A serveProcess is a running hwcache serve.
type serveProcess struct {
	t       *testing.T
	ctx     context.Context
	command *exec.Cmd
	logFile string
	printed map[string]string // the rest of each line on standard output, by its first word
}

// shortTempDir returns a folder for a socket that is dialed without the Go client.
// The path of t.TempDir can be too long for that.
func shortTempDir(t *testing.T) string {
	folder, err := os.MkdirTemp("/tmp", "serve")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { os.RemoveAll(folder) })
	return folder
}

// serveCommand returns a command with no TCP listeners, unless args or env enable
// them. TestMain has put hwcache on PATH.
func serveCommand(t *testing.T, env []string, args ...string) *exec.Cmd {
	command := exec.Command("hwcache", append([]string{"serve"}, args...)...)
	command.Env = append([]string{
		"XDG_STATE_HOME=" + shortTempDir(t), "XDG_CONFIG_HOME=" + t.TempDir(),
		"HWCACHE_LISTEN=off", "HWCACHE_HTTP=off", "GORACE=atexit_sleep_ms=0",
	}, env...)
	return command
}

// startServe returns when the server has printed that it is ready.
func startServe(t *testing.T, env []string, args ...string) *serveProcess {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), 10*time.Minute)
	p := &serveProcess{t: t, ctx: ctx, command: serveCommand(t, env, args...), printed: map[string]string{}}
	p.logFile = filepath.Join(t.TempDir(), "log")
	log, err := os.Create(p.logFile)
	p.check(err)
	defer log.Close()
	p.command.Stderr = log
	stdout, err := p.command.StdoutPipe()
	p.check(err)
	p.check(p.command.Start())
	t.Cleanup(func() { cancel(); p.kill() })
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		what, where, _ := strings.Cut(lines.Text(), " ")
		if what == "ready" {
			return p
		}
		p.printed[what] = strings.TrimSpace(where)
	}
	t.Fatalf("the server did not start:\n%s", p.log())
	return nil
}

func (p *serveProcess) check(err error) {
	p.t.Helper()
	if err != nil {
		p.t.Fatalf("%v\n%s", err, p.log())
	}
}

func (p *serveProcess) log() string {
	text, _ := os.ReadFile(p.logFile)
	return string(text)
}

func (p *serveProcess) kill() {
	_ = p.command.Process.Kill()
	_ = p.command.Wait()
}

// terminate requires a clean stop.
func (p *serveProcess) terminate() {
	p.t.Helper()
	p.check(p.command.Process.Signal(syscall.SIGTERM))
	p.check(p.command.Wait())
}

func (p *serveProcess) dial() *clients.Client {
	p.t.Helper()
	client, err := clients.Dial(p.ctx, p.printed["socket"], clients.Options{Patience: -1})
	p.check(err)
	p.t.Cleanup(func() { client.Close() })
	return client
}

func (p *serveProcess) exec(client *clients.Client, statements ...string) (result clients.Result) {
	p.t.Helper()
	for _, statement := range statements {
		var err error
		result, err = client.Exec(p.ctx, statement)
		p.check(err)
	}
	return result
}

func (p *serveProcess) number(client *clients.Client, query string) int64 {
	p.t.Helper()
	return p.exec(client, query).Rows.Int(0, 0)
}

func (p *serveProcess) save(client *clients.Client, name, source string) {
	p.t.Helper()
	_, err := client.Save(p.ctx, clients.AutomatonSpec{Name: name, Source: source})
	p.check(err)
}
