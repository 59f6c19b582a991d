package settings

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"syscall"

	"github.com/BurntSushi/toml"

	"github.com/hwcache/hwcache/internal/data/atomicfile"
)

// A Change gives a key a value: a string, a bool, or a list of strings as []any.
type Change struct {
	Key   string
	Value any
}

// Update writes changes to the file, which need not exist, and keeps its comments and other settings.
// It reports whether any setting differs now.
func (f File) Update(changes ...Change) (changed bool, err error) {
	text, want := f.text, map[string]any{}
	maps.Copy(want, f.values)
	for _, change := range changes {
		if reflect.DeepEqual(want[change.Key], change.Value) {
			continue
		}
		line, err := toml.Marshal(map[string]any{change.Key: change.Value})
		if err != nil {
			return false, err
		}
		setting := strings.TrimSpace(string(line))
		text, want[change.Key], changed = withSetting(text, change.Key, setting), change.Value, true

		// The edit knows only the usual ways to write a setting, so the parser has the last word.
		var got map[string]any
		if _, err := toml.Decode(text, &got); err != nil || !reflect.DeepEqual(got, want) {
			return false, fmt.Errorf("%s is left as it was, because of the way that it is written; set this by hand: %s", f.Path, setting)
		}
	}
	if !changed {
		return false, nil
	}
	return true, replaceFile(f.Path, text)
}

// withSetting puts a setting in place of the key's present one, or else of a comment that suggests one, or else at the end.
func withSetting(text, key, setting string) string {
	assignment := `["']?` + regexp.QuoteMeta(key) + `["']?[ \t]*=[ \t]*("[^"\n]*"|'[^'\n]*'|\[[^\]]*\]|[^\s#]+)`
	for _, start := range []string{`(?m)^[ \t]*`, `(?m)^#`} {
		if at := regexp.MustCompile(start + assignment).FindStringIndex(text); at != nil {
			return text[:at[0]] + setting + text[at[1]:]
		}
	}
	if text != "" && !strings.HasSuffix(text, "\n") {
		text += "\n"
	}
	return text + setting + "\n"
}

// replaceFile keeps the file's mode and owner, since it may hold passwords and the server may run as another user.
func replaceFile(path, text string) error {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	old, err := os.Stat(path)
	if errors.Is(err, fs.ErrNotExist) {
		err = os.MkdirAll(filepath.Dir(path), 0o755)
	}
	if err != nil {
		return err
	}
	return atomicfile.Replace(path, func(partial string) error {
		if err := os.WriteFile(partial, []byte(text), 0o600); err != nil {
			return err
		}
		if old == nil {
			return os.Chmod(partial, 0o644)
		}
		owner := old.Sys().(*syscall.Stat_t)
		return errors.Join(os.Chown(partial, int(owner.Uid), int(owner.Gid)), os.Chmod(partial, old.Mode()))
	})
}
