package enforcer

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
)

// A blocked device is cut off from the router too, since any port there might be a proxy's. These are the exceptions.

// wellKnownPorts are those of the services that keep a device on the LAN, and let its owner into the router.
var wellKnownPorts = []uint16{
	22, 80, 443, // SSH and admin pages
	67, 547, 123, // DHCP and NTP
	137, 138, 139, 445, 2049, 631, // shared files and printers
	1900, 5353, // discovery
}

// adminSettings say where SSH and OpenWrt's admin pages listen, if they have been moved.
var adminSettings = map[string]*regexp.Regexp{
	"etc/ssh/sshd_config":          sshdPort,
	"etc/ssh/sshd_config.d/*.conf": sshdPort,
	"etc/config/dropbear":          regexp.MustCompile(`(?m)^\s*option\s+Port\s+['"]?(\d+)`),
	"etc/config/uhttpd":            regexp.MustCompile(`(?m)^\s*(?:list|option)\s+listen_https?\s+['"]?(?:\S*:)?(\d+)['"]?\s*$`),
}

var sshdPort = regexp.MustCompile(`(?mi)^\s*(?:Port[\s=]+|ListenAddress[\s=]+(?:\[\S+\]|[^\s:]+):)(\d+)`)

// keptPorts returns the well-known ports, those that the settings under root name, and some more.
func keptPorts(root string, more []uint16) []uint16 {
	ports := slices.Concat(wellKnownPorts, more)
	for pattern, setting := range adminSettings {
		files, _ := filepath.Glob(filepath.Join(root, pattern))
		for _, file := range files {
			text, _ := os.ReadFile(file) // which only root may be able to
			for _, match := range setting.FindAllSubmatch(text, -1) {
				if port, err := strconv.ParseUint(string(match[1]), 10, 16); err == nil {
					ports = append(ports, uint16(port))
				}
			}
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}
