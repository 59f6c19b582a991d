package tuple_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/tuple"
)

var textSchema = tuple.NewSchema(
	tuple.Column{Name: "a", Type: tuple.String}, tuple.Column{Name: "n", Type: tuple.Int},
	tuple.Column{Name: "b", Type: tuple.String, Nullable: true})

func textRows(t *testing.T, count int, a, b func() tuple.Value) *tuple.Batch {
	rows := tuple.NewBatch(textSchema)
	for i := range count {
		if err := rows.Append(tuple.Time(i), a(), tuple.IntValue(int64(i)), b()); err != nil {
			t.Fatal(err)
		}
	}
	return rows
}

func noError(t *testing.T) func(int, error) int {
	return func(n int, err error) int {
		if err != nil {
			t.Fatal(err)
		}
		return n
	}
}

// codeBook checks that no code ever stands for two texts.
type codeBook map[tuple.Code]string

func (book codeBook) check(t *testing.T, got, want *tuple.Batch) {
	t.Helper()
	if got.Len() != want.Len() {
		t.Fatalf("%d rows, want %d", got.Len(), want.Len())
	}
	for row := range got.Len() {
		if g, w := got.Values(row, nil), want.Values(row, nil); !slices.Equal(g, w) || got.Time(row) != want.Time(row) {
			t.Fatalf("row %d is %q, want %q", row, g, w)
		}
		for _, column := range []int{0, 2} {
			code, text := got.Code(row, column), got.Text(row, column)
			if earlier, known := book[code]; known && code != 0 && earlier != text {
				t.Fatalf("the code %d stands for %q and for %q", code, earlier, text)
			}
			book[code] = text
		}
	}
}

// Rows pass through two interners and a plain copy, whole, in pieces and gathered.
func TestInternerAgreesWithAPlainCopy(t *testing.T) {
	random, book := rand.New(rand.NewPCG(1, 2)), codeBook{}
	few := func() tuple.Value { // These differ in their length alone, or in their last byte.
		return tuple.StringValue(strings.Repeat("\x00", random.IntN(35)) + []string{"", "x", "y"}[random.IntN(3)])
	}
	kinds := []func() tuple.Value{few, few, few, func() tuple.Value { return tuple.StringValue(fmt.Sprint(random.Uint32())) }}
	var interners [2]tuple.Interner
	for range 400 {
		kind := kinds[random.IntN(len(kinds))]
		src := textRows(t, random.IntN(200), few, func() tuple.Value { return []tuple.Value{{}, kind(), kind()}[random.IntN(3)] })
		for i := range interners {
			got, want := interners[i].Next(textSchema, []int{0, 4 << 10, 1 << 20, 1 << 20}[random.IntN(4)]), tuple.NewBatch(textSchema)
			sources := []*tuple.Batch{src, textRows(t, 3, few, few)}
			for from := 0; from < src.Len(); {
				to, maxSize := min(from+1+random.IntN(80), src.Len()), interners[i].Size()+random.IntN(8<<10)
				places := []tuple.Place{{0, uint32(to - 1)}, {1, 2}, {0, uint32(from)}, {0, uint32(min(from+1, to-1))}}
				if random.IntN(3) > 0 {
					to = from + noError(t)(interners[i].AppendRows(src, from, to, maxSize))
					noError(t)(0, want.AppendRows(src, from, to))
				} else {
					n := noError(t)(interners[i].Gather(sources, places, maxSize/16))
					noError(t)(0, want.Gather(sources, places[:n]))
				}
				from = to
			}
			if got.Len() > 0 {
				shared, backwards, places := tuple.NewBatch(textSchema), tuple.NewBatch(textSchema), []tuple.Place{{1, uint32(got.Len() - 1)}, {0, 0}}
				noError(t)(0, shared.GatherShared([]*tuple.Batch{[]*tuple.Batch{got, want}[i].Slice(0, 1), got}, places))
				noError(t)(0, backwards.Gather([]*tuple.Batch{want, want}, places))
				book.check(t, shared, backwards)
			}
			book.check(t, got, want)
			book.check(t, want, got)
			src = got
		}
	}
}

