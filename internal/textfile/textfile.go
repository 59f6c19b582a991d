// Package textfile reads the small files that people write by hand: scripts,
// settings and secrets. It takes them as any common editor saves them.
package textfile

import (
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const maxSecretBytes = 64 << 10

// Read returns the text of a file of up to limit bytes. A byte-order mark, of UTF-8
// or UTF-16, is obeyed and dropped. Without one the bytes are taken as they are.
func Read(path string, limit int64) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	return ReadFrom(path, file, limit)
}

// ReadFrom is [Read] for a file that is open.
func ReadFrom(name string, file *os.File, limit int64) (string, error) {
	var text strings.Builder
	if info, err := file.Stat(); err == nil {
		if info.Size() > limit {
			return "", fmt.Errorf("%s has %d bytes, and the limit is %d", name, info.Size(), limit)
		}
		text.Grow(int(info.Size()))
	}
	raw := &io.LimitedReader{R: file, N: limit + 1}
	if _, err := io.Copy(&text, Decode(raw)); err != nil {
		return "", err
	}
	if raw.N == 0 {
		return "", fmt.Errorf("%s has more than %d bytes, which is the limit", name, limit)
	}
	return text.String(), nil
}

// Decode is [Read] for text of any length, as it arrives.
func Decode(file io.Reader) io.Reader {
	return transform.NewReader(file, unicode.BOMOverride(transform.Nop))
}

// Secret returns a file's one line, without its line end.
func Secret(path string) (string, error) {
	text, err := Read(path, maxSecretBytes)
	if err != nil {
		return "", err
	}
	secret := strings.TrimRight(text, "\r\n")
	if secret == "" || strings.ContainsAny(secret, "\r\n\x00") {
		return "", fmt.Errorf("%s must hold one line of UTF-8 text", path)
	}
	return secret, nil
}
