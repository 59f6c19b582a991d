package backend

import "time"

// A logLimit lets only a few lines a second into the log, for events that anyone who can
// connect can cause. It is not safe for concurrent use.
type logLimit struct {
	periodStart time.Time
	logged      int
	unlogged    int64
}

// admit returns nil if the line must be dropped, and otherwise its attributes with a count of those dropped before it.
func (l *logLimit) admit(attributes ...any) []any {
	if time.Since(l.periodStart) >= time.Second {
		l.periodStart, l.logged = time.Now(), 0
	}
	l.logged++
	if l.logged > loggedPerSecond {
		l.unlogged++
		return nil
	}
	if l.unlogged > 0 {
		attributes = append(attributes, "others_not_logged", l.unlogged)
		l.unlogged = 0
	}
	return attributes
}
