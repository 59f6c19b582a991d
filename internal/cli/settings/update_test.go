package settings

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestUpdateKeepsTheRestOfTheFile(t *testing.T) {
	const http = `http = "192.168.1.1:8987"`
	for name, test := range map[string]struct{ before, after string }{
		"empty":                {"", http + "\n"},
		"no last newline":      {"enforce = true", "enforce = true\n" + http + "\n"},
		"suggested":            {"# The dashboard.\n#http = \"x\"\n#http-host = \"y\"\n", "# The dashboard.\n" + http + "\n#http-host = \"y\"\n"},
		"set and suggested":    {"#http = \"x\"\n  'http'=8987 # mine\n", "#http = \"x\"\n" + http + " # mine\n"},
		"saved on Windows":     {"\ufeffhttp = 'off'\r\nenforce = true\r\n", http + "\r\nenforce = true\r\n"},
		"the same":             {"http='192.168.1.1:8987'", "http='192.168.1.1:8987'"},
		"inside another value": {"site = '''\nhttp = 1\n'''\n", "set this by hand: " + http},
	} {
		path := filepath.Join(t.TempDir(), "hwcache.toml")
		if err := os.WriteFile(path, []byte(test.before), 0o640); err != nil {
			t.Fatal(err)
		}
		file, err := ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		changed, err := file.Update(Change{"http", "192.168.1.1:8987"})
		text, _ := os.ReadFile(path)
		info, _ := os.Stat(path)
		if err != nil {
			if !strings.HasSuffix(err.Error(), test.after) || string(text) != test.before {
				t.Errorf("%s: %v, and the file has %q", name, err, text)
			}
		} else if string(text) != test.after || changed != (test.before != test.after) || info.Mode() != 0o640 {
			t.Errorf("%s: changed is %v, the mode %v and the text %q", name, changed, info.Mode(), text)
		}
	}
}
