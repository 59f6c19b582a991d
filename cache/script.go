package cache

import (
	"cmp"
	"context"
	"iter"

	"github.com/hwcache/hwcache/internal/cql/syntax"
	"github.com/hwcache/hwcache/internal/diag"
)

// A ScriptSpec is a text of CQL statements to run.
type ScriptSpec struct {
	File   string // what errors call the source; "script" if it is empty
	Source string

	// Provided says that the embedding program runs the script at each start. The named
	// streams that it creates are not stored, so they last until the cache closes. Saved automata
	// and named streams that read them, and so could not start at [Open], start after it.
	Provided bool
}

// ExecScript runs the statements of a script in order, up to the first that fails.
// It discards the rows of selects; to get them, use [Cache.Script].
func (c *Cache) ExecScript(ctx context.Context, spec ScriptSpec) error {
	if err := c.usable(ctx); err != nil {
		return err
	}
	if err := c.runScript(ctx, spec, nil); err != nil || !spec.Provided {
		return err
	}
	for _, s := range c.reviveWaiting() {
		c.log.Info("a saved "+s.kind+" has started, now that what it reads exists", s.kind, s.name)
	}
	return nil
}

// runScript is given stored if the script is that of a named stream from the disk.
func (c *Cache) runScript(ctx context.Context, spec ScriptSpec, stored *streamOptions) error {
	for s, err := range c.Script(cmp.Or(spec.File, "script"), spec.Source) {
		if err != nil {
			return err
		}
		s.provided, s.stored = spec.Provided, stored
		if _, err := s.Run(ctx, nil, nil); err != nil {
			return err
		}
	}
	return nil
}

// Script yields the statements of a text in order, and goes on after one that
// does not parse. Run each before asking for the next. file names the text in errors.
func (c *Cache) Script(file, text string) iter.Seq2[*Statement, error] {
	return func(yield func(*Statement, error) bool) {
		options := syntax.Options{Location: c.options.Location, Catalog: c, Lift: true}
		for parsed, err := range syntax.Parse(diag.Source{Name: file, Text: text}, options) {
			var s *Statement
			if err == nil {
				s = c.newStatement(parsed)
			}
			if !yield(s, err) {
				return
			}
		}
	}
}
