package catalog

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/rpc/internal/postgres/lexer"
)

// An operation is a binary operator, whose operands are not NULL.
type operation func(r *run, a, b value) value

var comparisons = map[string]operation{
	"=": ordered(0), "<>": ordered(-1, 1), "!=": ordered(-1, 1), "<": ordered(-1), "<=": ordered(-1, 0), ">": ordered(1), ">=": ordered(0, 1),
	"~": matches("", true), "!~": matches("", false), "~*": matches("(?i)", true), "!~*": matches("(?i)", false),
	"like": like(""), "ilike": like("(?i)"),
}

var additions = map[string]operation{
	"+":  func(r *run, a, b value) value { return r.integer(a) + r.integer(b) },
	"-":  func(r *run, a, b value) value { return r.integer(a) - r.integer(b) },
	"&":  func(r *run, a, b value) value { return r.integer(a) & r.integer(b) },
	"||": concatenate,
}

var multiplications = map[string]operation{
	"*": func(r *run, a, b value) value { return r.integer(a) * r.integer(b) },
	"/": func(r *run, a, b value) value {
		if r.integer(b) == 0 {
			r.fail(dataException, "division by zero")
		}
		return r.integer(a) / r.integer(b)
	},
}

func ordered(outcomes ...int) operation {
	return func(r *run, a, b value) value { return slices.Contains(outcomes, r.compare(a, b)) }
}

func matches(flags string, wanted bool) operation {
	return func(r *run, a, b value) value {
		pattern := flags + text(b)
		if is[name](a) {
			pattern = "(?i)" + pattern
		}
		compiled := r.pattern(pattern)
		r.spend(len(pattern) * len(text(a)) / valueBytes)
		return compiled.MatchString(text(a)) == wanted
	}
}

func (r *run) pattern(source string) *regexp.Regexp {
	const bytesPerCharacter = 1 << 10
	if r.patterns[source] == nil {
		if strings.Contains(strings.ReplaceAll(source, `\{`, ""), "{") { // Each multiplies the size of the compiled pattern.
			r.fail(featureNotSupported, "a pattern for the catalog can have no count of repetitions")
		}
		r.allocate(bytesPerCharacter * len(source))
		compiled, err := regexp.Compile(source)
		if err != nil {
			r.fail(dataException, "%v", err)
		}
		r.patterns[source] = compiled
	}
	return r.patterns[source]
}

var likeParts = regexp.MustCompile(`(?s)\\?.`)

