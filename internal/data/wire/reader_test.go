package wire

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/vmihailenco/msgpack/v5"

	"github.com/hwcache/hwcache/tuple"
)

// sampleFrames returns frames that together use every format code.
func sampleFrames() [][]byte {
	long := strings.Repeat("x", 300)
	return [][]byte{
		Append(nil, []any{0, 1, "exec", []any{"select ?", []any{nil, true, false, 1.5, float32(2), []byte{1}}}}),
		Append(nil, []any{2, "ints", []any{-1, -100, -1000, -100000, int64(-1 << 40), 200, 1000, 100000, uint64(1 << 63)}}),
		Append(nil, []any{1, 70000, map[string]any{"a": []any{}}, []any{long[:40], long, []byte(long), make([]int, 20)}}),
		AppendTime(AppendTime(AppendTime(AppendNotification(nil, "times", 3), 1e9), 1), 1<<64-1),
		[]byte("\x9a\xd4\x01a\xd5\x01ab\xd8\x01aaaabbbbccccdddd\xc8\x00\x01\x05a\xc9\x00\x00\x00\x01\x05a" +
			"\xc6\x00\x00\x00\x01a\xdb\x00\x00\x00\x01a\xdd\x00\x00\x00\x01\x01\xde\x00\x01\x01\x02\xdf\x00\x00\x00\x01\x01\x02"),
		{0x90},
	}
}

func readAll(r *Reader) (frames [][]byte, err error) {
	for {
		frame, err := r.Next()
		if err != nil {
			return frames, err
		}
		frames = append(frames, bytes.Clone(frame))
	}
}

func TestFramesSplitAtAnyByte(t *testing.T) {
	want := sampleFrames()
	stream := bytes.Join(want, nil)
	sources := []io.Reader{iotest.OneByteReader(bytes.NewReader(stream)), iotest.DataErrReader(bytes.NewReader(stream))}
	for at := range stream {
		sources = append(sources, io.MultiReader(bytes.NewReader(stream[:at]), bytes.NewReader(stream[at:])))
	}
	for i, source := range sources {
		got, err := readAll(NewReader(source, MaxRequest))
		if !errors.Is(err, io.EOF) || !slices.EqualFunc(got, want, bytes.Equal) {
			t.Fatalf("source %d: %d frames, then %v", i, len(got), err)
		}
	}
}

func TestStreamEndsWithinAFrame(t *testing.T) {
	for _, frame := range sampleFrames() {
		for at := 1; at < len(frame); at++ {
			if _, err := NewReader(bytes.NewReader(frame[:at]), MaxRequest).Next(); !errors.Is(err, io.ErrUnexpectedEOF) {
				t.Fatalf("%x: %v", frame[:at], err)
			}
		}
	}
}

func TestFrameLimits(t *testing.T) {
	const limit = 1 << 20
	nested := func(depth int) []byte { return append(bytes.Repeat([]byte{0x91}, depth), 0) }
	text := func(size int) []byte { return AppendText(nil, strings.Repeat("x", size-5)) }
	for name, test := range map[string]struct {
		frame []byte
		want  string
	}{
		"largest":         {text(limit), ""},
		"one byte more":   {text(limit + 1), "too many bytes in a frame: at least 1048577, and the limit is 1048576"},
		"deepest":         {nested(MaxDepth), ""},
		"one level more":  {nested(MaxDepth + 1), "too many levels of nesting"},
		"200,000 levels":  {nested(200_000), "too many levels of nesting"},
		"declared string": {[]byte("\xdb\xff\xff\xff\xff"), "at least 4294967300"},
		"declared array":  {[]byte("\xdd\xff\xff\xff\xff"), "too many bytes"},
		"declared map":    {[]byte("\xdf\x00\x08\x00\x00"), "too many bytes"},
		"arrays add up":   {[]byte("\xdd\x00\x08\x00\x00\xdd\x00\x08\x00\x00"), "too many bytes"},
		"unused code":     {[]byte("\x91\xc1"), "not MessagePack"},
	} {
		r := NewReader(bytes.NewReader(test.frame), limit)
		frame, err := r.Next()
		if test.want == "" && !bytes.Equal(frame, test.frame) || test.want != "" && (err == nil || !strings.Contains(err.Error(), test.want)) {
			t.Errorf("%s: %d bytes, %v", name, len(frame), err)
		}
		if test.want != "" && cap(r.buf) > idleBuffer {
			t.Errorf("%s: the refusal took %d bytes", name, cap(r.buf))
		}
	}
}

func TestDeclaredLengthAllocatesNothing(t *testing.T) {
	r := NewReader(strings.NewReader("\xdb\x00\xf0\x00\x00abc"), MaxRequest)
	if _, err := r.Next(); !errors.Is(err, io.ErrUnexpectedEOF) || cap(r.buf) > idleBuffer {
		t.Errorf("%v, with a buffer of %d", err, cap(r.buf))
	}
}

