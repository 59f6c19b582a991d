// Package fleetlab runs a real NATS server and the processes around it on loopback,
// for the fleet's tests, its benchmark and its demonstration.
package fleetlab

import (
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/tuple"
)

const (
	awaitTimeout = 90 * time.Second
	pollInterval = 20 * time.Millisecond
)

// A Host is what a lab needs of a test.
type Host interface {
	Helper()
	Fatalf(format string, args ...any)
	Cleanup(func())
	TempDir() string
}

// A Lab ends all its processes when its host cleans up.
type Lab struct {
	Host
	processes []*Process
}

// Check ends the test on an error, showing what the processes have logged.
func (l *Lab) Check(err error) {
	l.Helper()
	if err == nil {
		return
	}
	var logs strings.Builder
	for _, p := range l.processes {
		log := p.Log()
		fmt.Fprintf(&logs, "\n--- %s\n%s", strings.Join(p.command, " "), log[max(len(log)-2000, 0):])
	}
	l.Fatalf("%v%s", err, &logs)
}

// Await polls look until it returns want, and fails the test after awaitTimeout.
func (l *Lab) Await(want string, look func() string) {
	l.Helper()
	deadline := time.Now().Add(awaitTimeout)
	for got := look(); got != want; got = look() {
		if time.Now().After(deadline) {
			l.Check(fmt.Errorf("waited %s for\n%.2000s\nand still have\n%.2000s", awaitTimeout, want, got))
		}
		time.Sleep(pollInterval)
	}
}

// A Process can be killed, and started again with the same arguments.
type Process struct {
	lab     *Lab
	command []string
	env     []string
	ready   *regexp.Regexp
	logFile string
	running *exec.Cmd
}

// Start runs a command with no environment but env, and returns when it has printed something that matches ready.
func (l *Lab) Start(ready string, env []string, command ...string) *Process {
	l.Helper()
	p := &Process{lab: l, command: command, env: append([]string{"GORACE=atexit_sleep_ms=0"}, env...), ready: regexp.MustCompile(ready)}
	p.logFile, l.processes = filepath.Join(l.TempDir(), "log"), append(l.processes, p)
	l.Cleanup(p.Kill)
	p.Restart()
	return p
}

// Restart starts a process that has ended.
func (p *Process) Restart() {
	p.lab.Helper()
	earlier := len(p.Log())
	log, err := os.OpenFile(p.logFile, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	p.lab.Check(err)
	defer log.Close()
	command := exec.Command(p.command[0], p.command[1:]...)
	command.Env, command.Stdout, command.Stderr = p.env, log, log
	p.lab.Check(command.Start())
	p.running = command
	p.lab.Await("started: true", func() string { return fmt.Sprint("started: ", p.ready.MatchString(p.Log()[earlier:])) })
}

// Log returns all that the process has printed, in all its runs.
func (p *Process) Log() string {
	text, _ := os.ReadFile(p.logFile)
	return string(text)
}

// Kill sends SIGKILL.
func (p *Process) Kill() {
	if p.running != nil {
		_ = p.running.Process.Kill()
		_ = p.running.Wait()
		p.running = nil
	}
}

// Stop sends an interrupt, and requires a clean exit. It returns the processor time that this run used.
func (p *Process) Stop() time.Duration {
	p.lab.Helper()
	p.lab.Check(p.running.Process.Signal(os.Interrupt))
	p.lab.Check(p.running.Wait())
	state := p.running.ProcessState
	p.running = nil
	return state.UserTime() + state.SystemTime()
}

// A Broker is nats-server with JetStream. It keeps its port and its store when it is restarted.
type Broker struct {
	*Process
	Address, URL, Store string
	Name                string // in a cluster
}

// StartBroker runs the given nats-server with some more lines of configuration.
func (l *Lab) StartBroker(program, config string) *Broker {
	l.Helper()
	b, file := &Broker{Store: l.TempDir()}, filepath.Join(l.TempDir(), "nats.conf")
	l.Check(os.WriteFile(file, []byte(config+"\n"), 0o600))
	b.Process = l.Start("Server is ready", nil, program, "-c", file, "-js", "-sd", b.Store, "-a", "127.0.0.1", "-p", "-1")
	port := regexp.MustCompile(`client connections on 127\.0\.0\.1:(\d+)`).FindStringSubmatch(b.Log())[1]
	b.command[len(b.command)-1], b.Address, b.URL = port, "127.0.0.1:"+port, "nats://127.0.0.1:"+port
	return b
}

// StartCluster runs brokers that know each other. They take some seconds more to elect a leader.
func (l *Lab) StartCluster(program string, size int) (brokers []*Broker) {
	l.Helper()
	// Each broker must know the others' ports before it starts, so free ports are reserved until then.
	var reserved []net.Listener
	var routes []string
	for range size {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		l.Check(err)
		reserved, routes = append(reserved, listener), append(routes, "nats://"+listener.Addr().String())
	}
	for i, listener := range reserved {
		l.Check(listener.Close())
		name := fmt.Sprint("broker", i)
		b := l.StartBroker(program, fmt.Sprintf("server_name: %s\ncluster {name: lab, listen: %q, routes: [%s]}", name, listener.Addr(), strings.Join(routes, ", ")))
		b.Name, brokers = name, append(brokers, b)
	}
	return brokers
}

// A Server is hwcache serve, and a client of it.
type Server struct {
	*Process
	*clients.Client
}

// Serve runs the given hwcache in a new folder, listening only on its Unix socket.
func (l *Lab) Serve(program string, flags ...string) *Server {
	l.Helper()
	folder := l.TempDir()
	command := slices.Concat([]string{program, "serve", "--data", folder, "--config", "off", "--listen", "off", "--http", "off"}, flags)
	s := &Server{Process: l.Start("(?m)^ready$", nil, command...)}
	var err error
	s.Client, err = clients.Dial(context.Background(), filepath.Join(folder, "hwcache.sock"), clients.Options{})
	l.Check(err)
	l.Cleanup(func() { s.Close() })
	return s
}

// Ask returns the rows of a query as [Text] does.
func (s *Server) Ask(query string) string {
	s.lab.Helper()
	result, err := s.Exec(context.Background(), query)
	s.lab.Check(err)
	return Text(result.Rows)
}

// Text returns a line for each row, with spaces between the cells. The batch may be nil.
func Text(rows *tuple.Batch) string {
	var lines []string
	for row := 0; rows != nil && row < rows.Len(); row++ {
		line := fmt.Sprint(rows.Values(row, nil))
		lines = append(lines, line[1:len(line)-1])
	}
	return strings.Join(lines, "\n")
}
