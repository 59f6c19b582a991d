package connections

import (
	"github.com/hwcache/hwcache/internal/standard"
	"github.com/hwcache/hwcache/populators/internal/losses"
)

// Stats counts the things that make the traffic less than exact.
type Stats struct {
	Unaccounted int64 // connections that have no counters
	Zeroed      int64 // times that another program set a connection's counters back
	Unreported  int64 // connections that left the table with no report of their end
	Deferred    int64 // the most connections at once that did not fit in the ledger
	Vacant      bool  // several polls have been made, and none found a connection
}

// Warnings describes them, one kind to a sentence.
func (s Stats) Warnings() []string {
	var l losses.List
	l.Add(s.Unaccounted, "conntrack: "+standard.SaidOfUnaccounted+" they began while net.netfilter.nf_conntrack_acct was off")
	l.Add(s.Zeroed, "conntrack: times that another program zeroed a connection's counters, losing up to a second of its traffic")
	l.Add(s.Unreported, "conntrack: connections that ended with no report, losing up to a second of their traffic")
	l.Add(s.Deferred, "conntrack: connections beyond the %d that are followed, which count only when they end", maxConnections)
	if s.Vacant {
		l = append(l, "conntrack: no connection is being tracked; the kernel tracks none until the firewall has a NAT rule or a ct rule")
	}
	return l
}
