package main

import (
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/internal/testing/testnet"
)

// examine runs a doctor command in a host. Each pattern must match in its output, whose spaces
// are squeezed, and the exit status must agree with whether that names a problem.
func examine(t *testing.T, host *testnet.Host, command []string, patterns ...string) string {
	t.Helper()
	p := host.Start(exec.Command(command[0], command[1:]...))
	err := p.Wait()
	printed := regexp.MustCompile(" +").ReplaceAllString(p.Output(), " ")
	if want := map[bool]string{true: "exit status 1", false: "<nil>"}[strings.Contains("\n"+printed, "\nproblem ")]; fmt.Sprint(err) != want {
		t.Errorf("%v, want %s", err, want)
	}
	for _, pattern := range patterns {
		if !regexp.MustCompile("(?m)^" + pattern).MatchString(printed) {
			t.Errorf("no %q in:\n%s", pattern, printed)
		}
	}
	return printed
}

func doctorOf(data string, args ...string) []string {
	return append([]string{"hwcache", "doctor", "--server", data}, args...)
}

// newRoutedNetwork gives the router a default route, by which doctor knows the WAN.
func newRoutedNetwork(t *testing.T) (n *testnet.Network, data string) {
	t.Parallel()
	n = testnet.New(t, testnet.Options{NAT: true})
	n.RouteToServer()
	return n, t.TempDir()
}

func TestDoctorFindsNothingWrongWithASoundRouter(t *testing.T) {
	n, data := newRoutedNetwork(t)
	startInHost(t, n.Router, "serve", "--data", data, "--interface", testnet.LAN, "--conntrack")
	n.Clients[0].Download(n.Server, n.Server.IPv4)
	printed := examine(t, n.Router, doctorOf(data),
		"ok server", "ok clock", "ok automata", "ok interface lan0", "ok conntrack", "ok offloading", "ok totals counted")
	if strings.Count(printed, "problem ") != strings.Count(printed, "is in RAM") { // which a temporary folder may be
		t.Errorf("problems in:\n%s", printed)
	}
	examine(t, n.Server, doctorOf(data), "note interface .*another network namespace")
}

func TestDoctorFindsTheWrongInterface(t *testing.T) {
	n, data := newRoutedNetwork(t)
	n.Router.IP("link add idle0 type veth peer name unplugged0", "link set unplugged0 up")
	startInHost(t, n.Router, "serve", "--data", data,
		"--interface", testnet.WAN, "--interface", "br-lan", "--interface", "idle0", "--interface", "unplugged0")
	examine(t, n.Router, doctorOf(data), `problem interface wan0 leads to the Internet.*\n .*seems to be lan0\.`,
		"problem interface there is no interface br-lan", "problem interface idle0 is down", "problem interface unplugged0 has no carrier",
		"note totals .*too little")
	examine(t, n.Clients[0], doctorOf(t.TempDir(), "--interface", testnet.Edge), "note interface .*not a router")
}

func TestDoctorExplainsAServerThatCouldNotStart(t *testing.T) {
	t.Parallel()
	host, data := testnet.NewHost(t), t.TempDir()
	host.Sysctl("net.netfilter.nf_conntrack_acct", "0")
	unprivileged := []string{testenv.Program(t, "setpriv"), "--bounding-set=-net_raw,-net_admin"}
	examine(t, host, append(unprivileged, doctorOf(data)...), "problem server", "note privileges .*CAP_NET_RAW")

	serve := exec.Command(unprivileged[0], unprivileged[1], "hwcache", "serve", "--data", data, "--interface", "lo", "--conntrack")
	if host.Start(serve).Wait() == nil {
		t.Fatal("the server started")
	}
	examine(t, host, append(unprivileged, doctorOf(data)...), "problem server",
		`problem privileges .*\n .*setcap cap_net_raw,cap_net_admin\+ep`, `problem conntrack accounting is off.*\n .*nf_conntrack_acct=1`)
	host.Sysctl("net.netfilter.nf_conntrack_acct", "1")
	examine(t, host, doctorOf(data), "ok privileges", "problem conntrack no connection is being tracked")
}

