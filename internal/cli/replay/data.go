package replay

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/rowfile"
	"github.com/hwcache/hwcache/internal/lang/cql/syntax"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

// play inserts adjacent data files, merged by time.
func (r *run) play(ctx context.Context, steps []*step) error {
	var sources []*source
	var captures *captureSource
	unordered := 0 // these files share the memory for sorting
	for _, s := range steps {
		if s.timing.Unordered {
			unordered++
		}
	}
	if slices.ContainsFunc(steps, func(s *step) bool { return s.timing.Unordered && s.size > rowfile.SortBytes }) {
		defer debug.SetGCPercent(debug.SetGCPercent(sortingGCPercent))
	}
	unordered = min(max(unordered, 1), maxSortShares)
	for _, s := range steps {
		switch {
		case s.kind == rowsStep:
			rows, err := r.rowSource(ctx, s, rowfile.SortBytes/unordered)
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
	beforeChunk := func() error { return nil }
	if slices.ContainsFunc(steps, (*step).isPipe) {
		beforeChunk = r.results.Flush // show the results so far, since a pipe may stall
	}
	return merge(ctx, sources, beforeChunk)
}

// tableFor returns the table that a file of rows goes to, and makes it from the file if it is missing.
func (r *run) tableFor(ctx context.Context, s *step) (tuple.Table, error) {
	if table, ok := r.cache.Table(s.name); ok {
		return table, nil
	}
	if s.inferred == nil {
		var err error
		if s.inferred, err = s.rows.Infer(); err != nil {
			return tuple.Table{}, err
		}
	}
	if suggestion := diag.Suggest(s.name, r.cache.TableNames()); suggestion != "" && len(s.name) > 3 {
		r.warnf("%s: the table %s is made from this file%s", s.label(), s.name, suggestion)
	}
	table := r.inferredTable(s)
	if err := r.cache.Create(ctx, table); err != nil {
		return table, fmt.Errorf("%s: making the table %s: %w", s.label(), s.name, err)
	}
	return table, nil
}

// inferredTable returns the table to make from a file. The rows of a pipe cannot be sorted, so the cache
// must wait for late ones, unless that would put them behind the newer rows of a file that is merged with it.
func (r *run) inferredTable(s *step) tuple.Table {
	table := tuple.Table{Name: s.name, Schema: s.inferred}
	if s.isPipe() && !s.merged && s.timing.Field != "" || r.usesTimeColumn(s) {
		table.Time, table.Lateness = cmp.Or(s.timing.Column, tuple.RowTime), tuple.DefaultLateness
	}
	return table
}

// usesTimeColumn reports whether a script names the column that gives a file's rows their times. Buckets,
// patterns and joins take that column for the rows' time only if it is the table's TIME column.
func (r *run) usesTimeColumn(s *step) bool {
	isTimedOtherwise := func(other *step) bool {
		sharesTable := other != s && other.kind == rowsStep && strings.EqualFold(other.name, s.name)
		return other.isData() && other.isPipe() || sharesTable && (!other.merged || other.timing.Column != s.timing.Column)
	}
	namesColumn := func(script string) bool { return containsWord(script, s.timing.Column) }
	return s.timing.Column != "" && slices.ContainsFunc(scripts(r.steps), namesColumn) && !slices.ContainsFunc(r.steps, isTimedOtherwise)
}

// createTablesFor creates the tables that a script or an automaton names but whose
// files come later, unless a script creates them.
func (r *run) createTablesFor(ctx context.Context, user *step) error {
	for i, s := range r.steps {
		if s.kind != rowsStep {
			continue
		}
		if _, exists := r.cache.Table(s.name); exists || !containsWord(user.source, s.name) {
			continue
		}
		creates := func(script string) bool { return syntax.Creates(script, s.name) }
		if !slices.ContainsFunc(scripts(r.steps[:i]), creates) {
			if _, err := r.tableFor(ctx, s); err != nil {
				return err
			}
		}
	}
	return nil
}

// selectedLater reports whether a statement that is still to run may read a table, perhaps through a view.
func (r *run) selectedLater(table string) bool {
	reads := func(script string) bool { return syntax.MayRead(script, table) }
	later := append(scripts(r.steps), r.Queries...)
	return len(later) > 0 && slices.ContainsFunc(append(later, r.viewScripts...), reads)
}

// trimUnselected saves the memory of rows that nothing will look at. Automata and continuous queries
// keep what they need, so only a later statement has any use for the rows that a stream holds.
func (r *run) trimUnselected(ctx context.Context, s *step, table tuple.Table) error {
	if table.Persistent || s.size <= unselectedBytes || r.Inspect != nil || r.selectedLater(table.Name) {
		return nil
	}
	isLarge := func(t cache.TableStatus) bool { return t.Name == table.Name && t.Capacity > unselectedBytes }
	if !slices.ContainsFunc(r.cache.Status().Tables, isLarge) {
		return nil
	}
	_, err := r.cache.Exec(ctx, fmt.Sprintf("alter table %s capacity %d MiB", output.QuoteName(table.Name), unselectedBytes>>20))
	return err
}

// containsWord reports whether text, which may be CQL or GAPL, has a name as a whole word, in any case.
func containsWord(text, name string) bool {
	return regexp.MustCompile(`(?i)(^|\W)` + regexp.QuoteMeta(strings.ToValidUTF8(name, "?")) + `(\W|$)`).MatchString(text)
}

func scripts(steps []*step) (texts []string) {
	for _, s := range steps {
		if s.kind == scriptStep {
			texts = append(texts, s.source)
		}
	}
	return texts
}
