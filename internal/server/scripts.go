package server

import (
	"context"
	"errors"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/textfile"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

func (s *Server) runScripts(ctx context.Context) error {
	for _, file := range s.config.Scripts {
		text, err := textfile.ReadScript(file)
		if err != nil {
			return err
		}
		if textfile.KindOf(file) == textfile.GAPL {
			_, err = s.Cache.Register(ctx, cache.AutomatonSpec{Name: textfile.AutomatonName(file), File: file, Source: text, Save: true})
		} else {
			err = s.runStatements(ctx, file, text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Server) runStatements(ctx context.Context, file, text string) error {
	// The original's start-up files, which can have any name, go on after a bad line.
	strict := textfile.KindOf(file) == textfile.CQL
	for statement, err := range s.Cache.Script(file, text) {
		if err == nil {
			_, err = statement.Run(ctx, nil, nil)
			if err != nil && !errors.Is(err, cache.ErrNotFound) {
				err = diag.Redact(err)
			}
		}
		// A script that seeds a persistent table finds its rows there at the next start.
		switch {
		case errors.Is(err, cache.ErrDuplicateKey):
			s.Log.Info("skipped an insert whose key is taken", "error", err)
		case err != nil && (strict || ctx.Err() != nil):
			return err
		case err != nil:
			s.Log.Error("skipped a statement that failed", "error", err)
		}
	}
	return nil
}
