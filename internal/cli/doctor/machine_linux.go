package doctor

import (
	"context"
	"os"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/hwcache/hwcache/internal/data/units"
	"github.com/hwcache/hwcache/internal/kernel/links"
	"github.com/hwcache/hwcache/internal/kernel/offload"
	"github.com/hwcache/hwcache/internal/server/endpoint"
)

func (e *examination) checkFolder() {
	var disk unix.Statfs_t
	if err := unix.Statfs(e.Folder, &disk); err != nil {
		e.note("storage", "", "cannot look at %s: %v", e.Folder, err)
		return
	}
	// The fields' Go types differ between processors.
	kind, free := uint32(disk.Type), int64(disk.Bavail*uint64(disk.Bsize))
	inRAM, full := kind == unix.TMPFS_MAGIC || kind == unix.RAMFS_MAGIC, disk.Blocks > 0 && free < leastFreeBytes
	if inRAM {
		e.problem("storage", "Give --data a folder on flash or a disk. On OpenWrt, /var and /tmp are both in RAM.",
			"%s is in RAM, so a reboot loses every allowance, count and name", e.Folder)
	}
	if full {
		e.problem("storage", "Make room, or give --data a folder on another disk.", "the disk of %s is full: %s is free", e.Folder, units.FormatSize(free))
	}
	if !inRAM && !full {
		e.ok("storage", "%s, with %s free", e.Folder, units.FormatSize(free))
	}
}

func (e *examination) checkMachine(ctx context.Context) {
	const elsewhere = "Run doctor beside the server. Where 'hwcache populate' runs, give doctor the same --interface or --conntrack."
	switch {
	case e.Setup == nil && e.Client == nil:
		e.checkPrivileges(endpoint.Setup{}, Note)
		return
	case e.Setup == nil:
		e.note("interface", elsewhere, "not checked, as the server's sources are not known here")
		return
	case e.Client == nil:
		e.checkPrivileges(*e.Setup, Problem) // a server that runs has what it needs
	case e.Setup.Network != "" && e.Setup.Network != endpoint.Network():
		e.note("interface", elsewhere, "not checked, as the server is in another network namespace or container")
		return
	}
	if len(e.Setup.Interfaces) == 0 && !e.Setup.Conntrack {
		return
	}
	all, err := links.Read()
	if err != nil {
		e.note("interface", "", "cannot list the interfaces: %v", err)
		return
	}
	for _, name := range e.Setup.Interfaces {
		e.checkInterface(name, all)
	}
	e.checkOtherLANs(all)
	if e.Setup.Conntrack {
		e.checkConntrack()
	}
	e.checkFlowtables()
	if e.Client != nil {
		e.checkTotals(ctx, all)
	}
}

// checkPrivileges asks whether a server started as we were could do what setup says. An empty one stands for capture.
func (e *examination) checkPrivileges(setup endpoint.Setup, ifLacking Verdict) {
	var held [2]unix.CapUserData
	if err := unix.Capget(&unix.CapUserHeader{Version: unix.LINUX_CAPABILITY_VERSION_3}, &held[0]); err != nil {
		e.note("privileges", "", "cannot read them: %v", err)
		return
	}
	var needed, lacking []string
	need := func(wanted bool, bit uint, name string) {
		if wanted {
			needed = append(needed, name)
		}
		if wanted && held[0].Effective&(1<<bit) == 0 {
			lacking = append(lacking, name)
		}
	}
	need(len(setup.Interfaces) > 0 || ifLacking == Note, unix.CAP_NET_RAW, "CAP_NET_RAW")
	need(setup.Conntrack || setup.Enforce, unix.CAP_NET_ADMIN, "CAP_NET_ADMIN")
	switch {
	case len(lacking) > 0:
		e.report(Finding{ifLacking, "privileges", "to see the traffic, this user lacks " + strings.Join(lacking, " and "),
			"Run the server as root, or once: sudo setcap " + strings.ToLower(strings.Join(needed, ",")) + `+ep "$(command -v hwcache)"`})
	case len(needed) > 0:
		e.ok("privileges", "this user has %s", strings.Join(needed, " and "))
	}
}

// sysctl returns a kernel parameter, or nothing if there is none of that name.
func sysctl(name string) string {
	value, _ := os.ReadFile("/proc/sys/" + strings.ReplaceAll(name, ".", "/"))
	return strings.TrimSpace(string(value))
}

func (e *examination) checkConntrack() {
	const accounting, events = "net.netfilter.nf_conntrack_acct", "net.netfilter.nf_conntrack_events"
	turnOn := func(name string) string { return "Run 'sysctl -w " + name + "=1', and keep it in /etc/sysctl.conf." }
	switch {
	case sysctl(accounting) == "":
		e.problem("conntrack", "Run 'modprobe nf_conntrack', or leave out --conntrack.", "the kernel has no connection tracker")
	case sysctl(accounting) == "0":
		e.problem("conntrack", turnOn(accounting), "accounting is off, so the kernel counts no new connection's bytes")
	case sysctl(events) == "0":
		e.problem("conntrack", turnOn(events), "events are off, so short connections are missed")
	case sysctl("net.netfilter.nf_conntrack_count") == "0":
		e.problem("conntrack", "The kernel tracks none until the firewall has a NAT rule or a ct rule. Add one, or leave out --conntrack.",
			"no connection is being tracked")
	default:
		e.ok("conntrack", "accounting is on")
	}
}

// checkFlowtables only describes them. A running server follows them itself, and reports those that it cannot count.
func (e *examination) checkFlowtables() {
	flowtables, err := offload.Flowtables()
	if err != nil {
		e.note("offloading", "", "%v", err)
	} else if len(flowtables) == 0 {
		e.ok("offloading", "the firewall has no flowtable")
	}
	for _, f := range flowtables {
		if f.Hardware {
			e.note("offloading", "", "the flowtable %s is in hardware, so the counts are only as good as its driver's", f.Name)
		} else {
			e.ok("offloading", "the flowtable %s is in software, and is counted", f.Name)
		}
	}
}
