package wire

// A Metric is a family of series in /metrics. It is a counter if its name ends in _total, and else a gauge.
type Metric struct {
	Name, Help string   // the name is without hwcache_
	Labels     []string // their names
	Samples    []Sample
}

// A Sample is one series of a [Metric].
type Sample struct {
	Labels []string // their values, which may be any text
	Value  float64
}
