package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/wire"
)

const (
	socketName       = "hwcache.sock"
	systemDataFolder = "/var/lib/hwcache"
)

// defaultDataFolder is where serve keeps its state unless told otherwise.
func defaultDataFolder() string {
	if state := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(state) {
		return filepath.Join(state, "hwcache")
	}
	home, err := os.UserHomeDir()
	if os.Geteuid() == 0 || err != nil {
		return systemDataFolder
	}
	return filepath.Join(home, ".local", "state", "hwcache")
}

// serverFlags are how every client command is told where its server is.
type serverFlags struct{ server, token, tokenFile, authority string }

// addServerFlags adds --server, --token, --token-file and --ca to a client command.
func addServerFlags(command *cobra.Command) *serverFlags {
	f := new(serverFlags)
	flags := command.Flags()
	flags.StringVar(&f.server, "server", "",
		"the server's `ADDRESS`: a socket, a data folder, host:port or tls://host:port (default $HWCACHE_SERVER, or a local server)")
	flags.StringVar(&f.token, "token", "", "the `TOKEN` for a server reached over TCP (default $HWCACHE_TOKEN)")
	flags.StringVar(&f.tokenFile, "token-file", "", "read the token from `FILE` (default $HWCACHE_TOKEN_FILE)")
	flags.StringVar(&f.authority, "ca", "", "trust the certificates in this PEM `FILE` for tls:// (default $HWCACHE_CA)")
	return f
}

// dial connects to the server that the flags or the environment name, or else to a local one.
func (f *serverFlags) dial(ctx context.Context) (*clients.Client, error) {
	address := cmp.Or(f.server, os.Getenv("HWCACHE_SERVER"))
	if address == "" {
		return dialLocal(ctx)
	}
	if strings.HasPrefix(address, "http://") || strings.HasPrefix(address, "https://") {
		return nil, usagef("%s is the address for HTTP; %s", address, whichAddress)
	}
	var options clients.Options
	var err error
	address, secure := strings.CutPrefix(strings.TrimPrefix(address, "tcp://"), "tls://")
	if secure {
		if options.TLS, err = f.trust(); err != nil {
			return nil, err
		}
	}
	if info, err := os.Stat(address); err == nil && info.IsDir() {
		address = filepath.Join(address, socketName)
	}
	if !wire.IsSocketPath(address) {
		if options.Token, err = f.findToken(); err != nil {
			return nil, err
		}
	}
	client, err := clients.Dial(ctx, address, options)
	if errors.Is(err, clients.ErrDenied) && options.Token == "" {
		return nil, fmt.Errorf("%s needs a token: give --token-file the admin.token or read.token of its data folder", address)
	}
	if (errors.Is(err, context.DeadlineExceeded) || errors.Is(err, clients.ErrInterrupted)) && ctx.Err() == nil {
		return nil, fmt.Errorf("%w; %s", err, whichAddress) // the HTTP door either waits or answers in text
	}
	return client, err
}

const whichAddress = "--server takes the one that 'hwcache serve' prints after rpc or socket"

// localFolders are where to look for a server that is not named, in order.
func localFolders() []string {
	if folder := os.Getenv("HWCACHE_DATA"); folder != "" {
		return []string{folder}
	}
	return slices.Compact([]string{defaultDataFolder(), systemDataFolder})
}

func dialLocal(ctx context.Context) (*clients.Client, error) {
	folders := localFolders()
	for _, folder := range folders {
		socket, err := filepath.Abs(filepath.Join(folder, socketName))
		if err != nil {
			return nil, err
		}
		client, err := clients.Dial(ctx, socket, clients.Options{})
		switch {
		case errors.Is(err, fs.ErrPermission):
			return nil, fmt.Errorf("%w; run as the server's user, or give --server and a token", err)
		case err == nil || errors.As(err, new(*clients.Error)):
			return client, err
		}
	}
	return nil, fmt.Errorf("no server is running in %s: start one with 'hwcache serve', or name one with --server",
		strings.Join(folders, " or "))
}

func (f *serverFlags) findToken() (string, error) {
	token, file := f.token, f.tokenFile
	if token == "" && file == "" {
		token, file = os.Getenv("HWCACHE_TOKEN"), os.Getenv("HWCACHE_TOKEN_FILE")
	}
	if token != "" || file == "" {
		return token, nil
	}
	text, err := os.ReadFile(file)
	return strings.TrimSpace(string(text)), err
}

func (f *serverFlags) trust() (*tls.Config, error) {
	file := cmp.Or(f.authority, os.Getenv("HWCACHE_CA"))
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
