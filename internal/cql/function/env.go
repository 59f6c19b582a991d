package function

import "time"

// An Env is what the functions of one run of a query share.
//
// It also meters their work on text. A query looks at its memory and its deadline after
// so many rows, which is too seldom once one row's strings take megabytes.
type Env struct {
	Zone *time.Location

	// Held is the bytes that the calls keep: their latest results, and compiled patterns.
	Held int64
	// Review, if set, is told of the work since it last ran. Its error ends the query.
	Review func(work int64) error

	work int64
}

// Spend counts some bytes that were read or made, and calls Review if they have added up.
func (e *Env) Spend(bytes int64) error {
	if e.work += bytes; e.work < bytesPerReview {
		return nil
	}
	return e.review()
}

func (e *Env) review() error {
	if e.Review != nil {
		if err := e.Review(e.work); err != nil {
			return err
		}
	}
	e.work = 0
	return nil
}

// Meter is Spend from inside a call, which also changes what the calls hold.
func (e *Env) Meter(work, held int64) error {
	e.Held += held
	return Pass(e.Spend(work))
}

// Passed is an error that a call only passes on, and that must not be given the call's place.
type Passed struct{ Err error }

func (p Passed) Error() string { return p.Err.Error() }

// Pass makes an error, if there is one, a [Passed].
func Pass(err error) error {
	if err == nil {
		return nil
	}
	return Passed{err}
}
