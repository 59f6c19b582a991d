package peers

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/hwcache/hwcache/tuple"
)

// An auctionSite makes NEXMark's events. Of every 50, one is a person, three are auctions and the rest are bids.
// Half the bids go to one hot auction in each hundred, and the others to any of the newest hundred.
type auctionSite struct {
	*rand.Rand
	interval        time.Duration // between two events
	people, auction int64         // the newest ids
	padding         string
}

// A nexmarkInsert is some rows for one stream.
type nexmarkInsert struct {
	table string
	rows  *tuple.Batch
}

var nexmarkStreams = []string{"Person", "Auction", "Bid"}

// nexmarkStart is shortly before midnight, so that even a short run has two days.
var nexmarkStart = tuple.TimeOf(time.Date(2026, time.January, 5, 23, 59, 45, 0, time.UTC))

// nexmarkEvents returns count events in the order of their arrival, a tenth of a second's at a time. A fifth
// of them are delayed, so that with the wait for their insert they are up to 4 seconds late.
func nexmarkEvents(tb testing.TB, r rig, count, perSecond int) (inserts []nexmarkInsert) {
	site := &auctionSite{Rand: rand.New(rand.NewPCG(1, 1)), interval: time.Second / time.Duration(perSecond)}
	letters := make([]byte, 1<<16)
	for i := range letters {
		letters[i] = byte('a' + site.IntN(26))
	}
	site.padding = string(letters)

	type event struct {
		arrival     tuple.Time
		stream, row int
	}
	var made [3]*tuple.Batch
	for stream, name := range nexmarkStreams {
		table, _ := r.Table(name)
		made[stream] = tuple.NewBatch(table.Schema)
	}
	events := make([]event, count)
	for i := range events {
		at := nexmarkStart.Add(time.Duration(i) * site.interval)
		stream, row := site.event(i, at)
		must(tb, made[stream].Append(at, row...))
		events[i] = event{at, stream, made[stream].Len() - 1}
		if site.IntN(5) == 0 {
			events[i].arrival = at.Add(time.Duration(site.Int64N(int64(3800 * time.Millisecond))))
		}
	}
	slices.SortStableFunc(events, func(a, b event) int { return cmp.Compare(a.arrival, b.arrival) })
	for chunk := range slices.Chunk(events, perSecond/10) {
		for stream, name := range nexmarkStreams {
			rows := tuple.NewBatch(made[stream].Schema())
			for _, e := range chunk {
				if e.stream == stream {
					must(tb, rows.AppendRows(made[stream], e.row, e.row+1))
				}
			}
			if rows.Len() > 0 {
				inserts = append(inserts, nexmarkInsert{name, rows})
			}
		}
	}
	return inserts
}

func (s *auctionSite) event(number int, at tuple.Time) (stream int, row []tuple.Value) {
	integer, now := tuple.IntValue, tuple.TstampValue(at)
	switch place := number % 50; {
	case place == 0:
		s.people++
		return 0, []tuple.Value{
			integer(s.people), s.text(12), s.text(16), s.text(19), s.oneOf("Phoenix", "Los Angeles", "Boise", "Portland", "Seattle"),
			s.oneOf("AZ", "CA", "ID", "OR", "WA", "WY"), now, s.text(130),
		}
	case place <= 3:
		s.auction++
		const eventsPerHundredAuctions = 100 * 50 / 3
		opening, length := s.price(), time.Duration(1+s.Int64N(2*eventsPerHundredAuctions))*s.interval
		return 1, []tuple.Value{
			integer(s.auction), s.text(12), s.text(50), integer(opening), integer(opening + s.price()), now, tuple.TstampValue(at.Add(length)),
			integer(s.choose(s.people, 1000, 75)), integer(10 + s.Int64N(5)), s.text(390),
		}
	default:
		channel, url := s.channel()
		return 2, []tuple.Value{
			integer(s.choose(s.auction, 100, 50)), integer(s.choose(s.people, 1000, 75)), integer(s.price()), channel, url, now, s.text(68),
		}
	}
}

// choose returns the hot id, at some percentage of calls. Otherwise it is one of the recent ids, or of the next ten.
func (s *auctionSite) choose(newest, recent int64, hotPercent int) int64 {
	if s.IntN(100) < hotPercent {
		return newest/100*100 + 1
	}
	recent = min(recent, newest)
	return newest - recent + 1 + s.Int64N(recent+10)
}

func (s *auctionSite) price() int64 { return int64(100 * math.Pow(10, 6*s.Float64())) }

// channel returns one of four large channels for half the bids, and otherwise one of 10,000 small ones.
func (s *auctionSite) channel() (name, url tuple.Value) {
	n, query := s.IntN(4), ""
	name = tuple.StringValue([]string{"Google", "Facebook", "Baidu", "Apple"}[n])
	if s.IntN(2) == 0 {
		n = 4 + s.IntN(10_000)
		name = tuple.StringValue(fmt.Sprint("channel-", n))
		if n%10 > 0 {
			query = fmt.Sprint("&channel_id=", n)
		}
	}
	path := s.padding[n:]
	return name, tuple.StringValue(fmt.Sprintf("https://auctions.example/%s/%s/%s/item.htm?query=1%s", path[:4], path[4:8], path[8:12], query))
}

// text returns random letters, within a fifth of a length.
func (s *auctionSite) text(length int) tuple.Value {
	length += s.IntN(2*length/5+1) - length/5
	return tuple.StringValue(s.padding[s.IntN(len(s.padding)-length):][:length])
}

func (s *auctionSite) oneOf(options ...string) tuple.Value {
	return tuple.StringValue(options[s.IntN(len(options))])
}
