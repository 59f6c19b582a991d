package household

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/household/model"
)

// releasedHome has a copy of the first release's folder, which it has not opened yet.
func releasedHome(t *testing.T) *home {
	h := &home{TB: t, dir: t.TempDir(), clock: cache.NewManualClock(instant(t, "2026-03-10T11:30:00Z"))}
	h.must(os.CopyFS(h.dir, os.DirFS("testdata/release/data")))
	return h
}

// expectAsTheRelease runs the selects of a file, each of which is followed by the rows that the release gave.
func (h *home) expectAsTheRelease(file string) {
	h.Helper()
	h.save()
	for answer := range strings.SplitSeq(strings.TrimSpace(h.read("testdata/release/"+file)), "\n\n") {
		lines := strings.Split(answer, "\n")
		h.expect(lines[0], lines[1:]...)
	}
}

func TestAnUpgradedHouseholdGoesOnAsTheReleaseDid(t *testing.T) {
	t.Parallel()
	h := releasedHome(t)
	h.start()
	defer h.stop()
	h.ticks(20)
	h.expectAsTheRelease("at-start.txt")
	h.expect("select sum(down + up) from History where period = 'month' and person = 'Alice'", "810000000")

	h.flow(site, tabletIP, 60*mb)
	h.flow(site, "192.168.1.13", mb)
	h.ticks(2)
	h.restart("2026-03-11T08:00:00Z")
	h.flow(site, phoneIP, mb)
	h.ticks(2)
	h.expectAsTheRelease("next-day.txt")
}

// A kill leaves the database's log cut after some commit, so every such cut is tried.
func TestAnUpgradeMayBeKilledAtAnyPoint(t *testing.T) {
	t.Parallel()
	whole := releasedHome(t)
	whole.start()
	whole.ticks(2)
	whole.save()
	log := []byte(whole.read(filepath.Join(whole.dir, "hwcache.db-wal")))
	if whole.read(filepath.Join(whole.dir, "hwcache.db")) != whole.read("testdata/release/data/hwcache.db") {
		t.Fatal("the log has been checkpointed, so it no longer has all the commits")
	}
	whole.stop()

	ends := commitEnds(log)
	if len(ends) == 0 {
		t.Fatal("the upgrade made no commit")
	}
	for commit, end := range ends {
		t.Run(fmt.Sprint("after commit ", commit+1), func(t *testing.T) {
			t.Parallel()
			h := releasedHome(t)
			h.must(os.WriteFile(filepath.Join(h.dir, "hwcache.db-wal"), log[:end], 0o600))
			h.open()
			defer h.stop()
			h.expectRestricted("02:00:00:00:00:0c", "02:00:00:00:00:0e", "person:alice")
			h.must(Install(h.Context(), h.Cache))
			h.ticks(2)
			h.expectAsTheRelease("at-start.txt")
		})
	}
}

// commitEnds returns the offset after each commit in an SQLite log. See https://sqlite.org/fileformat.html#the_write_ahead_log.
func commitEnds(log []byte) (ends []int) {
	const logHeader, frameHeader = 32, 24
	frameSize := frameHeader + int(binary.BigEndian.Uint32(log[8:]))
	for at := logHeader; at+frameSize <= len(log); at += frameSize {
		if sizeAfterCommit := log[at+4 : at+8]; !bytes.Equal(sizeAfterCommit, []byte{0, 0, 0, 0}) {
			ends = append(ends, at+frameSize)
		}
	}
	return ends
}

func TestWhatASavedProgramIgnoresIsReported(t *testing.T) {
	h := newHome(t, noon)
	shipped, _ := Source("household_devices.gapl")
	h.replace("household_devices", shipped+"# with a change that ignores nothing\n")
	h.replace("household_history", h.read("testdata/release/household_history.gapl"))
	h.restart(noon)
	h.ticks(1)
	h.expectProblems("Your saved household_history runs in place of the shipped one, and ignores LineTraffic, BWUsage, HistoryImports, MergedMacs. " +
		`Make your changes again in the output of "hwcache household source household_history.gapl" and save that, ` +
		`or run "hwcache unregister household_history" and restart.`)
}

// startAndExpectNoLifting installs the household in a cache that is open, and fails if that changes Restrictions even for a moment.
func (h *home) startAndExpectNoLifting(who ...string) {
	h.Helper()
	h.expectRestricted(who...)
	changes, err := h.Subscribe(h.Context(), "Restrictions", cache.SubscribeOptions{Changes: true})
	h.must(err)
	defer changes.Close()
	h.must(Install(h.Context(), h.Cache))
	h.ticks(5)
	h.expectRestricted(who...)

	h.request("household", "marker", "block", 0)
	first, err := changes.Next(h.Context())
	h.must(err)
	if first.Rows.Text(0, 1) != "household" {
		h.Errorf("the start changed Restrictions: %v", first.Rows.Values(0, nil))
	}
}

