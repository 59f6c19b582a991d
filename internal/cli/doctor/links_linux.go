package doctor

import (
	"net"
	"regexp"
	"strings"

	"github.com/hwcache/hwcache/internal/kernel/links"
)

// containerBridge matches the bridges of containers and virtual machines, which do not make a computer a home's router.
var containerBridge = regexp.MustCompile(`^(docker|virbr|lx[cd]br|podman|cni|br-[0-9a-f]{12}$)`)

// homeLANs returns the interfaces that a home's devices seem to be behind.
func homeLANs(all links.Links) links.Links {
	return all.WithDevices().Where(func(l links.Link) bool { return l.Flags&net.FlagRunning != 0 && !containerBridge.MatchString(l.Name) })
}

func isRouter(all links.Links) bool { return links.Forwards() && len(homeLANs(all)) > 0 }

// checkOtherLANs finds the LANs of a router that no --interface covers.
func (e *examination) checkOtherLANs(all links.Links) {
	counted := all.LANs(e.Setup.Interfaces)
	others := homeLANs(all).Where(func(l links.Link) bool { return !counted.Has(l.Index) })
	if len(counted) > 0 && len(others) > 0 && isRouter(all) {
		e.note("interface", "To count every LAN, use --interface auto.", "the devices behind %s are not counted", strings.Join(others.Names(), " and "))
	}
}

func (e *examination) checkInterface(name string, all links.Links) {
	advice := "Use --interface auto, or give it the name of the LAN interface: 'ip -br address' lists them all."
	if lans := homeLANs(all); len(lans) > 0 {
		advice = "Use --interface auto, or give it the name of the LAN interface, which seems to be " + strings.Join(lans.Names(), " or ") + "."
	}
	switch link, found := all.Find(name); {
	case name == links.Auto && len(all.WithDevices()) == 0:
		e.problem("interface", "Run the server on the router, or give --interface the name of a mirror port.", "no interface has devices behind it")
	case name == links.Auto:
		e.ok("interface", "there are devices behind %s", strings.Join(all.WithDevices().Names(), ", "))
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
	case e.Setup.Enforce && len(all.LANs([]string{name})) == 0:
		e.problem("interface", advice, "%s has no address, so nothing is routed by it, and the firewall cannot block the devices behind it", name)
	default:
		e.ok("interface", "%s is up", name)
	}
}
