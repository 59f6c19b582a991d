package function

import (
	"encoding/hex"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/hwcache/hwcache/internal/lang/builtin"
	"github.com/hwcache/hwcache/tuple"
)

func texts() []*Scalar {
	const text, integer = tuple.String, tuple.Int
	return []*Scalar{
		operator(Pure("||", text, concat, Any, Any)),
		seesNulls(variadic(Pure("concat", text, concat, Any))),
		operator(textTest("CONTAINS", strings.Contains)),
		textTest("starts_with", strings.HasPrefix),
		textTest("ends_with", strings.HasSuffix),
		textCount("length", utf8.RuneCountInString),
		textCount("octet_length", func(s string) int { return len(s) }),
		caseMapper("lower", strings.ToLower, unicode.ToLower),
		caseMapper("upper", strings.ToUpper, unicode.ToUpper),
		onText("trim", func(s string) string { return strings.Trim(s, " ") }),
		onText("ltrim", func(s string) string { return strings.TrimLeft(s, " ") }),
		onText("rtrim", func(s string) string { return strings.TrimRight(s, " ") }),
		trimmer("trim", strings.Trim, strings.TrimFunc),
		trimmer("ltrim", strings.TrimLeft, strings.TrimLeftFunc),
		trimmer("rtrim", strings.TrimRight, strings.TrimRightFunc),
		neverFails(Pure("substr", text, substring, text, integer)),
		neverFails(Pure("substr", text, substring, text, integer, integer)),
		neverFails(Pure("substring", text, substring, text, integer)),
		neverFails(Pure("substring", text, substring, text, integer, integer)),
		neverFails(Pure("instr", integer, find, text, text)),
		Pure("replace", text, replace, text, text, text),
		Pure("split_part", text, splitPart, text, text, integer),
		Pure("hex", text, hexadecimal, text),
	}
}

func onText(name string, f func(string) string) *Scalar {
	return neverFails(Pure(name, tuple.String, func(args []tuple.Value) (tuple.Value, error) {
		return tuple.StringValue(f(args[0].Text())), nil
	}, tuple.String))
}

// caseMapper returns a function that changes letter case. It maps invalid UTF-8
// rune by rune, because whole would replace the invalid bytes.
func caseMapper(name string, whole func(string) string, each func(rune) rune) *Scalar {
	return neverFails(Pure(name, tuple.String, func(args []tuple.Value) (tuple.Value, error) {
		text := args[0].Text()
		if utf8.ValidString(text) {
			text = whole(text)
		} else {
			text = string(builtin.AppendMapped(nil, text, each))
		}
		return tuple.StringValue(text), CheckText(int64(len(text)))
	}, tuple.String))
}

// trimmer returns a function that trims characters. It puts a long list of them in a set,
// because byList searches the list for each character that it removes.
func trimmer(name string, byList func(text, characters string) string, bySet func(string, func(rune) bool) string) *Scalar {
	const maxListed = 256
	return neverFails(Pure(name, tuple.String, func(args []tuple.Value) (tuple.Value, error) {
		text, characters := args[0].Text(), args[1].Text()
		if len(characters) <= maxListed {
			return tuple.StringValue(byList(text, characters)), nil
		}
		set := map[rune]bool{}
		for _, r := range characters {
			set[r] = true
		}
		return tuple.StringValue(bySet(text, func(r rune) bool { return set[r] })), nil
	}, tuple.String, tuple.String))
}

func textTest(name string, f func(a, b string) bool) *Scalar {
	return neverFails(Pure(name, tuple.Bool, func(args []tuple.Value) (tuple.Value, error) {
		return tuple.BoolValue(f(args[0].Text(), args[1].Text())), nil
	}, tuple.String, tuple.String))
}

func textCount(name string, f func(string) int) *Scalar {
	return neverFails(Pure(name, tuple.Int, func(args []tuple.Value) (tuple.Value, error) {
		return tuple.IntValue(int64(f(args[0].Text()))), nil
	}, tuple.String))
}

func concat(args []tuple.Value) (tuple.Value, error) {
	var room [4]string
	parts, length := room[:0], int64(0)
	for _, v := range args {
		if !v.IsNull() {
			parts = append(parts, v.String())
			length += int64(len(parts[len(parts)-1]))
		}
	}
	if err := CheckText(length); err != nil {
		return tuple.Value{}, err
	}
	return tuple.StringValue(strings.Join(parts, "")), nil
}

// substring counts characters from 1, or back from the end if the start is
// negative. A negative length takes the characters before the start.
func substring(args []tuple.Value) (tuple.Value, error) {
	const far = 1 << 40 // beyond any string, and safe to add
	clamp := func(v tuple.Value) int64 { return max(-far, min(v.Int(), far)) }
	text, from, to := args[0].Text(), clamp(args[1])-1, int64(far)
	if from < -1 {
		from += 1 + int64(utf8.RuneCountInString(text))
	}
	if len(args) == 3 {
		end := from + clamp(args[2])
		from, to = min(from, end), max(from, end)
	}
	text = text[offset(text, from):]
	return tuple.StringValue(text[:offset(text, to-max(from, 0))]), nil
}

// offset returns where the first n characters of text end.
func offset(text string, n int64) int {
	for i := range text {
		n--
		if n < 0 {
			return i
		}
	}
	return len(text)
}

func find(args []tuple.Value) (tuple.Value, error) {
	before, _, found := strings.Cut(args[0].Text(), args[1].Text())
	if !found {
		return tuple.IntValue(0), nil
	}
	return tuple.IntValue(1 + int64(utf8.RuneCountInString(before))), nil
}

func replace(args []tuple.Value) (tuple.Value, error) {
	text, from, to := args[0].Text(), args[1].Text(), args[2].Text()
	if from == "" {
		return args[0], nil
	}
	if err := CheckText(int64(len(text)) + int64(strings.Count(text, from))*int64(len(to)-len(from))); err != nil {
		return tuple.Value{}, err
	}
	return tuple.StringValue(strings.ReplaceAll(text, from, to)), nil
}

func splitPart(args []tuple.Value) (tuple.Value, error) {
	text, separator, n := args[0].Text(), args[1].Text(), args[2].Int()
	if n == 0 || separator == "" {
		return tuple.Value{}, errors.New("split_part needs a separator, and counts parts from 1 or back from -1")
	}
	if n < 0 {
		n += int64(strings.Count(text, separator)) + 2
	}
	for part := range strings.SplitSeq(text, separator) {
		n--
		if n == 0 {
			return tuple.StringValue(part), nil
		}
	}
	return tuple.StringValue(""), nil
}

func hexadecimal(args []tuple.Value) (tuple.Value, error) {
	if err := CheckText(2 * int64(len(args[0].Text()))); err != nil {
		return tuple.Value{}, err
	}
	return tuple.StringValue(strings.ToUpper(hex.EncodeToString([]byte(args[0].Text())))), nil
}
