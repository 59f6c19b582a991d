package machine

import "time"

// LimitEventTime replaces the time that an event may take.
func (m *Machine) LimitEventTime(limit time.Duration) { m.maxEventTime = limit }
