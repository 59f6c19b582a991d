package connections

import "github.com/hwcache/hwcache/populators/internal/losses"

// Stats counts the things that make the traffic less than exact.
type Stats struct {
	Unaccounted int64 // connections that have no counters
	Zeroed      int64 // times that another program set a connection's counters back
	Unreported  int64 // connections that left the table with no report of their end
	Deferred    int64 // the most connections at once that did not fit in the ledger
	Vacant      bool  // several polls have been made, and none found a connection
}

// Losses describes them, one kind to a sentence.
func (s Stats) Losses() losses.List {
	var l losses.List
	l.Add("conntrack_unaccounted", s.Unaccounted, "conntrack: connections not counted because they began while net.netfilter.nf_conntrack_acct was off")
	l.Add("conntrack_zeroed", s.Zeroed, "conntrack: times that another program zeroed a connection's counters, losing up to a second of its traffic")
	l.Add("conntrack_unreported", s.Unreported, "conntrack: connections that ended with no report, losing up to a second of their traffic")
	l.Add("conntrack_deferred", s.Deferred, "conntrack: connections beyond the %d that are followed, which count only when they end", maxConnections)
	if s.Vacant {
		l.Note("conntrack_vacant", "conntrack: no connection is being tracked; the kernel tracks none until the firewall has a NAT rule or a ct rule")
	}
	return l
}
