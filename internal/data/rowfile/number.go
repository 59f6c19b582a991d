package rowfile

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// A decimalMark is the character before a column's decimals, or 0 while that is not known.
type decimalMark byte

var errNotNumber = errors.New("not a number")

func isDigit(c byte) bool { return c-'0' < 10 }

// cutDigits splits text after its leading digits.
func cutDigits(text string) (digits, rest string) {
	i := 0
	for i < len(text) && isDigit(text[i]) {
		i++
	}
	return text[:i], text[i:]
}

func cutSign(text string) (sign, rest string) {
	if text != "" && (text[0] == '-' || text[0] == '+') {
		return text[:1], text[1:]
	}
	return "", text
}

// A decimal is the parts of a number in plain notation, such as -12.5e3.
type decimal struct{ sign, whole, fraction, exponent string }

func splitDecimal(text string) (d decimal, ok bool) {
	d.sign, text = cutSign(text)
	d.whole, text = cutDigits(text)
	if text != "" && text[0] == '.' {
		d.fraction, text = cutDigits(text[1:])
	}
	if text != "" && text[0]|0x20 == 'e' {
		d.exponent = text[1:]
		_, text = cutSign(d.exponent)
		var digits string
		digits, text = cutDigits(text)
		if digits == "" {
			return d, false
		}
	}
	return d, text == "" && len(d.whole)+len(d.fraction) > 0
}

func isDecimal(text string) bool {
	_, ok := splitDecimal(text)
	return ok
}

// withoutExponent moves the point as the exponent says. It fails for sizes far beyond 64 bits.
func (d decimal) withoutExponent() (decimal, bool) {
	if d.exponent == "" {
		return d, true
	}
	const reach = 40
	shift, err := strconv.Atoi(d.exponent)
	if err != nil || shift < -reach || shift > reach {
		return d, false
	}
	zeros := strings.Repeat("0", reach)
	digits, point := zeros+d.whole+d.fraction+zeros, reach+len(d.whole)+shift
	return decimal{sign: d.sign, whole: strings.TrimLeft(digits[:point], "0"), fraction: digits[point:]}, true
}

func isNonFinite(text string) bool {
	_, word := cutSign(text)
	return strings.EqualFold(text, "nan") || strings.EqualFold(word, "inf") || strings.EqualFold(word, "infinity")
}

// plainInt is the fast path for an integer of up to 18 digits with no leading zero.
func plainInt(text string) (int64, bool) {
	digits := strings.TrimPrefix(text, "-")
	if len(digits) == 0 || len(digits) > 18 || digits[0] == '0' && len(digits) > 1 {
		return 0, false
	}
	var n int64
	for i := range len(digits) {
		if !isDigit(digits[i]) {
			return 0, false
		}
		n = 10*n + int64(digits[i]-'0')
	}
	if len(digits) < len(text) {
		n = -n
	}
	return n, true
}

var powersOfTen = [...]float64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15}

// plainReal is the fast path for up to 15 digits and a mark. Both the digits and
// the power of ten are then exact as reals, so their quotient is rounded correctly.
func plainReal(text string, m decimalMark) (float64, bool) {
	digits := strings.TrimPrefix(text, "-")
	if len(digits) == 0 || len(digits) > 15 || !isDigit(digits[0]) || digits[0] == '0' && len(digits) > 1 && isDigit(digits[1]) {
		return 0, false
	}
	n, decimals := int64(0), 0
	for i := range len(digits) {
		switch c := digits[i]; {
		case isDigit(c):
			n = 10*n + int64(c-'0')
		case c == byte(m) && m != 0 && decimals == 0 && i < len(digits)-1:
			decimals = len(digits) - 1 - i
		default:
			return 0, false
		}
	}
	f := float64(n) / powersOfTen[decimals]
	if len(digits) < len(text) {
		f = -f
	}
	return f, true
}

// typography replaces the typographic minus sign, and the spaces and apostrophes that group digits.
var typography = strings.NewReplacer("\u2212", "-", "\u00a0", " ", "\u202f", " ", "\u2009", " ", "'", " ", "\u2019", " ")

// normalizeNumber rewrites a number in plain notation, given its decimal mark: with ',', "1.234,5" becomes "1234.5".
func normalizeNumber(text string, m decimalMark) (string, bool) {
	if m == '.' && isDecimal(text) {
		return text, true
	}
	sign, text := cutSign(typography.Replace(text))
	whole, fraction, marked := strings.Cut(text, string(rune(m)))
	if i := strings.IndexAny(whole, "., "); i >= 0 {
		groups := strings.Split(whole, whole[i:i+1])
		for n, group := range groups {
			if digits, rest := cutDigits(group); rest != "" || digits == "" || len(digits) > 3 ||
				n > 0 && len(digits) < 3 || n == 0 && digits[0] == '0' {
				return "", false
			}
		}
		whole = strings.Join(groups, "")
	}
	text = sign + whole
	if marked {
		text += "." + fraction
	}
	return text, isDecimal(text)
}

// impliedMark returns the one decimal mark with which text is a number, or 0 if
// either would do. It reports false if neither would.
func impliedMark(text string) (decimalMark, bool) {
	if _, ok := plainInt(text); ok {
		return 0, true
	}
	_, point := normalizeNumber(text, '.')
	_, comma := normalizeNumber(text, ',')
	switch {
	case point == comma:
		return 0, point
	case point:
		return '.', true
	default:
		return ',', true
	}
}

// number rewrites a cell of f in plain notation. The first cell that implies a decimal mark fixes it for the field.
func (f *field) number(text string, wantInt bool) (string, error) {
	if f.mark != 0 {
		if plain, ok := normalizeNumber(text, f.mark); ok {
			return plain, nil
		}
	}
	shown, ok := impliedMark(text)
	switch {
	case !ok:
		return "", errNotNumber
	case f.mark != 0:
		return "", fmt.Errorf("%.60q does not fit the decimal mark %q of the other numbers", text, f.mark)
	case shown != 0:
		f.mark = shown
		return f.number(text, wantInt)
	}
	point, _ := normalizeNumber(text, '.')
	comma, _ := normalizeNumber(text, ',')
	if point == comma {
		return point, nil
	}
	if f.pointIsUsual && point == text && !wantInt {
		f.mark = '.'
		return point, nil
	}
	if strings.Contains(comma, ".") {
		point, comma = comma, point
	}
	return "", fmt.Errorf("%q is ambiguous: write %s or %s0", text, comma, point)
}

// exactInt converts a decimal such as "12", "12.0" or "1.2e1".
func exactInt(plain string) (int64, error) {
	d, _ := splitDecimal(plain)
	d, ok := d.withoutExponent()
	if ok && strings.Trim(d.fraction, "0") != "" {
		return 0, fmt.Errorf("%.60s is not a whole number", plain)
	}
	n, err := strconv.ParseInt(d.sign+"0"+d.whole, 10, 64)
	if !ok || err != nil {
		return 0, fmt.Errorf("%.60s does not fit in a 64-bit integer", plain)
	}
	return n, nil
}
