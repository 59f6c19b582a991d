package function

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/hwcache/hwcache/tuple"
)

func patterns() []*Scalar {
	const text = tuple.String
	list := []*Scalar{
		matcher("regexp_like", tuple.Bool, compileTest),
		matcher("regexp_extract", text, compileExtract),
	}
	for _, like := range []*Scalar{matcher("LIKE", tuple.Bool, compileLike(false)), matcher("ILIKE", tuple.Bool, compileLike(true))} {
		escaped := *operator(like)
		escaped.Params = []tuple.Type{text, text, text}
		list = append(list, like, &escaped)
	}
	return list
}

// A match applies a compiled pattern to a text.
type match func(text string) tuple.Value

// matcher returns the function of a text, a pattern and perhaps an escape character.
// It compiles a pattern only when that differs from the last one.
func matcher(name string, result tuple.Type, compile func(pattern, escape string) (match, error)) *Scalar {
	checked := func(pattern, escape string) (match, error) {
		if len(pattern) > maxPattern {
			return nil, fmt.Errorf("the pattern has %d bytes; the limit is %d", len(pattern), maxPattern)
		}
		return compile(strings.Clone(pattern), escape)
	}
	return &Scalar{
		Name: name, Params: []tuple.Type{tuple.String, tuple.String}, Result: result,
		Check: func(position int, arg tuple.Value) (err error) {
			if position == 1 {
				_, err = checked(arg.Text(), "")
			} else if position == 2 && utf8.RuneCountInString(arg.Text()) != 1 {
				err = errEscape
			}
			return err
		},
		New: func(*time.Location) Func {
			var last [2]tuple.Value
			var apply match
			return func(args []tuple.Value) (_ tuple.Value, err error) {
				var wanted [2]tuple.Value
				copy(wanted[:], args[1:])
				if apply == nil || wanted != last {
					if apply, err = checked(wanted[0].Text(), wanted[1].Text()); err != nil {
						return tuple.Value{}, err
					}
					last = [2]tuple.Value{Own(wanted[0]), Own(wanted[1])}
				}
				return apply(args[0].Text()), nil
			}
		},
	}
}

func compileTest(pattern, _ string) (match, error) {
	re, err := regexp.Compile(pattern)
	return func(text string) tuple.Value { return tuple.BoolValue(re.MatchString(text)) }, err
}

func compileExtract(pattern, _ string) (match, error) {
	re, err := regexp.Compile(pattern)
	return func(text string) tuple.Value {
		groups := re.FindStringSubmatch(text)
		if groups == nil {
			return tuple.Value{}
		}
		return tuple.StringValue(groups[min(1, len(groups)-1)])
	}, err
}

var errEscape = errors.New("ESCAPE takes one character")

func compileLike(fold bool) func(pattern, escape string) (match, error) {
	return func(pattern, escape string) (match, error) {
		if utf8.RuneCountInString(escape) > 1 {
			return nil, errEscape
		}
		if !fold && escape == "" && !strings.Contains(pattern, "_") {
			parts := strings.Split(pattern, "%")
			return func(text string) tuple.Value { return tuple.BoolValue(hasInOrder(text, parts)) }, nil
		}
		// A regular expression takes linear time, where backtracking over each % would not.
		flags := "(?s)"
		if fold {
			flags = "(?is)"
		}
		return compileTest(flags+"^"+likeToRegexp(pattern, escape)+"$", "")
	}
}

// hasInOrder reports whether text is parts with anything between them.
func hasInOrder(text string, parts []string) bool {
	text, ok := strings.CutPrefix(text, parts[0])
	if len(parts) == 1 {
		return ok && text == ""
	}
	for i := 1; ok && i < len(parts)-1; i++ {
		_, text, ok = strings.Cut(text, parts[i])
	}
	return ok && strings.HasSuffix(text, parts[len(parts)-1])
}

func likeToRegexp(pattern, escape string) string {
	var re strings.Builder
	escaped := false
	for _, r := range pattern {
		switch {
		case !escaped && string(r) == escape:
			escaped = true
			continue
		case !escaped && r == '%':
			re.WriteString(".*")
		case !escaped && r == '_':
			re.WriteString(".")
		default:
			re.WriteString(regexp.QuoteMeta(string(r)))
		}
		escaped = false
	}
	if escaped {
		re.WriteString(regexp.QuoteMeta(escape))
	}
	return re.String()
}
