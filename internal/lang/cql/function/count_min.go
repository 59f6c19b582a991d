package function

import (
	"errors"
	"math"
	"strconv"
	"strings"

	"github.com/hwcache/hwcache/tuple"
)

// A Count-Min sketch (Cormode and Muthukrishnan) is rows of counters, and each value counts in one counter of
// each row. Other values can only add to those, so the least of them is never too low, and seldom much too high.
//
// As text it is a tag and then each counter in 16 hex digits, so that an estimate reads only a few of its bytes.
const (
	CountMinDepth = 5
	CountMinWidth = 1024

	countMinTag    = "count_min:"
	countMinDigits = 16
)

// CountMinPlaces returns the counters of a value, among those of all the rows.
func CountMinPlaces(v tuple.Value) (places [CountMinDepth]int) {
	hash := Fingerprint([]tuple.Value{Canonical(v)})
	for row := range places {
		places[row], hash = row*CountMinWidth+int(hash%CountMinWidth), hash/CountMinWidth
	}
	return places
}

// FormatCountMin returns a sketch as text.
func FormatCountMin(counters []int64) string {
	var text strings.Builder
	text.Grow(len(countMinTag) + countMinDigits*len(counters))
	text.WriteString(countMinTag)
	for _, counter := range counters {
		for shift := 4 * (countMinDigits - 1); shift >= 0; shift -= 4 {
			text.WriteByte("0123456789abcdef"[counter>>shift&15])
		}
	}
	return text.String()
}

var errNotCountMin = errors.New("count_min_estimate takes a result of count_min as its first argument")

func countMinEstimate(args []tuple.Value) (tuple.Value, error) {
	digits, tagged := strings.CutPrefix(args[0].Text(), countMinTag)
	if !tagged || len(digits) != CountMinDepth*CountMinWidth*countMinDigits {
		return tuple.Value{}, errNotCountMin
	}
	least := int64(math.MaxInt64)
	for _, place := range CountMinPlaces(args[1]) {
		counter, err := strconv.ParseInt(digits[place*countMinDigits:][:countMinDigits], 16, 64)
		if err != nil {
			return tuple.Value{}, errNotCountMin
		}
		least = min(least, counter)
	}
	return tuple.IntValue(least), nil
}

func sketches() []*Scalar {
	return []*Scalar{Pure("count_min_estimate", tuple.Int, countMinEstimate, tuple.String, Any)}
}
