package cache

import (
	"log/slog"
	"strings"

	"github.com/hwcache/hwcache/internal/standard"
	"github.com/hwcache/hwcache/tuple"
)

// newSysHandler returns a handler that turns each record into a row of Sys.
func newSysHandler(c *Cache) slog.Handler {
	return slog.NewTextHandler(sysWriter{c}, &slog.HandlerOptions{
		ReplaceAttr: func(groups []string, attr slog.Attr) slog.Attr {
			if len(groups) == 0 && attr.Key == slog.TimeKey {
				return slog.Attr{} // the row has one
			}
			return attr
		},
	})
}

type sysWriter struct{ cache *Cache }

// Write never waits, since it is often called by the automaton that others wait for.
func (w sysWriter) Write(line []byte) (int, error) {
	c := w.cache
	t, err := c.lookup(standard.Sys.Name)
	if err != nil {
		return 0, err
	}
	rows := tuple.NewBatch(t.Schema)
	if err := rows.Append(0, tuple.StringValue(strings.TrimSuffix(string(line), "\n"))); err != nil {
		return 0, err // a script has defined a Sys of its own
	}
	c.mu.Lock()
	defer c.unlockAndPack(t)
	if !t.Persistent && t.writable() == nil {
		c.commit(t, rows, 0, 1, &write{stamps: c.clockStamps(1), overwrites: true})
	}
	return len(line), nil
}

// A throttle lets a warning through now and then.
type throttle struct{ last tuple.Time }

func (t *throttle) allow(now tuple.Time) bool {
	if t.last != 0 && now >= t.last && now < t.last.Add(warnInterval) {
		return false
	}
	t.last = now
	return true
}
