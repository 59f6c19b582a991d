package firstrun

import (
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/kernel/links"
)

func TestQuestions(t *testing.T) {
	present := Answers{Enforce: new(true), NoBrowsing: new(false), Zone: new("UTC")}
	for name, test := range map[string]struct {
		flags       Answers
		typed, says string
		want        Answers
	}{
		"defaults": {typed: "\n\n\n\n\n", says: "500GB? [none]"},
		"as people type": {typed: "N\n no \r\n1.5 tb\n15th\nAmerica/New York\n",
			want: Answers{new(false), new(true), new(Cap(1.5e12)), new(int64(15)), new("America/New_York")}},
		"mistakes": {typed: "maybe\n\n\n500\nUnlimited\n32\n\nMars\n\n", says: "with its unit", want: Answers{Cap: new(Cap)}},
		"flags": {flags: Answers{Enforce: new(false), Cap: new(Cap(5)), Zone: new("UTC")}, typed: "y\n2\n",
			want: Answers{new(false), new(false), new(Cap(5)), new(int64(2)), new("UTC")}},
	} {
		var said strings.Builder
		s := session{Options: Options{Answers: test.flags, Terminal: strings.NewReader(test.typed), Stderr: &said}}
		if err := s.ask(t.Context(), present); err != nil || !reflect.DeepEqual(s.Answers, test.want) || !strings.Contains(said.String(), test.says) {
			t.Errorf("%s: got %+v and %v, after\n%s", name, s.Answers, err, &said)
		}
	}

	s := session{Options: Options{Terminal: strings.NewReader("y\n"), Stderr: t.Output()}}
	if s.ask(t.Context(), present) == nil {
		t.Error("the end of the input was taken for an answer")
	}
}

func TestTheLeaseFile(t *testing.T) {
	const dnsmasq, kea = "/var/lib/misc/dnsmasq.leases", "/var/lib/kea/kea-leases4.csv"
	const openWrt = "/etc/config/dhcp:config dnsmasq\n\toption leasefile '/tmp/dhcp.leases'\nconfig odhcpd\n\toption leasefile '/tmp/hosts/odhcpd'\n"
	for name, test := range map[string]struct {
		files                 []string // as PATH:TEXT, oldest first
		present, closed, want string
	}{
		"none":                  {},
		"the newest":            {files: []string{dnsmasq, kea}, want: kea},
		"set already":           {files: []string{"/mine", kea}, present: "/mine", want: "/mine"},
		"set, and gone":         {files: []string{kea}, present: "/mine", want: kea},
		"set, and not made yet": {present: "/mine", want: "/mine"},
		"OpenWrt":               {files: []string{openWrt, "/tmp/dhcp.leases", "/tmp/hosts/odhcpd"}, want: "/tmp/dhcp.leases"},
		"OpenWrt, not made yet": {files: []string{openWrt}, want: "/tmp/dhcp.leases"},
		"moved":                 {files: []string{dnsmasq, "/etc/dnsmasq.d/lan:#dhcp-leasefile=/old\r\ndhcp-leasefile = /new\r\n", "/new", "/old"}, want: "/new"},
		"in a closed folder":    {files: []string{kea}, closed: "/var/lib/kea"},
	} {
		root := t.TempDir()
		for i, file := range test.files {
			path, text, _ := strings.Cut(file, ":")
			path = filepath.Join(root, path)
			must(t, os.MkdirAll(filepath.Dir(path), 0o755))
			must(t, os.WriteFile(path, []byte(text), 0o644))
			must(t, os.Chtimes(path, time.Time{}, time.Unix(int64(1+i), 0)))
		}
		if test.closed != "" {
			must(t, os.Chmod(filepath.Join(root, test.closed), 0o750))
		}
		if got, problem := findLeaseFile(root, test.present, test.closed != ""); got != test.want || got == "" && problem == "" {
			t.Errorf("%s: got %q (%s), want %q", name, got, problem, test.want)
		}
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestTheDashboardsAddress(t *testing.T) {
	link := func(index int, name, address string) links.Link {
		return links.Link{Interface: net.Interface{Index: index, Name: name}, Addresses: []netip.Prefix{netip.MustParsePrefix(address)}}
	}
	docker, busy, public := link(1, "docker0", "172.17.0.1/16"), link(2, "eth1", "10.0.0.1/24"), link(3, "dmz", "203.0.113.1/24")
	for want, lans := range map[string]links.Links{
		"10.0.0.1:8987":    {public, docker, busy},
		"192.168.1.1:8987": {busy, link(4, "br-lan", "192.168.1.1/24")},
		"127.0.0.1:8987":   {public},
	} {
		if got := dashboardAddress(lans, []links.Neighbour{{Link: busy.Index}}); got != want {
			t.Errorf("of %s, got %s, want %s", lans.Names(), got, want)
		}
	}
	for setting, want := range map[string]bool{"": false, "10.0.9.1:8987": false, "10.0.0.1:443": true, "off": true, "9000": true, "[::]:8987": true, "router.lan:8987": true} {
		if canListenOn(links.Links{busy}, setting) != want {
			t.Errorf("canListenOn(%q) is not %v", setting, want)
		}
	}
}
