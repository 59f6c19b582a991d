package testnet

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// AddRadios gives each host a simulated radio, whose interfaces are wlan0, wlan1 and so on.
// It loads a module, so it is only for a TestKernel test that is not parallel.
func AddRadios(tb testing.TB, hosts ...*Host) {
	tb.Helper()
	testenv.Kernel(tb)
	run := func(program string, args ...string) {
		tb.Helper()
		if output, err := exec.Command(testenv.Program(tb, program), args...).CombinedOutput(); err != nil {
			tb.Fatalf("%s: %v\n%s", program, err, output)
		}
	}
	run("modprobe", "mac80211_hwsim", fmt.Sprint("radios=", len(hosts)))
	tb.Cleanup(func() { run("modprobe", "-r", "mac80211_hwsim") })
	for i, host := range hosts {
		phy, err := os.ReadFile(fmt.Sprintf("/sys/class/net/wlan%d/phy80211/name", i))
		host.must(err)
		resident := exec.Command("sleep", "600") // iw names a namespace by a process in it
		host.Start(resident)
		run("iw", "phy", strings.TrimSpace(string(phy)), "set", "netns", fmt.Sprint(resident.Process.Pid))
	}
}

// StartAccessPoint runs hostapd on a radio's interface, with any further lines of settings, and returns once it is on the air.
func (h *Host) StartAccessPoint(device string, settings ...string) *Process {
	h.tb.Helper()
	config := h.tempFile("interface=" + device + "\nssid=home\nhw_mode=g\nchannel=1\n" + strings.Join(settings, "\n") + "\n")
	return h.startUntil("AP-ENABLED", "hostapd", config)
}

// JoinWiFi runs wpa_supplicant on a radio's interface, and returns once it has joined the access point.
func (h *Host) JoinWiFi(device string) *Process {
	h.tb.Helper()
	config := h.tempFile("network={\nssid=\"home\"\nkey_mgmt=NONE\nscan_freq=2412\n}\n")
	return h.startUntil("CTRL-EVENT-CONNECTED", "wpa_supplicant", "-i", device, "-c", config)
}

func (h *Host) tempFile(text string) (path string) {
	path = filepath.Join(h.tb.TempDir(), "settings")
	h.must(os.WriteFile(path, []byte(text), 0o600))
	return path
}

func (h *Host) startUntil(printed, program string, args ...string) *Process {
	h.tb.Helper()
	p := h.Start(exec.Command(testenv.Program(h.tb, program), args...))
	Await(h.tb, program+" to print "+printed, func() bool { return strings.Contains(p.Output(), printed) })
	return p
}
