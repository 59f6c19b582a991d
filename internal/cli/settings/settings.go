// Package settings gives flags their values from the environment and from a config
// file, and defines the value types that flags share. Start at [Apply].
//
// The flag --log-level is also the variable HWCACHE_LOG_LEVEL and the key log-level. The
// command line takes precedence, then the environment, then the file.
package settings

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/internal/data/textfile"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// Limit in bytes: A config file. It is refused.
const maxFileBytes = 1 << 20

// Variable returns the name of a flag's environment variable.
func Variable(flagName string) string {
	return "HWCACHE_" + strings.ToUpper(strings.ReplaceAll(flagName, "-", "_"))
}

// Keys lists the flags that a file can set.
func Keys(flags *pflag.FlagSet) (names []string) {
	flags.VisitAll(func(flag *pflag.Flag) {
		if flag.Name != "help" && flag.Name != "config" {
			names = append(names, flag.Name)
		}
	})
	return names
}

// Apply gives each flag that is not on the command line its value from the environment,
// or else from the file. Such a flag then counts as changed.
func Apply(flags *pflag.FlagSet, file File) error {
	keys := Keys(flags)
	for _, name := range keys {
		values := []string{os.Getenv(Variable(name))}
		if values[0] == "" {
			continue
		}
		if repeats(flags.Lookup(name)) {
			values = strings.Split(values[0], ",")
		}
		if err := setUnlessChanged(flags, name, values); err != nil {
			return diag.Usagef("%s: %w", Variable(name), err)
		}
	}
	for _, key := range slices.Sorted(maps.Keys(file.values)) {
		if !slices.Contains(keys, key) {
			return diag.Usagef("%s: there is no setting %q%s", file.Path, key, diag.Suggest(key, keys))
		}
		values, err := file.flagValues(flags.Lookup(key))
		if err == nil {
			err = setUnlessChanged(flags, key, values)
		}
		if err != nil {
			return diag.Usagef("%s: %s: %w", file.Path, key, err)
		}
	}
	return nil
}

func repeats(flag *pflag.Flag) bool {
	switch flag.Value.(type) {
	case pflag.SliceValue, *Paths, *NamedPaths, *Ports:
		return true
	default:
		return false
	}
}

func setUnlessChanged(flags *pflag.FlagSet, name string, values []string) error {
	if flags.Changed(name) {
		return nil
	}
	for _, value := range values {
		if err := flags.Set(name, value); err != nil {
			return Explain(err)
		}
	}
	return nil
}

// Explain rewords the flag parser's error for an invalid value, without the names of Go's functions.
func Explain(err error) error {
	bad, ok := errors.AsType[*pflag.InvalidValueError](err)
	if !ok {
		return err
	}
	reason := bad.Unwrap().Error()
	switch kind := bad.GetFlag().Value.Type(); {
	case kind == "bool":
		reason = "expected true or false"
	case strings.HasPrefix(kind, "int"), strings.HasPrefix(kind, "uint"):
		reason = "expected a whole number, within range"
	}
	return fmt.Errorf("--%s cannot be %.80q: %s", bad.GetFlag().Name, bad.GetValue(), reason)
}

// A File is a config file, in TOML. The zero File sets nothing.
type File struct {
	Path   string
	text   string
	values map[string]any
}

// ReadFile reads a config file. Its keys are checked later, by [Apply].
func ReadFile(path string) (File, error) {
	text, err := textfile.Read(path, maxFileBytes)
	if err != nil {
		return File{}, err
	}
	file := File{Path: path, text: text}
	_, err = toml.Decode(text, &file.values)
	if bad, ok := errors.AsType[toml.ParseError](err); ok {
		err = diag.Usagef("%s:%d:%d: %s", path, bad.Position.Line, bad.Position.Col, bad.Message)
	}
	return file, err
}

// Text returns a setting, or "" if there is none.
func (f File) Text(key string) string {
	if value, ok := f.values[key]; ok {
		return fmt.Sprint(value)
	}
	return ""
}

// List returns the values of a setting that may be repeated.
func (f File) List(key string) (values []string) {
	list, isList := f.values[key].([]any)
	if !isList && f.values[key] != nil {
		return []string{f.Text(key)}
	}
	for _, value := range list {
		values = append(values, fmt.Sprint(value))
	}
	return values
}

// Resolve makes a relative path start from the file's folder, so that it means the
// same to a server and to its clients, wherever they are run.
func (f File) Resolve(path string) string {
	if path == "" || filepath.IsAbs(path) {
		return path
	}
	return filepath.Join(filepath.Dir(f.Path), path)
}

func (f File) flagValues(flag *pflag.Flag) (values []string, err error) {
	list, isList := f.values[flag.Name].([]any)
	if !isList || !repeats(flag) {
		list = []any{f.values[flag.Name]}
	}
	for _, value := range list {
		switch value.(type) {
		case string, int64, float64, bool:
		default:
			return nil, errors.New("expected a string, a number or a boolean")
		}
		text := fmt.Sprint(value)
		if IsPath(flag) {
			text = f.Resolve(text)
		}
		if _, isNamed := flag.Value.(*NamedPaths); isNamed {
			name, path, _ := strings.Cut(text, "=")
			text = name + "=" + f.Resolve(path)
		}
		values = append(values, text)
	}
	return values, nil
}
