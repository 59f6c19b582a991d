package netflow

// A sequence follows an exporter's sequence numbers, which wrap at 32 bits.
type sequence struct {
	known    bool
	next     uint32
	gapStart uint32 // the latest gap, which a datagram that was overtaken may still fill
	gapSize  uint32
	missing  uint32 // what is still missing from that gap

	inStep int64 // datagrams that had the number expected
	lost   int64 // items, in all
}

// observe notes that count items came, numbered from first. It returns how many
// were skipped, or a negative number if these were thought lost.
func (s *sequence) observe(first, count uint32) (lost int64) {
	switch ahead := first - s.next; {
	case !s.known:
	case ahead == 0:
		s.inStep++
	case ahead <= maxSequenceGap:
		s.gapStart, s.gapSize, s.missing = s.next, ahead, ahead
		lost = int64(ahead)
	case first-s.gapStart < s.gapSize && count <= s.missing:
		s.missing -= count
		s.lost -= int64(count)
		return -int64(count)
	default:
		s.gapSize = 0
	}
	s.known, s.next = true, first+count
	s.lost += lost
	return lost
}

// An ipfixSequence follows IPFIX's sequence numbers, which exporters count in three ways.
// RFC 7011 counts all the data records before a message. Some exporters leave out options records,
// and softflowd also includes the message's own. The way that has fitted most often is believed.
type ipfixSequence struct {
	ways     [3]sequence
	reported int64
}

// observe notes a message, and returns the change in the number of records that are thought lost.
func (s *ipfixSequence) observe(number, flowRecords, optionsRecords uint32) (lost int64) {
	s.ways[0].observe(number, flowRecords+optionsRecords)
	s.ways[1].observe(number, flowRecords)
	s.ways[2].observe(number-flowRecords, flowRecords)
	best := s.ways[0]
	for _, way := range s.ways[1:] {
		if way.inStep > best.inStep || way.inStep == best.inStep && way.lost < best.lost {
			best = way
		}
	}
	lost, s.reported = best.lost-s.reported, best.lost
	return lost
}

// forget makes the next message a new start.
func (s *ipfixSequence) forget() {
	for i := range s.ways {
		s.ways[i].known = false
	}
}
