package web

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

func (x *exchange) visit() error {
	// Any page may link here, and a captive portal's redirection comes from another site.
	if x.Method != http.MethodGet && x.Method != http.MethodHead {
		if err := checkOrigin(x.Request); err != nil {
			return err
		}
	}
	if !x.core.Enter() {
		return backend.ErrShutdown
	}
	defer x.core.Leave()
	x.added.Visitors.ServeVisitor(x.out, x.Request, x.peer().Address)
	return nil
}

// divertedTo returns our own address if a request was meant for port 80 of another server,
// and so has been sent here by the firewall, as a blocked device's are.
func (h *handler) divertedTo(x *exchange) (local netip.AddrPort, diverted bool) {
	tcp, ok := x.Context().Value(http.LocalAddrContextKey).(*net.TCPAddr)
	meant, peer := url.URL{Host: x.Host}, x.peer().Address
	if !ok || h.added.Visitors == nil || x.TLS != nil || h.core.Gate.BehindProxy() || peer.IsLoopback() || meant.Port() != "" && meant.Port() != "80" {
		return local, false
	}
	local = netip.AddrPortFrom(tcp.AddrPort().Addr().Unmap().WithZone(""), tcp.AddrPort().Port())
	isOurs := checkHost(x.Host, h.hosts) == nil
	if address, err := netip.ParseAddr(meant.Hostname()); err == nil {
		isOurs = address == local.Addr()
	}
	return local, (!isOurs || local.Port() != 80) && h.added.Visitors.Knows(x.Context(), peer)
}

// leadToVisitorPage answers as a captive portal does, which makes a phone open the page.
func (x *exchange) leadToVisitorPage(local netip.AddrPort) {
	header := x.out.Header()
	header.Set("Location", "http://"+local.String()+wire.VisitorPath)
	header.Set("Cache-Control", "no-store")
	header.Set("Connection", "close") // or the connection would still lead here once the block is lifted
	x.send(http.StatusFound, "text/plain; charset=utf-8", []byte("This device has no Internet just now.\n"))
}
