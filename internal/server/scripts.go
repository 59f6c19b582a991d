package server

import (
	"context"
	"errors"
	"slices"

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
			err = s.runAutomaton(ctx, file, text)
		} else {
			err = s.runStatements(ctx, file, text)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// runAutomaton leaves alone an automaton that has come back from the disk with the same source. Registering
// it again would compile it for any columns that its tables have gained since.
func (s *Server) runAutomaton(ctx context.Context, file, text string) error {
	name := textfile.AutomatonName(file)
	isRunning := func(a cache.WorkerStatus) bool {
		return a.Name == name && a.Source == text && a.Saved && !a.Stopped && !a.Suspended
	}
	if slices.ContainsFunc(s.Cache.Status().Automata, isRunning) {
		return nil
	}
	_, err := s.Cache.Register(ctx, cache.AutomatonSpec{Name: name, File: file, Source: text, Save: true})
	return err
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
