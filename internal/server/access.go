package server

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

	"github.com/hwcache/hwcache/internal/locate"
	"github.com/hwcache/hwcache/internal/textfile"
	"github.com/hwcache/hwcache/rpc"
)

const (
	minTokenLength    = 16
	maxTokenFileBytes = 1024
)

// loadAccess loads the tokens and the certificate, and makes what the doors share.
func (s *Server) loadAccess(context.Context) (err error) {
	if s.config.Certificate != "" {
		pair, err := tls.LoadX509KeyPair(s.config.Certificate, s.config.Key)
		if err != nil {
			return fmt.Errorf("loading %s and %s: %w", s.config.Certificate, s.config.Key, err)
		}
		s.tls = &tls.Config{Certificates: []tls.Certificate{pair}}
	}
	if s.Tokens.ReadToken, err = s.loadToken(locate.ReadTokenName); err != nil {
		return err
	}
	if s.Tokens.AdminToken, err = s.loadToken(locate.AdminTokenName); err != nil {
		return err
	}
	if s.Tokens.ReadToken == s.Tokens.AdminToken {
		return fmt.Errorf("%s and %s in %s are the same, so a reader could administer", locate.ReadTokenName, locate.AdminTokenName, s.Folder)
	}
	s.Announce("tokens", filepath.Join(s.Folder, locate.ReadTokenName)+" "+filepath.Join(s.Folder, locate.AdminTokenName))
	s.doors = rpc.NewServer(s.Cache, s.Tokens)
	s.OnStop(s.doors.Close)
	return nil
}

// loadToken reads a token from the data folder, and makes it if it is not there.
func (s *Server) loadToken(name string) (string, error) {
	path := filepath.Join(s.Folder, name)
	text, err := textfile.Read(path, maxTokenFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		token := rand.Text()
		return token, writeSecret(path, token+"\n")
	}
	if err != nil {
		return "", err
	}
	token := strings.TrimSpace(text)
	if len(token) < minTokenLength {
		return "", fmt.Errorf("the token in %s has %d characters, and needs at least %d; delete the file to get a new one",
			path, len(token), minTokenLength)
	}
	if info, err := os.Stat(path); err == nil && info.Mode()&0o007 != 0 {
		s.Log.Warn("a token's file is open to every user", "file", path, "mode", info.Mode().String())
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
	if err := os.Rename(draft, path); err != nil {
		return err
	}
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}
