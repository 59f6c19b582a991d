package main

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"time"
)

// maxQuantity leaves room to add top-ups to an allowance without overflow.
const maxQuantity = 1e18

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

// parseSize reads a size such as 1.5GB. Only 0 may lack a unit, since "2" is never meant as two bytes.
func parseSize(text string) (int64, error) {
	if text == "0" {
		return 0, nil
	}
	bytes, ok := parseQuantity(text, sizeUnits())
	if !ok {
		return 0, usagef("%.40q is not a size such as 500MB, 1.5GB or 2GiB (a GB is 1,000,000,000 bytes, and a GiB 1,073,741,824)", text)
	}
	return bytes, nil
}

// parseRate reads a rate such as 2Mbit or 250kB/s, as bytes a second.
func parseRate(text string) (int64, error) {
	const fastest = 10e9
	units := []unit{{"kbit", 125}, {"Mbit", 125e3}, {"Gbit", 125e6}, {"kbps", 125}, {"Mbps", 125e3}, {"Gbps", 125e6}}
	rate := strings.TrimSuffix(text, "/s")
	if !strings.HasSuffix(rate, "b") { // which some would mean as bits, and others as bytes
		units = append(units, sizeUnits()...)
	}
	bytes, ok := parseQuantity(rate, units)
	if !ok || bytes == 0 || bytes > fastest {
		return 0, usagef("%.40q is not a rate such as 2Mbit or 250kB/s, above 0 and up to 80Gbit", text)
	}
	return bytes, nil
}

func parseQuantity(text string, units []unit) (bytes int64, ok bool) {
	suffix := strings.TrimLeft(text, "0123456789.")
	number, ok := new(big.Rat).SetString(strings.TrimSuffix(text, suffix))
	for _, u := range units {
		if ok && strings.EqualFold(u.name, strings.TrimSpace(suffix)) {
			number.Mul(number, big.NewRat(u.bytes, 1))
			return new(big.Int).Quo(number.Num(), number.Denom()).Int64(), number.Cmp(big.NewRat(maxQuantity, 1)) <= 0
		}
	}
	return 0, false
}

// formatSize uses a binary unit only for a size that was plainly given in one.
func formatSize(bytes int64) string {
	if bytes >= 1<<20 && bytes%(1<<20) == 0 && bytes%1e6 != 0 {
		return scaled(float64(bytes), 1024, "B", "KiB", "MiB", "GiB", "TiB")
	}
	return scaled(float64(bytes), 1000, "B", "kB", "MB", "GB", "TB")
}

// formatRate takes bytes a second, and gives bits, as lines are sold.
func formatRate(bytes int64) string {
	return scaled(8*float64(bytes), 1000, "bit/s", "kbit/s", "Mbit/s", "Gbit/s")
}

func scaled(n, step float64, names ...string) string {
	for ; math.Round(n*100)/100 >= step && len(names) > 1; names = names[1:] {
		n /= step
	}
	return strconv.FormatFloat(math.Round(n*100)/100, 'f', -1, 64) + " " + names[0]
}

// A choice is a flag that takes one of a few words.
type choice struct {
	value   string
	allowed []string
}

func (c *choice) Set(text string) error {
	for _, word := range c.allowed {
		if strings.EqualFold(word, text) {
			c.value = word
			return nil
		}
	}
	last := len(c.allowed) - 1
	return fmt.Errorf("expected %s or %s", strings.Join(c.allowed[:last], ", "), c.allowed[last])
}

func (c *choice) String() string { return c.value }
func (c *choice) Type() string   { return strings.Join(c.allowed, "|") }

// parseSpan is time.ParseDuration, with whole days too.
func parseSpan(text string) (time.Duration, error) {
	span, err := time.ParseDuration(text)
	if number, ok := strings.CutSuffix(text, "d"); ok {
		var days uint64
		days, err = strconv.ParseUint(number, 10, 15)
		span = time.Duration(days) * 24 * time.Hour
	}
	if err != nil || span <= 0 {
		return 0, usagef("%.40q is not a length of time such as 30m, 2h or 7d", text)
	}
	return span, nil
}