func TestDoctorFindsKernelDrops(t *testing.T) {
	n, data := newRoutedNetwork(t)
	command := exec.Command(testenv.Program(t, "setpriv"), "--bounding-set=-bpf,-sys_admin", "hwcache", "serve", "--data", data, "--interface", testnet.LAN)
	server := n.Router.Start(command)
	awaitOutput(t, server, "\nready\n")
	if err := command.Process.Signal(syscall.SIGSTOP); err != nil {
		t.Fatal(err)
	}
	conn, datagram := n.Clients[0].ListenUDP(0), make([]byte, 1400)
	for range 12_000 { // twice what the ring holds
		_, _ = conn.WriteToUDPAddrPort(datagram, netip.AddrPortFrom(n.Router.IPv4, 9))
	}
	if err := command.Process.Signal(syscall.SIGCONT); err != nil {
		t.Fatal(err)
	}
	awaitOutput(t, server, "the kernel dropped")
	awaitAnswer(t, data, "select kind from Alerts where message contains 'the kernel dropped'", "problem")
	examine(t, n.Router, doctorOf(data), `problem drops packets that the kernel dropped .* port0: \d+\n .*CAP_BPF`)
}

// smallDisk returns a folder that has 8 MiB, in RAM.
func smallDisk(t *testing.T) string {
	folder := t.TempDir()
	if err := syscall.Mount("tmpfs", folder, "tmpfs", 0, "size=8m"); err != nil {
		testenv.Missing(t, "needs to mount a small file system: %v", err)
	}
	t.Cleanup(func() { _ = syscall.Unmount(folder, syscall.MNT_DETACH) })
	return folder
}

func fillDisk(t *testing.T, folder string) (makeRoom func()) {
	ballast := filepath.Join(folder, "ballast")
	if os.WriteFile(ballast, make([]byte, 8<<20), 0o600) == nil {
		t.Fatal("the disk did not fill")
	}
	return func() { os.Remove(ballast) }
}

func TestDoctorWantsFourMiBFree(t *testing.T) {
	t.Parallel()
	host, data := testnet.NewHost(t), smallDisk(t)
	for used, full := range map[int]bool{4 << 20: false, 4<<20 + 1: true} {
		if err := os.WriteFile(filepath.Join(data, "ballast"), make([]byte, used), 0o600); err != nil {
			t.Fatal(err)
		}
		if printed := examine(t, host, doctorOf(data)); strings.Contains(printed, "is full") != full {
			t.Errorf("with %d bytes used:\n%s", used, printed)
		}
	}
}

func TestDoctorFindsStateInRAMAndAFullDisk(t *testing.T) {
	t.Parallel()
	host, data := testnet.NewHost(t), smallDisk(t)
	startInHost(t, host, "serve", "--data", data)
	if printed := examine(t, host, doctorOf(data), "problem storage .* is in RAM"); strings.Contains(printed, "full") {
		t.Errorf("full too soon:\n%s", printed)
	}
	host.Run("hwcache", "query", "--server", data, "create persistenttable P (k varchar primary key)")
	defer fillDisk(t, data)()
	_ = host.Start(exec.Command("hwcache", "query", "--server", data, "insert into P values ('"+strings.Repeat("x", 50_000)+"')")).Wait()
	examine(t, host, doctorOf(data), "problem storage the disk of .* is full", "problem storage the server cannot save")
}

func TestDoctorFindsWhatConntrackMisses(t *testing.T) {
	n, data := newRoutedNetwork(t)
	n.Router.Sysctl("net.netfilter.nf_conntrack_acct", "0")
	sendDiscards(t, n, 1)
	startInHost(t, n.Router, "serve", "--data", data, "--conntrack") // which turns accounting on
	awaitAnswer(t, data, "select id from MeterProblems", "conntrack_unaccounted")
	n.Router.Sysctl("net.netfilter.nf_conntrack_events", "0")
	examine(t, n.Router, doctorOf(data), `problem conntrack connections not counted because .* was off: \d+\n .*sysctl.conf`, "problem conntrack events are off")
}
