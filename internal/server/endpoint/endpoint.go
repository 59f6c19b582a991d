// Package endpoint holds what a server and its clients must agree on in order to connect:
// the addresses that it listens on, the socket and tokens in its data folder, and the
// certificates to trust.
package endpoint

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/clients"
)

// The files of a data folder that clients read.
const (
	SocketName       = "hwcache.sock"
	MetricsTokenName = "metrics.token"
	ReadTokenName    = "read.token"
	AdminTokenName   = "admin.token"
	CertificateName  = "tls.crt"
)

// Where a server listens unless told otherwise.
const (
	DefaultRPC  = "127.0.0.1:7987"
	DefaultHTTP = "127.0.0.1:8987"
)

// An Address is where to listen. The zero Address is off.
type Address struct {
	HostPort string
	Given    bool // the user chose it, so the server must not fall back to another port
}

// Set takes host:port, a port on loopback, or "off".
func (a *Address) Set(text string) error {
	if text == "off" {
		*a = Address{Given: true}
		return nil
	}
	host, port, err := "", text, error(nil)
	if strings.Contains(text, ":") {
		host, port, err = net.SplitHostPort(text)
	}
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return errors.New("expected host:port, a port or off")
	}
	*a = Address{net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), true}
	return nil
}

// On reports whether there is anywhere to listen.
func (a Address) On() bool { return a.HostPort != "" }

// Host returns the address without its port, or "" if it is off.
func (a Address) Host() string {
	host, _, _ := net.SplitHostPort(a.HostPort)
	return host
}

// OffLoopback reports whether other machines may be able to reach the address. Any name but localhost may lead anywhere.
func (a Address) OffLoopback() bool {
	return a.On() && !strings.EqualFold(a.Host(), "localhost") && !net.ParseIP(a.Host()).IsLoopback()
}

func (a *Address) String() string { return cmp.Or(a.HostPort, "off") }

// Type is what help shows for the value.
func (*Address) Type() string { return "ADDRESS" }

// DialFolder connects to the server of a data folder.
func DialFolder(ctx context.Context, folder string) (*clients.Client, error) {
	socket, err := filepath.Abs(filepath.Join(folder, SocketName))
	if err != nil {
		return nil, err
	}
	return clients.Dial(ctx, socket, clients.Options{})
}

// Trust returns a configuration that trusts only the certificates in a PEM file, or the system's if none is named.
func Trust(file string) (*tls.Config, error) {
	if file == "" {
		return &tls.Config{}, nil
	}
	certificates, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	if !roots.AppendCertsFromPEM(certificates) {
		return nil, fmt.Errorf("%s holds no PEM certificate", file)
	}
	return &tls.Config{RootCAs: roots}, nil
}
