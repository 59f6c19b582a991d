package locate

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/settings"
	"github.com/hwcache/hwcache/internal/textfile"
	"github.com/hwcache/hwcache/internal/usage"
	"github.com/hwcache/hwcache/internal/wire"
)

const whichAddress = "--server takes the one that 'hwcache serve' prints after rpc or socket"

// A Target is what a client command has been told of its server. The environment
// stands in for a field that is empty.
type Target struct {
	Machine   Machine
	Server    string // a socket, a data folder, host:port or tls://host:port
	Config    string // the server's config file
	TokenFile string
	Authority string // a PEM file of the certificates to trust
}

// address is "" if the server is to be looked for.
func (t Target) address() string {
	if t.Config != "" {
		return t.Server
	}
	return cmp.Or(t.Server, os.Getenv("HWCACHE_SERVER"))
}

// Dial connects to the server that is named, or else to the first local one that answers.
func (t Target) Dial(ctx context.Context) (*clients.Client, error) {
	if address := t.address(); address != "" {
		return t.dial(ctx, address)
	}
	setups, err := t.setups()
	if err != nil {
		return nil, err
	}
	for _, setup := range setups {
		client, err := DialFolder(ctx, setup.Folder)
		switch {
		case errors.Is(err, fs.ErrPermission):
			return t.dialAsStranger(ctx, setup, err)
		case err == nil || errors.As(err, new(*clients.Error)):
			return client, err
		}
	}
	return nil, fmt.Errorf("no server is running in %s: start one with 'hwcache serve', or name one with --server",
		strings.Join(t.Folders(), " or "))
}

// DialFolder connects to the server of a data folder.
func DialFolder(ctx context.Context, folder string) (*clients.Client, error) {
	socket, err := filepath.Abs(filepath.Join(folder, SocketName))
	if err != nil {
		return nil, err
	}
	return clients.Dial(ctx, socket, clients.Options{})
}

// setups lists the local servers to try. Once the user has named one, no other will do.
func (t Target) setups() ([]Setup, error) {
	own, err := t.Machine.Setup(t.Config)
	if err != nil || cmp.Or(t.Config, os.Getenv("HWCACHE_CONFIG"), os.Getenv("HWCACHE_DATA")) != "" {
		return []Setup{own}, err
	}
	system, _ := t.Machine.System.setup(false) // a file that holds secrets is closed to most users
	return slices.CompactFunc([]Setup{own, system}, func(a, b Setup) bool { return a.Folder == b.Folder }), nil
}

// Setting returns what the environment, or else a config file on this machine, gives for one of a server's flags, or "".
func (t Target) Setting(name string) (string, error) {
	value := os.Getenv(settings.Variable(name))
	setups, err := t.setups()
	for _, setup := range setups {
		value = cmp.Or(value, setup.File.Text(name))
	}
	return value, err
}

// Folders lists the data folders on this machine that the server may have, whether or not it runs.
func (t Target) Folders() (folders []string) {
	switch address := t.address(); {
	case address == "":
		setups, _ := t.setups() // Dial reports the error
		for _, setup := range setups {
			folders = append(folders, setup.Folder)
		}
	case isFolder(address):
		folders = []string{address}
	case wire.IsSocketPath(address) && !strings.Contains(address, "://"):
		folders = []string{filepath.Dir(address)}
	}
	return folders
}

// ServedFolder returns the first of [Target.Folders] whose socket answers, made absolute, or "".
func (t Target) ServedFolder(ctx context.Context) string {
	for _, folder := range t.Folders() {
		if client, err := DialFolder(ctx, folder); err == nil && client.Close() == nil {
			folder, _ = filepath.Abs(folder) // as DialFolder just has
			return folder
		}
	}
	return ""
}

// dialAsStranger goes to the TCP door of a server whose socket is closed to this user, who then needs a token.
func (t Target) dialAsStranger(ctx context.Context, setup Setup, closed error) (*clients.Client, error) {
	token, err := t.token()
	if err != nil {
		return nil, err
	}
	var door settings.Address
	if token == "" || door.Set(cmp.Or(setup.File.Text("listen"), DefaultRPC)) != nil || !door.On() {
		return nil, fmt.Errorf("%w; run as root or as the server's user, or give --token-file a copy of one of its tokens", closed)
	}
	address := door.HostPort
	if host, port, _ := net.SplitHostPort(address); net.ParseIP(host).IsUnspecified() {
		address = net.JoinHostPort("127.0.0.1", port)
	}
	if setup.File.Text("tls-cert") != "" {
		address = "tls://" + address
	}
	return t.dial(ctx, address)
}

func (t Target) dial(ctx context.Context, address string) (client *clients.Client, err error) {
	if strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://") {
		return nil, usage.Errorf("%s is the address for HTTP; %s", address, whichAddress)
	}
	if isFolder(address) {
		return DialFolder(ctx, address)
	}
	var options clients.Options
	address, secure := strings.CutPrefix(strings.TrimPrefix(address, "tcp://"), "tls://")
	if secure {
		if options.TLS, err = Trust(cmp.Or(t.Authority, os.Getenv("HWCACHE_TLS_CA"))); err != nil {
			return nil, err
		}
	}
	if !wire.IsSocketPath(address) {
		if options.Token, err = t.token(); err != nil {
			return nil, err
		}
	}
	client, err = clients.Dial(ctx, address, options)
	if errors.Is(err, clients.ErrDenied) && options.Token == "" {
		return nil, fmt.Errorf("%s needs a token: give --token-file the %s or %s of its data folder", address, AdminTokenName, ReadTokenName)
	}
	if (errors.Is(err, context.DeadlineExceeded) || errors.Is(err, clients.ErrInterrupted)) && ctx.Err() == nil {
		return nil, fmt.Errorf("%w; %s", err, whichAddress) // the HTTP door either waits or answers in text
	}
	return client, err
}

func isFolder(path string) bool {
	info, err := os.Stat(path)
	return err == nil && info.IsDir()
}

func (t Target) token() (string, error) {
	if token := os.Getenv("HWCACHE_TOKEN"); token != "" && t.TokenFile == "" {
		return token, nil
	}
	file := cmp.Or(t.TokenFile, os.Getenv("HWCACHE_TOKEN_FILE"))
	if file == "" {
		return "", nil
	}
	token, err := textfile.Secret(file)
	return strings.TrimSpace(token), err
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
