package columnar

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/hwcache/hwcache/tuple"
)

// eachWidth visits random lists of numbers of every width, and where in each a chunk starts.
func eachWidth(visit func(random *rand.Rand, numbers []uint64, chunk Chunk)) {
	random := rand.New(rand.NewPCG(1, 2))
	for bits := range 65 {
		for _, count := range []int{1, 2, 7, 12, 63, 64, 65, 128, 300, MaxRows} {
			base, numbers := random.Uint64(), make([]uint64, count)
			for i := range numbers {
				numbers[i] = base + random.Uint64()>>(64-bits)
			}
			block := &Block{times: newNarrow(numbers)}
			visit(random, numbers, OfBlock(block, nil, 0, count))
			visit(random, numbers, OfBlock(block, nil, random.IntN(count), count))
		}
	}
}

func TestGatherGivesNumbersOfEveryWidth(t *testing.T) {
	eachWidth(func(random *rand.Rand, numbers []uint64, chunk Chunk) {
		all := chunk.Selection(chunk.All(nil), nil)
		if got := chunk.Gather(TimeColumn, all, nil); !slices.Equal(got, numbers[chunk.From:]) {
			t.Fatalf("%v from %d reads as %v", numbers, chunk.From, got)
		}
		some := slices.DeleteFunc(all, func(int32) bool { return random.IntN(2) == 0 })
		for k, got := range chunk.Gather(TimeColumn, some, nil) {
			if got != numbers[some[k]] {
				t.Fatalf("number %d of %v reads as %d", some[k], numbers, got)
			}
		}
	})
}

func TestDropRangeAgreesWithALoop(t *testing.T) {
	eachWidth(func(random *rand.Rand, numbers []uint64, chunk Chunk) {
		low, high, _ := chunk.Bounds(TimeColumn)
		edge := func() uint64 {
			near := []uint64{uint64(low), uint64(high), numbers[random.IntN(len(numbers))], 0, 1 << 63, uint64(low) + 1<<8, uint64(low) + 1<<32}
			return near[random.IntN(len(near))] + random.Uint64N(3) - 1
		}
		for range 20 {
			r, mask := Range{edge(), edge()}, chunk.All(nil)
			mask[0] &= random.Uint64()
			want := slices.DeleteFunc(chunk.Selection(mask, nil), func(row int32) bool {
				if n := numbers[row]; r.First <= r.Last {
					return r.First <= n && n <= r.Last
				}
				return r.First <= numbers[row] || numbers[row] <= r.Last
			})
			chunk.DropRange(TimeColumn, r, mask)
			if got := chunk.Selection(mask, nil); !slices.Equal(got, want) {
				t.Fatalf("dropping %v from %v leaves %v, want %v", r, numbers, got, want)
			}
		}
	})
}

func TestKeepWordsAgreesWithALoop(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for round := range 400 {
		words, rows := []int{1, 2, 9, 200, 256, 257, 900}[round%7], tuple.NewBatch(tuple.NewSchema(tuple.Column{Type: tuple.String}))
		for row := range words + random.IntN(500) {
			word := row // Words are numbered in the order of their first rows.
			if row >= words {
				word = random.IntN(words)
			}
			rows.SetText(rows.Extend(1), 0, strconv.Itoa(word))
		}
		passes := slices.Repeat([]bool{round%2 == 0}, words)
		for range []int{0, 1, 2, words}[random.IntN(4)] {
			passes[random.IntN(words)] = round%2 != 0
		}
		chunk := OfBlock(Pack(rows), rows.Schema(), random.IntN(rows.Len()), rows.Len())
		mask := chunk.All(nil)
		want := slices.DeleteFunc(chunk.Selection(mask, nil), func(row int32) bool {
			word, _ := strconv.Atoi(rows.Text(int(row), 0))
			return !passes[word]
		})
		chunk.KeepWords(0, passes, mask)
		if got := chunk.Selection(mask, nil); !slices.Equal(got, want) {
			t.Fatalf("round %d: got %v, want %v", round, got, want)
		}
	}
}

func TestBoundsSpareReadingABlock(t *testing.T) {
	block := &Block{times: newNarrow([]uint64{100, 150, 200})}
	block.times.data = nil // A read would panic.
	chunk := OfBlock(block, nil, 0, 3)
	for r, dropsAll := range map[Range]bool{
		{0, 99}: false, {201, math.MaxUint64}: false, {201, 99}: false,
		{100, 200}: true, {0, math.MaxUint64}: true, {150, 149}: true, {1 << 63, 200}: true,
	} {
		mask := chunk.All(nil)
		chunk.DropRange(TimeColumn, r, mask)
		if left := len(chunk.Selection(mask, nil)); dropsAll && left != 0 || !dropsAll && left != 3 {
			t.Errorf("dropping %v leaves %d rows", r, left)
		}
	}
}
