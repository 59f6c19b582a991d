package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/rpc/internal/postgres/lexer"
	"github.com/hwcache/hwcache/tuple"
)

const howToFollow = "DECLARE a cursor for it and FETCH, or wrap it in COPY (...) TO STDOUT"

// A cqlStatement is a statement for the cache.
type cqlStatement struct {
	*cache.Statement
	translation
}

func (c *conn) parseCQL(tokens lexer.Scanner) (*cqlStatement, error) {
	t, err := translate(tokens)
	if err != nil {
		return nil, err
	}
	s := &cqlStatement{translation: t}
	if s.Statement, err = c.core.PrepareIn(cache.DialectPostgres, c.role, t.text); err != nil {
		return nil, s.locate(err, syntaxError)
	}
	if s.Params() != len(t.params) {
		return nil, failf(syntaxError, "write parameters as $1, $2 and so on, and not as question marks")
	}
	return s, nil
}

// locate gives an error its code and its position in the client's text.
func (s *cqlStatement) locate(err error, fallback string) error {
	if err == nil {
		return nil
	}
	f := *asFailure(err, fallback)
	if place, ok := errors.AsType[*diag.Error](err); ok {
		f.position = s.position(place.Line, place.Column)
	}
	return &f
}

// explain is locate for an error from running the statement, which may have come from planning it.
func (s *cqlStatement) explain(err error, values []tuple.Value) error {
	if !errors.As(err, new(*diag.Error)) {
		return err
	}
	if _, _, planErr := s.Describe(typesOf(spread(s.params, values))); planErr != nil {
		return s.locate(err, planningState(planErr))
	}
	return s.locate(err, dataException)
}

// spread returns an element for each question mark, given one for each of $1, $2 and so on.
func spread[T any](indexes []int, numbered []T) []T {
	each := make([]T, len(indexes))
	for i, index := range indexes {
		each[i] = numbered[index]
	}
	return each
}

func typesOf(values []tuple.Value) []tuple.Type {
	types := make([]tuple.Type, len(values))
	for i, v := range values {
		types[i] = v.Type()
	}
	return types
}

func (s *cqlStatement) describe(types []tuple.Type) (*tuple.Schema, error) {
	for {
		found, columns, err := s.Describe(spread(s.params, types))
		if err != nil {
			return nil, s.locate(err, planningState(err))
		}
		// A parameter that is used twice has one type, so what one use shows may change the other.
		for i, index := range s.params {
			if found[i] != tuple.String {
				types[index] = cmp.Or(types[index], found[i])
			}
		}
		settled := true
		for i, index := range s.params {
			settled = settled && found[i] == cmp.Or(types[index], tuple.String)
		}
		if settled {
			return columns, nil
		}
	}
}

// run runs the statement to its end, and passes its rows to emit.
func (s *cqlStatement) run(ctx context.Context, values []tuple.Value, emit func(*tuple.Batch) error) (cache.Result, error) {
	result, err := s.Run(ctx, spread(s.params, values), emit)
	return result, s.explain(err, values)
}

// write runs a statement that changes something, and returns its tag.
func (c *conn) write(ctx context.Context, s *cqlStatement, values []tuple.Value) (string, error) {
	if err := c.checkWritable(s.Kind()); err != nil {
		return "", err
	}
	release, err := c.core.AdmitOnce(c.role, s.Statement, howToFollow)
	if err != nil {
		return "", err
	}
	defer release()
	result, err := s.run(ctx, values, nil)
	if err != nil {
		return "", err
	}
	c.sendWarnings(result.Warnings)
	switch kind := strings.ToUpper(s.Kind()); kind {
	case "INSERT", "UPDATE", "DELETE":
		c.transaction.writes += min(result.Changed, 1)
		return fmt.Sprint(strings.Replace(kind, "INSERT", "INSERT 0", 1), " ", result.Changed), nil
	default:
		c.transaction.writes++
		words := lexer.New(s.text, 0).Peek()
		words.Take("or", "replace")
		if words.Is("view", "stream") {
			return kind + " " + strings.ToUpper(words.Text()), nil
		} else if kind != "UNREGISTER" {
			kind += " TABLE"
		}
		return kind, nil
	}
}

func (c *conn) sendWarnings(warnings []string) {
	for _, text := range warnings {
		c.warn(warning, text)
	}
}
