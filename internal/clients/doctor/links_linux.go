package doctor

import (
	"net"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A link is a network interface.
type link struct {
	net.Interface
	wan     bool // a default route leads out of it
	private bool // it has a private address
}

func readLinks() (links []link, err error) {
	interfaces, err := net.Interfaces()
	if err != nil {
		return nil, err
	}
	outward := defaultRoutes()
	for _, i := range interfaces {
		addresses, err := i.Addrs()
		if err != nil {
			return nil, err
		}
		private := slices.ContainsFunc(addresses, func(a net.Addr) bool {
			network, ok := a.(*net.IPNet)
			return ok && network.IP.IsPrivate()
		})
		links = append(links, link{i, outward[i.Name] && i.Flags&net.FlagLoopback == 0, private})
	}
	return links, nil
}

// procTable returns the fields of each line of a file in /proc/net, or nothing if the kernel lacks it.
func procTable(name string) (lines [][]string) {
	text, _ := os.ReadFile("/proc/self/net/" + name)
	for line := range strings.Lines(string(text)) {
		lines = append(lines, strings.Fields(strings.Replace(line, ":", " ", 1)))
	}
	return lines
}

// defaultRoutes finds the interfaces of the routes whose mask, or length of prefix, is zero.
func defaultRoutes() map[string]bool {
	names := map[string]bool{}
	for _, route := range procTable("route") {
		if len(route) > 7 && route[7] == "00000000" {
			names[route[0]] = true
		}
	}
	for _, route := range procTable("ipv6_route") {
		if len(route) > 9 && route[1] == "00" {
			names[route[9]] = true
		}
	}
	return names
}

// readCounters returns the bytes that each interface has received and sent, less an Ethernet header for each packet.
func readCounters() map[string]int64 {
	const receivedBytes, receivedPackets, sentBytes, sentPackets, header = 1, 2, 9, 10, 14
	counters := map[string]int64{}
	for _, fields := range procTable("dev") {
		if len(fields) <= sentPackets {
			continue
		}
		count := func(field int) int64 {
			n, _ := strconv.ParseInt(fields[field], 10, 64) // 0 in a heading
			return n
		}
		counters[fields[0]] = count(receivedBytes) + count(sentBytes) - header*(count(receivedPackets)+count(sentPackets))
	}
	return counters
}

// guestBridge matches the bridges of containers and virtual machines, which do not make a computer a home's router.
var guestBridge = regexp.MustCompile(`^(docker|virbr|lx[cd]br|podman|cni|br-[0-9a-f]{12}$)`)

// likelyLANs names the interfaces that a home's devices seem to be behind.
func likelyLANs(links []link) (names []string) {
	for _, l := range links {
		if l.private && !l.wan && l.Flags&net.FlagRunning != 0 && l.Flags&net.FlagBroadcast != 0 && !guestBridge.MatchString(l.Name) {
			names = append(names, l.Name)
		}
	}
	return names
}

func isRouter(links []link) bool {
	forwards := sysctl("net.ipv4.ip_forward") == "1" || sysctl("net.ipv6.conf.all.forwarding") == "1"
	return forwards && len(likelyLANs(links)) > 0
}

func (e *examination) checkInterface(name string, links []link) {
	advice := "Give --interface the name of the LAN interface: 'ip -br address' lists them all."
	if lans := likelyLANs(links); len(lans) > 0 {
		advice = "Give --interface the name of the LAN interface, which seems to be " + strings.Join(lans, " or ") + "."
	}
	i := slices.IndexFunc(links, func(l link) bool { return l.Name == name })
	switch {
	case i < 0:
		e.problem("interface", advice, "there is no interface %s", name)
	case links[i].Flags&net.FlagUp == 0:
		e.problem("interface", "Bring it up with 'ip link set "+name+" up', or name another.", "%s is down", name)
	case links[i].Flags&net.FlagRunning == 0:
		e.problem("interface", "Check its cable or its radio, or name another.", "%s has no carrier", name)
	case links[i].wan && isRouter(links):
		e.problem("interface", advice, "%s leads to the Internet, where devices have no MACs of their own, and after NAT no addresses", name)
	case links[i].wan:
		e.note("interface", "To see every device, run the server on the router, or on a mirror port.",
			"%s is up, but this machine is not a router, so it may see only its own traffic", name)
	default:
		e.ok("interface", "%s is up", name)
	}
}
