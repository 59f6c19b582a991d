package netflow

import "github.com/hwcache/hwcache/populators/internal/losses"

// Stats counts what a [Decoder] could not use, or could not count exactly.
type Stats struct {
	Foreign       int64 // datagrams of another protocol
	Malformed     int64 // datagrams that were damaged, and read up to the damage
	NoTemplate    int64 // data sets that came before their template
	NoCounts      int64 // records without a byte count
	NoAddresses   int64 // records with a count but no source address, or a sampled frame that is not decoded
	Impossible    int64 // records refused for their counts
	Unscaled      int64 // records that came before their sampling rate
	OlderFlows    int64 // running totals that began before the decoder did
	LostRecords   int64 // gaps in the sequence numbers of v5 and IPFIX
	LostDatagrams int64 // gaps in the sequence numbers of v9
	Refused       int64 // templates over a limit
	Displaced     int64 // sessions forgotten to make room
	LostTotals    int64 // open flows forgotten to make room
}

// Losses describes them, one kind to a sentence.
func (s Stats) Losses() losses.List {
	var l losses.List
	l.Add("netflow_foreign", s.Foreign, "NetFlow: datagrams that are not NetFlow v1, v5, v9 or IPFIX")
	l.Add("netflow_malformed", s.Malformed, "NetFlow: damaged datagrams, read only in part")
	l.Add("netflow_no_template", s.NoTemplate, "NetFlow: sets of records skipped because they came before their template")
	l.Add("netflow_no_counts", s.NoCounts, "NetFlow: records with no byte count (information element 1, 23, 85 or 231)")
	l.Add("netflow_no_addresses", s.NoAddresses, "NetFlow: records skipped because they have no source address")
	l.Add("netflow_impossible", s.Impossible, "NetFlow: records refused because they claim an impossible count, of over %d bytes or packets", int64(maxCount))
	l.Add("netflow_unscaled", s.Unscaled, "NetFlow: sampled records that count too little because they came before their sampling rate")
	l.Add("netflow_older_flows", s.OlderFlows, "NetFlow: flows older than this collector, whose running totals count only from their first report")
	l.Add("netflow_lost_records", s.LostRecords, "NetFlow: records that never arrived, going by sequence numbers")
	l.Add("netflow_lost_datagrams", s.LostDatagrams, "NetFlow: datagrams that never arrived, going by sequence numbers")
	l.Add("netflow_refused", s.Refused, "NetFlow: templates refused, as an exporter may have %d, each with up to %d fields of variable length", maxTemplates, maxVariableFields)
	l.Add("netflow_displaced", s.Displaced, "NetFlow: exporters forgotten, as only %d are remembered, with %d templates in all", maxSessions, maxAllTemplates)
	l.Add("netflow_lost_totals", s.LostTotals, "NetFlow: running totals forgotten, which may count again, as only those of %d flows are remembered", maxOpenFlows)
	return l
}
