package function

import "time"

// An Env is what the functions of one run of a query share.
//
// It also meters their work on text. A query checks its memory and its deadline only every
// so many rows, which is too seldom when one row's strings take megabytes.
type Env struct {
	Zone *time.Location

	// Held is the bytes that the calls keep: their latest results, and compiled patterns.
	Held int64
	// Review, if set, is called with the work done since its last call. Its error ends the query.
	Review func(work int64) error

	work int64
}

// Spend counts bytes that were read or produced, and calls Review once enough have accumulated.
func (e *Env) Spend(bytes int64) error {
	e.work += bytes
	if e.work < bytesPerReview {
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

// Meter is like Spend, for use inside a call. It also adds held to Held.
func (e *Env) Meter(work, held int64) error {
	e.Held += held
	return AsPassThrough(e.Spend(work))
}

// A PassThrough wraps an error that did not originate in a call, and so must not be given the call's position.
type PassThrough struct{ Err error }

func (p PassThrough) Error() string { return p.Err.Error() }

// AsPassThrough wraps err in a [PassThrough], unless it is nil.
func AsPassThrough(err error) error {
	if err == nil {
		return nil
	}
	return PassThrough{err}
}
