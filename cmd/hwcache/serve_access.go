package main

import (
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/rpc"
)

const (
	readTokenName  = "read.token"
	adminTokenName = "admin.token"
	minTokenLength = 16
)

// accessPart loads the tokens and the certificate, and makes the server that the doors share.
type accessPart struct{ certificate, key string }

func (p *accessPart) addFlags(flags *pflag.FlagSet) {
	flags.StringVar(&p.certificate, "tls-cert", "", "serve TCP and HTTP over TLS, with the certificate in this PEM `FILE`")
	flags.StringVar(&p.key, "tls-key", "", "the PEM `FILE` with the certificate's private key")
}

func (p *accessPart) start(_ context.Context, s *service) (err error) {
	if (p.certificate == "") != (p.key == "") {
		return usagef("--tls-cert and --tls-key go together")
	}
	if p.certificate != "" {
		pair, err := tls.LoadX509KeyPair(p.certificate, p.key)
		if err != nil {
			return fmt.Errorf("loading %s and %s: %w", p.certificate, p.key, err)
		}
		s.tls = &tls.Config{Certificates: []tls.Certificate{pair}}
	}
	if s.tokens.ReadToken, err = s.loadToken(readTokenName); err != nil {
		return err
	}
	if s.tokens.AdminToken, err = s.loadToken(adminTokenName); err != nil {
		return err
	}
	if s.tokens.ReadToken == s.tokens.AdminToken {
		return fmt.Errorf("%s and %s in %s are the same, so a reader could administer", readTokenName, adminTokenName, s.folder)
	}
	s.announce("tokens", filepath.Join(s.folder, readTokenName)+" "+filepath.Join(s.folder, adminTokenName))
	s.server = rpc.NewServer(s.cache, s.tokens)
	s.onStop(s.server.Close)
	return nil
}

// loadToken reads a token from the data folder, and makes it if it is not there.
func (s *service) loadToken(name string) (string, error) {
	path := filepath.Join(s.folder, name)
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		token := rand.Text()
		return token, writeSecret(path, token+"\n")
	}
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(string(text))
	if len(token) < minTokenLength {
		return "", fmt.Errorf("the token in %s has %d characters, and needs at least %d; delete the file to get a new one",
			path, len(token), minTokenLength)
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&0o007 != 0 {
		s.log.Warn("a token's file is open to every user", "file", path, "mode", info.Mode().String())
	}
	return token, nil
}

// writeSecret makes a file that only its owner can read, and that a crash leaves whole or absent.
func writeSecret(path, text string) error {
	draft := path + ".new"
	os.Remove(draft) // left by a crash, if it is there at all
	file, err := os.OpenFile(draft, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(text)
	if err := errors.Join(err, file.Sync(), file.Close()); err != nil {
		return err
	}
	return os.Rename(draft, path)
}
