package rowfile

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/tuple"
)

// Infer returns the columns of a table that can hold the file: one for each field except tstamp or
// timestamp, with the narrowest type that keeps all its values. A column of numbers with
// gaps is nullable. Call [Reader.Bind] afterwards.
//
// A regular file is read through once for this. Only the first megabytes of a pipe
// are seen, and a later value that does not fit is an error.
func (r *Reader) Infer() (*tuple.Schema, error) { return r.infer(r.surveyWholeFile) }

// infer leaves a regular file of more than a few rows to surveyFile, which is given the clock that those suggest.
func (r *Reader) infer(surveyFile func(likely *rowClock) (*survey, error)) (*tuple.Schema, error) {
	if err := r.findRows(); err != nil {
		return nil, err
	}
	s, limit := newSurvey(r), math.MaxInt
	if r.reopen != nil {
		limit = timeRecords
	}
	ended, err := r.peekRows(limit, s.visit)
	if err != nil && s.rows == 0 {
		return nil, err
	}
	s.finish()
	if r.reopen != nil && !ended {
		// The first rows show which field is likely the time, so that the same pass can tell whether the file is in order.
		likely, _ := r.chooseClock(s)
		if s, err = surveyFile(likely); err != nil {
			return nil, err
		}
	}
	r.sampledTypes = r.reopen == nil && !ended
	return r.adopt(s)
}

// adopt takes the table and the clock that a survey suggests.
func (r *Reader) adopt(s *survey) (*tuple.Schema, error) {
	r.survey, r.inferred = s, true
	r.clock, r.doubt = r.chooseClock(s)
	return r.schemaFor(s)
}

func (r *Reader) surveyWholeFile(clock *rowClock) (*survey, error) {
	return r.origin.survey(context.Background(), clock)
}

// survey reads the whole file. It stops at malformed text, which the first reader will report when it gets there.
func (o *origin) survey(ctx context.Context, clock *rowClock) (*survey, error) {
	r, err := o.open()
	if err != nil {
		return nil, err
	}
	s := r.startSurvey(clock)
	if err := r.surveyRest(ctx); s.rows == 0 && !errors.Is(err, io.EOF) {
		return nil, err
	}
	return s, context.Cause(ctx)
}

// startSurvey returns a survey of the rows that the reader has yet to read. Its times are parsed apart from
// the reader's, so that neither learns the order of dates from cells that only the other looks at.
func (r *Reader) startSurvey(clock *rowClock) *survey {
	r.running = &survey{reader: r, times: &timeParser{location: r.options.Location, findOrder: r.findDateOrder}, clock: clock.clone()}
	return r.running
}

// surveyRest completes the running survey, and returns the error that ended it.
func (r *Reader) surveyRest(ctx context.Context) (err error) {
	r.readInPieces(false)
	for ; err == nil; err = cmp.Or(err, ctx.Err()) {
		if p := r.takePiece(); p != nil {
			r.ahead.spares = append(r.ahead.spares, p)
		} else if err = r.nextSurveyed(false); err == nil {
			err = r.readAlike(nil, 0, 0)
		}
	}
	r.endSurvey()
	return err
}

func (r *Reader) endSurvey() (s *survey) {
	s, r.running = r.running, nil
	s.order.Whole = true
	s.finish()
	return s
}

// InferTogether is [Reader.Infer] for several regular files that fill one table. Each column gets a type that holds the values of them all.
func InferTogether(readers []*Reader) (*tuple.Schema, error) {
	all := &survey{fileTraits: fileTraits{headerChanged: true}}
	for i, r := range readers {
		if i > 0 && !r.namesFieldOf(all) {
			continue // Its rows go by position.
		}
		if _, err := r.Infer(); err != nil {
			return nil, err
		}
		all.addFile(r.survey)
	}
	return readers[0].schemaFor(all)
}

// namesFieldOf reports whether the file names any field that a survey has. It leaves r as it is, yet to choose its header.
func (r *Reader) namesFieldOf(s *survey) bool {
	scout, err := NewReader(r.in.name, r.reopen(), r.options)
	if err != nil || scout.findRows() != nil {
		return false
	}
	_, _ = scout.peekRows(1, func() {}) // JSON's names come with its rows. A fault shows when r reads the file.
	return slices.ContainsFunc(scout.labels(scout.fieldNames()), func(label string) bool { return s.labelled(label) != nil })
}

// addFile takes in what another file's survey says of the types of its fields.
func (s *survey) addFile(other *survey) {
	s.rows, s.zeek = s.rows+other.rows, cmp.Or(s.zeek, other.zeek)
	for _, f := range other.fields {
		sum := s.labelled(f.label)
		if sum == nil {
			sum = &fieldSurvey{fieldTraits: fieldTraits{name: f.name, label: f.label}}
			s.fields = append(s.fields, sum)
		}
		sum.merge(&f.fieldCounts)
		sum.typ, sum.firstWide = widerType(sum.typ, f.typ), cmp.Or(sum.firstWide, f.firstWide)
		sum.nonFinite, sum.tooWide = sum.nonFinite || f.nonFinite, sum.tooWide || f.tooWide
	}
}

func (r *Reader) schemaFor(s *survey) (*tuple.Schema, error) {
	var columns []tuple.Column
	for _, f := range s.fields {
		if tuple.NamesRowTime(f.label) || f.name == "" && f.values == 0 {
			continue
		}
		typ := f.columnType()
		if s.zeek != nil {
			if declared, ok := s.zeek.types[f.name]; ok {
				typ = declared
			}
		} else {
			r.explainType(f, typ)
		}
		// A blank cell of text in CSV is the empty string, so there only a row that lacks the field makes it NULL.
		nullable := f.values < s.rows && (r.json != nil || typ != tuple.String || s.headerChanged && f.cells < s.rows) ||
			f.nulls > 0 || f.noValues > 0 && typ != tuple.String || s.zeek != nil && r.sampledTypes && !r.isTimeField(f)
		columns = append(columns, tuple.Column{Name: f.label, Type: typ, Nullable: nullable})
	}
	if len(columns) == 0 || s.arrays {
		return nil, fmt.Errorf("%s: there are no names of columns to make the table from; create the table first", r.in.name)
	}
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.Name
	}
	for i, name := range distinct(names) {
		columns[i].Name = name
	}
	return tuple.NewSchema(columns...), nil
}

func (r *Reader) isTimeField(f *fieldSurvey) bool { return r.clock != nil && r.clock.reads(f.label) }

// explainType warns if a column's type is not the one that most of its cells suggest, or loses digits.
func (r *Reader) explainType(f *fieldSurvey, typ tuple.Type) {
	switch name := output.Printable(f.label); {
	case typ == tuple.Real && f.firstWide != "":
		r.warnf("column %s holds reals, which round %s", name, f.firstWide)
	case typ != tuple.String:
	case f.firstNonNumber != "" && 2*f.numbers > f.classified:
		r.warnf("column %s is text, not numbers, because of %s", name, f.firstNonNumber)
	case f.badTime != "" && 2*f.times > f.classified && !r.isTimeField(f):
		r.warnf("column %s is text, not times, because %s", name, f.badTime)
	}
}
