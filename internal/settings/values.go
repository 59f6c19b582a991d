package settings

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/units"
)

// An Address is where to listen. The zero Address is off.
type Address struct {
	HostPort string
	Given    bool // by the user, so that no other will do
}

// Set takes host:port, a port on loopback, or "off".
func (a *Address) Set(text string) error {
	if text == "off" {
		*a = Address{Given: true}
		return nil
	}
	host, port, err := "", text, error(nil)
	if strings.Contains(text, ":") {
		host, port, err = net.SplitHostPort(text)
	}
	if _, badPort := strconv.ParseUint(port, 10, 16); err != nil || badPort != nil {
		return errors.New("expected host:port, a port or off")
	}
	*a = Address{net.JoinHostPort(cmp.Or(host, "127.0.0.1"), port), true}
	return nil
}

// On reports whether there is anywhere to listen.
func (a Address) On() bool { return a.HostPort != "" }

func (a *Address) String() string { return cmp.Or(a.HostPort, "off") }

// Type is what help shows for the value.
func (*Address) Type() string { return "ADDRESS" }

// Bytes is an amount of memory. Its flags are named for bytes, so a bare number is of those.
type Bytes int64

// Set takes a size above zero.
func (b *Bytes) Set(text string) error {
	if strings.Trim(text, "0123456789") == "" {
		text += "B"
	}
	size, err := units.ParseSize(text)
	if err != nil || size == 0 {
		return errors.New("expected a size such as 4096, 500kB or 48MiB")
	}
	*b = Bytes(size)
	return nil
}

func (b *Bytes) String() string { return strconv.FormatInt(int64(*b), 10) }

// Type is what help shows for the value.
func (*Bytes) Type() string { return "SIZE" }

// A Rate is in bytes a second.
type Rate int64

// Set takes what [units.ParseRate] does.
func (r *Rate) Set(text string) error {
	rate, err := units.ParseRate(text)
	*r = Rate(rate)
	return err
}

func (r *Rate) String() string { return strconv.FormatInt(int64(*r), 10) }

// Type is what help shows for the value.
func (*Rate) Type() string { return "RATE" }

// A Duration is a length of time.
type Duration time.Duration

// Set takes what [units.ParseDuration] does.
func (d *Duration) Set(text string) error {
	span, err := units.ParseDuration(text)
	*d = Duration(span)
	return err
}

func (d *Duration) String() string {
	if *d == 0 {
		return ""
	}
	return time.Duration(*d).String()
}

// Type is what help shows for the value.
func (*Duration) Type() string { return "DURATION" }

// A Choice takes one of a few words, in any case.
type Choice[T ~string] struct {
	value *T
	words []string
}

// OneOf returns a choice that is kept in *value.
func OneOf[T ~string](value *T, words ...T) Choice[T] {
	c := Choice[T]{value: value}
	for _, word := range words {
		c.words = append(c.words, string(word))
	}
	return c
}

// Set takes one of the words.
func (c Choice[T]) Set(text string) error {
	for _, word := range c.words {
		if strings.EqualFold(word, text) {
			*c.value = T(word)
			return nil
		}
	}
	last := len(c.words) - 1
	return fmt.Errorf("expected %s or %s", strings.Join(c.words[:last], ", "), c.words[last])
}

func (c Choice[T]) String() string { return string(*c.value) }

// Type lists the words, with bars between them.
func (c Choice[T]) Type() string { return strings.Join(c.words, "|") }
