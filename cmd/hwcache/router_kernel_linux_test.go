package main

import (
	"crypto/ecdh"
	"encoding/base64"
	"fmt"
	"net/netip"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/internal/testing/testnet"
)

// OpenWrt's firewall has had its flowtable on the bridge, and has it now on the bridge's ports.
const onBridge, onPorts = "lan0, wan0", "port0, port1, wan0"

// offload gives the router a flowtable, as OpenWrt's fw4 does.
func (r *router) offload(devices, flags string) {
	r.Router.Run("nft", fmt.Sprintf(`table inet fw4 {
		flowtable ft { hook ingress priority 0; devices = { %s }; %s }
		chain input { type filter hook input priority filter; iifname wan0 ct state new meta l4proto tcp reject with tcp reset; }
		chain forward {
			type filter hook forward priority filter
			meta l4proto { tcp, udp } flow add @ft
			ct state established,related accept
			iifname wan0 meta l4proto tcp reject with tcp reset
		}
		chain after { type filter hook forward priority 100; counter; }
	}`, devices, flags))
}

// slowPathBytes returns the bytes that no flowtable has taken past the firewall.
func (r *router) slowPathBytes() (bytes int64) {
	_, counts, _ := strings.Cut(r.Router.Run("nft", "list chain inet fw4 after"), " bytes ")
	if _, err := fmt.Sscan(counts, &bytes); err != nil {
		r.Fatal(err)
	}
	return bytes
}

// fetchOffloaded downloads on both versions of IP, and checks that a flowtable carried it.
func (r *router) fetchOffloaded(host *testnet.Host, bytes int64) {
	r.Helper()
	before := r.slowPathBytes()
	host.Fetch(r.Server, r.Server.IPv4, bytes/2)
	host.Fetch(r.Server, r.Server.IPv6, bytes/2)
	if slow := r.slowPathBytes() - before; slow > bytes/10 {
		r.Fatalf("%d bytes were not offloaded", slow)
	}
}

// newKernelRouter is not parallel, since the emulated machine is too slow for rates and times to mean anything then.
func newKernelRouter(t *testing.T, flags ...string) *router {
	testenv.Kernel(t)
	return newIdleRouter(t, flags...)
}

func TestKernelOffloadedTrafficIsCountedAndStopped(t *testing.T) {
	for name, c := range map[string]struct {
		devices, flowtableFlags string
		flags                   []string
	}{
		"ports":                     {onPorts, "counter;", []string{"--interface", "auto"}},
		"bridge":                    {onBridge, "", []string{"--interface", testnet.LAN}},
		"conntrack":                 {onPorts, "counter;", []string{"--conntrack"}},
		"conntrack with no counter": {onBridge, "", []string{"--conntrack"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newKernelRouter(t, append(c.flags, "--enforce")...)
			r.start()
			r.offload(c.devices, c.flowtableFlags) // after the server has started
			if c.flags[0] == "--conntrack" && c.flowtableFlags == "" {
				awaitOutput(t, r.process, "capturing")
			}
			line := r.UseRealPacketSizes()
			r.fetchOffloaded(r.child, 30_000_000)
			r.awaitCounted("down + up", line().Bytes, 0.005)

			for i, address := range []netip.Addr{r.Server.IPv4, r.Server.IPv6} {
				device := r.Clients[i]
				r.mac = device.MAC.String()
				r.hwcache("allowance", "set", r.mac, "4MB", "--used", "0")
				download := device.Download(r.Server, address)
				overrun := r.overrun(download, 3_750_000)
				t.Logf("ran on for %v, to %d bytes", overrun, download.Received())
				if overrun > longestOverrun {
					t.Error("that is too long")
				}
				download.Stop()
			}
			r.await("select count(*) from MeterProblems", "0")
		})
	}
}

// rate returns a transfer's bytes a second.
func rate(transfer *testnet.Transfer) float64 {
	began, before := time.Now(), transfer.Received()
	time.Sleep(4 * time.Second) // a rate takes time to measure
	return float64(transfer.Received()-before) / time.Since(began).Seconds()
}

