package main

import (
	"io/fs"
	"os"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

func TestThePageIsUpToDate(t *testing.T) {
	checkout := os.DirFS(testenv.Checkout(t))
	want, err := generate(checkout)
	if err != nil {
		t.Fatal(err)
	}
	if got, err := fs.ReadFile(checkout, pagePath); err != nil || string(got) != want {
		t.Errorf("%s is out of date: run go generate ./internal/testing/manual/limits", pagePath)
	}
}

func TestAConstantBecomesARowOrAnError(t *testing.T) {
	for _, test := range []struct{ file, source, want string }{
		{"cache/a.go", "// A reason.\n// Limit in bytes: A row. It is\n// refused.\nconst most = 3 << 20 // a note", "| A row | 3 MiB | It is refused. |"},
		{"cache/a.go", "// Limit in time: A wait. It ends.\nwait = 60 * time.Second", "| A wait | 1 minute | It ends. |"},
		{"rpc/a.go", "// Limit in bytes: A frame. It fails.\na, b = 1000, wire.Max", "| A frame | 1,000 bytes / 8 KiB | It fails. |"},
		{"internal/household/a.gapl", "# Limit in rows: A table. They go.\nint MOST = 1234567;", "| A table | 1,234,567 rows | They go. |"},
		{"cache/a.go", "// Limit in bytes: A row.\nmost = 1", "cache/a.go:2: expected a constant under"},
		{"cache/a.go", "// Limit in bytes: A row. It fails.\n\nmost = 1", "cache/a.go:2: expected a constant under"},
		{"cache/a.go", "// Limit in bytes: A row. It fails.\nmost = unknown", "undefined: unknown"},
		{"elsewhere/a.go", "// Limit in bytes: A row. It fails.\nmost = 1", "no section"},
	} {
		got, err := generate(fstest.MapFS{
			test.file:                      {Data: []byte(test.source)},
			"internal/data/wire/limits.go": {Data: []byte("const (\n\tMax = 2 * half\n\thalf = 4 << 10\n)")},
		})
		if err != nil {
			got = err.Error()
		}
		if !strings.Contains(got, test.want) {
			t.Errorf("%q gave\n%s\nwithout %q", test.source, got, test.want)
		}
	}
}
