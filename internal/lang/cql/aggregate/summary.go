package aggregate

import "github.com/hwcache/hwcache/tuple"

// A Summary is one state of an aggregate whose states are too large, or vary too
// much in size, to be stored in an array.
type Summary[S any] interface {
	// Add counts one row. The slice is valid during the call; clone any text that you keep.
	Add(args []tuple.Value) error
	// Merge adds the rows of another summary after its own, and leaves the other unchanged.
	Merge(from S)
	Result() (tuple.Value, error)
	// Bytes returns the memory held, in constant time.
	Bytes() int64
}

// Summaries returns a [Bound.New] whose states each allocate a summary on their first row.
func Summaries[S Summary[S]](empty func() S) func() States {
	return func() States { return &summaries[S]{empty: empty} }
}

type summaries[S Summary[S]] struct {
	array[heldSummary[S]]
	empty func() S
	bytes int64
}

type heldSummary[S any] struct {
	summary S
	bytes   int64 // as last counted; 0 while there is no summary
}

func (s *summaries[S]) at(i int) S {
	if s.states[i].bytes == 0 {
		s.states[i].summary = s.empty()
	}
	return s.states[i].summary
}

func (s *summaries[S]) recount(i int) {
	held := &s.states[i]
	bytes := max(held.summary.Bytes(), 1)
	s.bytes, held.bytes = s.bytes+bytes-held.bytes, bytes
}

func (s *summaries[S]) Add(i int, args []tuple.Value) error {
	err := s.at(i).Add(args)
	s.recount(i)
	return err
}

func (s *summaries[S]) Merge(i int, from States, j int) {
	if other := from.(*summaries[S]).states[j]; other.bytes != 0 {
		s.at(i).Merge(other.summary)
		s.recount(i)
	}
}

func (s *summaries[S]) Reset(i int) {
	s.bytes -= s.states[i].bytes
	s.array.Reset(i)
}

func (s *summaries[S]) Result(i int) (tuple.Value, error) { return s.at(i).Result() }
func (s *summaries[S]) Bytes() int64                      { return s.array.Bytes() + s.bytes }
