package textfile

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func fileOf(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "f")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestRead(t *testing.T) {
	for saved, want := range map[string]string{
		"": "", "a": "a", "é\r\n": "é\r\n", "\ufeffé": "é", "\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é", "\xe9\x00a": "\xe9\x00a",
		"12345678": "12345678", "123456789": "f has 9 bytes, and the limit is 8",
	} {
		got, err := Read(fileOf(t, saved), 8)
		if err == nil && got != want || err != nil && (want == "" || !strings.HasSuffix(err.Error(), want)) {
			t.Errorf("%q gave %q, %v; want %q", saved, got, err, want)
		}
	}
	if _, err := Read("/dev/zero", 8); fmt.Sprint(err) != "/dev/zero has more than 8 bytes, which is the limit" {
		t.Errorf("an endless file gave %v", err)
	}
}

func TestSecret(t *testing.T) {
	for saved, want := range map[string]string{"\ufeff a b \r\n": " a b ", "a": "a", "\n": "", "a\nb\n": ""} {
		if got, err := Secret(fileOf(t, saved)); got != want || (err != nil) != (want == "") {
			t.Errorf("%q gave %q, %v; want %q", saved, got, err, want)
		}
	}
}

func TestEncodings(t *testing.T) {
	late := strings.Repeat("a", 1<<20)
	for _, c := range []struct{ name, saved, want string }{
		{"UTF-8", late + "é", late + "é"},
		{"windows-1252", "\xe9\x80", "é€"},
		{"CP1252", "\xe9", "é"},
		{"latin1", "\xe9", "é"},
		{"cp850", "\x82", "é"},
		{"ISO-8859-2", "\xb3", "ł"},
		{"utf-16be", "\x00\xe9", "é"},
		{"windows-1252", "\ufeffé", "é"},
		{"windows-1252", "\xff\xfe\xe9\x00", "é"},
	} {
		var e Encoding
		if err := e.Set(c.name); err != nil {
			t.Fatalf("%s: %v", c.name, err)
		}
		if got, err := io.ReadAll(e.Decode(strings.NewReader(c.saved))); string(got) != c.want || err != nil {
			t.Errorf("%s: %.20q gave %.20q, %v", c.name, c.saved, got, err)
		}
	}
	if err := new(Encoding).Set("ansi"); err == nil {
		t.Error("an unknown name was accepted")
	}
}
