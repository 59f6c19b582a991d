package rowfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"sync/atomic"

	"github.com/hwcache/hwcache/tuple"
)

// ErrWrongGuess matches the error for a file whose first rows have misled [Reader.Guess]. Its text is for a caller that
// had ruled that out by reading the file through.
var ErrWrongGuess = errors.New("it has changed while it was being read")

// A guess is what a file's first rows suggest, until a survey of them all bears it out.
type guess struct {
	origin  *origin
	clock   *rowClock // the one whose order the surveys follow
	verdict verdict
	whole   atomic.Pointer[survey] // nil until some reader has seen every row
}

// A verdict is all that follows from a survey.
type verdict struct {
	schema    *tuple.Schema // nil if there can be none
	warnings  []string
	clock     *rowClock
	doubt     string
	earliest  tuple.Time
	unordered bool
}

func (o *origin) verdictOf(s *survey) verdict {
	r := &Reader{options: o.options, in: &input{name: o.name}}
	if o.csv == nil {
		r.use(newJSONScanner())
	}
	schema, _ := r.adopt(s)
	return verdict{schema, r.warnings, r.clock, r.doubt, s.order.Earliest, s.order.Unordered}
}

// Guess is [Reader.Infer] for a caller that can start again. It takes the types and the order of a long file from its first
// rows, and surveys the rest as [Reader.Next] reads them, so that the file is read only once. If Infer would have concluded
// anything else, the rows end with [ErrWrongGuess], and they and the warnings must be thrown away.
func (r *Reader) Guess() (*tuple.Schema, error) {
	return r.infer(func(likely *rowClock) (*survey, error) {
		first, err := r.origin.open()
		if err != nil {
			return nil, err
		}
		s := first.startSurvey(likely)
		for err == nil && s.rows < int64(cmp.Or(r.options.guessRecords, guessRecords)) && first.in.offset() < sampleBytes {
			if err = first.nextSurveyed(false); err == nil {
				err = first.readAlike(nil, 0, 0)
			}
		}
		g := &guess{origin: r.origin, clock: likely, verdict: r.origin.verdictOf(first.endSurvey())}
		// A file that is out of order must be read through anyway, for its earliest time.
		if err != nil || g.verdict.schema == nil || g.verdict.unordered {
			return r.surveyWholeFile(likely)
		}
		r.guess = g
		r.startSurvey(likely)
		return s, nil
	})
}

// HasGuessed reports whether [Reader.Guess] has left part of the file unseen.
func (r *Reader) HasGuessed() bool { return r.guess != nil }

// CheckGuess returns [ErrWrongGuess] now, if the rows will end with it. It may have to read the whole file.
// Any goroutine may call it, while r is in use.
func (r *Reader) CheckGuess(ctx context.Context) error {
	g := r.guess
	if g.whole.Load() == nil {
		s, err := g.origin.survey(ctx, g.clock)
		if err != nil {
			return err
		}
		g.whole.CompareAndSwap(nil, s)
	}
	if !reflect.DeepEqual(g.origin.verdictOf(g.whole.Load()), g.verdict) {
		return fmt.Errorf("%s: %w", g.origin.name, ErrWrongGuess)
	}
	return nil
}

// checkGuessAtEnd is for when the rows have ended. An error may have ended them only because the guess was wrong.
func (r *Reader) checkGuessAtEnd() error {
	if r.guess == nil {
		return nil
	}
	if r.running != nil && errors.Is(r.err, io.EOF) {
		r.guess.whole.CompareAndSwap(nil, r.endSurvey())
	}
	return r.CheckGuess(context.Background())
}

// InferAfter is [Reader.Infer], but does not read the file through if an earlier reader of it has done so to check its guess.
// That reader may be nil, and may still be in use.
func (r *Reader) InferAfter(earlier *Reader) (*tuple.Schema, error) {
	if earlier == nil || earlier.guess == nil || earlier.guess.whole.Load() == nil {
		return r.Infer()
	}
	return r.infer(func(*rowClock) (*survey, error) { return earlier.guess.whole.Load(), nil })
}
