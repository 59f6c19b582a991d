package locate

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
	"slices"
	"strings"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/cli/settings"
	"github.com/hwcache/hwcache/internal/data/textfile"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/internal/server/endpoint"
)

const whichAddress = "--server takes the one that 'hwcache serve' prints after rpc or socket"

// A Target is what a client command's flags say about its server. An empty field is taken from the environment.
type Target struct {
	Machine   Machine
	Server    string // a socket, a data folder, or host:port after an optional tls:// or tcp://
	Config    string // the server's config file
	TokenFile string
	Authority string // a PEM file of the certificates to trust
}

// address returns the server's address, or "" if it must be searched for.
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
		client, err := endpoint.DialFolder(ctx, setup.Folder)
		switch {
		case errors.Is(err, fs.ErrPermission):
			return t.dialWithToken(ctx, setup, err)
		case err == nil || errors.As(err, new(*clients.Error)):
			return client, err
		}
	}
	return nil, fmt.Errorf("no server is running in %s: start one with 'hwcache serve', or name one with --server",
		strings.Join(t.Folders(), " or "))
}

// setups lists the local servers to try. If the user has named a config file or a data folder, that is the only one.
func (t Target) setups() ([]Setup, error) {
	own, err := t.Machine.Setup(t.Config)
	if err != nil || cmp.Or(t.Config, os.Getenv("HWCACHE_CONFIG"), os.Getenv("HWCACHE_DATA")) != "" {
		return []Setup{own}, err
	}
	system, _ := t.Machine.System.setup(false) // most users cannot read the file if it holds secrets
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
		if client, err := endpoint.DialFolder(ctx, folder); err == nil && client.Close() == nil {
			folder, _ = filepath.Abs(folder) // DialFolder has just done the same without error
			return folder
		}
	}
	return ""
}

// dialWithToken connects over TCP to a local server whose socket this user may not open.
func (t Target) dialWithToken(ctx context.Context, setup Setup, closed error) (*clients.Client, error) {
	token, err := t.token()
	if err != nil {
		return nil, err
	}
	var listen endpoint.Address
	if token == "" || listen.Set(cmp.Or(setup.File.Text("listen"), endpoint.DefaultRPC)) != nil || !listen.On() {
		return nil, fmt.Errorf("%w; run as root or as the server's user, or give --token-file a copy of one of its tokens", closed)
	}
	address := listen.HostPort
	if host, port, _ := net.SplitHostPort(address); net.ParseIP(host).IsUnspecified() {
		address = net.JoinHostPort("127.0.0.1", port)
	}
	if setup.File.Text("tls-cert") != "" {
		address = "tls://" + address
	} else if setup.File.Text("plaintext") == "true" {
		address = "tcp://" + address
	}
	return t.dial(ctx, address)
}

func (t Target) dial(ctx context.Context, address string) (client *clients.Client, err error) {
	if strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://") {
		return nil, diag.Usagef("%s is the address for HTTP; %s", address, whichAddress)
	}
	if isFolder(address) {
		return endpoint.DialFolder(ctx, address)
	}
	var options clients.Options
	address, plain := strings.CutPrefix(address, "tcp://")
	address, secure := strings.CutPrefix(address, "tls://")
	authority := cmp.Or(t.Authority, os.Getenv("HWCACHE_TLS_CA"))
	if secure {
		if options.TLS, err = endpoint.Trust(authority); err != nil {
			return nil, err
		}
	} else if plain {
		options.Encryption = clients.EncryptNever
	}
	if !wire.IsSocketPath(address) {
		if options.Token, err = t.token(); err != nil {
			return nil, err
		}
	}
	client, err = clients.Dial(ctx, address, options)
	if authority == "" && errors.As(err, new(*tls.CertificateVerificationError)) {
		// No public authority vouches for the server, so it must prove that it has the token.
		options.TLS, options.Encryption = nil, clients.EncryptAlways
		client, err = clients.Dial(ctx, address, options)
	}
	if errors.Is(err, clients.ErrNoTLS) {
		return nil, fmt.Errorf("%w; if it runs with --plaintext or is an older release, tcp://%s sends it the token in the clear", err, address)
	}
	if errors.Is(err, clients.ErrDenied) && options.Token == "" {
		return nil, fmt.Errorf("%s needs a token: give --token-file the %s or %s of its data folder", address, endpoint.AdminTokenName, endpoint.ReadTokenName)
	}
	if (errors.Is(err, context.DeadlineExceeded) || errors.Is(err, clients.ErrInterrupted)) && ctx.Err() == nil {
		return nil, fmt.Errorf("%w; %s", err, whichAddress) // an HTTP listener either stays silent or answers in text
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
