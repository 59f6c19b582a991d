package netflow

import (
	"math"
	"time"
)

// Values of firewallEvent and endReason.
const (
	eventDeleted = 2

	endActiveTimeout = 2 // the only reason after which the flow stays open
)

// A flowKey names a flow whose records depend on each other.
type flowKey struct {
	session sessionKey
	ends    ends

	// identity tells a flow from an earlier one with the same ends: its id, or else
	// the time at which it began. It is 0 if the exporter sends neither.
	identity uint64

	// An exporter keeps a total for each interface on which it meters a flow.
	input, output uint32
}

// A flowState is what has been counted of a flow.
type flowState struct {
	counted traffic
	hasBase bool // counted is a total that the exporter gave, and not just a sum of the updates that were heard
	ended   bool
}

func (m *message) flowKey(v *values) flowKey {
	key := flowKey{session: m.key, ends: v.ends(), input: uint32(v.number(inputInterface)), output: uint32(v.number(outputInterface))}
	for _, f := range [...]field{flowID, startMilliseconds, startNTP, startSeconds, startUptime} {
		if key.identity == 0 {
			key.identity = v.number(f)
		}
	}
	return key
}

// connectionTraffic reads elements 231 and 232. They count from the flow's last record, but a
// Cisco ASA's event for a deleted flow has its totals, which repeat all the updates before it.
func (m *message) connectionTraffic(v *values) traffic {
	if v.number(firewallEvent) == eventDeleted {
		return m.sinceLastTotal(v, initiatorBytes, responderBytes)
	}
	update := traffic{v.counts(initiatorBytes), v.counts(responderBytes)}
	if !v.has(firewallEvent) || update == (traffic{}) || !update.isPossible(1) {
		return update
	}
	key := m.flowKey(v)
	if m.endedFlows.Peek(key) != nil {
		return traffic{} // it was overtaken by the totals, which included it
	}
	state, _ := m.openFlows.Add(key, 0)
	state.counted.add(update)
	return update
}

// sinceLastTotal returns how much a flow's running totals have grown. Impossible totals are returned as they are, and not remembered.
func (m *message) sinceLastTotal(v *values, forward, reverse field) (growth traffic) {
	totals, key := traffic{v.counts(forward), v.counts(reverse)}, m.flowKey(v)
	if !totals.isPossible(1) {
		return totals
	}
	state, added := m.openFlows.Add(key, 0)
	if last := m.endedFlows.Peek(key); added && last != nil {
		*state = flowState{counted: *last, hasBase: true}
	}
	wentBack := false
	for i, f := range [...]field{forward, reverse} {
		var ok bool
		growth[i], ok = totals[i].since(state.counted[i], len(v[f]))
		wentBack = wentBack || !ok
	}
	switch {
	case !state.hasBase && m.isOlderThanDecoder(v):
		// An earlier run may have counted any part of these totals.
		m.Stats.OlderFlows++
		growth, state.counted = traffic{}, totals
	case wentBack && state.hasBase && key.identity == 0:
		// With no identity to go by, this is a new flow, and not a record that was overtaken.
		growth, state.counted = totals, totals
	default:
		state.counted.add(growth)
	}
	state.hasBase = true

	if reason := v.number(endReason); reason != 0 && reason != endActiveTimeout || v.number(firewallEvent) == eventDeleted {
		if key.identity != 0 {
			last, _ := m.endedFlows.Add(key, 0)
			*last = state.counted
		}
		state.ended = true
		m.openFlows.Drop(key)
	}
	return growth
}

// since returns how far a total, whose bytes were sent in a field of some width, is beyond
// what has been counted. If it is behind, and has not just wrapped, ok is false.
func (total counts) since(counted counts, width int) (growth counts, ok bool) {
	if total.packets < counted.packets {
		return counts{}, false
	}
	growth.packets = total.packets - counted.packets
	if total.bytes >= counted.bytes {
		growth.bytes = total.bytes - counted.bytes
		return growth, true
	}
	growth.bytes = uint64(uint32(total.bytes - counted.bytes))
	plausible := uint64(math.MaxInt32)
	if total.packets > 0 {
		plausible = min(growth.packets, math.MaxUint32) * math.MaxUint16
	}
	if width != 4 || growth.bytes > plausible {
		return counts{}, false
	}
	return growth, true
}

// isOlderThanDecoder reports whether a flow began before the decoder listened. It compares
// two durations, so the exporter's clock need not agree with ours.
func (m *message) isOlderThanDecoder(v *values) bool {
	const ntpEpoch = 2_208_988_800 // seconds from 1900 to 1970
	var seconds int32              // differences of 32-bit times are right across a wrap
	switch {
	case v.number(startMilliseconds) != 0:
		seconds = int32(m.exportTime - uint32(v.number(startMilliseconds)/1000))
	case v.number(startNTP) != 0:
		seconds = int32(m.exportTime - uint32(v.number(startNTP)>>32-ntpEpoch))
	case v.number(startSeconds) != 0:
		seconds = int32(m.exportTime - uint32(v.number(startSeconds)))
	case v.has(startUptime) && !m.isIPFIX():
		seconds = int32(m.uptime-uint32(v.number(startUptime))) / 1000
	}
	const rounding = time.Second
	return m.Age > 0 && time.Duration(seconds)*time.Second > m.Age+rounding
}
