package settings

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/spf13/pflag"

	"github.com/hwcache/hwcache/internal/lang/diag"
	"github.com/hwcache/hwcache/internal/server/endpoint"
)

func readText(t *testing.T, text string) (File, error) {
	path := filepath.Join(t.TempDir(), "c.toml")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return ReadFile(path)
}

func TestApply(t *testing.T) {
	for _, c := range []struct{ line, variable, file, want string }{
		{file: "max-bytes = 4096\nlisten = 80\nwait = '2d'\non = true", want: "4096 127.0.0.1:80 48h0m0s true []"},
		{variable: "1.5kB", file: "max-bytes = 1", want: "1500 "},
		{line: "--max-bytes=1KiB", variable: "2", file: "max-bytes = 1", want: "1024 "},
		{file: "script = ['/a', 'b']", want: "[/a,FOLDER/b]"},
		{line: "--script=b", file: "script = 'a'", want: "[b]"},
		{variable: "0", want: `HWCACHE_MAX_BYTES: --max-bytes cannot be "0": expected a size`},
		{file: "on = 'yes'", want: `on: --on cannot be "yes": expected true or false`},
		{file: "wait = 30", want: "expected a length of time"},
		{file: "listen = 65536", want: "expected host:port"},
		{file: "max_bytes = 1", want: "did you mean max-bytes?"},
		{file: "[listen]", want: "expected a string"},
	} {
		var size Bytes
		var address endpoint.Address
		var wait Duration
		flags := pflag.NewFlagSet("", pflag.ContinueOnError)
		flags.Var(&size, "max-bytes", "")
		flags.Var(&address, "listen", "")
		flags.Var(&wait, "wait", "")
		on := flags.Bool("on", false, "")
		flags.Var(new(Paths), "script", "")
		t.Setenv("HWCACHE_MAX_BYTES", c.variable)
		file, err := readText(t, c.file)
		err = cmp.Or(err, flags.Parse(strings.Fields(c.line)), Apply(flags, file))
		got := fmt.Sprintf("%v %v %v %v [%v]", &size, &address, &wait, *on, flags.Lookup("script").Value)
		if err != nil {
			got = err.Error()
		}
		got = strings.ReplaceAll(got, filepath.Dir(file.Path), "FOLDER")
		if !strings.Contains(got, c.want) || err != nil && !diag.IsUsage(err) {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestFileLimit(t *testing.T) {
	for size, want := range map[int]string{1 << 20: "<nil>", 1<<20 + 1: "has 1048577 bytes, and the limit is 1048576"} {
		if _, err := readText(t, strings.Repeat("#", size)); !strings.HasSuffix(fmt.Sprint(err), want) {
			t.Errorf("%d bytes: %v", size, err)
		}
	}
}
