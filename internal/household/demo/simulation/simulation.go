// Package simulation simulates the traffic that a small home's router sees, as real
// frames: DHCP, ARP, neighbour discovery, DNS, HTTP, TLS hellos, streaming, bulk
// transfers and copies to a NAS, over IPv4 and IPv6, and Wi-Fi frames from a
// monitor interface. Remote addresses and names are those set aside for examples.
//
// Bulk data comes as a Linux router captures it, merged into frames of up to 64 KB,
// and cut after the headers. So a minute of traffic is a few thousand short packets.
package simulation

//go:generate go run ./generate ../../../../examples/household.pcapng.gz

import (
	"cmp"
	"iter"
	"math"
	"math/rand/v2"
	"net/netip"
	"slices"
	"time"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

// Options choose a stretch of traffic. The same options give the same packets on every machine.
type Options struct {
	Seed   uint64
	Start  tuple.Time
	Length time.Duration // 0 for no end

	// OwnDomains gives each site a domain under .example, with several hosts. Otherwise each is one host under example.com, .net or .org.
	OwnDomains bool
}

// A Device is a member of the household's network.
type Device struct {
	Name       string // as it tells DHCP
	MAC        craft.MAC
	IPv4, IPv6 netip.Addr
	Signal     int8 // its usual signal in dBm, or 0 if it is wired
}

var (
	router   = device(1, "router", 0)
	nas      = device(10, "nas", 0)
	tv       = device(20, "living-room-tv", 0)
	laptop   = device(21, "work-laptop", -48)
	phone    = device(22, "phone", -60)
	tablet   = device(23, "attic-tablet", -79)
	console  = device(24, "games-console", 0)
	doorbell = device(25, "doorbell", -86)
)

func device(number byte, name string, signal int8) Device {
	return Device{
		Name:   name,
		MAC:    craft.MAC{2, 0, 0, 0, 0, number},
		IPv4:   netip.AddrFrom4([4]byte{192, 168, 1, number}),
		IPv6:   netip.AddrFrom16([16]byte{0x20, 0x01, 0x0d, 0xb8, 0, 1, 15: number}),
		Signal: signal,
	}
}

// Router returns the gateway, which also serves DHCP and DNS.
func Router() Device { return router }

// Devices returns everything behind the router.
func Devices() []Device { return []Device{nas, tv, laptop, phone, tablet, console, doorbell} }

// Subnets returns the local IPv4 and IPv6 prefixes.
func Subnets() []netip.Prefix {
	return []netip.Prefix{netip.PrefixFrom(router.IPv4, 24).Masked(), netip.PrefixFrom(router.IPv6, 64).Masked()}
}

// Packets yields the traffic in order of time, without waiting. The caller may keep each packet.
func Packets(options Options) iter.Seq[populators.Packet] {
	return func(yield func(populators.Packet) bool) {
		end := tuple.Time(math.MaxUint64)
		if options.Length != 0 {
			end = options.Start.Add(options.Length)
		}
		s := &script{random: rand.New(rand.NewPCG(options.Seed, 0)), ownDomains: options.OwnDomains}
		habits := habits()
		due := make([]tuple.Time, len(habits))
		for i, habit := range habits {
			due[i] = options.Start.Add(habit.first)
		}
		for now := options.Start; now < end; {
			now = min(now.Add(time.Second), end)
			for i, habit := range habits {
				for due[i] < now {
					s.now = due[i]
					habit.episode(s)
					s.wait(habit.rest/2, habit.rest*3/2)
					due[i] = s.now
				}
			}
			slices.SortStableFunc(s.packets, func(a, b populators.Packet) int { return cmp.Compare(a.Time, b.Time) })
			for ; len(s.packets) > 0 && s.packets[0].Time < now; s.packets = s.packets[1:] {
				if !yield(s.packets[0]) {
					return
				}
			}
		}
	}
}
