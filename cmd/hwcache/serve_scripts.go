package main

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/cache"
)

// scriptsPart runs before any door opens, so that clients find what the scripts define.
type scriptsPart struct{ files []string }

func (p *scriptsPart) addFlags(flags *pflag.FlagSet) {
	flags.StringArrayVarP(&p.files, "script", "c", nil, "at start, run a `FILE` of CQL or save a .gapl automaton; may be repeated")
}

func (p *scriptsPart) start(ctx context.Context, s *service) error {
	for _, file := range p.files {
		text, err := os.ReadFile(file)
		if err != nil {
			return err
		}
		if extension := filepath.Ext(file); strings.EqualFold(extension, ".gapl") {
			name := strings.TrimSuffix(filepath.Base(file), extension)
			_, err = s.cache.Register(ctx, cache.AutomatonSpec{Name: name, File: file, Source: string(text), Save: true})
		} else {
			err = runStartScript(ctx, s, file, string(text))
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func runStartScript(ctx context.Context, s *service, file, text string) error {
	// The original's start-up files, which can have any name, go on after a bad line.
	extension := strings.ToLower(filepath.Ext(file))
	strict := extension == ".cql" || extension == ".sql"
	for statement, err := range s.cache.Script(file, text) {
		if err == nil {
			_, err = statement.Run(ctx, nil, nil)
		}
		// A script that seeds a persistent table finds its rows there at the next start.
		switch {
		case errors.Is(err, cache.ErrDuplicateKey):
			s.log.Info("skipped an insert whose key is taken", "error", err)
		case err != nil && (strict || ctx.Err() != nil):
			return err
		case err != nil:
			s.log.Error("skipped a statement that failed", "error", err)
		}
	}
	return nil
}
