package household

import (
	"strings"
	"testing"
)

const inForce = "select who, action, rate, reason from Restrictions order by who"

func (h *home) request(who, reason, action string, rate int64) {
	h.exec("insert into RestrictionRequests values ('%[1]s %[2]s', '%[1]s', '%[2]s', '%s', %d) on duplicate key update", who, reason, action, rate)
}

func TestTheStrictestRequestWins(t *testing.T) {
	h := newHome(t, noon)
	h.request(tablet, "evening", "throttle", 500)
	h.request(strings.ToUpper(tablet), "homework", " Throttle", 100)
	h.request("person:Alice", "evening", "throttle", 900)
	const alice = "person:alice throttle 900 evening"
	h.expect(inForce, tablet+" throttle 100 homework", alice) // with no tick in between

	h.exec("insert into Allowances values ('%s', 0, 'day', 'throttle', 50)", tablet)
	h.exec("insert into RestrictionRequests (id, who, reason, ends) values ('b', '%s', 'bedtime', now() + interval '1 hour')", tablet)
	h.restart("2026-03-10T12:59:58Z")
	h.expect(inForce, tablet+" block 0 bedtime", alice)
	h.exec("update Devices set status = 'Denied' where macaddr = '%s'", tablet)
	h.ticks(1)
	h.expect(inForce, tablet+" block 0 denied", alice)
	h.exec("update Devices set status = 'permit'")
	h.exec("insert into HouseholdRequests values ('save')")
	h.expect(inForce, tablet+" block 0 bedtime", alice)

	h.ticks(2)
	h.expect(inForce, tablet+" throttle 50 allowance", alice)
	h.expect("select count(*) from RestrictionRequests where reason in ('bedtime', 'denied')", "0")
	h.exec("delete from Allowances")
	h.exec("delete from RestrictionRequests where reason = 'homework'")
	h.ticks(1)
	h.expect(inForce, tablet+" throttle 500 evening", alice)
	h.expectProblems()
}

func TestABadRequestIsReportedOnceAndKept(t *testing.T) {
	h := startHome(t, "", noon)
	h.request(tablet, "a", "ban", 0)
	h.request(tablet, "b", "throttle", 0)
	h.request(tablet, "c", "throttle", 10_000_000_001)
	h.request(tablet, "d", "throttle", 10_000_000_000)
	h.request("tablet", "e", "block", 0)
	h.jump("2026-03-20T12:00:00Z")
	h.expect(inForce, tablet+" throttle 10000000000 d")
	h.expect("select count(*) from RestrictionRequests", "5")
	const start, rates = `The restriction request "` + tablet, ", and must be from 1 to 10000000000 bytes a second."
	h.expectProblems(
		start+` a" is not in force: the action is "ban", and must be block or throttle.`,
		start+` b" is not in force: the rate is 0`+rates,
		start+` c" is not in force: the rate is 10000000001`+rates,
		`The restriction request "tablet e" is not in force: "tablet" is not a MAC, an address, a network, person:NAME, line:NAME or household.`)
}

func TestADefaultOfNothingIsListed(t *testing.T) {
	h := startHome(t, "", noon)
	h.allow("default", 0, "day")
	h.expect(inForce, "default block 0 allowance")
	h.exec("update Allowances set action = 'throttle'")
	h.ticks(1)
	h.expect(inForce, "default throttle 125000 allowance")
	h.exec("update Allowances set bytes = 1")
	h.ticks(1)
	h.expectRestricted()
}

func TestTheManualsRequest(t *testing.T) {
	h := startHome(t, "", noon)
	_, example, _ := strings.Cut(h.read("../../docs/reference/household-tables.md"), "```gapl burst.gapl\n")
	example, _, _ = strings.Cut(example, "```")
	h.replace("burst", example)
	h.exec("update Devices set person = 'Alice' where macaddr = '%s'", tablet)
	h.flow(site, phoneIP, 11*mb)
	h.flow(site, tabletIP, 10*mb)
	h.ticks(1)
	h.expectRestricted()
	h.flow(site, tabletIP, 11*mb)
	h.ticks(600)
	h.expect(inForce, "person:alice throttle 250000 burst")
	h.ticks(2)
	h.expectRestricted()
}
