package simulation

import (
	"net/netip"
	"time"

	"github.com/hwcache/hwcache/internal/household/demo/craft"
)

const (
	kB = 1000
	mB = 1000 * kB
)

// A habit is something that happens again and again.
type habit struct {
	first   time.Duration // after the start
	rest    time.Duration // between episodes, on average
	episode func(*script)
}

// A site is a server on the Internet.
type site struct {
	name       string
	ipv4, ipv6 netip.Addr
	pages      []string // if it speaks plain HTTP
}

func newSite(number byte, name string, pages ...string) site {
	return site{
		name:  name,
		ipv4:  netip.AddrFrom4([4]byte{203, 0, 113, number}),
		ipv6:  netip.AddrFrom16([16]byte{0x20, 0x01, 0x0d, 0xb8, 0xff, 15: number}),
		pages: pages,
	}
}

var (
	films   = newSite(10, "films.example.com")
	clips   = newSite(11, "clips.example.net")
	news    = newSite(20, "news.example.org")
	mail    = newSite(21, "mail.example.com")
	wiki    = newSite(22, "wiki.example.org")
	shop    = newSite(23, "shop.example.com")
	social  = newSite(24, "social.example.net")
	casino  = newSite(25, "www.casino.example.net")
	recipes = newSite(26, "recipes.example.org", "/", "/bread/rye", "/soup/lentil", "/search?q=pie")
	arcade  = newSite(27, "arcade.example.com", "/", "/play/chess", "/download/free-coins.exe")
	updates = newSite(30, "updates.example.com", "/patches/racer-2.4.pkg", "/patches/quest-1.9.pkg")
	storage = newSite(31, "storage.example.net")
	camera  = newSite(32, "camera.example.com")
	lobby   = newSite(33, "lobby.example.net")
)

func habits() []habit {
	const second, minute = time.Second, time.Minute
	list := []habit{
		{0, 5 * minute, advertise},
		{2 * second, 2 * second, func(s *script) { s.watch(tv, films, tv.IPv4, 2*mB) }},
		{25 * second, minute, func(s *script) { s.watch(tablet, clips, tablet.IPv6, 500*kB) }},
		{3 * second, 12 * second, func(s *script) { s.browse(laptop, news, mail, wiki, shop, recipes) }},
		{4 * second, 15 * second, func(s *script) { s.browse(phone, social, news, mail, clips) }},
		{6 * second, 25 * second, func(s *script) { s.browse(tablet, casino, wiki, social) }},
		{20 * second, 20 * second, func(s *script) { s.browse(tablet, arcade) }},
		{40 * second, 4 * minute, func(s *script) { s.fetch(console, updates, console.IPv4, s.between(30*mB, 45*mB)) }},
		{15 * second, 90 * second, play},
		{70 * second, 3 * minute, func(s *script) { s.upload(laptop, storage, laptop.IPv6, s.between(4*mB, 9*mB)) }},
		{10 * second, 40 * second, func(s *script) { s.upload(doorbell, camera, doorbell.IPv4, s.between(300*kB, 900*kB)) }},
		{85 * second, 5 * minute, backUp},
	}
	for i, d := range Devices() {
		first := time.Duration(i+1) * 100 * time.Millisecond
		list = append(list,
			habit{first, 30 * minute, func(s *script) { s.lease(d) }},
			habit{first + 50*time.Millisecond, minute, func(s *script) { s.announce(d) }})
		if d.Signal != 0 {
			list = append(list, habit{first, 500 * time.Millisecond, func(s *script) { s.transmit(d) }})
		}
	}
	return list
}

// browse fetches a page from one of some sites, by either version of IP.
func (s *script) browse(d Device, sites ...site) {
	s.fetch(d, pick(s, sites...), pick(s, d.IPv4, d.IPv6), s.between(20*kB, 600*kB))
}

func (s *script) fetch(d Device, site site, from netip.Addr, size int) {
	c := s.visit(d, site, from)
	c.server.pour(size, 5*mB)
	c.close()
}

func (s *script) upload(d Device, site site, from netip.Addr, size int) {
	c := s.visit(d, site, from)
	c.client.pour(size, 1*mB)
	c.close()
}

// watch streams video as players do: a few seconds' worth in a burst, then a pause.
func (s *script) watch(d Device, site site, from netip.Addr, burst int) {
	c := s.visit(d, site, from)
	for range s.between(6, 12) {
		c.client.send(nil, 200)
		c.server.pour(s.between(burst/2, burst*3/2), 2*mB)
		s.wait(2*time.Second, 4*time.Second)
	}
	c.close()
}

func backUp(s *script) {
	const smb = 445
	c := s.connect(s.local(laptop, nas, smb), 0)
	c.client.pour(s.between(15*mB, 25*mB), 10*mB)
	c.close()
}

func play(s *script) {
	const gamePort = 3074
	up := s.remote(console, lobby, console.IPv4, gamePort)
	down := up.Reverse()
	down.Hops = internetHops
	for range s.between(30, 60) {
		for _, ends := range []craft.Ends{up, down} {
			size := s.between(60, 300)
			s.emit(ends.UDP(nil, size), size)
			s.wait(100*time.Millisecond, 300*time.Millisecond)
		}
	}
}

// transmit is one frame as a monitor interface hears it. The weaker the signal, the more often it must be sent again.
func (s *script) transmit(d Device) {
	signal, size := int(d.Signal)+s.between(-4, 4), 100*s.between(1, 15)
	for try := 0; try == 0 || try < 4 && s.between(0, 50) < -60-signal; try++ {
		s.emitOn(craft.LinkRadioTap, craft.RadioTap(int8(signal), craft.WiFi(d.MAC, router.MAC, try > 0), false), size)
	}
}