func TestKernelAThrottleHoldsUnderOffloading(t *testing.T) {
	const limit = 125_000
	for name, devices := range map[string]string{"ports": onPorts, "bridge": onBridge} {
		t.Run(name, func(t *testing.T) {
			r := newKernelRouter(t, "--interface", "auto", "--enforce")
			r.offload(devices, "counter;")
			r.start()
			r.fetchOffloaded(r.child, 2_000_000)
			r.await("select count(*) from Addresses where macaddr = '"+r.mac+"'", "2")
			running := []*testnet.Transfer{r.child.Download(r.Server, r.Server.IPv4), r.child.Download(r.Server, r.Server.IPv6)}
			r.hwcache("allowance", "set", r.mac, "0", "--rate", "1Mbit")
			r.awaitBlocked(true)

			// A running download that goes on has also outlived its removal from the flowtable.
			expectThrottled := func(what string, transfer *testnet.Transfer) {
				goal := transfer.Received() + 3*limit
				testnet.Await(t, what+" to go on", func() bool { return transfer.Received() > goal })
				got := rate(transfer)
				t.Logf("%s: %.0f bytes a second", what, got)
				if got > 1.5*limit {
					t.Errorf("that is over the throttle's %d", limit)
				}
				transfer.Stop()
			}
			expectThrottled("the IPv4 download", running[0])
			expectThrottled("the IPv6 download", running[1])
			expectThrottled("a new upload", r.child.Upload(r.Server, r.Server.IPv4))

			r.hwcache("allowance", "remove", r.mac)
			r.awaitBlocked(false)
			r.fetchOffloaded(r.child, 2_000_000)

			// The entries that were made again go with the WAN's address, as masqueraded ones do.
			r.Router.IP("address delete 203.0.113.1/24 dev wan0")
			testnet.Await(t, "the tracker to forget the address", func() bool { return r.Router.Run("conntrack", "--dump", "--src-nat") == "" })
		})
	}
}

// No emulated card offloads in hardware, but a flowtable may ask for that while it has no devices.
func TestKernelTheTrackerCountsWhileAFlowtableIsInHardware(t *testing.T) {
	r := newKernelRouter(t, "--interface", "auto")
	r.Router.Sysctl("net.netfilter.nf_conntrack_acct", "0")
	r.offload(onPorts, "counter;")
	line := r.UseRealPacketSizes()
	r.start()
	r.Router.Run("nft", "add table inet chip; add flowtable inet chip ft { hook ingress priority 0; flags offload; counter; }")
	awaitOutput(t, r.process, "the connection tracker counts from now on")
	r.fetchOffloaded(r.child, 8_000_000)
	r.awaitCounted("down + up", line().Bytes, 0.005)

	r.Router.Run("nft", "add flowtable inet chip blind { hook ingress priority 0; flags offload; }")
	r.await("select topic, advice contains '`counter`' from MeterProblems where id = 'blind_meter'", "offloading true")
	r.fetchOffloaded(r.child, 8_000_000)
	r.awaitCounted("down + up", line().Bytes, 0.005)
	r.Router.Run("nft", "delete table inet chip")
	r.await("select count(*) from MeterProblems where id = 'blind_meter'", "0")
}

// refuseModules keeps the kernel from loading the modules whose names match a shell's pattern, until the test ends.
func refuseModules(t *testing.T, pattern string) {
	const loader = "/proc/sys/kernel/modprobe" // of the guest, where no other test is running
	usual, err := os.ReadFile(loader)
	refusing := filepath.Join(t.TempDir(), "modprobe")
	script := fmt.Sprintf("#!/bin/sh\ncase \"$*\" in %s) exit 1;; esac\nexec %s \"$@\"\n", pattern, strings.TrimSpace(string(usual)))
	if err != nil || os.WriteFile(refusing, []byte(script), 0o700) != nil || os.WriteFile(loader, []byte(refusing), 0) != nil {
		t.Fatal("cannot replace the loader of modules", err)
	}
	t.Cleanup(func() { _ = os.WriteFile(loader, usual, 0) })
}