func like(flags string) operation {
	return func(r *run, a, b value) value {
		r.spend(len(text(b)))
		pattern := likeParts.ReplaceAllStringFunc(text(b), func(part string) string {
			switch part {
			case "%":
				return ".*"
			case "_":
				return "."
			default:
				return regexp.QuoteMeta(strings.TrimPrefix(part, `\`))
			}
		})
		return matches(flags, true)(r, a, "(?s)^"+pattern+"$")
	}
}

func concatenate(r *run, a, b value) value {
	if is[array](a) || is[array](b) {
		return r.arrayOf(a, b)
	}
	r.allocate(len(text(a)) + len(text(b)))
	return text(a) + text(b)
}

func subscript(r *run, a, b value) value {
	if elements, i := r.elements(a), r.integer(b); 0 < i && i <= int64(len(elements)) {
		return elements[i-1]
	}
	return nil
}

func selectField(r *run, record, field value) value {
	switch record := record.(type) {
	case set:
		r.allocate(valueBytes * len(record))
		fields := set{}
		for _, element := range record {
			fields = append(fields, selectField(r, element, field))
		}
		return fields
	case numbered:
		switch field {
		case "n":
			return record.n
		case "x":
			return record.x
		}
	}
	r.fail(undefinedColumn, "there is no field %s", field)
	return nil
}

func coalesce(values []value) value {
	if i := slices.IndexFunc(values, func(v value) bool { return v != nil }); i >= 0 {
		return values[i]
	}
	return nil
}

// convert is a cast. Any type that it does not know is text.
func (r *run) convert(v value, to string) value {
	if r.trial {
		v = "0"
	} else if v == nil {
		return nil
	}
	switch to {
	case "int", "int2", "int4", "int8", "smallint", "integer", "bigint", "oid":
		if truth, ok := v.(bool); ok {
			return asInteger(truth)
		}
		return r.integer(v)
	case "bool", "boolean":
		return isTrue(v)
	case "array":
		return r.elements(v)
	case "regclass", "regtype", "regnamespace":
		ref := r.resolve(to, v)
		if ref == nil {
			r.fail(undefinedTable, "there is no %s named %.100s", strings.TrimPrefix(to, "reg"), text(v))
		}
		return ref
	}
	if is[name](v) {
		return v
	}
	return text(v)
}

// aggregates take values that are not NULL, and the last argument of the call.
var aggregates = map[string]func(r *run, values array, separator string) value{
	"count":      func(_ *run, values array, _ string) value { return int64(len(values)) },
	"min":        func(r *run, values array, _ string) value { return slices.MinFunc(values, r.compare) },
	"max":        func(r *run, values array, _ string) value { return slices.MaxFunc(values, r.compare) },
	"array_agg":  func(r *run, values array, _ string) value { return r.arrayOf(values...) },
	"string_agg": func(r *run, values array, separator string) value { return r.join(values, separator) },
	"bool_or":    func(_ *run, values array, _ string) value { return slices.ContainsFunc(values, isTrue) },
	"sum": func(r *run, values array, _ string) value {
		total := int64(0)
		for _, v := range values {
			total += r.integer(v)
		}
		return total
	},
}

func (r *run) join(values array, separator string) string {
	r.allocate(len(values) * len(separator))
	return join(r.arrayOf(values...), separator)
}

// A function is given at least as many arguments as it needs, and none of those is NULL.
type function struct {
	needs int
	apply func(r *run, args []value) value
}

func (r *run) call(called string, args []value) value {
	f := systemFunctions[called]
	if f == nil {
		f = functions[called]
	}
	switch {
	case f == nil && strings.HasPrefix(called, "has_") && strings.HasSuffix(called, "_privilege") && len(args) > 0:
		wanted := strings.ToUpper(text(args[len(args)-1]))
		return r.Admin || strings.Contains(wanted, "SELECT") || strings.Contains(wanted, "USAGE") || strings.Contains(wanted, "CONNECT")
	case f == nil && strings.HasSuffix(called, "_is_visible"):
		return true
	case f == nil || len(args) < f.needs:
		r.fail(undefinedFunction, "the catalog has no function %s of %d arguments", called, len(args))
	case slices.ContainsFunc(args[:f.needs], func(v value) bool { return v == nil }):
		return nil
	}
	return f.apply(r, args)
}

// onText returns a function of a string, under which a name stays a name.
func onText(change func(string) string) *function {
	return &function{1, func(r *run, args []value) value {
		r.allocate(2 * len(text(args[0])))
		if is[name](args[0]) {
			return name(change(text(args[0])))
		}
		return change(text(args[0]))
	}}
}

var plainName = regexp.MustCompile(`^[\pL_]\w*$`)

// reserved has the words that CQL does not take as bare names.
var reserved = strings.Fields("and as case create delete distinct false from insert not null or select true update when where with")

// quoteName does not quote for the sake of case, since that never matters.
func quoteName(name string) string {
	if plainName.MatchString(name) && !slices.Contains(reserved, strings.ToLower(name)) {
		return name
	}
	return lexer.Quote(`"`, name)
}

// splitName returns the parts of a qualified name.
func splitName(qualified string) (parts []value) {
	for s := lexer.New(qualified, 0); s.IsName(); s.Take(".") {
		parts = append(parts, s.TakeValue())
	}
	return parts
}

func arrayLength(r *run, args []value) value {
	if n := len(r.elements(args[0])); n > 0 {
		return int64(n)
	}
	return nil
}

// functions are those that have nothing to do with the catalog itself.
var functions = map[string]*function{
	"coalesce": {0, func(_ *run, args []value) value { return coalesce(args) }},
	"nullif": {1, func(r *run, args []value) value {
		if !r.trial && r.compare(args[0], coalesce(args[1:])) == 0 {
			return nil
		}
		return args[0]
	}},
	"lower": onText(strings.ToLower), "upper": onText(strings.ToUpper), "trim": onText(strings.TrimSpace), "quote_ident": onText(quoteName),
	"length": {1, func(_ *run, args []value) value { return int64(len([]rune(text(args[0])))) }},
	"concat": {0, func(r *run, args []value) value { return r.join(args, "") }},
	"replace": {3, func(r *run, args []value) value {
		r.allocate(len(text(args[0])) + strings.Count(text(args[0]), text(args[1]))*len(text(args[2])))
		return strings.ReplaceAll(text(args[0]), text(args[1]), text(args[2]))
	}},
	"substring": {3, func(r *run, args []value) value {
		r.allocate(len(text(args[0])))
		runes := []rune(text(args[0]))
		within := func(i int64) int64 { return min(max(i, 0), int64(len(runes))) }
		start := within(r.integer(args[1]) - 1)
		return string(runes[start:within(start+within(r.integer(args[2])))])
	}},
	"parse_ident": {1, func(r *run, args []value) value { return r.arrayOf(splitName(text(args[0]))...) }},
	"string_to_array": {2, func(r *run, args []value) value {
		parts := array{}
		for part := range strings.SplitSeq(text(args[0]), text(args[1])) {
			r.allocate(2 * valueBytes)
			parts = append(parts, part)
		}
		return r.arrayOf(parts...)
	}},
	"array_to_string": {2, func(r *run, args []value) value { return r.join(r.elements(args[0]), text(args[1])) }},
	"array_length":    {1, arrayLength},
	"array_upper":     {1, arrayLength},
	"array_lower":     {1, func(*run, []value) value { return int64(1) }},
	"unnest":          {1, func(r *run, args []value) value { return set(r.elements(args[0])) }},
	"generate_series": {2, func(r *run, args []value) value {
		series := set{}
		for n, last := r.integer(args[0]), r.integer(args[1]); n <= last; n++ {
			r.allocate(2 * valueBytes)
			series = append(series, n)
		}
		return series
	}},
	"_pg_expandarray": {1, func(r *run, args []value) value {
		rows := set{}
		for i, element := range r.elements(args[0]) {
			r.allocate(3 * valueBytes)
			rows = append(rows, numbered{element, int64(i + 1)})
		}
		return rows
	}},
	"pg_size_pretty": {1, func(r *run, args []value) value {
		size, units := r.integer(args[0]), []string{"bytes", "kB", "MB", "GB", "TB"}
		for size >= 10<<10 && len(units) > 1 {
			size, units = (size+512)>>10, units[1:]
		}
		return fmt.Sprint(size, " ", units[0])
	}},
}
