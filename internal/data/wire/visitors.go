package wire

import (
	"context"
	"net/http"
	"net/netip"
)

// VisitorPath is where a server has its [VisitorPage].
const VisitorPath = "/me"

// A VisitorPage needs neither a token nor TLS, and is about whoever has the client's address.
// Its requests have passed the checks of the host name and, unless they only read, of the origin.
type VisitorPage interface {
	ServeVisitor(w http.ResponseWriter, r *http.Request, from netip.Addr)
	// Knows reports whether the page has anything to say to an address.
	Knows(ctx context.Context, from netip.Addr) bool
}
