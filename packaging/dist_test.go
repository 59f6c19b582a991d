package packaging

import (
	"bufio"
	"debug/buildinfo"
	"debug/elf"
	"flag"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/tuple"
)

var testDist = flag.Bool("dist", false, "test the release in dist/, and go install")

func needDist(t *testing.T) {
	t.Helper()
	if !*testDist {
		t.Skip("make test-dist runs this")
	}
	t.Parallel()
}

// released returns the files of the release that match a pattern.
func released(t *testing.T, pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(testenv.Checkout(t), "dist", pattern))
	must(t, err)
	if len(paths) == 0 {
		t.Fatalf("dist/ has no %s", pattern)
	}
	return paths
}

func TestDistHasAChecksumForEachFile(t *testing.T) {
	needDist(t)
	check := exec.Command("sha256sum", "--check", "--strict", "SHA256SUMS")
	check.Dir = filepath.Dir(released(t, "SHA256SUMS")[0])
	checked := output(t, check)
	for _, path := range released(t, "*") {
		if name := filepath.Base(path); name != "SHA256SUMS" && !strings.Contains(checked, name+": OK") {
			t.Errorf("%s has no checksum", name)
		}
	}
}

func TestDistHasANoticeForEachModule(t *testing.T) {
	needDist(t)
	notices, err := os.ReadFile(released(t, "NOTICES.txt")[0])
	must(t, err)
	for _, binary := range released(t, "hwcache-*-*") {
		info, err := buildinfo.ReadFile(binary)
		must(t, err)
		for _, module := range info.Deps {
			if !strings.Contains(string(notices), "= "+module.Path+"@"+module.Version+"/") {
				t.Errorf("%s has %s, which has no notice", binary, module.Path)
			}
		}
	}
}

// emulators maps each GOARCH to an emulator of a processor that routers use. The 24Kc has no floating point.
var emulators = map[string]struct{ program, processor string }{
	"amd64":  {"qemu-x86_64", "qemu64"},
	"arm64":  {"qemu-aarch64", "cortex-a53"},
	"arm":    {"qemu-arm", "cortex-a7"},
	"mipsle": {"qemu-mipsel", "24Kc"},
}

func TestDistForLinux(t *testing.T) {
	needDist(t)
	for _, binary := range released(t, "hwcache-linux-*") {
		t.Run(strings.TrimPrefix(filepath.Base(binary), "hwcache-linux-"), func(t *testing.T) {
			t.Parallel()
			requireStatic(t, binary)
			hwcache := runnable(t, binary)
			t.Run("5GiB", func(t *testing.T) { checkALargeFlowIsExact(t, hwcache) })
			t.Run("demo", func(t *testing.T) { checkTheDemoServesItsDashboard(t, hwcache) })
			for _, suite := range []string{"conformance", "streams", "captures"} {
				t.Run(suite, func(t *testing.T) {
					t.Parallel()
					t.Log(output(t, exec.Command(testenv.Program(t, "python3"), testenv.Shared(t, "check"), hwcache, testenv.Shared(t, suite))))
				})
			}
		})
	}
}

func requireStatic(t *testing.T, binary string) {
	file, err := elf.Open(binary)
	must(t, err)
	defer file.Close()
	for _, segment := range file.Progs {
		if segment.Type == elf.PT_INTERP {
			t.Fatal("the binary needs a dynamic linker")
		}
	}
}

// runnable returns a program that runs the binary, under an emulator if it is for another processor.
func runnable(t *testing.T, binary string) string {
	info, err := buildinfo.ReadFile(binary)
	must(t, err)
	for _, setting := range info.Settings {
		if setting.Key == "GOARCH" && setting.Value != runtime.GOARCH {
			emulator := emulators[setting.Value]
			return script(t, "exec "+testenv.Program(t, emulator.program)+" -cpu "+emulator.processor+" '"+binary+`' "$@"`)
		}
	}
	return binary
}

