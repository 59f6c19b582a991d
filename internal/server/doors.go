package server

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"syscall"

	"github.com/hwcache/hwcache/internal/clients/dashboard"
	"github.com/hwcache/hwcache/internal/locate"
	"github.com/hwcache/hwcache/internal/settings"
	"github.com/hwcache/hwcache/internal/wire"
	"github.com/hwcache/hwcache/rpc"
)

const socketMode = 0o600

// openRPC opens the MessagePack-RPC door, on TCP and on the Unix socket. Like the
// other doors it is served until loadAccess's turn to stop.
func (s *Server) openRPC(ctx context.Context) error {
	remote, err := s.listen("listen", s.config.RPC)
	if err != nil {
		return err
	}
	socket := filepath.Join(s.Folder, locate.SocketName)
	if remote != nil {
		scheme := ""
		if s.tls != nil {
			scheme = "tls://"
		}
		s.Announce("rpc", scheme+remote.Addr().String())
		go func() { s.Fail(s.doors.ServeRPC(remote)) }()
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
	go func() { s.Fail(s.doors.ServeRPC(local)) }()
	return nil
}

// openHTTP opens the HTTP door, with the dashboard at /.
func (s *Server) openHTTP(context.Context) error {
	listener, err := s.listen("http", s.config.HTTP)
	if listener == nil {
		return err
	}
	options := rpc.WebOptions{Hosts: s.config.HTTPHosts, Pages: dashboard.Handler()}
	if name, _, err := net.SplitHostPort(s.config.HTTP.HostPort); err == nil {
		options.Hosts = append(options.Hosts, name)
	}
	if name, err := os.Hostname(); err == nil {
		options.Hosts = append(options.Hosts, name, name+".lan", name+".local")
	}
	s.URL = "http://" + listener.Addr().String()
	if s.tls != nil {
		s.URL = "https://" + listener.Addr().String()
		options.Hosts = append(options.Hosts, s.tls.Certificates[0].Leaf.DNSNames...)
	}
	s.Announce("http", s.URL)
	go func() { s.Fail(s.doors.ServeWeb(listener, options)) }()
	return nil
}

// openSRPC opens the door for the original cache's clients.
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
	go func() { s.Fail(s.doors.ServeSRPC(socket.(*net.UDPConn))) }()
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

// listen opens a TCP address, with TLS if there is a certificate. It returns
// nil if the door is off. When a port that nobody asked for is taken, any free one does.
func (s *Server) listen(flagName string, address settings.Address) (net.Listener, error) {
	if !address.On() {
		return nil, nil
	}
	listener, err := net.Listen("tcp", address.HostPort)
	if errors.Is(err, syscall.EADDRINUSE) && !address.Given {
		s.Log.Warn("the default port is taken, so another is used", "flag", "--"+flagName, "default", address.HostPort)
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("--%s: %w", flagName, err)
	case s.tls != nil:
		return tls.NewListener(listener, s.tls), nil
	case !listener.Addr().(*net.TCPAddr).IP.IsLoopback():
		s.Log.Warn("tokens and rows will cross the network in the clear; see --tls-cert", "address", listener.Addr().String())
	}
	return listener, nil
}