func TestSearchConsumesNothing(t *testing.T) {
	want := slices.Repeat(sampleFrames(), 50)
	want = append(want, AppendText(nil, "needle"), []byte{0})
	r := NewReader(iotest.HalfReader(bytes.NewReader(bytes.Join(want, nil))), MaxRequest)
	first, _ := r.Next()
	if !r.Search(func(frame []byte) bool { return bytes.Contains(frame, []byte("needle")) }) {
		t.Error("missed the frame")
	}
	if r.Search(func([]byte) bool { return false }) || !bytes.Equal(first, want[0]) {
		t.Error("found nothing, or spoilt the current frame")
	}
	if rest, _ := readAll(r); !slices.EqualFunc(rest, want[1:], bytes.Equal) {
		t.Errorf("%d frames are left of %d", len(rest), len(want)-1)
	}
}

func TestSearchLooksOnlySoFar(t *testing.T) {
	for ahead, want := range map[int]bool{512 << 10: true, 512<<10 + readBuffer + 1: false} {
		r := NewReader(bytes.NewReader(append(make([]byte, ahead-1), 1)), MaxRequest)
		if got := r.Search(func(frame []byte) bool { return frame[0] == 1 }); got != want {
			t.Errorf("%d bytes ahead: found is %t", ahead, got)
		}
	}
}

func TestParseRefusesOtherShapes(t *testing.T) {
	for _, message := range []any{
		1, "exec", []any{}, []any{0, 1, "m"}, []any{3, 1, "m", nil}, []any{2, 1, "m", nil},
		[]any{0, -1, "m", nil}, []any{0, int64(1) << 32, "m", nil}, []any{0, 1, 2, nil}, []any{"0", 1, "m", nil},
	} {
		if _, err := Parse(Append(nil, message)); err == nil {
			t.Errorf("accepted %v", message)
		}
	}
}

// FuzzFrame checks that the scanner and the msgpack library agree on where a value
// ends, and runs every decoder on the value.
func FuzzFrame(f *testing.F) {
	for _, frame := range sampleFrames() {
		f.Add(frame)
	}
	rows := sampleRows(f)
	f.Add(AppendBatch(nil, rows))
	f.Add(AppendTable(nil, tuple.Table{Name: "T", Schema: rows.Schema()}))
	f.Add(AppendResult(nil, &Result{Columns: []string{"n"}, Rows: AppendBatch(nil, rows), Time: noon.UTC()}))
	f.Add(Append(nil, SubscribeOptions{From: 1, Snapshot: true, Params: AppendValues(nil, rows.Values(0, nil))}))
	f.Add(AppendRows(nil, rows, false))
	f.Add(AppendEvents(nil, 1, &Events{Rows: rows}, true)[len("\x93\x02\xa6events\x92\x01"):])
	f.Fuzz(func(t *testing.T, data []byte) {
		frame, err := NewReader(iotest.HalfReader(bytes.NewReader(data)), 1<<16).Next()
		if err == nil {
			source := bytes.NewReader(data)
			if err := msgpack.NewDecoder(source).Skip(); err != nil || len(data)-source.Len() != len(frame) {
				t.Fatalf("the scanner took %d bytes, and the library %d: %v", len(frame), len(data)-source.Len(), err)
			}
		}
		_, _ = Parse(data)
		NewDecoder(data).Values()
		NewDecoder(data).Events(nil)
		NewDecoder(data).Rows(tuple.NewBatch(rows.Schema()))
		NewDecoder(data).Options(new(SubscribeOptions))
		NewDecoder(data).Options(new(FeedOptions))
		NewDecoder(data).Struct(new(Result))
		if d := NewDecoder(data); d.More() {
			if table := d.Table(Strict); d.Err() == nil && !reflect.DeepEqual(NewDecoder(AppendTable(nil, table)).Table(Strict), table) {
				t.Fatal("a table changed on its way round")
			}
		}
		if got := NewDecoder(data).Batch(nil, nil); got != nil && got.Len() < 1000 {
			if again := NewDecoder(AppendBatch(nil, got)).Batch(nil, nil); again == nil || !sameRows(got, again) {
				t.Fatal("a batch changed on its way round")
			}
		}
	})
}

func TestSmallValuesAgreeWithTheirTokens(t *testing.T) {
	random, taken := rand.New(rand.NewPCG(1, 2)), 0
	common := []byte{0, 1, 2, fixArray | 1, fixArray | 1, fixArray | 3, fixMap | 1, fixStr | 2, str8}
	for range 100_000 {
		data := make([]byte, random.IntN(40))
		for i := range data {
			data[i] = common[random.IntN(len(common))]
			if random.IntN(4) == 0 {
				data[i] = byte(random.Uint32())
			}
		}
		if random.IntN(100) == 0 {
			data = append(bytes.Repeat([]byte{fixArray | 1}, MaxDepth-random.IntN(2)), data...)
		}
		if _, count := smallValues(data, 1, MaxDepth); count != 0 {
			taken++
		}
		got, err := new(scanner).scan(data, 1<<20)
		want, wantErr := (&scanner{tokenByToken: true}).scan(data, 1<<20)
		if got != want || fmt.Sprint(err) != fmt.Sprint(wantErr) {
			t.Fatalf("% x: got %d, %v; want %d, %v", data, got, err, want, wantErr)
		}
	}
	if taken < 10_000 {
		t.Errorf("only %d frames were small", taken)
	}
}
