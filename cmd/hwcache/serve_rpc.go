package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"

	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/internal/wire"
)

const (
	defaultRPCAddress = "127.0.0.1:7987"
	socketMode        = 0o600
)

// rpcPart is the MessagePack-RPC door, on the Unix socket and on TCP.
type rpcPart struct{}

func (*rpcPart) addFlags(flags *pflag.FlagSet) {
	flags.String("listen", defaultRPCAddress, "the `ADDRESS` for MessagePack-RPC over TCP")
}

func (*rpcPart) start(ctx context.Context, s *service) error {
	remote, err := s.listen("listen")
	if err != nil {
		return err
	}
	s.socket = filepath.Join(s.folder, socketName)
	if remote != nil {
		scheme := ""
		if s.tls != nil {
			scheme = "tls://"
		}
		s.announce("rpc", scheme+remote.Addr().String())
		s.serveRPC(remote)
	}
	local, err := listenUnix(ctx, s.socket)
	if err != nil {
		return err
	}
	s.announce("socket", s.socket)
	s.onStop(func() error {
		if err := os.Remove(s.socket); !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		return nil
	})
	s.serveRPC(local)
	return nil
}

// serveRPC stops with the server, which accessPart closes.
func (s *service) serveRPC(listener net.Listener) {
	go func() {
		if err := s.server.ServeRPC(listener); err != nil {
			s.fail(err)
		}
	}()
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

// listen opens the TCP address in a flag, with TLS if there is a certificate. It returns
// nil if the door is off. When a port that nobody asked for is taken, any free one does.
func (s *service) listen(flagName string) (net.Listener, error) {
	flag := s.flags.Lookup(flagName)
	address, err := listenAddress(flagName, flag.Value.String())
	if address == "" {
		return nil, err
	}
	listener, err := net.Listen("tcp", address)
	if errors.Is(err, syscall.EADDRINUSE) && !flag.Changed {
		s.log.Warn("the default port is taken, so another is used", "flag", "--"+flagName, "default", address)
		listener, err = net.Listen("tcp", "127.0.0.1:0")
	}
	switch {
	case err != nil:
		return nil, fmt.Errorf("--%s: %w", flagName, err)
	case s.tls != nil:
		return tls.NewListener(listener, s.tls), nil
	case !listener.Addr().(*net.TCPAddr).IP.IsLoopback():
		s.log.Warn("tokens and rows will cross the network in the clear; see --tls-cert", "address", listener.Addr().String())
	}
	return listener, nil
}

// listenAddress returns host:port, or "" for "off". Without a host it is loopback.
func listenAddress(flagName, value string) (string, error) {
	if value == "off" {
		return "", nil
	}
	host, port, err := "", value, error(nil)
	if strings.Contains(value, ":") {
		host, port, err = net.SplitHostPort(value)
	}
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return "", usagef("--%s takes host:port, a port or off, not %q", flagName, value)
	}
	return net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), nil
}
