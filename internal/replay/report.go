package replay

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/tuple"
)

func (r *run) printRows(rows *tuple.Batch) error {
	r.printed(r.Results.Rows(rows))
	return nil
}

func (r *run) printSends(sends []cache.Send) error {
	for i := range sends {
		r.printed(r.Results.Send(sends[i].Automaton, sends[i].Time, sends[i].Values))
	}
	return nil
}

// printed ends the whole run if results could not be written.
func (r *run) printed(err error) {
	if err != nil {
		r.abort(err)
	}
}

// fail and warnf put their message after the results that came before it.
func (r *run) fail(err error) {
	r.failed.Store(true)
	r.printed(r.Results.Flush())
	output.Report(r.Messages, err)
}

func (r *run) warnf(format string, args ...any) {
	r.printed(r.Results.Flush())
	output.Warn(r.Messages, fmt.Sprintf(format, args...))
}

// A logHandler reports the cache's own events. One that carries an error is the
// end of an automaton or of a continuous query, and so a failure of the run.
type logHandler struct{ run *run }

func (logHandler) Enabled(_ context.Context, level slog.Level) bool { return level >= slog.LevelWarn }
func (h logHandler) WithAttrs([]slog.Attr) slog.Handler             { return h }
func (h logHandler) WithGroup(string) slog.Handler                  { return h }

func (h logHandler) Handle(_ context.Context, record slog.Record) error {
	text := record.Message
	var failure error
	for attr := range record.Attrs {
		if err, ok := attr.Value.Any().(error); ok {
			failure = err
		} else {
			text += " " + attr.String()
		}
	}
	if failure == nil {
		h.run.warnf("%s", text)
	} else if _, placed := errors.AsType[*diag.Error](failure); placed {
		h.run.fail(failure)
	} else {
		h.run.fail(fmt.Errorf("%s: %w", text, failure))
	}
	return nil
}
