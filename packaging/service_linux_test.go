package packaging

import (
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/internal/testing/testnet"
)

// unitCapabilities returns the capabilities that the systemd unit grants.
func unitCapabilities(t *testing.T) []string {
	unit, err := os.ReadFile("debian/hwcache.service")
	must(t, err)
	lists := regexp.MustCompile(`(?m)^(?:AmbientCapabilities|CapabilityBoundingSet)=(.*)$`).FindAllStringSubmatch(string(unit), -1)
	if len(lists) != 2 || lists[0][1] != lists[1][1] {
		t.Fatalf("the unit should grant all the capabilities that it allows: %q", lists)
	}
	return strings.Fields(lists[0][1])
}

// serveAsUser returns a command that serves as an ordinary user with just these capabilities, and its data folder.
func serveAsUser(t *testing.T, capabilities []string, flags ...string) (cmd *exec.Cmd, data string) {
	const user = 65534
	data, err := os.MkdirTemp(public, "data")
	must(t, err)
	must(t, os.Chown(data, user, user))
	set := "-all"
	for _, capability := range capabilities {
		set += ",+" + strings.ToLower(strings.TrimPrefix(capability, "CAP_"))
	}
	cmd = exec.Command(testenv.Program(t, "setpriv"), append([]string{
		"--reuid=65534", "--regid=65534", "--clear-groups", "--no-new-privs", "--bounding-set=" + set, "--inh-caps=" + set, "--ambient-caps=" + set,
		native(t), "serve", "--data", data,
	}, flags...)...)
	cmd.Env = []string{"TMPDIR=" + data}
	return cmd, data
}

func TestTheUnitsCapabilitiesAreEnough(t *testing.T) {
	t.Parallel()
	n := testnet.New(t, testnet.Options{NAT: true})
	serve, data := serveAsUser(t, unitCapabilities(t), "--interface", testnet.LAN, "--conntrack", "--enforce")

	// The unit's type is notify, so systemd waits for a readiness message.
	var systemd net.PacketConn
	var err error
	n.Router.Do(func() { systemd, err = net.ListenPacket("unixgram", "@notify") })
	must(t, err)
	defer systemd.Close()
	serve.Env = append(serve.Env, "NOTIFY_SOCKET=@notify")
	server := n.Router.Start(serve)
	must(t, systemd.SetReadDeadline(time.Now().Add(time.Minute)))
	message := make([]byte, 100)
	length, _, err := systemd.ReadFrom(message)
	must(t, err)
	if string(message[:length]) != "READY=1" {
		t.Fatalf("systemd heard %q", message[:length])
	}

	awaitRow := func(query string) {
		testnet.Await(t, query, func() bool {
			return n.Router.Run(native(t), "query", "--server", data, "--format", "jsonl", query) != ""
		})
	}
	device := n.Clients[0]
	near, _ := device.Connect(n.Server, n.Server.IPv4)
	_, err = io.WriteString(near, "GET /captured HTTP/1.1\r\nHost: example.com\r\n\r\n")
	must(t, err)
	awaitRow("select * from Urls where uri = '/captured'")
	awaitRow("select * from Flows where saddr = '" + device.IPv4.String() + "'")

	n.Router.Run(native(t), "allowance", "set", "--server", data, device.MAC.String(), "0")
	testnet.Await(t, "the block", func() bool { return strings.Contains(n.Router.Run("nft", "list", "ruleset"), device.MAC.String()) })
	if strings.Contains(server.Output(), withoutAccumulator) {
		t.Error("the kernel did not sum the flows")
	}
}

const withoutAccumulator = "every packet is copied"

func TestEachOfTheUnitsCapabilitiesIsNeeded(t *testing.T) {
	t.Parallel()
	uses := map[string][]string{
		"CAP_NET_RAW":   {"--interface lo"},
		"CAP_BPF":       {"--interface lo"},
		"CAP_NET_ADMIN": {"--conntrack", "--interface lo --enforce"},
	}
	host := testnet.NewHost(t)
	host.Sysctl("net.netfilter.nf_conntrack_acct", "1")
	for i, capability := range unitCapabilities(t) {
		if len(uses[capability]) == 0 {
			t.Errorf("nothing is known to need %s", capability)
		}
		for _, flags := range uses[capability] {
			serve, _ := serveAsUser(t, slices.Delete(unitCapabilities(t), i, i+1), strings.Fields(flags)...)
			p := host.Start(serve)
			if capability == "CAP_BPF" { // without which the server is only slower
				testnet.Await(t, "the plain ring", func() bool { return strings.Contains(p.Output(), withoutAccumulator) })
			} else if p.Wait() == nil || !strings.Contains(p.Output(), "needs "+capability) {
				t.Errorf("%s without %s:\n%s", flags, capability, p.Output())
			}
		}
	}
}

func TestTheSettingsThatThePackageSuggestsWork(t *testing.T) {
	t.Parallel()
	host := testnet.NewHost(t)
	host.IP("link add br-lan up type bridge", "address add 192.168.1.1/24 dev br-lan")
	text, err := os.ReadFile("debian/hwcache.toml")
	must(t, err)
	config := filepath.Join(public, "hwcache.toml")
	must(t, os.WriteFile(config, regexp.MustCompile(`(?m)^#(\w)`).ReplaceAll(text, []byte("$1")), 0o644))

	serve, _ := serveAsUser(t, unitCapabilities(t), "--config", config)
	p := host.Start(serve)
	testnet.Await(t, "the server", func() bool { return strings.Contains(p.Output(), "\nready\n") })
	if !strings.Contains(p.Output(), "https://192.168.1.1:8987") {
		t.Errorf("the settings were not read:\n%s", p.Output())
	}
}
