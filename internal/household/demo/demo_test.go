package demo

import (
	"fmt"
	"strings"
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/household"
)

type stage struct {
	*testing.T
	cache  *cache.Cache
	clock  *cache.ManualClock
	player *player
}

func newStage(t *testing.T, zoneName, start string) *stage {
	s := &stage{T: t}
	zone, err := time.LoadLocation(zoneName)
	s.check(err)
	now, err := time.ParseInLocation(time.DateTime, start, zone)
	s.check(err)
	s.clock = cache.NewManualClock(now)
	s.cache, err = cache.Open(cache.Options{Clock: s.clock, Location: zone})
	s.check(err)
	t.Cleanup(func() { s.cache.Close() })
	s.check(household.Install(t.Context(), s.cache))
	s.check(populate(t.Context(), s.cache, zone))
	feed, err := s.cache.Feed(t.Context(), cache.FeedOptions{Tables: []string{"Flows"}})
	s.check(err)
	s.player = newPlayer(s.cache, feed)
	t.Cleanup(s.player.Close)
	return s
}

func (s *stage) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s *stage) play(seconds int) {
	for range seconds {
		s.check(s.player.Step(s.Context()))
		s.check(s.cache.Drain(s.Context()))
		s.clock.Add(time.Second)
	}
}

func (s *stage) expect(query string, want ...string) {
	s.Helper()
	result, err := s.cache.Exec(s.Context(), query)
	s.check(err)
	var got []string
	for row := range result.Rows.Len() {
		got = append(got, strings.Trim(fmt.Sprint(result.Rows.Values(row, nil)), "[]"))
	}
	if fmt.Sprintf("%q", got) != fmt.Sprintf("%q", want) {
		s.Errorf("%s\ngot  %q\nwant %q", query, got, want)
	}
}

func TestTheFirstMinuteAtAnyTimeOfDay(t *testing.T) {
	for zone, start := range map[string]string{
		"UTC": "2026-03-01 00:00:00", "Asia/Kolkata": "2026-07-31 23:20:00", "Europe/London": "2026-10-25 12:30:00",
		"Pacific/Honolulu": "2026-12-30 22:30:00", // the console's bedtime
	} {
		t.Run(zone, func(t *testing.T) {
			s := newStage(t, zone, start)
			s.play(10)
			s.expect("select who from Restrictions where reason = 'allowance'")
			s.play(50)
			s.expect("select kind, name from Alerts order by kind, name",
				"exceeded Child", "new-device doorbell", "warning Child", "warning Teenager")
			s.expect("select who, action from Restrictions where reason = 'allowance'", "person:child block")
			s.expect("select count(*) from Devices", "7")
			s.expect("select last(forecast < allowed) from AllowanceStatus where who = 'household'", "true")

			s.check(household.Save(t.Context(), s.cache))
			s.expect("select start, macaddr, site from SiteHistory group by start, macaddr, site having count(*) > 1")
			s.expect("select count(distinct start) from SiteHistory", "30")
			s.expect("select period, start, macaddr from History group by period, start, macaddr, person having count(*) > 1")
			s.expect("select count(distinct start) from History where period = 'month'", "6")
			s.expect(`select abs(sum(down + up) - (select bytes from BWUsage where ipaddr = 'household')) < 5000000 from LineHistory
				where period = 'month' and start = (select max(start) from LineHistory where period = 'month')`, "true")
		})
	}
}

func TestRestrictionsHoldUntilTheyAreLifted(t *testing.T) {
	const tablet, tv = " where macaddr = '02:00:00:00:00:17'", " where macaddr = '02:00:00:00:00:14'"
	s := newStage(t, "UTC", "2026-03-10 19:00:00")
	_, err := s.cache.Exec(t.Context(), "insert into Allowances values ('02:00:00:00:00:14', 0, 'day', 'throttle', 100000)")
	s.check(err)
	s.play(130)
	s.expect("select count(*) from Traffic [range 60 seconds]"+tablet, "0")
	s.expect("select max(down) between 100000 and 170000 from DeviceRates [range 60 seconds]"+tv, "true")

	_, err = s.cache.Exec(t.Context(), "delete from Allowances")
	s.check(err)
	s.clock.Add(time.Hour) // asleep, which must not be played in a burst
	s.play(40)
	s.expect("select count(*) > 0 from Traffic [range 40 seconds]"+tablet, "true")
	s.expect("select max(down) between 1000000 and 3000000 from DeviceRates"+tv, "true")
}
