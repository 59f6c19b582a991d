package main

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/internal/diag"
)

const (
	configFlag     = "config"
	maxConfigBytes = 1 << 20
)

// applySettings gives each flag that is not on the command line its value from the
// environment, or else from the config file. Such a flag then counts as changed.
func applySettings(flags *pflag.FlagSet) error {
	var names []string
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "help" {
			names = append(names, flag.Name)
		}
	})
	for _, name := range names {
		variable := "HWCACHE_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
		values := []string{os.Getenv(variable)}
		if values[0] == "" {
			continue
		}
		if repeats(flags.Lookup(name)) {
			values = strings.Split(values[0], ",")
		}
		if err := setUnlessChanged(flags, name, values); err != nil {
			return usagef("%s: %w", variable, err)
		}
	}
	file := flags.Lookup(configFlag).Value.String()
	if file == "" {
		return nil
	}
	return applyConfig(flags, file, slices.DeleteFunc(names, func(name string) bool { return name == configFlag }))
}

func applyConfig(flags *pflag.FlagSet, file string, names []string) error {
	if info, err := os.Stat(file); err == nil && info.Size() > maxConfigBytes {
		return usagef("%s has %d bytes, and the limit for a config file is %d", file, info.Size(), maxConfigBytes)
	}
	var settings map[string]any
	if _, err := toml.DecodeFile(file, &settings); err != nil {
		if bad, ok := errors.AsType[toml.ParseError](err); ok {
			return usagef("%s:%d:%d: %s", file, bad.Position.Line, bad.Position.Col, bad.Message)
		}
		return err
	}
	for _, name := range slices.Sorted(maps.Keys(settings)) {
		if !slices.Contains(names, name) {
			return usagef("%s: there is no setting %q%s", file, name, diag.Suggest(name, names))
		}
		values, err := settingValues(settings[name], repeats(flags.Lookup(name)))
		if err == nil {
			err = setUnlessChanged(flags, name, values)
		}
		if err != nil {
			return usagef("%s: %s: %w", file, name, err)
		}
	}
	return nil
}

func settingValues(setting any, repeats bool) (values []string, err error) {
	list, isList := setting.([]any)
	if !isList || !repeats {
		list = []any{setting}
	}
	for _, value := range list {
		switch value.(type) {
		case string, int64, float64, bool:
			values = append(values, fmt.Sprint(value))
		default:
			return nil, errors.New("expected a string, a number or a boolean")
		}
	}
	return values, nil
}

func repeats(flag *pflag.Flag) bool {
	_, ok := flag.Value.(pflag.SliceValue)
	return ok
}

func setUnlessChanged(flags *pflag.FlagSet, name string, values []string) error {
	if flags.Changed(name) {
		return nil
	}
	for _, value := range values {
		if err := flags.Set(name, value); err != nil {
			return err
		}
	}
	return nil
}

// A sizeFlag is a number of bytes, such as 4096, 500KB or 48MiB.
type sizeFlag int64

func (s *sizeFlag) Set(text string) error {
	units := map[string]int64{"": 1, "b": 1, "kb": 1e3, "mb": 1e6, "gb": 1e9, "kib": 1 << 10, "mib": 1 << 20, "gib": 1 << 30}
	suffix := strings.TrimLeft(text, "0123456789")
	count, err := strconv.ParseInt(strings.TrimSuffix(text, suffix), 10, 64)
	unit := units[strings.ToLower(strings.TrimSpace(suffix))]
	if err != nil || unit == 0 || count == 0 || count > math.MaxInt64/unit {
		return errors.New("expected a size such as 4096, 500KB or 48MiB")
	}
	*s = sizeFlag(count * unit)
	return nil
}

func (s *sizeFlag) String() string { return strconv.FormatInt(int64(*s), 10) }

func (*sizeFlag) Type() string { return "SIZE" }
