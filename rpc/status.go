package rpc

import (
	"strings"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/status"
)

// status is the cache's, with the clients.
func (s *Server) status() clients.Status {
	all := status.Of(s.cache.Status())
	all.Connections, all.CutOffs = s.clients.status()
	return all
}

// validText makes text fit for a MessagePack string, which some libraries refuse unless it is UTF-8.
func validText(text string) string { return strings.ToValidUTF8(text, "\ufffd") }
