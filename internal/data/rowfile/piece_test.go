package rowfile

import (
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/tuple"
)

// A reading is all that a caller can learn from reading a file.
type reading struct {
	text                  []string
	usedPieces            bool
	guessed, guessedAmiss bool
}

func (g *reading) note(values ...any) { g.text = append(g.text, fmt.Sprint(values...)) }

// readAll reads a file into a table, or into one that infer makes if that is not nil.
func readAll(t *testing.T, file string, options Options, schema *tuple.Schema, infer func(*Reader) (*tuple.Schema, error)) (g reading, r *Reader) {
	var aside strings.Builder
	if options.KeepTimes = true; options.BadRows != nil {
		options.BadRows = &aside
	}
	r, err := NewReader("f", strings.NewReader(file), options)
	if err == nil && schema == nil {
		schema, err = infer(r)
	}
	if err == nil {
		g.guessed, err = r.HasGuessed(), r.Bind(tuple.Table{Schema: schema})
		if err != nil && g.guessed {
			g.guessedAmiss = r.CheckGuess(t.Context()) != nil
		}
	}
	if err != nil {
		g.note(firstLine(err))
		return g, r
	}
	timing := r.Timing()
	if timing.Field != "" {
		g.note(r.OrderCheck()(t.Context()))
	}
	timing.Latest = 0 // a guess does not cover it
	g.note(schema.Columns(), timing)
	r.CountLines()
	for {
		rows, err := r.Next()
		if g.usedPieces = g.usedPieces || r.ahead != nil && len(r.ahead.spares) > 0; err != nil {
			g.guessedAmiss = errors.Is(err, ErrWrongGuess)
			g.note(firstLine(err), r.Warnings(), r.IgnoresTimes(), &aside)
			return g, r
		}
		g.note("a batch of ", rows.Len())
		var line []byte
		for row := range rows.Len() {
			line = fmt.Append(line[:0], rows.lines[row], uint64(rows.Time(row)))
			for _, v := range rows.Values(row, nil) {
				line = append(append(line, ' '), v.String()...)
			}
			g.text = append(g.text, string(line))
		}
	}
}

// checkPieces holds a reading in pieces, with templates and guessed types, equal to the plain one: row by row, after a survey of the whole file.
func checkPieces(t *testing.T, file string, options Options, schema *tuple.Schema, pieceBytes int) reading {
	t.Helper()
	options.cores, options.noTemplates = 1, true
	want, _ := readAll(t, file, options, schema, (*Reader).Infer)
	compare := func(how string, got reading) {
		t.Helper()
		for i := range want.text {
			if i == len(got.text) || got.text[i] != want.text[i] {
				t.Fatalf("%s, in pieces of %d bytes, gave\n%.1000q\nwant\n%.1000q", how, pieceBytes, got.text[min(i, len(got.text)-1)], want.text[i])
			}
		}
	}
	options.noTemplates = false
	options.cores, options.pieceBytes, options.guessRecords = 3, pieceBytes, timeRecords+5
	got, first := readAll(t, file, options, schema, (*Reader).Guess)
	if !got.guessedAmiss {
		compare("one pass", got)
		return got
	}
	again, _ := readAll(t, file, options, schema, func(r *Reader) (*tuple.Schema, error) { return r.InferAfter(first) })
	compare("a second attempt", again)
	return got
}

var (
	// usualCells make a column's cells, given the number of the row.
	usualCells = []func(i int) string{
		func(i int) string { return fmt.Sprint(i * 7 % 1000) },
		func(i int) string { return fmt.Sprintf("%d.25", i%90) },
		func(i int) string { return fmt.Sprintf(`"h%d"`, i%9) },
		func(i int) string { return fmt.Sprint(1767607200000 + int64(i)) },
		func(i int) string { return fmt.Sprintf(`"2026-01-05 %02d:%02d:%02d"`, i/3600, i/60%60, i%60) },
		func(i int) string { return fmt.Sprintf(`"%02d/01/2026"`, 1+i/200) },
		func(i int) string { return fmt.Sprint(i%3 == 0) },
		func(i int) string { return []string{"1", `"n/a"`, "null", "2"}[i%4] },
		func(i int) string { return []string{`"x"`, "5", "6", `""`}[min(i, 1+i%3)] },
		func(i int) string { return `"` + strings.Repeat("wide ", 50+i%40) + `"` },
	}
	oddCells = []string{`""`, "null", `"n/a"`, "1.5", `"1,5"`, `"1,234"`, `"x"`, `"007"`, "NaN", "9007199254740993", "99999999999999999999", "12", "1767607100000",
		`"2026-01-04"`, `"01/13/2026"`, `"2026-13-01"`, "\"\xff\"", `"total"`, `"'=1"`, `"a""b"`, `"a\"b"`, `"open`, "[1,\n2]", "\"a\n1,2,3\n\"", "\"\r\n\""}
	oddLines = []string{"", " ", "# note", "// note", "Total,99999999999", "Summary", "(3 rows)", "1", "1,2,3,4,5,6,7", "b,a", "b,a,new", "[1,2]", "{}", `{"A":1}`,
		`{"a":1,"A":2}`, `{"new":1}`, `{"TS":5}`, "{\n\"a\":\n1}", "[{\"a\":1},\n{\"a\":2}]", "{"}
)

