package function

import (
	"cmp"
	"errors"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/tuple"
)

func patterns() []*Scalar {
	const text = tuple.String
	list := []*Scalar{
		matcher("regexp_like", tuple.Bool, builtin.CheckRegexp, compileTest),
		matcher("regexp_extract", text, builtin.CheckRegexp, compileExtract),
		regexpReplace(text, text, text),
		regexpReplace(text, text, text, text),
	}
	for _, like := range []*Scalar{
		matcher("LIKE", tuple.Bool, builtin.CheckPatternLength, compileLike(false)),
		matcher("ILIKE", tuple.Bool, builtin.CheckPatternLength, compileLike(true)),
	} {
		escaped := *operator(like)
		escaped.Params = []tuple.Type{text, text, text}
		list = append(list, like, &escaped)
	}
	return list
}

// A match is a compiled pattern.
type match struct {
	apply  func(text string) tuple.Value
	regexp *builtin.Regexp // the expression that apply uses, or nil
	bytes  int64           // the memory that it holds
}

func matchBy(re *builtin.Regexp, apply func(text string) tuple.Value) match {
	return match{apply, re, re.Bytes()}
}

// matcher returns the function of a text, a pattern and perhaps an escape character.
func matcher(name string, result tuple.Type, check func(source string) error, compile func(source, escape string) (match, error)) *Scalar {
	return &Scalar{
		Name: name, Params: []tuple.Type{tuple.String, tuple.String}, Result: result, SafeArgs: 1,
		Check: func(position int, arg tuple.Value) error {
			switch {
			case position == 1:
				return check(arg.Text())
			case position == 2 && utf8.RuneCountInString(arg.Text()) != 1:
				return errEscape
			default:
				return nil
			}
		},
		New: func(env *Env) Func {
			patterns := patternCache{env: env, compile: compile}
			return func(args []tuple.Value) (tuple.Value, error) {
				escape := ""
				if len(args) == 3 {
					escape = args[2].Text()
				}
				compiled, err := patterns.get(args[0].Text(), args[1].Text(), escape)
				if err != nil {
					return tuple.Value{}, err
				}
				return compiled.apply(args[0].Text()), nil
			}
		},
	}
}

// A patternCache compiles a call's pattern only when that, or its option, differs from the last one.
type patternCache struct {
	env     *Env
	compile func(source, option string) (match, error)

	source, option string
	compiled       match
}

// get returns a pattern compiled, and meters the work of matching a text with it.
func (c *patternCache) get(text, source, option string) (*match, error) {
	if c.compiled.apply == nil || source != c.source || option != c.option {
		if err := builtin.CheckPatternLength(source); err != nil {
			return nil, err
		}
		source, option = strings.Clone(source), strings.Clone(option)
		next, err := c.compile(source, option)
		if err != nil {
			return nil, err
		}
		held := next.bytes - c.compiled.bytes
		c.compiled, c.source, c.option = next, source, option
		if err := c.env.Meter(next.bytes, held); err != nil {
			return nil, err
		}
	}
	if re := c.compiled.regexp; re != nil {
		return &c.compiled, cmp.Or(re.Admit(text), c.env.Meter(int64(len(text))*re.Steps, 0))
	}
	return &c.compiled, nil
}

func compileTest(source, _ string) (match, error) {
	re, err := builtin.CompileRegexp(source)
	if err != nil {
		return match{}, err
	}
	return matchBy(re, func(text string) tuple.Value { return tuple.BoolValue(re.MatchString(text)) }), nil
}

func compileExtract(source, _ string) (match, error) {
	re, err := builtin.CompileRegexp(source)
	if err != nil {
		return match{}, err
	}
	return matchBy(re, func(text string) tuple.Value {
		groups := re.FindStringSubmatch(text)
		if groups == nil {
			return tuple.Value{}
		}
		return tuple.StringValue(groups[min(1, len(groups)-1)])
	}), nil
}

var errEscape = errors.New("ESCAPE takes one character")

func compileLike(fold bool) func(source, escape string) (match, error) {
	return func(source, escape string) (match, error) {
		if utf8.RuneCountInString(escape) > 1 {
			return match{}, errEscape
		}
		if !fold && escape == "" && !strings.Contains(source, "_") {
			const partBytes = 16
			parts := strings.Split(source, "%")
			apply := func(text string) tuple.Value { return tuple.BoolValue(hasInOrder(text, parts)) }
			return match{apply: apply, bytes: int64(len(source) + partBytes*len(parts))}, nil
		}
		// A regular expression takes linear time, where backtracking over each % would not.
		flags := "(?s)"
		if fold {
			flags = "(?is)"
		}
		return compileTest(flags+"^"+likeToRegexp(source, escape)+"$", "")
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

func likeToRegexp(like, escape string) string {
	var re strings.Builder
	escaped := false
	for _, r := range like {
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
