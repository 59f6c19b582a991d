package testnet

import (
	"bytes"
	"context"
	"fmt"
	"math"
	"net"
	"net/netip"
	"os"
	"os/exec"
	"runtime"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// timeout bounds every wait. It is long because test machines are busy.
const timeout = 90 * time.Second

// A Host is one network namespace. Its methods that return no error end the test on one.
type Host struct {
	IPv4, IPv6 netip.Addr
	MAC        net.HardwareAddr

	tb        testing.TB
	namespace *os.File
}

// NewHost returns a host that has only its loopback interface, and no addresses in its fields.
func NewHost(tb testing.TB) *Host {
	tb.Helper()
	testenv.Root(tb)
	h := &Host{tb: tb}
	var err error
	visit(func() {
		if err = unix.Unshare(unix.CLONE_NEWNET); err == nil {
			h.namespace, err = os.Open(threadNamespace)
		}
	})
	if err != nil {
		testenv.Missing(tb, "needs network namespaces: %v", err)
	}
	tb.Cleanup(func() { h.namespace.Close() })
	h.Sysctl("net.ipv6.conf.default.accept_dad", "0")
	h.Sysctl("net.ipv6.conf.default.router_solicitations", "0")
	h.IP("link set lo up")
	return h
}

const threadNamespace = "/proc/thread-self/ns/net"

// visit runs f, which may change the thread's namespace, and then changes it back.
func visit(f func()) {
	runtime.LockOSThread()
	home, err := os.Open(threadNamespace)
	if err != nil {
		panic(err)
	}
	defer func() {
		enter(home)
		home.Close()
		runtime.UnlockOSThread()
	}()
	f()
}

// enter panics on failure, since to go on would be to act on the wrong network.
func enter(namespace *os.File) {
	if err := unix.Setns(int(namespace.Fd()), unix.CLONE_NEWNET); err != nil {
		panic(fmt.Sprintf("testnet: entering a namespace: %v", err))
	}
}

func (h *Host) path() string { return fmt.Sprintf("/proc/%d/fd/%d", os.Getpid(), h.namespace.Fd()) }

func (h *Host) must(err error) {
	h.tb.Helper()
	if err != nil {
		h.tb.Fatal(err)
	}
}

// Do calls f on this goroutine, inside the host.
func (h *Host) Do(f func()) {
	visit(func() {
		enter(h.namespace)
		f()
	})
}

// DoUnprivileged is like [Host.Do], but f has no capabilities.
func (h *Host) DoUnprivileged(f func()) {
	h.tb.Helper()
	h.Do(func() { h.without(math.MaxUint64, f) })
}

// WithoutBPF calls f, which is inside the host already, without the capabilities by which it could load an eBPF program.
func (h *Host) WithoutBPF(f func()) {
	h.tb.Helper()
	if setting, _ := os.ReadFile("/proc/sys/kernel/unprivileged_bpf_disabled"); strings.TrimSpace(string(setting)) == "0" {
		h.tb.Error("this kernel lets every user load eBPF programs, so its refusal cannot be tested")
	}
	h.without(1<<unix.CAP_BPF|1<<unix.CAP_SYS_ADMIN, f)
}

// WithOnlyBPF is like [Host.WithoutBPF], but f keeps CAP_BPF itself. The kernel is strictest with such a user's programs.
func (h *Host) WithOnlyBPF(f func()) { h.without(1<<unix.CAP_PERFMON|1<<unix.CAP_SYS_ADMIN, f) }

// without calls f without some of the calling thread's capabilities, given as bits.
func (h *Host) without(capabilities uint64, f func()) {
	runtime.LockOSThread() // Otherwise the goroutine may move, and leave a thread behind that lacks them for good.
	defer runtime.UnlockOSThread()
	header := unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}
	var held [2]unix.CapUserData
	h.must(unix.Capget(&header, &held[0]))
	reduced := held
	reduced[0].Effective &^= uint32(capabilities)
	reduced[1].Effective &^= uint32(capabilities >> 32)
	h.must(unix.Capset(&header, &reduced[0]))
	defer func() { h.must(unix.Capset(&header, &held[0])) }()
	f()
}