func TestKernelABlockHoldsWithOrWithoutTheRedirectionToItsPage(t *testing.T) {
	r := newKernelRouter(t, "--interface", testnet.LAN, "--enforce")
	serveWeb(t, r.Server, "the Internet")
	t.Run("without", func(t *testing.T) {
		refuseModules(t, "*redir")
		testnet.Await(t, "earlier tests to let go of the module", func() bool {
			_, err := os.Stat("/sys/module/nft_redir")
			return err != nil || exec.Command("rmmod", "nft_redir").Run() == nil
		})
		r.start()
		r.hwcache("device", "deny", r.mac)
		r.awaitBlocked(true)
		awaitOutput(t, r.process, "not led to their page")
		r.expectReach(r.child, r.Server.IPv4, 80, false)
		r.stop()
	})
	r.start()
	r.await("select count(*) > 0 from Addresses where macaddr = '"+r.mac+"' and family(ipaddr) = 4", "true")
	r.expectIn(r.visitPage(r.child, webOf(r.Server.IPv4), ""), "No Internet for now")
}

func TestKernelAMissingModuleStopsNothing(t *testing.T) {
	r := newKernelRouter(t, "--conntrack", "--enforce")
	r.offload(onPorts, "counter;")
	refuseModules(t, "*nfnetlink-subsys-1|*conntrack_netlink")
	_ = exec.Command("rmmod", "nf_conntrack_netlink").Run() // which fails if no test has loaded it

	line := r.UseRealPacketSizes()
	r.start()
	awaitOutput(t, r.process, "so capture counts in its place")
	r.await("select mode, detail contains 'kmod-nf-conntrack-netlink' from Enforcer", "enforcing true")
	r.child.Fetch(r.Server, r.Server.IPv4, 4_000_000)
	r.awaitCounted("down + up", line().Bytes, 0.005)
	r.hwcache("allowance", "set", r.mac, "4MB", "--used", "0")
	if overrun := r.overrun(r.child.Download(r.Server, r.Server.IPv4), 3_750_000); overrun > longestOverrun {
		t.Errorf("the download ran on for %v", overrun)
	}
}

// The router has one port, which carries the LAN, the guests and the WAN as VLANs, all under one MAC.
func TestKernelVLANsOnOnePort(t *testing.T) {
	testenv.Kernel(t)
	hub, server := testnet.NewHost(t), testnet.NewHost(t)
	r := &router{T: t, Network: &testnet.Network{Router: testnet.NewHost(t), Server: server}, data: t.TempDir(), flags: []string{"--interface", "auto", "--enforce"}}
	r.Router.Sysctl("net.ipv4.ip_forward", "1")
	r.Router.Sysctl("net.ipv6.conf.all.forwarding", "1")
	hub.IP("link add hub up type bridge mcast_snooping 0")
	join := func(h *testnet.Host, port string, vlan int) {
		hub.Plug(port, h, "trunk")
		hub.IP("link set " + port + " master hub")
		h.IP("link set trunk up")
		if vlan != 0 {
			h.IPv4, h.IPv6 = netip.MustParseAddr(fmt.Sprintf("10.0.%d.2", vlan)), netip.MustParseAddr(fmt.Sprintf("2001:db8:%d::2", vlan))
			h.MAC = []byte{2, 0, 0, 0, byte(vlan), 2}
			h.IP("link set trunk address "+h.MAC.String(), fmt.Sprintf("link add link trunk name tagged up type vlan id %d", vlan),
				fmt.Sprintf("address add %s/24 dev tagged", h.IPv4), fmt.Sprintf("address add %s/64 nodad dev tagged", h.IPv6),
				fmt.Sprintf("route add default via 10.0.%d.1", vlan), fmt.Sprintf("route add default via 2001:db8:%d::1", vlan))
			h.Run("ip", "link", "set", "tagged", "gso_max_segs", "1")
		}
	}
	addVLAN := func(name string, vlan int) {
		r.Router.IP(fmt.Sprintf("link add link trunk name %s up type vlan id %d", name, vlan),
			fmt.Sprintf("address add 10.0.%d.1/24 dev %s", vlan, name), fmt.Sprintf("address add 2001:db8:%d::1/64 nodad dev %s", vlan, name))
	}
	laptop, guest := testnet.NewHost(t), testnet.NewHost(t)
	join(r.Router, "router", 0)
	join(laptop, "laptop", 1)
	join(guest, "guest", 3)
	join(server, "server", 2)
	addVLAN("lan0", 1)
	addVLAN("wan0", 2)
	r.RouteToServer()
	r.Router.Run("nft", "table ip nat { chain out { type nat hook postrouting priority srcnat; oifname wan0 masquerade; }; }")
	r.offload("trunk", "")
	r.start()
	addVLAN("guest0", 3)
	awaitOutput(t, r.process, "capturing interface=guest0")

	before := server.Counters("trunk")
	r.fetchOffloaded(laptop, 2_000_000)
	r.fetchOffloaded(guest, 2_000_000)
	carried := server.Counters("trunk").Bytes - before.Bytes
	r.awaitCounted("down + up", carried, 0.005)
	r.await(fmt.Sprintf("select sum(nbytes) < %d from Flows", carried+carried/100), "true")
	r.await("select macaddr from Devices order by 1", laptop.MAC.String(), guest.MAC.String())

	r.mac = guest.MAC.String()
	download := guest.Download(server, server.IPv4)
	r.hwcache("device", "deny", r.mac)
	r.overrun(download, 0)
	laptop.Fetch(server, server.IPv4, 100_000)
}