func TestWordsKeepTheirCodesWhileTheyAreFew(t *testing.T) {
	var interner tuple.Interner
	host := func() tuple.Value { return tuple.StringValue("10.0.0.1") }
	codeIn := func(maxBytes int) tuple.Code {
		rows := interner.Next(textSchema, maxBytes)
		noError(t)(interner.AppendRows(textRows(t, 10, host, host), 0, 10, 1<<30))
		if rows.Code(0, 0) != rows.Code(9, 2) || len(rows.TextBytes()) != 16 {
			t.Fatalf("one text has the codes %d and %d, and takes %d bytes", rows.Code(0, 0), rows.Code(9, 2), len(rows.TextBytes()))
		}
		return rows.Code(0, 0)
	}
	if first, inherited, fresh := codeIn(100), codeIn(100), codeIn(0); first <= 1 || inherited != first || fresh == first {
		t.Errorf("the codes are %d, then %d, then afresh %d", first, inherited, fresh)
	}
}

func TestUniqueTextIsSoonStoredPlain(t *testing.T) {
	var interner tuple.Interner
	serial, coded := 0, 0
	unique := func() tuple.Value { serial++; return tuple.StringValue(fmt.Sprint("/item/", serial)) }
	const batches, maxBytes = 200, 4 << 10
	for range batches {
		rows := interner.Next(textSchema, maxBytes)
		noError(t)(interner.AppendRows(textRows(t, 100, unique, func() tuple.Value { return tuple.StringValue("GET") }), 0, 100, 1<<30))
		if rows.Code(0, 0) != 0 {
			coded++
		}
		if held := len(rows.TextBytes()) + interner.Bytes(); rows.Code(0, 2) == 0 || held > 16*maxBytes {
			t.Fatalf("the repeated text has the code %d, and the interner holds %d bytes", rows.Code(0, 2), held)
		}
	}
	if coded > batches/10 {
		t.Errorf("%d of %d batches interned the unique column", coded, batches)
	}
}

func TestAnInternerThatIsFullStoresTextPlain(t *testing.T) {
	var interner tuple.Interner
	serial := 0
	unique := func() tuple.Value { serial++; return tuple.StringValue(fmt.Sprint(serial)) }
	got, want := interner.Next(textSchema, 0), textRows(t, 10_000, unique, unique)
	noError(t)(interner.AppendRows(want, 0, want.Len(), 1<<30))
	codeBook{}.check(t, got, want)
	if last := got.Code(got.Len()-1, 2); last != 0 || interner.Bytes() > 256<<10 {
		t.Errorf("the last text has the code %d, and the table takes %d bytes", last, interner.Bytes())
	}
}

func TestASliceAndAResetBatchGiveNewCodes(t *testing.T) {
	book, rows := codeBook{}, tuple.NewBatch(textSchema)
	add := func(b *tuple.Batch, text string) {
		b.SetBits(b.Extend(1), 0, b.AddWord(text))
		book.check(t, b, b)
	}
	add(rows, "")
	slice := rows.Slice(0, 1)
	add(rows, "second")
	add(slice, "other")
	rows.Reset()
	add(rows, "third")
}

// Rows that share one long text take little memory, but whatever copies or encodes them takes much.
func TestAnInternerCountsSharedTextForEachRow(t *testing.T) {
	src := tuple.NewBatch(textSchema)
	word := src.AddWord(strings.Repeat("x", 10_000))
	places := make([]tuple.Place, 100)
	for range places {
		src.SetBits(src.Extend(1), 0, word)
	}
	var interner tuple.Interner
	interner.Next(textSchema, 0)
	appended := noError(t)(interner.AppendRows(src, 0, src.Len(), 50_000))
	interner.Next(textSchema, 0)
	if gathered := noError(t)(interner.Gather([]*tuple.Batch{src}, places, 50_000)); appended != 5 || gathered != 5 {
		t.Errorf("it appended %d rows and gathered %d, want 5", appended, gathered)
	}
}
