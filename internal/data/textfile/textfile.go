// Package textfile turns bytes into text, with [Encoding.Decode], so that no parser meets a byte-order mark. It also reads
// the small files that people write by hand: scripts, settings and secrets. [KindOf] tells a script's language.
package textfile

import (
	"fmt"
	"io"
	"os"
	"strings"
)

const maxSecretBytes = 64 << 10

// Read returns the text of a file of up to limit bytes. A UTF-8 or UTF-16 byte-order mark selects
// the encoding, and is dropped. Without one the bytes are taken as they are.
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