func TestAnUpgradeFreesNobody(t *testing.T) {
	t.Run("the stored folder", func(t *testing.T) {
		h := &home{TB: t, dir: t.TempDir(), clock: cache.NewManualClock(instant(t, "2026-12-25T12:00:00Z"))}
		h.must(os.CopyFS(h.dir, os.DirFS("../../cmd/hwcache/testdata/format1/data")))
		h.open()
		defer func() { h.must(h.Close()) }()
		h.startAndExpectNoLifting("02:00:00:00:00:01")
	})
	for _, upgrade := range []bool{false, true} {
		h := newHome(t, noon)
		h.allow(tablet, 0, "day")
		h.exec("update Devices set status = 'deny' where macaddr = '%s'", phone)
		h.save()
		h.stop()
		h.open()
		if upgrade {
			h.exec("drop table RestrictionRequests")
			h.exec("drop table HouseholdMembers")
		}
		h.startAndExpectNoLifting(tablet, phone)
	}
}

func TestProgramsSavedFromTheReleaseKeepWorking(t *testing.T) {
	for _, names := range [][]string{{"household_allowances"}, {"household_devices"}, {"household_allowances", "household_devices"}} {
		t.Run(strings.Join(names, "+"), func(t *testing.T) {
			const guest = "02:00:00:00:00:0c"
			h := newHome(t, noon)
			h.exec("update Devices set person = 'Alice' where macaddr = '%s'", tablet)
			h.allow("person:alice", 100, "day")
			h.flow(site, tabletIP, 3)
			for _, name := range names {
				h.replace(name, h.read("testdata/release/"+name+".gapl"))
			}
			h.restart(noon)
			h.flow(site, tabletIP, 97)
			h.meet(guest, "192.168.1.12")
			h.expectMembers(guest, "address 192.168.1.12", "device "+guest, "household household")
			h.exec("update Devices set status = 'deny' where macaddr = '%s'", guest)
			h.ticks(1)
			h.expect(inForce, guest+" block 0 denied", "person:alice block 0 allowance")
			h.ticks(20)
			h.expect("select count(*) from Restrictions where tstamp > now() - interval '15 seconds'", "0") // Nothing fights over them.

			h.exec("update Allowances set extra = 100")
			h.ticks(1)
			h.expectRestricted(guest)
			h.expect("select kind from Alerts where id > 2 and kind <> 'problem' order by id", "exceeded", "new-device", "cleared")
			h.expect("select max(id) = count(*) from Alerts", "true")
		})
	}
}

func TestRequestsThatTheReleasedProgramCannotHearAreReported(t *testing.T) {
	h := newHome(t, noon)
	h.allow(phone, 0, "day")
	h.replace("household_allowances", h.read("testdata/release/household_allowances.gapl"))
	h.ticks(3)
	h.exec("delete from Allowances")
	h.request(tablet, "bedtime", "block", 0)
	h.ticks(40)
	h.expectRestricted()
	h.expectProblems(`The restriction request "` + tablet + ` bedtime" is not in force: household_allowances is stopped, or is a version that makes no requests.`)

	h.exec("unregister household_allowances")
	h.restart("2026-03-10T12:05:00Z")
	h.expectRestricted(tablet)
}

// The tables are those of the first release, and so is the program that the user has saved.
func TestTheReleasesHistoryOpensWhole(t *testing.T) {
	for _, ownProgram := range []bool{false, true} {
		h := &home{TB: t, dir: t.TempDir(), clock: cache.NewManualClock(instant(t, noon))}
		h.open()
		h.must(h.ExecScript(h.Context(), cache.ScriptSpec{Source: strings.ReplaceAll(`
			create persistent table Household (id varchar primary key, zone varchar default '', reset_day integer default 1, week_start integer default 1,
				warn_percent integer default 80, save_seconds integer default 60, last_alert integer default 0);
			create persistent table History (id varchar primary key, period varchar, start tstamp, macaddr varchar, down integer, up integer);
			create table Traffic (macaddr varchar, ipaddr varchar, remote varchar, down integer, up integer);
			create table HouseholdRequests (request varchar);
			insert into Household (id, zone) values ('settings', 'Asia/Tokyo');
			insert into Devices (macaddr, person) values ('MAC', 'Alice');`, "MAC", tablet)}))
		h.replace("household_history", h.read("testdata/release/household_history.gapl"))
		h.exec("insert into Traffic values ('%s', '', '', 5, 0)", tablet)
		h.exec("insert into HouseholdRequests values ('save')")
		if !ownProgram {
			h.exec("unregister household_history")
		}
		h.stop()

		h.start()
		h.meet(tablet, tabletIP)
		h.flow(site, tabletIP, 2)
		h.save()
		h.expect(`select start, coalesce(nullif(name, ''), h.macaddr) as device, down, up
			from History h left join Devices d on d.macaddr = h.macaddr where period = 'day' order by start`, "2026-03-09T15:00:00Z "+tablet+" 7 0")
		h.expectHistory(model.HistoryQuery{By: model.ByPerson}, "2026-03-10 Alice Alice 7")
		h.expect("select zone, keep_sites from Household", "Asia/Tokyo false")
		h.stop()
	}
}