func wireGuardKey(t *testing.T, seed string) (file, public string) {
	private, err := ecdh.X25519().NewPrivateKey([]byte(strings.Repeat(seed, 32)))
	file = filepath.Join(t.TempDir(), "key")
	if err != nil || os.WriteFile(file, []byte(base64.StdEncoding.EncodeToString(private.Bytes())), 0o600) != nil {
		t.Fatal("cannot make a key", err)
	}
	return file, base64.StdEncoding.EncodeToString(private.PublicKey().Bytes())
}

func TestKernelAWireGuardPeerIsADevice(t *testing.T) {
	r := newKernelRouter(t, "--interface", "auto", "--enforce")
	r.offload(onPorts, "counter;")
	r.start()

	// The phone is on the Internet, and sends its traffic for the server through the router's VPN.
	phone := testnet.NewHost(t)
	r.Server.Plug("mobile", phone, testnet.Edge)
	r.Server.Sysctl("net.ipv4.ip_forward", "1")
	r.Server.IP("address add 198.51.100.1/24 dev mobile")
	phone.IP("link set eth0 up", "address add 198.51.100.2/24 dev eth0", "route add default via 198.51.100.1")
	routerKey, routerPublic := wireGuardKey(t, "r")
	phoneKey, phonePublic := wireGuardKey(t, "p")
	r.Router.IP("link add wg0 up type wireguard", "address add 10.7.0.1/24 dev wg0")
	r.Router.Run("wg", "set", "wg0", "listen-port", "51820", "private-key", routerKey, "peer", phonePublic, "allowed-ips", "10.7.0.2/32")
	phone.IP("link add wg0 up type wireguard", "address add 10.7.0.2/24 dev wg0", "route add 203.0.113.2 dev wg0")
	phone.Run("wg", "set", "wg0", "private-key", phoneKey, "peer", routerPublic, "allowed-ips", "0.0.0.0/0", "endpoint", "203.0.113.1:51820")
	awaitOutput(t, r.process, "capturing interface=wg0")

	phone.Fetch(r.Server, r.Server.IPv4, 2_000_000)
	r.awaitCounted("down", 2_076_000, withRetransmissions)
	r.await("select distinct macaddr from Traffic", "10.7.0.2")
	r.mac = "10.7.0.2"
	download := phone.Download(r.Server, r.Server.IPv4)
	r.hwcache("device", "deny", r.mac)
	r.overrun(download, 0)
}

func TestKernelADeviceOnWiFiHasItsSignalAndItsTraffic(t *testing.T) {
	r, phone := newKernelRouter(t, "--interface", "auto"), testnet.NewHost(t)
	r.start()
	testnet.AddRadios(t, r.Router, phone)
	const mac = "02:00:00:00:00:aa"
	phone.IP("link set wlan1 up address "+mac, "address add 192.168.77.50/24 dev wlan1", "route add default via 192.168.77.1")
	r.Router.StartAccessPoint("wlan0", "bridge="+testnet.LAN)
	phone.JoinWiFi("wlan1")
	phone.Fetch(r.Server, r.Server.IPv4, 200_000)
	r.await("select macaddr, sum(nbytes) > 200000, min(rssi) < 0 from Links group by macaddr", mac+" true true")
	r.await("select macaddr, sum(down) > 200000 from Traffic group by macaddr", mac+" true")
}
