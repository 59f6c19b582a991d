package netflow

import "github.com/hwcache/hwcache/populators/internal/losses"

// Stats counts what a [Decoder] has seen.
type Stats struct {
	Foreign       int64 // datagrams of another protocol
	Malformed     int64 // datagrams that were damaged, and read up to the damage
	NoTemplate    int64 // data sets that came before their template
	NoCounts      int64 // records delivered without a byte count
	LostRecords   int64 // gaps in the sequence numbers of v5 and IPFIX
	LostDatagrams int64 // gaps in the sequence numbers of v9
	Refused       int64 // templates over a limit
	Displaced     int64 // sessions forgotten to make room
	Sampling      int64 // the largest sampling interval that an exporter announced
}

// Warnings describes all that could not be counted, one kind to a sentence.
func (s Stats) Warnings() []string {
	var l losses.List
	l.Add(s.Foreign, "NetFlow: datagrams that are not NetFlow v5, v9 or IPFIX")
	l.Add(s.Malformed, "NetFlow: damaged datagrams, read only in part")
	l.Add(s.NoTemplate, "NetFlow: sets of records skipped because they came before their template")
	l.Add(s.NoCounts, "NetFlow: records with no byte count (information element 1)")
	l.Add(s.LostRecords, "NetFlow: records that never arrived, going by sequence numbers")
	l.Add(s.LostDatagrams, "NetFlow: datagrams that never arrived, going by sequence numbers")
	l.Add(s.Refused, "NetFlow: templates refused, as an exporter may have %d, each with up to %d fields of variable length", maxTemplates, maxVariableFields)
	l.Add(s.Displaced, "NetFlow: exporters forgotten, as only %d are remembered, with %d templates in all", maxSessions, maxAllTemplates)
	if s.Sampling > 1 {
		l.Add(s.Sampling, "NetFlow: an exporter samples, and its counts are not scaled up; packets for each sample")
	}
	return l
}
