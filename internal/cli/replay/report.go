package replay

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/tuple"
)

func (r *run) printRows(rows *tuple.Batch) error {
	r.abortOnError(r.results.Rows(rows))
	return nil
}

func (r *run) printSends(sends []cache.Send) error {
	for i := range sends {
		r.abortOnError(r.results.Send(sends[i].Automaton, sends[i].Time, sends[i].Values))
	}
	return nil
}

// abortOnError ends the whole run if results could not be written.
func (r *run) abortOnError(err error) {
	if err != nil {
		r.abort(err)
	}
}

// fail reports an error. Like warnf, it first flushes the results so far, to keep the output in order.
func (r *run) fail(err error) {
	r.failed.Store(true)
	r.abortOnError(r.results.Flush())
	output.Report(r.Messages, err)
}

func (r *run) warnf(format string, args ...any) {
	r.abortOnError(r.results.Flush())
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
	} else if _, located := errors.AsType[*diag.Error](failure); located {
		h.run.fail(failure)
	} else {
		h.run.fail(fmt.Errorf("%s: %w", text, failure))
	}
	return nil
}
