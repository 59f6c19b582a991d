package doctor

import (
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/links"
)

// guestBridge matches the bridges of containers and virtual machines, which do not make a computer a home's router.
var guestBridge = regexp.MustCompile(`^(docker|virbr|lx[cd]br|podman|cni|br-[0-9a-f]{12}$)`)

// likelyLANs names the interfaces that a home's devices seem to be behind.
func likelyLANs(all []links.Link) (names []string) {
	for _, l := range all {
		private := slices.ContainsFunc(l.Addresses, func(p netip.Prefix) bool { return p.Addr().IsPrivate() })
		if private && !l.Uplink && l.Flags&net.FlagRunning != 0 && l.Flags&net.FlagBroadcast != 0 && !guestBridge.MatchString(l.Name) {
			names = append(names, l.Name)
		}
	}
	return names
}

func isRouter(all []links.Link) bool {
	forwards := sysctl("net.ipv4.ip_forward") == "1" || sysctl("net.ipv6.conf.all.forwarding") == "1"
	return forwards && len(likelyLANs(all)) > 0
}

func (e *examination) checkInterface(name string, all []links.Link) {
	advice := "Give --interface the name of the LAN interface: 'ip -br address' lists them all."
	if lans := likelyLANs(all); len(lans) > 0 {
		advice = "Give --interface the name of the LAN interface, which seems to be " + strings.Join(lans, " or ") + "."
	}
	switch link, found := links.Find(all, name); {
	case !found:
		e.problem("interface", advice, "there is no interface %s", name)
	case link.Flags&net.FlagUp == 0:
		e.problem("interface", "Bring it up with 'ip link set "+name+" up', or name another.", "%s is down", name)
	case link.Flags&net.FlagRunning == 0:
		e.problem("interface", "Check its cable or its radio, or name another.", "%s has no carrier", name)
	case link.Uplink && isRouter(all):
		e.problem("interface", advice, "%s leads to the Internet, where devices have no MACs of their own, and after NAT no addresses", name)
	case link.Uplink:
		e.note("interface", "To see every device, run the server on the router, or on a mirror port.",
			"%s is up, but this machine is not a router, so it may see only its own traffic", name)
	case e.Setup.Enforce && !link.IsRouted():
		e.problem("interface", advice, "%s has no address, so nothing is routed by it, and the firewall cannot block the devices behind it", name)
	default:
		e.ok("interface", "%s is up", name)
	}
}
