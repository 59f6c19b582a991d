package function

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/hwcache/hwcache/tuple"
)

// formats returns the functions that cut and lay out text.
func formats() []*Scalar {
	const text, integer = tuple.String, tuple.Int
	return []*Scalar{
		Pure("left", text, left, text, integer),
		Pure("right", text, right, text, integer),
		Pure("lpad", text, pad(true), text, integer),
		Pure("lpad", text, pad(true), text, integer, text),
		Pure("rpad", text, pad(false), text, integer),
		Pure("rpad", text, pad(false), text, integer, text),
		seesNulls(Pure("format", text, printf, text)),
		seesNulls(variadic(Pure("format", text, printf, text, Any))),
		seesNulls(variadic(Pure("printf", text, printf, text, Any))),
	}
}

// left gives the first n characters or, if n is negative, all but the last -n.
func left(args []tuple.Value) (tuple.Value, error) {
	text, n := args[0].Text(), args[1].Int()
	if n < 0 {
		n += int64(utf8.RuneCountInString(text))
	}
	return tuple.StringValue(text[:offset(text, max(n, 0))]), nil
}

func right(args []tuple.Value) (tuple.Value, error) {
	text, n := args[0].Text(), args[1].Int()
	length := int64(utf8.RuneCountInString(text))
	if n < 0 {
		n += length
	}
	return tuple.StringValue(text[offset(text, length-max(n, 0)):]), nil
}

// pad returns the function that fills a text out to so many characters, or cuts it to that.
func pad(atStart bool) Func {
	return func(args []tuple.Value) (tuple.Value, error) {
		text, width, fill := args[0].Text(), max(args[1].Int(), 0), " "
		if len(args) == 3 {
			fill = args[2].Text()
		}
		missing := width - int64(utf8.RuneCountInString(text))
		if missing <= 0 || fill == "" {
			return tuple.StringValue(text[:offset(text, width)]), nil
		}
		each := int64(utf8.RuneCountInString(fill))
		if err := CheckText(int64(len(text)) + min(missing/each, maxText+1)*int64(len(fill))); err != nil {
			return tuple.Value{}, err
		}
		fill = strings.Repeat(fill, int(missing/each)) + fill[:offset(fill, missing%each)]
		if atStart {
			return tuple.StringValue(fill + text), nil
		}
		return tuple.StringValue(text + fill), nil
	}
}

// directive matches what follows a % in a format.
var directive = regexp.MustCompile(`^[-+ 0]{0,4}\d{0,4}(\.\d{1,3})?[sdxXfeg]`)

// printf has the directives of C's that PostgreSQL and SQLite share. NULL gives no text.
func printf(args []tuple.Value) (tuple.Value, error) {
	if args[0].IsNull() {
		return tuple.Value{}, nil
	}
	var text []byte
	for rest, values := args[0].Text(), args[1:]; ; {
		plain, after, found := strings.Cut(rest, "%")
		text = append(text, plain...)
		if err := CheckText(int64(len(text))); err != nil {
			return tuple.Value{}, err
		}
		switch spec := directive.FindString(after); {
		case !found && len(values) > 0:
			return tuple.Value{}, errors.New("format has more values than directives, such as %s or %.2f")
		case !found:
			return tuple.StringValue(string(text)), nil
		case strings.HasPrefix(after, "%"):
			text, rest = append(text, '%'), after[1:]
		case spec == "":
			return tuple.Value{}, fmt.Errorf("format does not know %.6q; it has %%s, %%d, %%x, %%f, %%e, %%g and %%%%", "%"+after)
		case len(values) == 0:
			return tuple.Value{}, errors.New("format has more directives than values")
		default:
			var err error
			if text, err = appendFormatted(text, spec, values[0]); err != nil {
				return tuple.Value{}, err
			}
			rest, values = after[len(spec):], values[1:]
		}
	}
}

func appendFormatted(text []byte, spec string, v tuple.Value) ([]byte, error) {
	switch verb := spec[len(spec)-1]; {
	case v.IsNull():
		return text, nil
	case verb == 's':
		return fmt.Appendf(text, "%"+spec, v.String()), nil
	case verb == 'd' || verb == 'x' || verb == 'X':
		v, err := v.Convert(tuple.Int)
		return fmt.Appendf(text, "%"+spec, v.Int()), err
	case v.Type() == tuple.Int:
		return fmt.Appendf(text, "%"+spec, float64(v.Int())), nil
	default:
		v, err := v.Convert(tuple.Real)
		return fmt.Appendf(text, "%"+spec, v.Real()), err
	}
}
