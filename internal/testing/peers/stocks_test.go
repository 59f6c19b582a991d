package peers

import (
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/cli/bench/workload"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/tuple"
)

type stockQuote struct {
	symbol string
	price  float64
	volume int64
}

func (q stockQuote) values() []tuple.Value {
	return []tuple.Value{tuple.StringValue(q.symbol), tuple.RealValue(q.price), tuple.IntValue(q.volume)}
}

// randomQuotes is a random walk, in cents, of each of 500 stocks.
func randomQuotes(count int) (quotes []stockQuote) {
	random := rand.New(rand.NewPCG(1, 2))
	var moved [500]int
	for range count {
		i := random.IntN(len(moved))
		moved[i] += random.IntN(201) - 100
		quotes = append(quotes, stockQuote{fmt.Sprintf("S%03d", i), math.Abs(float64(10_000+moved[i]) / 100), 100 * random.Int64N(50)})
	}
	return quotes
}

// A stockDigest is an order-dependent checksum of a list of results.
type stockDigest struct {
	count int
	hash  uint64
}

func (d *stockDigest) add(symbol string, prices ...float64) {
	d.count++
	d.hash = d.hash*31 + uint64(symbol[len(symbol)-1])
	for _, price := range prices {
		d.hash = d.hash*31 + math.Float64bits(price)
	}
}

// runStockExample runs one of the examples and its plain Go version, and returns a digest of the example's sends.
func runStockExample(b *testing.B, name string, twin func([]stockQuote)) (r rig, sent stockDigest) {
	folder := filepath.Join(testenv.Checkout(b), "examples", name)
	setup, err := os.ReadFile(filepath.Join(folder, "setup.cql"))
	if err != nil {
		b.Fatal(err)
	}
	source, err := os.ReadFile(filepath.Join(folder, name+".gapl"))
	if err != nil {
		b.Fatal(err)
	}
	var prices []float64
	r = newAutomatonRig(b, string(setup), string(source), func(send cache.Send) {
		prices = prices[:0]
		for _, v := range send.Values[1:] {
			prices = append(prices, v.Real())
		}
		sent.add(send.Values[0].Text(), prices...)
	})
	table, _ := r.Table("Stocks")
	quotes := randomQuotes(500_000)
	batches := inBatches(b, table.Schema, quotes, stockQuote.values)
	alternate(b, len(quotes), "event", "go", func() { r.play("Stocks", batches) }, func() { twin(quotes) })
	return r, sent
}

// The Go version does the same work as the example: it keeps each quote, with its
// time, in one ring and then in another.
func BenchmarkPassThrough(b *testing.B) {
	type stamped struct {
		time int64
		stockQuote
	}
	const kept = 1 << 20
	stocks, copies, count := make([]stamped, kept), make([]stamped, kept), 0
	r, _ := runStockExample(b, "pass-through", func(quotes []stockQuote) {
		var now int64
		for i, q := range quotes {
			if i%workload.BatchRows == 0 {
				now = time.Now().UnixNano()
			}
			stocks[count%kept] = stamped{now, q}
			copies[count%kept] = stocks[count%kept]
			count++
		}
	})
	const compared = 100_000
	result, err := r.Exec(b.Context(), fmt.Sprintf("select symbol, price, volume from Copies [rows %d]", compared))
	must(b, err)
	for row := range compared {
		got := stockQuote{result.Rows.Text(row, 0), result.Rows.Real(row, 1), result.Rows.Int(row, 2)}
		if want := copies[(count-compared+row)%kept].stockQuote; got != want {
			b.Fatalf("row %d is %v, want %v", row, got, want)
		}
	}
}

func BenchmarkDoubleTop(b *testing.B) {
	type chart struct {
		last, peak, valley, neckline float64
		rising                       bool
	}
	var want stockDigest
	charts := map[string]*chart{}
	_, got := runStockExample(b, "double-top", func(quotes []stockQuote) {
		for _, q := range quotes {
			c := charts[q.symbol]
			switch {
			case c == nil:
				c = &chart{}
				charts[q.symbol] = c
			case q.price > c.last:
				if !c.rising {
					c.valley = c.last
				}
				c.rising, c.neckline = true, 0
			case q.price < c.last:
				if c.rising {
					if c.last >= 0.98*c.peak && c.last <= 1.02*c.peak {
						c.neckline = c.valley
					}
					c.peak = c.last
				}
				c.rising = false
				if q.price < c.neckline {
					want.add(q.symbol, c.peak, c.neckline, q.price)
					c.neckline = 0
				}
			}
			c.last = q.price
		}
	})
	if got != want || got.count == 0 {
		b.Fatalf("got %v, want %v", got, want)
	}
}

func BenchmarkRisingRuns(b *testing.B) {
	var want stockDigest
	runs := map[string]*[]float64{}
	_, got := runStockExample(b, "rising-runs", func(quotes []stockQuote) {
		for _, q := range quotes {
			run := runs[q.symbol]
			if run == nil {
				run = new([]float64)
				runs[q.symbol] = run
			} else if q.price <= (*run)[len(*run)-1] {
				if len(*run) >= 4 {
					want.add(q.symbol, *run...)
				}
				*run = (*run)[:0]
			}
			*run = append(*run, q.price)
		}
	})
	if got != want || got.count == 0 {
		b.Fatalf("got %v, want %v", got, want)
	}
}
