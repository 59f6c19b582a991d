package netflow

import (
	"math"
	"net/netip"
)

// A samplerKey says which records a sampling rate is for.
type samplerKey struct {
	session sessionKey
	scope   field // samplerID, inputInterface, or systemScope for all the session's records
	id      uint64
}

// deviceWide returns the key under which a rate holds for all the sessions of an exporter.
// A router with line cards may announce its samplers in one session, and use them in others.
func (k samplerKey) deviceWide() samplerKey {
	k.session = sessionKey{exporter: netip.AddrPortFrom(k.session.exporter.Addr(), 0)}
	return k
}

// statedRate returns for how many packets each sampled one stands, if the record says (RFC 5477).
func (v *values) statedRate() (rate float64, ok bool) {
	number := func(f field) float64 { return float64(v.number(f)) }
	switch {
	case number(samplingInterval) > 0:
		rate = number(samplingInterval)
	case number(packetInterval) > 0 && v.has(packetSpace):
		rate = 1 + number(packetSpace)/number(packetInterval)
	case number(packetInterval) > 0: // some exporters put the rate itself here
		rate = number(packetInterval)
	case number(timeInterval) > 0:
		rate = 1 + number(timeSpace)/number(timeInterval)
	case number(sampleSize) > 0:
		rate = number(samplePopulation) / number(sampleSize)
	case number(sampleProbability) > 0 && len(v[sampleProbability]) == 4:
		rate = 1 / float64(math.Float32frombits(uint32(v.number(sampleProbability))))
	case number(sampleProbability) > 0:
		rate = 1 / math.Float64frombits(v.number(sampleProbability))
	}
	return min(rate, maxCount+1), rate >= 1
}

func (t *template) hasRate() bool {
	return t.has[samplingInterval] || t.has[packetInterval] || t.has[timeInterval] || t.has[sampleSize] || t.has[sampleProbability]
}

// learnRate remembers the sampling rate in an options record.
func (m *message) learnRate(t *template, v *values) {
	if !t.hasRate() {
		return
	}
	rate, ok := v.statedRate()
	if !ok {
		rate = 1 // sampling has been turned off
	}
	remember := func(key samplerKey) {
		known, _ := m.samplers.Add(key, 0)
		*known = rate
	}
	if v.has(samplerID) {
		key := samplerKey{m.key, samplerID, v.number(samplerID)}
		remember(key)
		remember(key.deviceWide())
	}
	if index := v.number(inputInterface); index != 0 {
		remember(samplerKey{m.key, inputInterface, index})
		return
	}
	key := samplerKey{m.key, systemScope, 0}
	remember(key)
	if v.has(systemScope) {
		remember(key.deviceWide())
	}
}

// rate returns the sampling rate of a record: its own, or else that of its sampler, its interface or its exporter.
func (m *message) rate(v *values) float64 {
	if rate, ok := v.statedRate(); ok {
		return rate
	}
	if v.has(samplerID) {
		key := samplerKey{m.key, samplerID, v.number(samplerID)}
		if rate, ok := m.firstRate(key, key.deviceWide()); ok {
			return rate
		}
		if key.id != 0 {
			m.Stats.Unscaled++
			return 1
		}
	}
	exporter := samplerKey{m.key, systemScope, 0}
	rate, _ := m.firstRate(samplerKey{m.key, inputInterface, v.number(inputInterface)}, exporter, exporter.deviceWide())
	return rate
}

// firstRate returns the rate of the first key that has one, or else 1.
func (m *message) firstRate(keys ...samplerKey) (rate float64, ok bool) {
	for _, key := range keys {
		if known := m.samplers.Find(key, 0); known != nil {
			return *known, true
		}
	}
	return 1, false
}
