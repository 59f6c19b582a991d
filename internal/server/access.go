package server

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hwcache/hwcache/internal/data/atomicfile"
	"github.com/hwcache/hwcache/internal/data/textfile"
	"github.com/hwcache/hwcache/internal/server/endpoint"
	"github.com/hwcache/hwcache/rpc"
)

// The files of a data folder that only the server reads.
const (
	keyName      = "tls.key"
	sessionsName = "sessions.json"
)

const (
	minTokenLength    = 16
	maxTokenFileBytes = 1024
)

// loadAccess loads the tokens and the certificate, and makes what the protocols share.
func (s *Server) loadAccess(context.Context) (err error) {
	s.Access = rpc.Options{TLSOnLoopback: s.config.Certificate != "", BehindProxy: s.config.Plaintext, SessionFile: filepath.Join(s.Folder, sessionsName)}
	var paths []string
	nameOf := map[string]string{}
	for _, file := range []struct {
		name  string
		token *string
	}{
		{endpoint.ReadTokenName, &s.Access.ReadToken},
		{endpoint.AdminTokenName, &s.Access.AdminToken},
		{endpoint.MetricsTokenName, &s.Access.MetricsToken},
	} {
		if *file.token, err = s.loadToken(file.name); err != nil {
			return err
		}
		if other, taken := nameOf[*file.token]; taken {
			return fmt.Errorf("%s and %s in %s are the same, so each would give the rights of both", other, file.name, s.Folder)
		}
		nameOf[*file.token] = file.name
		paths = append(paths, filepath.Join(s.Folder, file.name))
	}
	s.Announce("tokens", strings.Join(paths, " "))
	if s.Access.TLS, err = s.loadTLS(); err != nil {
		return err
	}
	s.protocols = rpc.NewServer(s.Cache, s.Access)
	s.OnStop(s.protocols.Close)
	return nil
}

// loadToken reads a token from the data folder, and makes it if it is not there.
func (s *Server) loadToken(name string) (string, error) {
	path := filepath.Join(s.Folder, name)
	text, err := textfile.Read(path, maxTokenFileBytes)
	if errors.Is(err, fs.ErrNotExist) {
		token := rand.Text()
		if err := atomicfile.Write(path, []byte(token+"\n")); err != nil { // a full disk must not stop enforcement
			s.Log.Warn("cannot save a new token, so nobody can use it", "file", path, "error", err)
		}
		return token, nil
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
