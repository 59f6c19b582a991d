package syntax

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/lang/cql/function"
	g "github.com/hwcache/hwcache/internal/lang/cql/syntax/internal/grammar"
	"github.com/hwcache/hwcache/tuple"
)

// literal returns the value of a token. Only a number can be negative.
func literal(kind int, text string, negative bool, location *time.Location) (tuple.Value, error) {
	switch kind {
	case g.CQLINTEGER:
		return integer(text, negative)
	case g.CQLREAL:
		f, err := strconv.ParseFloat(text, 64)
		if err != nil {
			return tuple.Value{}, errors.New("this number is too large for a real")
		}
		if negative {
			f = -f
		}
		return tuple.RealValue(f), nil
	case g.CQLSTRING:
		return tuple.StringValue(unquote(text)), nil
	case g.CQLHEX_TIME, g.CQLDATE:
		t, err := function.ParseTime(text, location)
		return tuple.TstampValue(t), err
	case g.CQLTRUE, g.CQLFALSE:
		return tuple.BoolValue(kind == g.CQLTRUE), nil
	default:
		return tuple.Value{}, nil
	}
}

func integer(text string, negative bool) (tuple.Value, error) {
	base, limit := 10, uint64(math.MaxInt64)
	if len(text) > 2 && toLower(text[1]) == 'x' {
		text, base, limit = text[2:], 16, math.MaxUint64 // a mask may use the sign bit
	} else if negative {
		limit++
	}
	n, err := strconv.ParseUint(text, base, 64)
	if err != nil || n > limit {
		return tuple.Value{}, errors.New("this number does not fit in a 64-bit integer; for a real, add .0")
	}
	if negative {
		n = -n
	}
	return tuple.IntValue(int64(n)), nil
}

var shortUnits = map[string]time.Duration{
	"ns": time.Nanosecond, "us": time.Microsecond, "ms": time.Millisecond,
	"s": time.Second, "sec": time.Second, "secs": time.Second,
	"m": time.Minute, "min": time.Minute, "mins": time.Minute, "h": time.Hour, "d": day,
}

var errTooLong = errors.New("this length of time is over the limit of 292 years")

// ParseDuration reads one or more numbers, each with a unit: "1 hour 30 minutes", "1.5h".
func ParseDuration(text string) (time.Duration, error) {
	rest, negative := strings.CutPrefix(strings.ToLower(strings.TrimSpace(text)), "-")
	var total time.Duration
	for first := true; first || rest != ""; first = false {
		number, afterNumber := cutSpan(rest, "0123456789.")
		word, afterWord := cutSpan(afterNumber, "abcdefghijklmnopqrstuvwxyz")
		if number == "" || word == "" || strings.Count(number, ".") > 1 || number == "." {
			return 0, fmt.Errorf("%.60q is not a length of time; write one as '5 minutes'", text)
		}
		unit, ok := shortUnits[word]
		if !ok {
			unit, ok = units[strings.TrimSuffix(word, "s")]
		}
		if !ok {
			return 0, fmt.Errorf("%.60q is not a unit of time; use millis, seconds, minutes, hours, days or weeks", word)
		}
		part, ok := scale(number, int64(unit))
		total += time.Duration(part)
		if !ok || total < 0 {
			return 0, errTooLong
		}
		rest = afterWord
	}
	if negative {
		total = -total
	}
	return total, nil
}

// cutSpan splits text after its leading bytes of set, and drops the blanks there.
func cutSpan(text, set string) (span, rest string) {
	rest = strings.TrimLeft(text, set)
	return text[:len(text)-len(rest)], strings.TrimSpace(rest)
}

// scale multiplies a decimal number by unit, exactly, and reports whether the whole part fits.
func scale(number string, unit int64) (int64, bool) {
	const maxDigits = 40
	if len(number) > maxDigits || strings.ContainsAny(number, "eExX") {
		return 0, false
	}
	exact, ok := new(big.Rat).SetString(number)
	if !ok {
		return 0, false
	}
	product := new(big.Int).Mul(exact.Num(), big.NewInt(unit))
	product.Quo(product, exact.Denom())
	return product.Int64(), product.IsInt64()
}

var sizeUnits = map[string]int64{
	"": 1, "b": 1, "bytes": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30,
}

var types = map[string]tuple.Type{
	"integer": tuple.Int, "int": tuple.Int, "bigint": tuple.Int, "smallint": tuple.Int, "tinyint": tuple.Int,
	"real": tuple.Real, "double": tuple.Real, "float": tuple.Real,
	"boolean": tuple.Bool, "bool": tuple.Bool,
	"tstamp": tuple.Tstamp, "timestamp": tuple.Tstamp,
	"varchar": tuple.String, "text": tuple.String, "string": tuple.String, "char": tuple.String,
	"character": tuple.String, "blob": tuple.String,

	// PostgreSQL's
	"int2": tuple.Int, "int4": tuple.Int, "int8": tuple.Int, "float4": tuple.Real, "float8": tuple.Real, "timestamptz": tuple.Tstamp,
}