// Go calls f on a new goroutine inside the host. Stop cancels f's context and
// waits for it, as does the end of the test. An error from f fails the test.
func (h *Host) Go(f func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		h.Do(func() {
			if err := f(ctx); err != nil {
				h.tb.Error(err)
			}
		})
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	h.tb.Cleanup(stop)
	return stop
}

// Sysctl sets one of the host's own kernel parameters, which all begin with "net.".
func (h *Host) Sysctl(name, value string) {
	h.tb.Helper()
	if !strings.HasPrefix(name, "net.") {
		h.tb.Fatalf("%s does not belong to a network namespace", name)
	}
	var err error
	h.Do(func() { err = os.WriteFile("/proc/sys/"+strings.ReplaceAll(name, ".", "/"), []byte(value), 0) })
	h.must(err)
}

// Run runs a program from PATH in the host, and returns its standard output.
func (h *Host) Run(program string, args ...string) string {
	h.tb.Helper()
	return h.output(h.command(testenv.Program(h.tb, program), args...))
}

func (h *Host) command(path string, args ...string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	h.tb.Cleanup(cancel)
	return exec.CommandContext(ctx, path, args...)
}

func (h *Host) output(cmd *exec.Cmd) string {
	h.tb.Helper()
	var out []byte
	var complaints bytes.Buffer
	var err error
	cmd.Stderr = &complaints
	h.Do(func() { out, err = cmd.Output() })
	if err != nil {
		h.tb.Fatalf("%s: %v\n%s", cmd, err, &complaints)
	}
	return string(out)
}

// A Process is a program that runs in a host.
type Process struct {
	cmd  *exec.Cmd
	done chan struct{}
	err  error // set before done is closed

	mu     sync.Mutex
	output []byte
}

// Start starts a process in the host. It is stopped when the test ends, and its
// output is logged if the test failed.
func (h *Host) Start(cmd *exec.Cmd) *Process {
	h.tb.Helper()
	p := &Process{cmd: cmd, done: make(chan struct{})}
	cmd.Stdout, cmd.Stderr = (*processOutput)(p), (*processOutput)(p)
	cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL}
	var err error
	h.Do(func() { err = cmd.Start() })
	h.must(err)
	go func() {
		p.err = cmd.Wait()
		close(p.done)
	}()
	h.tb.Cleanup(func() {
		if err := p.Stop(); h.tb.Failed() {
			h.tb.Logf("%s (%v):\n%s", cmd, err, p.Output())
		}
	})
	return p
}

// Stop asks the process to end, and waits for it.
func (p *Process) Stop() error {
	_ = p.cmd.Process.Signal(syscall.SIGTERM) // it may have ended already
	return p.Wait()
}

// Kill ends the process as a crash would.
func (p *Process) Kill() {
	_ = p.cmd.Process.Kill() // it may have ended already
	<-p.done
}

// Wait returns the result of the process once it ends, and kills it if that takes too long.
func (p *Process) Wait() error {
	defer time.AfterFunc(timeout, func() { _ = p.cmd.Process.Kill() }).Stop()
	<-p.done
	return p.err
}

// Output returns what the process has written so far, to standard output and error.
func (p *Process) Output() string {
	p.mu.Lock()
	defer p.mu.Unlock()
	return string(p.output)
}

type processOutput Process

func (p *processOutput) Write(b []byte) (int, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.output = append(p.output, b...)
	return len(b), nil
}

// Await polls until done reports true, for the things that the kernel or another
// process does without a signal. It ends the test if that takes too long.
func Await(tb testing.TB, what string, done func() bool) {
	tb.Helper()
	for deadline := time.Now().Add(timeout); !done(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			tb.Fatalf("waited %v for %s", timeout, what)
		}
	}
}
