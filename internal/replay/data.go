package replay

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/tuple"
)

// play inserts adjacent data files, merged by time.
func (r *run) play(ctx context.Context, steps []*step) error {
	var sources []*source
	var captures *captureSource
	for _, s := range steps {
		switch {
		case s.kind == rowsStep:
			rows, err := r.rowSource(ctx, s)
			if err != nil {
				return err
			}
			sources = append(sources, rows)
		case captures == nil:
			var err error
			if captures, err = r.newCaptureSource(ctx); err != nil {
				return err
			}
			defer captures.feed.Close()
			sources = append(sources, captures.source())
			fallthrough
		default:
			captures.files = append(captures.files, s.capture)
		}
	}
	pause := func() error { return nil }
	if slices.ContainsFunc(steps, func(s *step) bool { return s.size < 0 }) {
		pause = r.Results.Flush // a pipe may keep the next rows waiting
	}
	return merge(ctx, sources, pause)
}

// tableFor returns the table that a file of rows goes to, and makes it from the file if it is missing.
func (r *run) tableFor(ctx context.Context, s *step) (tuple.Table, error) {
	if table, ok := r.cache.Table(s.name); ok {
		return table, nil
	}
	schema, err := s.rows.Infer()
	if err != nil {
		return tuple.Table{}, err
	}
	if suggestion := diag.Suggest(s.name, r.cache.TableNames()); suggestion != "" && len(s.name) > 3 {
		r.warnf("%s: the table %s is made from this file%s", s.label(), s.name, suggestion)
	}
	table := tuple.Table{Name: s.name, Schema: schema}
	if err := r.cache.Create(ctx, table); err != nil {
		return table, fmt.Errorf("%s: making the table %s: %w", s.label(), s.name, err)
	}
	return table, nil
}

// createTablesFor makes the tables that a script or an automaton names before their files have come, if no script does.
func (r *run) createTablesFor(ctx context.Context, user *step) error {
	const create = `\bcreate\s+(persistent\s*)?(table|stream)\s+(if\s+not\s+exists\s+)?`
	for i, s := range r.steps {
		if s.kind != rowsStep {
			continue
		}
		if _, exists := r.cache.Table(s.name); exists || !mention(`(^|\W)`, s.name).MatchString(user.source) {
			continue
		}
		if !slices.ContainsFunc(scripts(r.steps[:i]), mention(create, s.name).MatchString) {
			if _, err := r.tableFor(ctx, s); err != nil {
				return err
			}
		}
	}
	return nil
}

// selectedLater reports whether a statement that is still to run may read a table.
func (r *run) selectedLater(table string) bool {
	const before = `(\bfrom|\bjoin|,)(\s|\(|(--|//|#).*\n)*`
	return slices.ContainsFunc(append(scripts(r.steps), r.Queries...), mention(before, table).MatchString)
}

// mention matches the name of a table after a pattern. Statements bind their
// names only when they run, so the text is all there is to go by before that.
func mention(before, table string) *regexp.Regexp {
	return regexp.MustCompile(`(?i)` + before + "`?" + regexp.QuoteMeta(strings.ToValidUTF8(table, "?")) + `(\W|$)`)
}

func scripts(steps []*step) (texts []string) {
	for _, s := range steps {
		if s.kind == scriptStep {
			texts = append(texts, s.source)
		}
	}
	return texts
}
