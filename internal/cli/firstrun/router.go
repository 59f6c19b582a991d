package firstrun

import (
	"cmp"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/smallsort"
	"github.com/hwcache/hwcache/internal/kernel/links"
	"github.com/hwcache/hwcache/internal/server/endpoint"
)

// describe lists links, each with its first IPv4 address.
func describe(all links.Links) string {
	var each []string
	for _, link := range all {
		text := link.Name
		if i := slices.IndexFunc(link.Addresses, func(p netip.Prefix) bool { return p.Addr().Is4() }); i >= 0 {
			text += " (" + link.Addresses[i].String() + ")"
		}
		each = append(each, text)
	}
	return strings.Join(each, ", ")
}

// canListenOn reports whether the present http setting still works. It does not once the LAN has been renumbered.
func canListenOn(all links.Links, setting string) bool {
	var address endpoint.Address
	if address.Set(setting) != nil {
		return false
	}
	host, err := netip.ParseAddr(address.Host())
	isNameOrOff := err != nil
	return isNameOrOff || host.IsUnspecified() || host.IsLoopback() || slices.ContainsFunc(all, func(l links.Link) bool {
		return slices.ContainsFunc(l.Addresses, func(p netip.Prefix) bool { return p.Addr() == host.WithZone("") })
	})
}

// dashboardAddress chooses the router's private address on its main LAN: the one that has OpenWrt's name for
// that, or else the most devices. The Internet may reach a public address, so with only those it is loopback.
func dashboardAddress(lans links.Links, neighbours []links.Neighbour) string {
	devices := map[int]int{}
	for _, neighbour := range neighbours {
		devices[neighbour.Link]++
	}
	lans = slices.Clone(lans)
	smallsort.Sort(lans, func(a, b links.Link) int { return cmp.Compare(devices[b.Index], devices[a.Index]) })
	_, port, _ := net.SplitHostPort(endpoint.DefaultHTTP)
	for _, lan := range slices.Concat(lans.Named([]string{"br-lan"}), lans) {
		for _, prefix := range lan.Addresses {
			if prefix.Addr().Is4() && prefix.Addr().IsPrivate() {
				return net.JoinHostPort(prefix.Addr().String(), port)
			}
		}
	}
	return endpoint.DefaultHTTP
}

// browsable returns an address that a browser can go to, which one that stands for every interface is not.
func browsable(address endpoint.Address) string {
	if !net.ParseIP(address.Host()).IsUnspecified() {
		return address.HostPort
	}
	all, _ := links.Read() // without them it is loopback
	host, _, _ := net.SplitHostPort(dashboardAddress(all.WithDevices(), nil))
	_, port, _ := net.SplitHostPort(address.HostPort)
	return net.JoinHostPort(host, port)
}

// Where DHCP servers are told of their lease files, and where those are by default.
var (
	dhcpSettings = []string{"etc/config/dhcp", "etc/dnsmasq.conf", "etc/dnsmasq.d/*"}
	leaseSetting = regexp.MustCompile(`(?m)^\s*(?:option\s+leasefile\s+|dhcp-leasefile\s*=\s*)["']?(/[^\s"']+)`)
	usualLeases  = []string{"/var/lib/misc/dnsmasq.leases", "/etc/pihole/dhcp.leases", "/var/lib/kea/kea-leases4.csv", "/var/lib/dhcp/dhcpd.leases"}
)

// findLeaseFile returns the file that is set already, unless that is missing and another is not. Of
// several, it takes the one that was written last. If it finds none that will do, it says why.
// The paths are under root. An unprivileged server needs a file that every user may read.
func findLeaseFile(root, present string, unprivileged bool) (path, problem string) {
	if _, err := os.Stat(filepath.Join(root, present)); present != "" && err == nil {
		return present, ""
	}
	named := namedLeaseFiles(root)
	var newest time.Time
	for _, candidate := range slices.Concat(named, usualLeases) {
		if info, err := os.Stat(filepath.Join(root, candidate)); err == nil && info.ModTime().After(newest) {
			path, newest = candidate, info.ModTime()
		}
	}
	switch {
	case path == "": // a server that has given no lease may have made no file yet
		return cmp.Or(append([]string{present}, named...)...), "no file was found"
	case unprivileged && !everyoneMayRead(root, path):
		return "", "the service's user may not read " + path
	default:
		return path, ""
	}
}

// namedLeaseFiles takes the first from each file of settings. OpenWrt's second is odhcpd's, for IPv6.
func namedLeaseFiles(root string) (paths []string) {
	for _, pattern := range dhcpSettings {
		files, _ := filepath.Glob(filepath.Join(root, pattern)) // the patterns are valid
		for _, file := range files {
			text, _ := os.ReadFile(file) // a folder names none
			if found := leaseSetting.FindSubmatch(text); found != nil {
				paths = append(paths, string(found[1]))
			}
		}
	}
	return paths
}

func everyoneMayRead(root, path string) bool {
	const read, enter = 0o004, 0o001
	for needed := os.FileMode(read); path != "/"; path, needed = filepath.Dir(path), enter {
		if info, err := os.Stat(filepath.Join(root, path)); err != nil || info.Mode()&needed == 0 {
			return false
		}
	}
	return true
}
