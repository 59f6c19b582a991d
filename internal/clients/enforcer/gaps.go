package enforcer

import (
	"fmt"
	"strings"

	"github.com/hwcache/hwcache/internal/clients/firewall"
	"github.com/hwcache/hwcache/internal/links"
)

// These find the ways in which traffic gets past rules that the kernel has accepted.

func offloading(f *firewall.Firewall) (warnings []string) {
	if names, err := f.Flowtables(); err != nil {
		return []string{fmt.Sprintf("Cannot tell whether flow offloading is on: %v.", err)}
	} else if len(names) > 0 {
		return []string{fmt.Sprintf("Flow offloading (%s) takes running connections past every block and throttle: turn it off.", strings.Join(names, ", "))}
	}
	return nil
}

// unrouted warns of names that capture accepts and the forward hook never sees: a bridge's
// port, the parent of VLANs, and an interface's alternative name.
func unrouted(lan []string) (warnings []string) {
	all, err := links.Read()
	if err != nil {
		return []string{fmt.Sprintf("Cannot tell whether the interfaces are routed: %v.", err)}
	}
	for _, name := range lan {
		if link, _ := links.Find(all, name); !link.IsRouted() {
			warnings = append(warnings, fmt.Sprintf("Nothing is blocked on %s while no interface of that name has an address: "+
				"give --interface the bridge or VLAN that has the router's.", name))
		}
	}
	return warnings
}
