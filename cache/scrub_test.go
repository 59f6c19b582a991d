package cache_test

import (
	"math"
	"regexp"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
)

var secret = cache.Mention{Pattern: regexp.MustCompile("secret"), To: math.MaxUint64}

func TestScrubReachesRowsThatWaitForTheirWatermark(t *testing.T) {
	b := open(t, cache.Options{}, `create table S (placed tstamp, who varchar, n integer) time placed lateness 1 minute;
		insert into S values (now(), 'secret', 3), (now() - interval 2 seconds, 'other', 1), (now() - interval 1 second, 'secret', 2)`)
	events := b.follow("select istream(n, who) from S")
	b.must(b.Scrub(b.ctx, secret))
	b.expect("select n, length(who) from S", "1 5; 2 0; 3 0")
	b.run("insert into S values (now(), 'later', 4)")
	b.wait(2 * time.Minute)
	events.expect(t, "1 other; 2 ; 3 ; 4 later")
}

func TestScrubReachesSavedRowsThatWaitForTheirWatermark(t *testing.T) {
	dir := t.TempDir()
	b := open(t, cache.Options{Dir: dir}, `create table S (placed tstamp, who varchar) time placed lateness 1 hour archived;
		insert into S values (now(), 'secret')`)
	b.must(b.Scrub(b.ctx)) // which saves the row
	b.must(b.Scrub(b.ctx, secret))
	b.must(b.Close())
	open(t, cache.Options{Dir: dir, Clock: b.clock}, "").expect("select length(who) from S", "0")
}

func TestScrubReachesASampleOfShedRows(t *testing.T) {
	b := open(t, cache.Options{}, "create table S (n integer, who varchar default '') on overload keep sample")
	release := b.stall()
	b.insert("S", numbers(0, 400_000))
	b.run("insert into S values (-1, 'secret'), (-2, 'other')")
	b.must(b.Scrub(b.ctx, secret))
	release()
	b.wait(time.Second)
	b.expect("select n, length(who) from S_shed where n < 0", "-1 0; -2 5")
}
