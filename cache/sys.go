package cache

import (
	"log/slog"
	"strings"

	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/tuple"
)

// newSysHandler returns a handler that turns each record into a row of Sys.
func newSysHandler(c *catalog) slog.Handler {
	return slog.NewTextHandler(sysWriter{c}, &slog.HandlerOptions{
		ReplaceAttr: func(groups []string, attr slog.Attr) slog.Attr {
			if len(groups) == 0 && attr.Key == slog.TimeKey {
				return slog.Attr{} // The row has a time of its own.
			}
			return attr
		},
	})
}

type sysWriter struct{ catalog *catalog }

// Write never waits for a laggard, since it is often called by the very automaton that lags.
func (w sysWriter) Write(line []byte) (int, error) {
	t, err := w.catalog.lookup(standard.Sys.Name)
	if err != nil {
		return 0, err
	}
	rows := tuple.NewBatch(t.Schema())
	if err := rows.Append(0, tuple.StringValue(strings.TrimSuffix(string(line), "\n"))); err != nil {
		return 0, err // A script has defined a Sys of its own, with other columns.
	}
	t.mu.Lock()
	defer t.unlockAndPack()
	if !t.Persistent && t.checkWritable() == nil {
		t.commitNow(rows)
	}
	return len(line), nil
}
