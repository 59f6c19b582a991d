package rowfile

import (
	"errors"
	"maps"
	"math"
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// A piece is some whole lines from further on in a file, which a copy of the reader reads on another goroutine.
//
// The copy runs the same code as the reader, but starts from two guesses: that a record begins where the piece does, and
// that the lines before it will teach the reader nothing new. The reader checks both when it gets there. It takes
// the piece only if they hold, and if the copy met no error and learned nothing either, so that it has only counts to add.
// Otherwise it reads those lines itself. So no result depends on where pieces begin, or on how many there are.
type piece struct {
	start   int64 // in the file's text
	text    []byte
	assumed state   // of the reader when it gets there
	reader  *Reader // the copy, whose window is the piece
	rows    *tuple.Batch
	given   int // how many of the rows the reader has passed on

	linesBefore int // set once it is absorbed

	done   chan struct{}
	usable bool // set before done is closed
}

// A state is all that earlier lines have taught a reader, and that bears on how it reads later ones.
// Whatever else changes as it reads is a count, which [Reader.absorb] adds up.
type state struct {
	lineState
	keys, warnings int
	inArray        bool
	times          timeState
	fields         []field
	survey         surveyState
}

func (r *Reader) state() state {
	s := state{lineState: r.layout.lineState, warnings: len(r.warnings), times: timeStateOf(&r.times, r.clock), fields: slices.Clone(r.fields)}
	if r.json != nil {
		s.keys, s.inArray = len(r.json.keys.names), r.json.enclosed
	}
	if r.running != nil {
		s.survey = r.running.state()
	}
	return s
}

func (s *state) equal(other state) bool {
	return s.lineState == other.lineState && s.keys == other.keys && s.warnings == other.warnings && s.inArray == other.inArray &&
		s.times == other.times && slices.Equal(s.fields, other.fields) && s.survey.equal(other.survey)
}

// A timeState is what a parser has learned of a file's dates, and where a clock has found its cells.
type timeState struct {
	order           dateOrder
	searched        bool
	time, timeOfDay int32
}

func timeStateOf(p *timeParser, clock *rowClock) timeState {
	s := timeState{order: p.order, searched: p.findOrder == nil}
	if clock != nil {
		s.time, s.timeOfDay = clock.time.field, clock.timeOfDay.field
	}
	return s
}

// forPiece returns a copy that does not search the file. Its attempt to do so shows in its state.
func (p timeParser) forPiece() timeParser {
	if p.findOrder != nil {
		p.findOrder = func() dateOrder { return unknownOrder }
	}
	return p
}

// forPiece returns a copy of the reader that reads only text, which starts a line. It shares nothing that either changes,
// and counts its lines and its tallies afresh.
func (r *Reader) forPiece(text []byte) *Reader {
	c := *r
	c.in = &input{name: r.in.name, buf: text, start: position{1, 1}, growing: true}
	c.options.BadRows, c.ahead, c.lookedAhead, c.cells, c.lines = nil, nil, false, nil, nil
	c.template = template{}
	c.layout.rows, c.layout.tallies = 1, [tallyKinds]tally{} // only the first row is special
	c.fields, c.filled, c.warnings = slices.Clone(r.fields), slices.Clone(r.filled), slices.Clip(r.warnings)
	c.times, c.clock = r.times.forPiece(), r.clock.clone()
	c.use(r.scanner.fork())
	if c.json != nil {
		keys := r.json.keys
		c.json.keys = &keyTable{slices.Clip(keys.names), maps.Clone(keys.fields), slices.Clone(keys.next), keys.byPosition}
	}
	if r.running != nil {
		c.running = r.running.forPiece(&c)
	}
	return &c
}

// A surveyState is the part of a [state] that is its running survey's.
type surveyState struct {
	fileTraits
	times  timeState
	fields []fieldTraits
}

func (s *survey) state() surveyState {
	state := surveyState{fileTraits: s.fileTraits, times: timeStateOf(s.times, s.clock), fields: make([]fieldTraits, len(s.fields))}
	for i, f := range s.fields {
		state.fields[i] = f.fieldTraits
	}
	return state
}

func (s surveyState) equal(other surveyState) bool {
	return s.fileTraits == other.fileTraits && s.times == other.times && slices.Equal(s.fields, other.fields)
}

// forPiece returns a copy of the survey for a piece's reader. Its counts start from zero.
func (s *survey) forPiece(r *Reader) *survey {
	c := &survey{reader: r, times: new(s.times.forPiece()), fileTraits: s.fileTraits, clock: s.clock.clone(), onlyOrder: s.onlyOrder}
	copies := make(map[*fieldSurvey]*fieldSurvey, len(s.fields))
	for _, f := range s.fields {
		copies[f] = &fieldSurvey{fieldTraits: f.fieldTraits}
		c.fields = append(c.fields, copies[f])
	}
	for _, f := range s.of {
		c.of = append(c.of, copies[f])
	}
	return c
}

// canMerge is false if a piece has gone on classifying a column of text past the value at which s would have stopped.
func (s *survey) canMerge(later *survey) bool {
	for i, f := range s.fields {
		if more := later.fields[i].values; f.typ == tuple.String && !f.isText && more > 0 && f.values+more > surveyRecords {
			return false
		}
	}
	return true
}

func (s *survey) merge(later *survey) {
	s.rows += later.rows
	s.order.merge(later.order)
	for i, f := range s.fields {
		f.merge(&later.fields[i].fieldCounts)
	}
}

// read runs on the piece's own goroutine. It may stop early between two rows, and leave the rest to the reader.
func (p *piece) read() {
	defer close(p.done)
	r := p.reader
	var err error
	for err == nil && (p.rows == nil || p.rows.Size() <= maxPieceRowBytes) {
		if err = r.nextSurveyed(false); err != nil {
			break
		}
		if p.rows != nil {
			err = r.addRows(p.rows, math.MaxInt, maxPieceRowBytes)
		} else {
			err = r.readAlike(nil, 0, 0)
		}
	}
	p.usable = (err == nil || errors.Is(err, errStalled)) && !r.lookedAhead && p.assumed.equal(r.state())
}

// absorb leaves the reader as if it had read a piece itself.
func (r *Reader) absorb(p *piece) {
	c := p.reader
	rows := c.layout.rows - 1
	start := int(p.start - r.in.dropped)
	r.in.pos, p.linesBefore = start+c.in.pos, r.in.lineOf(start)-1
	r.layout.rows += rows
	if p.rows != nil {
		r.records += rows
	}
	for kind, t := range c.layout.tallies {
		if t.count > 0 {
			r.layout.tallies[kind].merge(tally{t.count, p.linesBefore + t.firstLine})
		}
	}
	if r.running != nil {
		r.running.merge(c.running)
	}
}