// randomFile returns CSV or JSON Lines, with a few oddities or with many.
func randomFile(random *rand.Rand) string {
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	names := []string{pick("a", "a", "ts", "tstamp", "date"), "b", pick("c", "time", "created_at"), "d"}[:1+random.IntN(4)]
	kinds := random.Perm(len(usualCells))
	if names[0] != "a" && random.IntN(4) > 0 {
		kinds[0] = 3 + random.IntN(3)
	}
	isJSON, end, multiline := random.IntN(3) == 0, pick("\n", "\n", "\r\n"), random.IntN(6) == 0
	rows := []int{150, 150, 200, 200, 300, 300, 300, 300, 400, 600, 2500, 4500}[random.IntN(12)]
	oneIn := []int{100 * rows, 4 * rows, rows, 40}[random.IntN(4)]

	var file strings.Builder
	header := strings.Join(names, ",")
	if !isJSON {
		file.WriteString(header + end)
	}
	for i := range rows {
		isOdd := func() bool { return i > timeRecords && (random.IntN(oneIn) == 0 || i == rows-1 && random.IntN(8) == 0) }
		cells := make([]string, len(names))
		for j, name := range names {
			if cells[j] = usualCells[kinds[j]](i); multiline && !isJSON && kinds[j] == 2 {
				cells[j] = "\"h" + end + strings.Repeat("1,", len(names)-1) + "1" + end + "\""
			}
			if isOdd() {
				cells[j] = pick(oddCells...)
			}
			if isJSON {
				cells[j] = `"` + name + `":` + cells[j]
			}
		}
		if line := strings.Join(cells, ","); isJSON {
			file.WriteString("{" + line + "}" + end)
		} else {
			file.WriteString(line + end)
		}
		if isOdd() {
			file.WriteString(pick(header, pick(oddLines...), pick(oddLines...)) + end)
		}
	}
	text := strings.TrimSuffix(file.String(), pick("", end))
	switch random.IntN(16) {
	case 0:
		return gzipOf(text)
	case 1:
		packed := gzipOf(text)
		return packed[:len(packed)*9/10]
	case 2:
		return utf16Of("\ufeff"+text, false)
	default:
		return text
	}
}

func TestPiecesAndGuessesChangeNothing(t *testing.T) {
	const files = 120
	var inPieces, right, wrong int
	for seed := range uint64(files) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			random := rand.New(rand.NewPCG(seed, 1))
			file, options := randomFile(random), Options{}
			if random.IntN(2) == 0 {
				options.BadRows = io.Discard
			}
			var schema *tuple.Schema
			if r, err := NewReader("f", strings.NewReader(file[:min(len(file), 1000)]), Options{}); err == nil && random.IntN(3) == 0 {
				schema, _ = r.Infer() // a table that the first rows fit; without one, it is made from the file
			}
			got := checkPieces(t, file, options, schema, 100+random.IntN(len(file)/20))
			if got.usedPieces {
				inPieces++
			}
			if got.guessedAmiss {
				wrong++
			} else if got.guessed {
				right++
			}
		})
	}
	if min(inPieces, right, wrong) < files/10 {
		t.Errorf("only %d files were read in pieces, %d guessed right and %d wrong", inPieces, right, wrong)
	}
}

// FuzzPieces puts any text between plain rows, which are enough for pieces to start and for a guess to be made.
func FuzzPieces(f *testing.F) {
	for i, seed := range append(oddLines, "5,\"a\n6,b,1\n\",1", "5,b,1\n6,b,x\n", "4,b,1\r\n", `{"ts":5,"b":"b","c":null}`) {
		f.Add(seed, uint8(i), uint8(7*i))
	}
	f.Fuzz(func(t *testing.T, text string, form, size uint8) {
		header, row, options := "ts,b,c\n", "5,b,1\n", Options{}
		if form&1 != 0 {
			header, row = "", `{"ts":5,"b":"b","c":1}`+"\n"
		}
		if form&2 != 0 {
			options.BadRows = io.Discard
		}
		file := header + strings.Repeat(row, timeRecords+10) + text + "\n" + strings.Repeat(row, int(form>>4)) + text
		checkPieces(t, file, options, nil, 8+int(size))
	})
}

func TestARightGuessReadsAFileOnce(t *testing.T) {
	for format, text := range benchmarkFiles(20_000) {
		file := &countingFile{Reader: strings.NewReader(text)}
		r, err := NewReader("f", file, Options{KeepTimes: true, guessRecords: 200})
		if err != nil {
			t.Fatal(err)
		}
		schema, err := r.Guess()
		if err == nil {
			err = r.Bind(tuple.Table{Schema: schema})
		}
		for err == nil {
			_, err = r.Next()
		}
		if !errors.Is(err, io.EOF) || file.again > len(text)/5 {
			t.Errorf("%s: %v, with %d of its %d bytes read again", format, err, file.again, len(text))
		}
	}
}

// A countingFile counts what is read besides the first reader's pass.
type countingFile struct {
	*strings.Reader
	again int
}

func (f *countingFile) ReadAt(p []byte, offset int64) (int, error) {
	n, err := f.Reader.ReadAt(p, offset)
	f.again += n
	return n, err
}
