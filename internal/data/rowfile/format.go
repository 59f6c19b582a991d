package rowfile

import (
	"bufio"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/hwcache/hwcache/internal/data/textfile"
)

// notText gives the first bytes of files that are often taken for CSV, and advice for each.
var notText = []struct{ magic, advice string }{
	{"PK\x03\x04", "this is a zip archive or a workbook; unpack it, or save the sheet as CSV"},
	{"\xd0\xcf\x11\xe0", "this is an Excel workbook; save the sheet as CSV"},
	{"\x28\xb5\x2f\xfd", "this is compressed with zstd; unpack it, or use gzip"},
	{"\xfd7zX", "this is compressed with xz; unpack it, or use gzip"},
	{"\xd4\xc3\xb2\xa1", "this is a packet capture, not rows"},
	{"\xa1\xb2\xc3\xd4", "this is a packet capture, not rows"},
	{"\x4d\x3c\xb2\xa1", "this is a packet capture, not rows"},
	{"\xa1\xb2\x3c\x4d", "this is a packet capture, not rows"},
	{"\x0a\x0d\x0d\x0a", "this is a packet capture, not rows"},
}

// openText returns the text of a file, which may be gzipped.
func openText(file io.Reader, encoding textfile.Encoding) (io.Reader, error) {
	buffered, head, err := peek(file)
	if err == nil && strings.HasPrefix(head, "\x1f\x8b") {
		if file, err = gzip.NewReader(buffered); err == nil {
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
	if encoding.Keeps(head) {
		return buffered, nil
	}
	return &eagerReader{text: encoding.Decode(buffered), source: buffered}, nil
}

func peek(file io.Reader) (*bufio.Reader, string, error) {
	size := sourceBufferBytes
	if inMemory, ok := file.(*bytes.Reader); ok {
		size = min(size, inMemory.Len())
	}
	buffered := bufio.NewReaderSize(file, size)
	head, err := buffered.Peek(4)
	if errors.Is(err, io.EOF) {
		// A terminal reports its end only once, so do not read from it again.
		return bufio.NewReaderSize(strings.NewReader(string(head)), 16), string(head), nil
	}
	return buffered, string(head), err
}

// An eagerReader joins the decoder's small pieces of text, as many as can be had without waiting for the source.
type eagerReader struct {
	text   io.Reader
	source *bufio.Reader
}

func (e *eagerReader) Read(p []byte) (n int, err error) {
	for n == 0 || n < len(p) && e.source.Buffered() >= utf8.UTFMax {
		more, err := e.text.Read(p[n:])
		if n += more; err != nil || more == 0 {
			return n, err
		}
	}
	return n, nil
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

// holdsJSON reports whether the file is JSON and not CSV. It goes by how the text
// starts, and by the file's name if that is inconclusive.
func (in *input) holdsJSON() (bool, error) {
	start := afterComments(in.buf)
	for len(start) < 2 && !in.atEnd() && len(in.buf) < sampleBytes {
		if err := in.fill(false); err != nil {
			return false, err
		}
		start = afterComments(in.buf)
	}
	if bytes.IndexByte(start[:min(2, len(start))], 0) >= 0 {
		return false, fmt.Errorf("%s: this is not UTF-8 text; if it is UTF-16, %s", in.name, in.chooseEncoding("utf-16le"))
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

// afterComments returns text without the blank lines and the comments that it starts with.
func afterComments(text []byte) []byte {
	for {
		text = bytes.TrimLeft(text, " \t\r\n")
		if !startsComment(text) {
			return text
		}
		text = text[lineEnd(text, 0):]
	}
}

// chooseEncoding says how to have the file read in another encoding.
func (in *input) chooseEncoding(name string) string {
	if in.isRequest {
		return "add charset=" + name + " to the Content-Type"
	}
	return "give --encoding " + name
}

func (in *input) notUTF8() error {
	if in.onlyUTF8 {
		return errors.New("this text is not UTF-8")
	}
	return errors.New("this text is not UTF-8; for a file from Windows, " + in.chooseEncoding("windows-1252") + ", or name its own code page")
}

func isASCII(text string) bool {
	var all byte
	for i := range len(text) {
		all |= text[i]
	}
	return all < utf8.RuneSelf
}