// checkALargeFlowIsExact follows a count that needs 33 bits through the decoder, the client, the server, an
// automaton, a query and the disk. All the flow's packets arrive in one second, so it is one row.
func checkALargeFlowIsExact(t *testing.T, hwcache string) {
	const total, packetBytes, headerBytes = 5 << 30, 40 << 10, 40
	frame := craft.Ends{Src: netip.MustParseAddrPort("203.0.113.2:443"), Dst: netip.MustParseAddrPort("192.168.1.20:50000")}.
		TCP(craft.Segment{Flags: craft.ACK, Omitted: packetBytes - headerBytes})
	packets, now := craft.PcapHeader(craft.LinkEthernet, len(frame)), tuple.TimeOf(time.Now())
	for range total / packetBytes {
		packets = craft.AppendRecord(packets, now, frame, len(frame)+packetBytes-headerBytes)
	}
	capture, data := filepath.Join(t.TempDir(), "large.pcap"), t.TempDir()
	must(t, os.WriteFile(capture, packets, 0o600))
	expect := func(want string, args ...string) {
		t.Helper()
		if got := output(t, exec.Command(hwcache, args...)); !strings.Contains(got, want) {
			t.Errorf("%q printed no %q:\n%s", args, want, got)
		}
	}
	const allowances, automaton = "../examples/allowance/allowances.cql", "../examples/allowance/allowance.gapl"
	expect("\n1,131072,5368709120\n", "run", "--format=csv", capture, "-e", "select count(*), sum(npkts), sum(nbytes) from Flows")

	serve := []string{"serve", "--data", data, "--listen=off", "--http=off", "-c", allowances, "-c", automaton}
	_, stop := startUntil(t, exec.Command(hwcache, serve...), "ready")
	expect("", "populate", "--server", data, capture)
	stop()
	startUntil(t, exec.Command(hwcache, serve...), "ready")
	expect("\n192.168.1.20,5368709120\n", "query", "--server", data, "--format=csv", "select ipaddr, bytes from BWUsage")
}

func checkTheDemoServesItsDashboard(t *testing.T, hwcache string) {
	demo := exec.Command(hwcache, "demo", "--http=0")
	demo.Dir = t.TempDir()
	link, _ := startUntil(t, demo, "http://127.0.0.1:")
	if page := output(t, exec.Command(testenv.Program(t, "curl"), "--silent", "--fail", "--noproxy", "*", link)); !strings.Contains(page, "<script") {
		t.Errorf("%s is not the dashboard:\n%s", link, page)
	}
}

// startUntil starts a server and returns the first line of its output that has the prefix. stop requires a clean exit.
func startUntil(t *testing.T, cmd *exec.Cmd, prefix string) (line string, stop func()) {
	t.Helper()
	stdout, err := cmd.StdoutPipe()
	must(t, err)
	cmd.Stderr = t.Output()
	must(t, cmd.Start())
	stop = func() {
		if cmd.ProcessState == nil {
			must(t, cmd.Process.Signal(syscall.SIGTERM))
			must(t, cmd.Wait())
		}
	}
	t.Cleanup(stop)
	for lines := bufio.NewScanner(stdout); lines.Scan(); {
		line = strings.TrimSpace(lines.Text())
		if strings.HasPrefix(line, prefix) {
			return line, stop
		}
	}
	t.Fatalf("%s ended before it printed %q", cmd, prefix)
	return "", nil
}

// TestDistByGoInstall installs the last commit from a local git repository, which stands in for the public one.
func TestDistByGoInstall(t *testing.T) {
	needDist(t)
	const version = "v1.2.3"
	git, remote, bin := testenv.Program(t, "git"), t.TempDir(), t.TempDir()
	output(t, exec.Command(git, "clone", "--quiet", "--bare", "--no-tags", testenv.Checkout(t), remote))
	output(t, exec.Command(git, "-C", remote, "tag", version))

	// The fake version must stay out of the real module cache, so that cache only
	// serves as a proxy for the dependencies.
	setting := func(name string) string { return strings.TrimSpace(output(t, exec.Command("go", "env", name))) }
	install := exec.Command("go", "install", "-modcacherw", "-trimpath", command+"@"+version)
	install.Dir, install.Env = bin, append(os.Environ(),
		"GOBIN="+bin, "GOMODCACHE="+t.TempDir(), "GOPROXY=file://"+setting("GOMODCACHE")+"/cache/download,"+setting("GOPROXY"),
		"GOPRIVATE=github.com/hwcache", "GOSUMDB=off", "GIT_ALLOW_PROTOCOL=file",
		"GIT_CONFIG_COUNT=1", "GIT_CONFIG_KEY_0=url.file://"+remote+".insteadOf", "GIT_CONFIG_VALUE_0=https://github.com/hwcache/hwcache")
	output(t, install)

	hwcache := filepath.Join(bin, "hwcache")
	if got := output(t, exec.Command(hwcache, "version")); !strings.HasPrefix(got, "hwcache "+version+" ") {
		t.Errorf("the version is %s", got)
	}
	checkALargeFlowIsExact(t, hwcache)
	checkTheDemoServesItsDashboard(t, hwcache)
}
