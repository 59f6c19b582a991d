package function

import (
	"fmt"
	"strings"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/tuple"
)

// regexpReplace returns PostgreSQL's function of a text, a pattern, a replacement and perhaps some flags.
func regexpReplace(params ...tuple.Type) *Scalar {
	return &Scalar{
		Name: "regexp_replace", Params: params, Result: tuple.String,
		Check: func(position int, arg tuple.Value) error {
			switch position {
			case 1:
				return builtin.CheckRegexp(arg.Text())
			case 3:
				return checkFlags(arg.Text())
			}
			return nil
		},
		New: func(env *Env) Func {
			patterns := patternCache{env: env, compile: compileWithFlags}
			return func(args []tuple.Value) (tuple.Value, error) {
				flags := ""
				if len(args) == 4 {
					flags = args[3].Text()
				}
				compiled, err := patterns.get(args[0].Text(), args[1].Text(), flags)
				if err != nil {
					return tuple.Value{}, err
				}
				return replaceMatches(compiled.regexp, args[0].Text(), args[2].Text(), strings.Contains(flags, "g"))
			}
		},
	}
}

func checkFlags(flags string) error {
	if strings.Trim(flags, "gi") != "" {
		return fmt.Errorf("the flags are g, to replace every match, and i, to ignore case; not %.20q", flags)
	}
	return nil
}

func compileWithFlags(source, flags string) (match, error) {
	if err := checkFlags(flags); err != nil {
		return match{}, err
	}
	if strings.Contains(flags, "i") {
		source = "(?i)" + source
	}
	return compileTest(source, "")
}

// replaceMatches replaces the first match, or all. In the replacement \1 to \9 stand for groups, and \& for the match.
func replaceMatches(re *builtin.Regexp, text, replacement string, all bool) (tuple.Value, error) {
	// Each search may read to the end of the text, and the places of all the matches are held at once.
	const maxMatches = 1 << 16
	most := 1
	if all {
		most = maxMatches + 1
	}
	found := re.FindAllStringSubmatchIndex(text, most)
	if len(found) > maxMatches {
		return tuple.Value{}, fmt.Errorf("the pattern matches more than %d times, which is the limit", maxMatches)
	}
	var result []byte
	done := 0
	for _, groups := range found {
		result, done = append(result, text[done:groups[0]]...), groups[1]
		for rest := replacement; rest != ""; {
			var part string
			part, rest = nextPart(rest, text, groups)
			result = append(result, part...)
			if err := CheckText(int64(len(result) + len(text) - done)); err != nil {
				return tuple.Value{}, err
			}
		}
	}
	return tuple.StringValue(string(result) + text[done:]), nil
}

// nextPart returns what the start of a replacement stands for, and the rest of it.
func nextPart(replacement, text string, groups []int) (part, rest string) {
	if replacement[0] != '\\' || len(replacement) == 1 {
		return replacement[:1], replacement[1:]
	}
	group := strings.IndexByte("&123456789", replacement[1])
	switch {
	case replacement[1] == '\\':
		part = `\`
	case group < 0:
		part = replacement[:2]
	case 2*group < len(groups) && groups[2*group] >= 0:
		part = text[groups[2*group]:groups[2*group+1]]
	}
	return part, replacement[2:]
}
