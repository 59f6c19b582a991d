package household

import "testing"

func (h *home) expectMembers(mac string, want ...string) {
	h.Helper()
	h.expect("select kind, who from HouseholdMembers where macaddr = '"+mac+"' order by kind, who", want...)
}

func TestMembersFollowEveryChange(t *testing.T) {
	for name, settle := range map[string]func(*home){
		"a second":  func(h *home) { h.ticks(1) },
		"a save":    func(h *home) { h.exec("insert into HouseholdRequests values ('save')") },
		"a refresh": func(h *home) { h.exec("insert into MembersRefresh values ('refresh')") },
	} {
		t.Run(name, func(t *testing.T) {
			h := startHome(t, "", noon)
			const everyone = "household household"
			change := func(format string, args ...any) {
				h.exec(format, args...)
				settle(h)
			}
			change("update Devices set person = 'Alice'")
			h.expectMembers(tablet, "address "+tabletIP, "device "+tablet, everyone, "person person:alice")
			change("update Devices set person = iif(macaddr = '%s', 'BOB', '')", tablet)
			change("update Addresses set macaddr = '%s'", phone)
			h.expectMembers(tablet, "device "+tablet, everyone, "person person:bob")
			h.expectMembers(phone, "address "+tabletIP, "address "+phoneIP, "device "+phone, everyone)
			h.meet(tablet, phoneIP) // which the next change undoes within the second
			change("update Addresses set macaddr = '%s'", phone)
			h.expectMembers(tablet, "device "+tablet, everyone, "person person:bob")
			change("delete from Addresses where ipaddr = '%s'", tabletIP)
			change("delete from Devices where macaddr = '%s'", tablet)
			h.expectMembers(tablet)
			change("delete from HouseholdMembers")
			h.expectMembers(phone, "address "+phoneIP, "device "+phone, everyone)
			change("insert into Devices values ('02:00:00:00:00:AA')")
			h.expectMembers("02:00:00:00:00:AA", "device 02:00:00:00:00:aa", everyone)
		})
	}
}

func TestAnAddressThatStandsForADeviceIsOneMember(t *testing.T) {
	const ip = "192.168.1.12"
	h := startHome(t, "", noon)
	h.flow(site, ip, 5)
	h.ticks(3)
	h.expectMembers(ip, "device "+ip, "household household")
	h.meet(phone, ip)
	h.expectMembers(ip)
	h.expect("select macaddr from HouseholdMembers where who = '"+ip+"'", phone)
}

func TestRefreshWritesNoCountsAndNoRowAgain(t *testing.T) {
	h := startHome(t, "", noon)
	h.flow(site, tabletIP, 5)
	h.ticks(2)
	h.exec("insert into MembersRefresh values ('refresh')")
	h.expect("select count(*) from History", "0")
	h.expect("select count(*), sum(tstamp > now() - interval '1500 milliseconds') from HouseholdMembers", "6 0")
}
