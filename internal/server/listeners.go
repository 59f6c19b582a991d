package server

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/internal/household/portal"
	"github.com/hwcache/hwcache/internal/server/dashboard"
	"github.com/hwcache/hwcache/internal/server/endpoint"
	"github.com/hwcache/hwcache/rpc"
)

const socketMode = 0o600

// openRPC listens for MessagePack-RPC, on TCP and on the Unix socket. Like the
// other protocols it is served until the rpc.Server that loadAccess made is closed.
func (s *Server) openRPC(ctx context.Context) error {
	remote, err := s.listen("listen", s.config.RPC)
	if err != nil {
		return err
	}
	socket := filepath.Join(s.Folder, endpoint.SocketName)
	if remote != nil {
		scheme := ""
		if s.speaksTLS(remote) {
			scheme = "tls://"
		} else if !onLoopback(remote) {
			scheme = "tcp://"
		}
		s.Announce("rpc", scheme+remote.Addr().String())
		go func() { s.Fail(s.protocols.ServeRPC(remote)) }()
	}
	local, err := listenUnix(ctx, socket)
	if err != nil {
		return err
	}
	s.Announce("socket", socket)
	s.OnStop(func() error {
		if err := os.Remove(socket); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
	go func() { s.Fail(s.protocols.ServeRPC(local)) }()
	return nil
}

// openHTTP listens for HTTP, with the dashboard at /.
func (s *Server) openHTTP(context.Context) error {
	listener, err := s.listen("http", s.config.HTTP)
	if listener == nil {
		return err
	}
	options := rpc.WebOptions{Hosts: s.config.HTTPHosts, Pages: dashboard.Handler(), Routes: model.Local(s.Cache).Routes()}
	if s.config.Household {
		visitors := portal.New(model.Local(s.Cache), s.Log)
		visitors.Loopback = s.config.SimulatedVisitor
		options.Metrics, options.Visitors = model.Local(s.Cache).Metrics, visitors
	}
	options.Hosts = slices.Concat(options.Hosts, []string{s.config.HTTP.Host()}, machineNames())
	s.webAddress = netip.MustParseAddrPort(listener.Addr().String())
	s.URL = "http://" + listener.Addr().String()
	if s.speaksTLS(listener) {
		s.URL = "https://" + listener.Addr().String()
	}
	if s.config.Certificate != "" {
		options.Hosts = append(options.Hosts, s.Access.TLS.Certificates[0].Leaf.DNSNames...)
	}
	s.Announce("http", s.URL)
	go func() { s.Fail(s.protocols.ServeWeb(listener, options)) }()
	return nil
}

// openPostgres listens for PostgreSQL's clients.
func (s *Server) openPostgres(context.Context) error {
	listener, err := s.listen("postgres", s.config.Postgres)
	if listener == nil {
		return err
	}
	s.Announce("postgres", listener.Addr().String())
	go func() { s.Fail(s.protocols.ServePostgres(listener)) }()
	return nil
}

// openSRPC listens for the original cache's clients.
func (s *Server) openSRPC(context.Context) error {
	if !s.config.SRPC.On() {
		return nil
	}
	socket, err := net.ListenPacket("udp4", s.config.SRPC.HostPort)
	if err != nil {
		return fmt.Errorf("--srpc: %w", err)
	}
	if !socket.LocalAddr().(*net.UDPAddr).IP.IsLoopback() {
		s.Log.Warn("SRPC has no authentication: anyone who can reach it can read and change everything", "address", socket.LocalAddr().String())
	}
	s.Announce("srpc", socket.LocalAddr().String())
	go func() { s.Fail(s.protocols.ServeSRPC(socket.(*net.UDPConn))) }()
	return nil
}

// listenUnix replaces the socket of a server that was killed. The cache's lock on
// the folder shows that no other is using it.
func listenUnix(ctx context.Context, path string) (listener net.Listener, err error) {
	if info, err := os.Lstat(path); err == nil && info.Mode().Type() == fs.ModeSocket {
		if err := os.Remove(path); err != nil {
			return nil, err
		}
	}
	// Linux gives the file the socket's mode, so that it is never open to others, whatever the umask.
	config := net.ListenConfig{Control: func(_, _ string, raw syscall.RawConn) error {
		return raw.Control(func(fd uintptr) { _ = syscall.Fchmod(int(fd), socketMode) })
	}}
	err = wire.WithSocketPath(path, func(short string) (err error) {
		listener, err = config.Listen(ctx, "unix", short)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot make the socket %s: %w", path, err)
	}
	listener.(*net.UnixListener).SetUnlinkOnClose(false)
	if err := os.Chmod(path, socketMode); err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	return listener, nil
}

// listen opens a TCP address. It returns nil if the address is off.
// When a port that nobody asked for is taken, any free one does.
func (s *Server) listen(flagName string, address endpoint.Address) (net.Listener, error) {
	if !address.On() {
		return nil, nil
	}
	listener, err := net.Listen("tcp", address.HostPort)
	if errors.Is(err, syscall.EADDRINUSE) && !address.Given {
		s.Log.Warn("the default port is taken, so another is used", "flag", "--"+flagName, "default", address.HostPort)
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	if err != nil {
		return nil, fmt.Errorf("--%s: %w", flagName, err)
	}
	s.ports = append(s.ports, listener.Addr().(*net.TCPAddr).AddrPort().Port())
	if !onLoopback(listener) && !s.speaksTLS(listener) {
		if !s.config.Plaintext { // only if the machine gives localhost another address
			return nil, errors.Join(fmt.Errorf("--%s: %s is not on loopback here; give an IP address", flagName, address.Host()), listener.Close())
		}
		s.Log.Warn("with --plaintext, tokens and rows are in the clear, so only the proxy should be able to reach this", "address", listener.Addr().String())
	}
	return listener, nil
}

func onLoopback(listener net.Listener) bool { return listener.Addr().(*net.TCPAddr).IP.IsLoopback() }

func (s *Server) speaksTLS(listener net.Listener) bool {
	return s.Access.TLS != nil && (s.Access.TLSOnLoopback || !onLoopback(listener))
}
