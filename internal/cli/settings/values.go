package settings

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/internal/data/units"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// A Path names a file or a folder. In a config file, a relative one starts from that file's folder.
type Path string

// Set takes any text.
func (p *Path) Set(text string) error {
	*p = Path(text)
	return nil
}

func (p *Path) String() string { return string(*p) }

// Type is what help shows for the value.
func (*Path) Type() string { return "PATH" }

// Paths is a [Path] that may be repeated.
type Paths []string

// Set adds a path.
func (p *Paths) Set(text string) error {
	*p = append(*p, text)
	return nil
}

func (p *Paths) String() string { return strings.Join(*p, ",") }

// Type is what help shows for the value.
func (*Paths) Type() string { return "PATHS" }

// NamedPaths is like [Paths], for values of the form NAME=PATH.
type NamedPaths []string

// Set adds a value.
func (p *NamedPaths) Set(text string) error { return (*Paths)(p).Set(text) }

func (p *NamedPaths) String() string { return (*Paths)(p).String() }

// Type is what help shows for the value.
func (*NamedPaths) Type() string { return "PATHS" }

// Ports is a TCP or UDP port that may be repeated.
type Ports []uint16

func (p *Ports) Set(text string) error {
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil || port == 0 {
		return errors.New("a port is a number from 1 to 65535")
	}
	*p = append(*p, uint16(port))
	return nil
}
func (p *Ports) String() string { return strings.Trim(fmt.Sprint([]uint16(*p)), "[]") }

// Type is what help shows for the value.
func (*Ports) Type() string { return "PORTS" }

// IsPath reports whether a flag's value is a [Path] or [Paths].
func IsPath(flag *pflag.Flag) bool {
	switch flag.Value.(type) {
	case *Path, *Paths:
		return true
	default:
		return false
	}
}

// Bytes is an amount of memory. A number without a unit is in bytes, as the names of its flags say.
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
	return fmt.Errorf("expected %s", diag.Choices(c.words))
}

func (c Choice[T]) String() string { return string(*c.value) }

// Type lists the words, with bars between them.
func (c Choice[T]) Type() string { return strings.Join(c.words, "|") }
