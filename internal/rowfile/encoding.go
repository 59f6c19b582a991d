package rowfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

// An encoding is what the first cell beyond ASCII showed a file to be.
type encoding uint8

const (
	ascii encoding = iota
	unicode8
	windows1252
)

// notText gives the first bytes of files that are often taken for CSV, and advice for each.
var notText = []struct{ magic, advice string }{
	{"PK\x03\x04", "this is a zip archive or a workbook; unpack it, or save the sheet as CSV"},
	{"\xd0\xcf\x11\xe0", "this is an Excel workbook; save the sheet as CSV"},
	{"\xff\xfe\x00\x00", "this is UTF-32; save it as UTF-8"},
	{"\x00\x00\xfe\xff", "this is UTF-32; save it as UTF-8"},
	{"\x28\xb5\x2f\xfd", "this is compressed with zstd; unpack it, or use gzip"},
	{"\xfd7zX", "this is compressed with xz; unpack it, or use gzip"},
	{"\xd4\xc3\xb2\xa1", "this is a packet capture, not rows"},
	{"\xa1\xb2\xc3\xd4", "this is a packet capture, not rows"},
	{"\x4d\x3c\xb2\xa1", "this is a packet capture, not rows"},
	{"\xa1\xb2\x3c\x4d", "this is a packet capture, not rows"},
	{"\x0a\x0d\x0d\x0a", "this is a packet capture, not rows"},
}

// decode undoes gzip and UTF-16, and drops a byte-order mark.
func decode(file io.Reader) (io.Reader, error) {
	buffered, head, err := peek(file)
	if err == nil && strings.HasPrefix(head, "\x1f\x8b") {
		if file, err = gzip.NewReader(bufio.NewReaderSize(buffered, 32<<10)); err == nil {
			buffered, head, err = peek(file)
		}
	}
	if err != nil {
		return nil, err
	}
	for _, kind := range notText {
		if head == kind.magic {
			return nil, errors.New(kind.advice)
		}
	}
	switch long := len(head) == 4; {
	case strings.HasPrefix(head, "\ufeff"):
		_, err = buffered.Discard(len("\ufeff"))
		return buffered, err
	case strings.HasPrefix(head, "\xff\xfe"), long && head[0] != 0 && head[1] == 0 && head[3] == 0:
		return unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewDecoder().Reader(buffered), nil
	case strings.HasPrefix(head, "\xfe\xff"), long && head[1] != 0 && head[0] == 0 && head[2] == 0:
		return unicode.UTF16(unicode.BigEndian, unicode.UseBOM).NewDecoder().Reader(buffered), nil
	default:
		return buffered, nil
	}
}

func peek(file io.Reader) (*bufio.Reader, string, error) {
	buffered := bufio.NewReaderSize(file, 512)
	head, err := buffered.Peek(4)
	if errors.Is(err, io.EOF) {
		// A terminal reports its end only once.
		return bufio.NewReaderSize(strings.NewReader(string(head)), 16), string(head), nil
	}
	return buffered, string(head), err
}

// reopener returns a way to read a regular file again from where it is now, or nil.
func reopener(file io.Reader) func() io.Reader {
	seeker, ok := file.(interface {
		io.Seeker
		io.ReaderAt
	})
	if !ok {
		return nil
	}
	start, err := seeker.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	return func() io.Reader { return io.NewSectionReader(seeker, start, math.MaxInt64-start) }
}

// holdsJSON tells JSON from CSV by how the text starts, and by the file's name where that leaves doubt.
func (in *input) holdsJSON() (bool, error) {
	start := bytes.TrimLeft(in.buf, " \t\r\n")
	for len(start) < 2 && !in.atEnd() && len(in.buf) < sampleBytes {
		if err := in.fill(false); err != nil {
			return false, err
		}
		start = bytes.TrimLeft(in.buf, " \t\r\n")
	}
	extension := filepath.Ext(strings.TrimSuffix(strings.ToLower(in.name), ".gz"))
	switch {
	case bytes.HasPrefix(start, []byte(`{"`)), bytes.HasPrefix(start, []byte("[{")):
		return true, nil
	case extension == ".csv", extension == ".tsv":
		return false, nil
	default:
		return slices.Contains([]string{".json", ".jsonl", ".ndjson"}, extension) ||
			len(start) > 0 && (start[0] == '{' || start[0] == '['), nil
	}
}

// toUTF8 returns the text of a cell in UTF-8. A file must keep to one encoding.
func (in *input) toUTF8(text string) (string, error) {
	if isASCII(text) {
		return text, nil
	}
	valid := utf8.ValidString(text)
	switch {
	case valid && in.encoding != windows1252:
		in.encoding = unicode8
		return text, nil
	case valid:
		return "", errors.New("this text is UTF-8, but earlier text is not; save the whole file as UTF-8")
	case in.encoding == unicode8:
		return "", errors.New("this text is not UTF-8, but earlier text is; save the whole file as UTF-8")
	}
	decoded := fromWindows1252(text)
	if strings.ContainsRune(decoded, utf8.RuneError) {
		return "", errors.New("this text is neither UTF-8 nor Windows-1252; save the file as UTF-8")
	}
	in.encoding = windows1252
	return decoded, nil
}

func fromWindows1252(text string) string {
	decoded := make([]byte, 0, 2*len(text))
	for i := range len(text) {
		decoded = utf8.AppendRune(decoded, charmap.Windows1252.DecodeByte(text[i]))
	}
	return string(decoded)
}

func isASCII(text string) bool {
	var all byte
	for i := range len(text) {
		all |= text[i]
	}
	return all < utf8.RuneSelf
}
