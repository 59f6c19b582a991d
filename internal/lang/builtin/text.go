package builtin

import (
	"errors"
	"fmt"
	"strings"
	"unicode"

	"github.com/hwcache/hwcache/tuple"
)

const (
	// maxSharedText is the length of the longest string whose parts may point into it. A part
	// of a longer one is copied, or it would keep memory alive that the program is not charged for.
	maxSharedText = 512
	// minMatchCost is how many times more a byte costs to match than to copy, for a small pattern.
	minMatchCost = 64
)

func lower(c *Call) (tuple.Value, error) { return mapCharacters(c, unicode.ToLower) }
func upper(c *Call) (tuple.Value, error) { return mapCharacters(c, unicode.ToUpper) }

func mapCharacters(c *Call, mapping func(rune) rune) (tuple.Value, error) {
	text := c.ScanText(0)
	if !strings.ContainsFunc(text, func(r rune) bool { return mapping(r) != r }) {
		return tuple.StringValue(text), nil
	}
	buffer, err := c.TextBuffer(int64(len(text)))
	if err != nil {
		return tuple.Value{}, err
	}
	return tuple.StringValue(c.FinishText(AppendMapped(buffer, text, mapping))), nil
}

func trim(c *Call) (tuple.Value, error) {
	text := c.ScanText(0)
	return partOf(c, text, strings.TrimSpace(text))
}

func substr(c *Call) (tuple.Value, error) {
	text, start := c.Text(0), c.Int(1)
	if start < 0 {
		return tuple.Value{}, fmt.Errorf("a part of a string cannot start at %d", start)
	}
	part := text[min(start, int64(len(text))):]
	if c.Has(2) {
		length := c.Int(2)
		if length < 0 {
			return tuple.Value{}, fmt.Errorf("a part of a string cannot have the length %d", length)
		}
		part = part[:min(length, int64(len(part)))]
	}
	return partOf(c, text, part)
}

// partOf returns a substring of whole as a value that a program may keep.
func partOf(c *Call, whole, part string) (tuple.Value, error) {
	if len(whole) <= maxSharedText || len(part) == len(whole) {
		return tuple.StringValue(part), nil
	}
	buffer, err := c.TextBuffer(int64(len(part)))
	if err != nil {
		return tuple.Value{}, err
	}
	return tuple.StringValue(c.FinishText(append(buffer, part...))), nil
}

func split(c *Call) (tuple.Value, error) {
	text, separator := c.ScanText(0), c.Text(1)
	if separator == "" {
		return tuple.Value{}, errors.New("the separator is empty")
	}
	parts, err := c.NewSequence(strings.Count(text, separator) + 1)
	for i, rest := 0, text; i < len(parts) && err == nil; i++ {
		var part string
		part, rest, _ = strings.Cut(rest, separator)
		parts[i], err = partOf(c, text, part)
	}
	return tuple.Value{}, err
}

func replace(c *Call) (tuple.Value, error) {
	text, old, replacement := c.ScanText(0), c.Text(1), c.Text(2)
	if old == "" {
		return tuple.Value{}, errors.New("the text to replace is empty")
	}
	growth := int64(strings.Count(text, old)) * int64(len(replacement)-len(old))
	if err := c.Reserve(int64(len(text)) + growth); err != nil {
		return tuple.Value{}, err
	}
	return tuple.StringValue(strings.ReplaceAll(text, old, replacement)), nil
}

func indexOf(c *Call) (tuple.Value, error) {
	return tuple.IntValue(int64(strings.Index(c.ScanText(0), c.Text(1)))), nil
}

func contains(c *Call) (tuple.Value, error) {
	return tuple.BoolValue(strings.Contains(c.ScanText(0), c.Text(1))), nil
}

func startsWith(c *Call) (tuple.Value, error) {
	return tuple.BoolValue(strings.HasPrefix(c.Text(0), c.Text(1))), nil
}

func endsWith(c *Call) (tuple.Value, error) {
	return tuple.BoolValue(strings.HasSuffix(c.Text(0), c.Text(1))), nil
}

func matches(c *Call) (tuple.Value, error) {
	text := c.Text(0)
	compiled, err := cachedRegexp(c, c.Text(1))
	if err != nil {
		return tuple.Value{}, err
	}
	if err := compiled.Admit(text); err != nil {
		return tuple.Value{}, err
	}
	c.Spend(int64(len(text)) * max(compiled.Steps, minMatchCost))
	return tuple.BoolValue(compiled.MatchString(text)), nil
}

func cachedRegexp(c *Call, expression string) (*Regexp, error) {
	if compiled, ok := c.Cache.(*Regexp); ok && compiled.String() == expression {
		return compiled, nil
	}
	c.Cache = nil
	if err := CheckPatternLength(expression); err != nil {
		return nil, err
	}
	compiled, err := CompileRegexp(expression)
	if err != nil {
		return nil, err
	}
	if err := c.Reserve(compiled.Bytes()); err != nil {
		return nil, err
	}
	c.Cache = compiled
	return compiled, nil
}
