// Package units reads and writes sizes, rates and lengths of time as people do.
// Every flag, setting and argument that has a unit goes through it.
package units

import (
	"errors"
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

const (
	// MaxSize leaves room to add sizes without overflow.
	MaxSize = 1e18
	// MaxRate is 80 Gbit/s, in bytes a second.
	MaxRate = 10e9
)

type unit struct {
	name  string
	bytes int64
}

func sizeUnits() []unit {
	return []unit{
		{"B", 1}, {"kB", 1e3}, {"MB", 1e6}, {"GB", 1e9}, {"TB", 1e12},
		{"KiB", 1 << 10}, {"MiB", 1 << 20}, {"GiB", 1 << 30}, {"TiB", 1 << 40},
	}
}

// ParseSize reads a size such as 1.5GB. Only 0 may lack a unit, since "2" is seldom meant as two bytes.
func ParseSize(text string) (int64, error) {
	if text == "0" {
		return 0, nil
	}
	bytes, ok := parseQuantity(text, sizeUnits())
	if !ok {
		return 0, errors.New("expected a size such as 500MB, 1.5GB or 2GiB, up to 1000000TB")
	}
	return bytes, nil
}

// ParseRate reads a rate such as 2Mbit or 250kB/s, as bytes a second.
func ParseRate(text string) (int64, error) {
	units := []unit{{"kbit", 125}, {"Mbit", 125e3}, {"Gbit", 125e6}, {"kbps", 125}, {"Mbps", 125e3}, {"Gbps", 125e6}}
	rate := strings.TrimSuffix(text, "/s")
	if !strings.HasSuffix(rate, "b") { // a lower-case b could mean bits or bytes, so it is refused
		units = append(units, sizeUnits()...)
	}
	bytes, ok := parseQuantity(rate, units)
	if !ok || bytes == 0 || bytes > MaxRate || strings.HasSuffix(rate, "Bps") {
		return 0, errors.New("expected a rate such as 2Mbit or 250kB/s, above 0 and up to 80Gbit")
	}
	return bytes, nil
}

func parseQuantity(text string, units []unit) (bytes int64, ok bool) {
	suffix := strings.TrimLeft(text, "0123456789.")
	number, ok := new(big.Rat).SetString(strings.TrimSuffix(text, suffix))
	for _, u := range units {
		if ok && strings.EqualFold(u.name, strings.TrimSpace(suffix)) {
			number.Mul(number, big.NewRat(u.bytes, 1))
			return new(big.Int).Quo(number.Num(), number.Denom()).Int64(), number.Cmp(big.NewRat(MaxSize, 1)) <= 0
		}
	}
	return 0, false
}

// ParseDuration is [time.ParseDuration] for a length above zero, with whole days too.
func ParseDuration(text string) (time.Duration, error) {
	span, err := time.ParseDuration(text)
	if number, ok := strings.CutSuffix(text, "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 15)
		span = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || span <= 0 {
		return 0, errors.New("expected a length of time such as 500ms, 30s, 10m, 2h or 7d")
	}
	return span, nil
}

// ParseActiveTime reads whole seconds, as in 2h, 1h30m, 90 min or 1.5 hours. It refuses 500M, which is a size without its B.
func ParseActiveTime(text string) (span time.Duration, ok bool) {
	words := strings.NewReplacer(" ", "", "hours", "h", "hour", "h", "minutes", "m", "minute", "m", "mins", "m", "min", "m", "H", "h")
	span, err := time.ParseDuration(words.Replace(text))
	if err != nil {
		span, err = ParseDuration(text)
	}
	return span, err == nil && span >= 0 && span%time.Second == 0
}

// FormatSize formats a size in decimal units, or in binary units if it is a round number only in those.
func FormatSize(bytes int64) string {
	if bytes >= 1<<20 && bytes%(1<<20) == 0 && bytes%1e6 != 0 {
		return scaled(float64(bytes), 1024, "B", "KiB", "MiB", "GiB", "TiB")
	}
	return scaled(float64(bytes), 1000, "B", "kB", "MB", "GB", "TB")
}

// FormatSeconds formats a length of time, to the minute once it is a minute or more.
func FormatSeconds(seconds int64) string {
	switch hours, minutes := seconds/3600, seconds/60%60; {
	case hours > 0 && minutes > 0:
		return fmt.Sprintf("%d h %d min", hours, minutes)
	case hours > 0:
		return fmt.Sprintf("%d h", hours)
	case minutes > 0 || seconds == 0:
		return fmt.Sprintf("%d min", minutes)
	default:
		return fmt.Sprintf("%d s", seconds)
	}
}

// FormatRate formats a rate in bytes a second as bits a second, the unit in which connections are sold.
func FormatRate(bytes int64) string {
	return scaled(8*float64(bytes), 1000, "bit/s", "kbit/s", "Mbit/s", "Gbit/s")
}

func scaled(n, step float64, names ...string) string {
	for ; math.Round(n*100)/100 >= step && len(names) > 1; names = names[1:] {
		n /= step
	}
	return strconv.FormatFloat(math.Round(n*100)/100, 'f', -1, 64) + " " + names[0]
}
