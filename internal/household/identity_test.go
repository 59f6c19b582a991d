package household

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/household/model"
)

const (
	newMAC, newIP = "06:00:00:00:00:77", "192.168.1.77"
	appleMAC      = "3c:22:fb:00:00:01"
	newcomers     = "select message from Alerts where kind = 'new-device' and id > 2 order by id"
)

func (h *home) lease(mac, ip, hostname string) {
	h.exec("insert into Leases values ('%s', '%s', '%s', 'add') on duplicate key update", mac, ip, hostname)
}

// listed returns the one device that a who covers, as the model shows it.
func (h *home) listed(who string) *model.Device {
	h.Helper()
	h.save()
	view, err := model.Local(h.Cache).Read(h.Context())
	h.must(err)
	if len(view.Members(who)) != 1 {
		h.Fatalf("%s covers %d devices", who, len(view.Members(who)))
	}
	return view.Members(who)[0]
}

func (h *home) changeDevice(who string, change model.DeviceChange) {
	h.Helper()
	_, err := model.Local(h.Cache).ChangeDevices(h.Context(), []string{who}, change)
	h.must(err)
}

func (h *home) merge(typed, into string) error {
	_, err := model.Local(h.Cache).MergeDevice(h.Context(), typed, model.Merge{Into: into})
	return err
}

func TestANewDeviceIsAnnouncedByName(t *testing.T) {
	h := newHome(t, noon)
	h.meet(newMAC, newIP)
	h.ticks(2)
	h.lease(newMAC, newIP, "Pixel-9")
	h.ticks(1)
	h.expect(newcomers, "A new device has joined: Pixel-9.")

	h.meet(appleMAC, "192.168.1.78")
	h.restart(noon) // which also sets the clock back
	h.ticks(6)
	h.expect(newcomers, "A new device has joined: Pixel-9.", "A new device has joined: "+appleMAC+" (Apple).")
}

func TestMdnsNamesADeviceWhoseLeaseSaysLess(t *testing.T) {
	for _, test := range []struct{ hostname, mdns, want string }{
		{"", "Alices-iPhone", "Alices-iPhone"},
		{"iPhone", "Alices-iPhone", "Alices-iPhone"},
		{"Galaxy-S24", "Android-3", "Galaxy-S24"},
	} {
		h := startHome(t, "", noon)
		h.lease(phone, phoneIP, test.hostname)
		h.exec("insert into MdnsNames values ('%s', '%s', '%s')", phone, phoneIP, test.mdns)
		if d := h.listed(phone); d.Name != test.want || d.Named {
			t.Errorf("%+v: the name is %q, and named is %v", test, d.Name, d.Named)
		}
	}
}

func TestTheAdminsNameBeatsAClaimedOne(t *testing.T) {
	h := newHome(t, noon)
	h.exec("update Devices set person = 'Alice' where macaddr = '%s'", tablet)
	h.lease(phone, phoneIP, "Alice")
	h.changeDevice("alice", model.DeviceChange{Denied: new(true)})
	if !h.listed(tablet).Blocked || h.listed(phone).Blocked {
		t.Error("denying Alice did not block just her tablet")
	}
	if label := h.listed(phone).Label; label != "Alice (00:0b)" {
		t.Errorf("the device that claims her name is shown as %q", label)
	}

	// A claim does not reserve a name, and cannot take one back.
	h.lease(phone, phoneIP, "Kitchen")
	h.changeDevice(tablet, model.DeviceChange{Name: new("kitchen")})
	h.changeDevice("Kitchen (00:0b)", model.DeviceChange{Name: new("Hall")})
	h.exec("update Devices set name = 'Porch', named = false where macaddr = '%s'", phone)
	for _, hostname := range []string{"Porch", "kitchen", "other"} {
		h.lease(phone, phoneIP, hostname)
		h.lease(tablet, tabletIP, hostname)
	}
	h.expect("select name from Devices order by macaddr", "kitchen", "Porch")
}

func TestMarksOfADevice(t *testing.T) {
	h := newHome(t, noon)
	h.meet(appleMAC, newIP)
	marks := func(mac string) string {
		d := h.listed(mac)
		return fmt.Sprintf("%s, random %v, new %v", d.Maker, d.RandomMAC, d.New)
	}
	h.changeDevice(tablet, model.DeviceChange{Name: new("tablet")})
	h.changeDevice(phone, model.DeviceChange{New: new(false)})
	if h.listed(phone).New {
		t.Error("a mark that was dismissed is still there")
	}
	before := marks(appleMAC) + "; " + marks(tablet)
	h.jump("2026-03-17T12:00:01Z")
	if got := before + "; " + marks(appleMAC); got != "Apple, random false, new true; , random true, new false; Apple, random false, new false" {
		t.Error(got)
	}
}

func TestAMergeIsSuggestedWhenOneMACTakesOverFromAnother(t *testing.T) {
	h := newHome(t, noon)
	h.lease(phone, phoneIP, "iPhone")
	h.lease(tablet, tabletIP, "iPhone")
	h.changeDevice(phone, model.DeviceChange{Name: new("Alice's phone")})
	h.changeDevice(tablet, model.DeviceChange{Name: new("Bob's phone")})
	h.jump("2026-03-10T13:00:00Z")
	h.lease(newMAC, newIP, "iphone")
	if d := h.listed(newMAC); d.SameAs != "" {
		t.Errorf("with two that it could be, %s is suggested", d.SameAs)
	}
	h.jump("2026-03-10T14:00:00Z")
	h.meet(tablet, tabletIP)
	if d := h.listed(newMAC); d.SameAs != phone {
		t.Errorf("once the other has been seen again, %q is suggested", d.SameAs)
	}
}

func TestAMergedMACIsTheOldDevice(t *testing.T) {
	h := newHome(t, noon)
	h.exec("update Devices set name = 'phone', person = 'Alice' where macaddr = '%s'", phone)
	h.allow(phone, 10*mb, "day")
	h.allow("person:Alice", 50*mb, "month")
	h.flow(site, phoneIP, 4*mb)
	h.lease(newMAC, newIP, "iPhone")
	h.flow(site, newIP, 2*mb) // which escapes both allowances, until the merge
	h.save()
	for range 2 {
		h.must(h.merge(newMAC, "phone"))
	}
	h.restart(noon)
	h.lease(newMAC, "192.168.1.78", "iPhone")
	h.flow(site, "192.168.1.78", 4*mb)
	h.expectStatus(phone, 10*mb, "exceeded")
	h.expectStatus("person:Alice", 10*mb, "ok")
	h.expect("select macaddr, sum(down) from History where period = 'day' group by macaddr", phone+" 10000000")
	h.expect("select macaddr, name, person from Devices where macaddr <> '"+tablet+"'", phone+" phone Alice")
	if d := h.listed(newIP); !d.Blocked || strings.Join(d.Merged, " ") != newMAC {
		t.Errorf("%+v", d)
	}

	h.must(model.Local(h.Cache).Unmerge(h.Context(), strings.ToUpper(newMAC)))
	h.meet(newMAC, newIP)
	if d := h.listed(newIP); d.MAC != newMAC || d.Blocked {
		t.Errorf("after unmerging: %+v", d)
	}
}

func TestMergingKeepsWhatEitherWasGiven(t *testing.T) {
	h := newHome(t, noon)
	h.meet(newMAC, newIP)
	h.must(h.merge(newMAC, phone))
	h.exec("update Devices set name = 'phone', person = 'Alice', status = 'deny' where macaddr = '%s'", phone)
	h.allow(phone, 10*mb, "day")
	h.must(h.merge("phone", tablet))
	h.expect("select ipaddr, bytes from Allowances", tablet+" 10000000")
	h.expect("select macaddr, name, person, status from Devices", tablet+" phone Alice deny")
	h.expect("select macaddr, device from MergedMacs order by 1", phone+" "+tablet, newMAC+" "+tablet)

	_, err := model.Local(h.Cache).ForgetDevices(h.Context(), []string{newMAC}, model.Guard{})
	h.must(err)
	h.expect("select macaddr from MergedMacs union all select macaddr from Devices")
}

func TestAMergedMACsAllowanceReplacesACopyOfTheDefault(t *testing.T) {
	h := newHome(t, noon)
	h.allow("default", 10*mb, "day")
	h.ticks(2)
	h.meet(newMAC, newIP)
	h.setAllowance(newMAC, `{"bytes": 50000000, "period": "day"}`)
	h.exec("update Allowances set paused = now() + interval 1 hour where ipaddr = '%s'", newMAC)
	h.must(h.merge(newMAC, phone))
	h.ticks(2)
	h.expect("select bytes, inherited, paused > now() from Allowances where ipaddr = '"+phone+"'", "50000000 false true")
}

func TestMergingKeepsTheLongerDenial(t *testing.T) {
	h := newHome(t, noon)
	h.meet(newMAC, newIP)
	h.setDevice(phone, `{"deny_seconds": 2}`)
	h.setDevice(newMAC, `{"deny_seconds": 600}`)
	h.must(h.merge(newMAC, phone))
	h.ticks(3)
	h.expectVerdict(phone, "Blocked until Tue 10 Mar 12:10: "+phone+" is denied the Internet.")
}

func TestMergingADeniedMACEndsTheDevicesException(t *testing.T) {
	h := newFamily(startHome(t, "", noon))
	h.meet(newMAC, newIP)
	h.setDevice(newMAC, `{"person": "Alice"}`)
	h.setDevice("Alice", `{"denied": true}`)
	h.setDevice("tablet", `{"denied": false}`)
	h.setDevice(newMAC, `{"denied": true}`)
	h.must(h.merge(newMAC, tablet))
	h.ticks(2)
	h.expectRestricted(tablet)
}

func TestAMovedAllowanceCountsBothMACsAndAdmitsTheDevice(t *testing.T) {
	h := newHome(t, noon)
	const otherMAC, otherIP = "02:00:00:00:00:77", "192.168.1.77"
	h.allow("default", 0, "month")
	h.meet(newMAC, newIP)
	h.meet(otherMAC, otherIP)
	h.flow(site, otherIP, 900)
	h.setAllowance(newMAC, `{"bytes": 5000, "period": "day"}`)
	h.flow(site, newIP, 10)
	h.must(h.merge(newMAC, otherMAC))
	h.ticks(2)
	h.expect("select bytes from Allowances where ipaddr <> 'default'", "5000")
	h.expect("select last(used), last(state) from AllowanceStatus [rows 1]", "910 ok")
}

func TestAMergeDoesNotChargeAPersonAgain(t *testing.T) {
	h := newFamily(startHome(t, "", noon))
	h.setAllowance("Alice", `{"bytes": 1000}`)
	h.meet(newMAC, newIP)
	h.setDevice(newMAC, `{"person": "Alice"}`)
	h.flow(site, newIP, 600)
	h.setDevice(newMAC, `{"person": ""}`)
	h.flow(site, newIP, 30)
	h.must(h.merge(newMAC, tablet))
	h.ticks(2)
	h.expectStatus("person:Alice", 630, "ok")
}

func TestADeviceWithAnAllowanceOfTimeGetsNoCopyOfTheDefault(t *testing.T) {
	h := newHome(t, noon)
	h.allow("default", 0, "month")
	h.setAllowance(newMAC, `{"seconds": 7200}`)
	h.meet(newMAC, newIP)
	h.expect("select count(*) from Allowances where inherited", "0")
}

func TestAnUnmergedMACTakesItsAddressBack(t *testing.T) {
	h := newHome(t, noon)
	lease := func() {
		h.exec("insert into Leases values ('%s', '%s', '', 'add') on duplicate key update", newMAC, newIP)
	}
	lease()
	h.must(h.merge(newMAC, phone))
	lease()
	m := model.Local(h.Cache)
	h.must(m.Unmerge(h.Context(), newMAC))
	lease()
	h.expect("select macaddr from Addresses where ipaddr = '"+newIP+"'", newMAC)
	if err := m.Unmerge(h.Context(), newMAC); !errors.Is(err, model.ErrNotFound) {
		t.Errorf("unmerging a MAC that is not merged: %v", err)
	}
}

func TestMergesThatAreRefused(t *testing.T) {
	h := newHome(t, noon)
	h.must(h.merge(newMAC, phone)) // before it is seen
	for _, test := range [][3]string{
		{phone, phoneIP, "into itself"}, {newMAC, tablet, "unmerge it first"}, {phone, newMAC, "into itself"}, {phone, "", "give the device"},
	} {
		if err := h.merge(test[0], test[1]); err == nil || !strings.Contains(err.Error(), test[2]) {
			t.Errorf("%s into %s: %v", test[0], test[1], err)
		}
	}
	if err := h.merge(phone, appleMAC); !errors.Is(err, model.ErrNotFound) {
		t.Errorf("into a device that is not listed: %v", err)
	}
}

func TestErasingTakesMergedMACsToo(t *testing.T) {
	h := newHome(t, noon)
	h.lease(newMAC, newIP, "iPhone")
	h.must(h.merge(newMAC, phone))
	_, err := model.Local(h.Cache).Erase(h.Context(), []string{phone})
	h.must(err)
	h.expect("select macaddr from MergedMacs union all select macaddr from Leases union all select who from Alerts", tablet)
}

func TestAClaimedNameDoesNotTakeTheAllowanceOfAPersonWithNoDevice(t *testing.T) {
	h := newHome(t, noon)
	h.allow("person:Alice", mb, "day")
	h.lease(phone, phoneIP, "Alice")
	_, err := model.Local(h.Cache).ChangeAllowance(h.Context(), "Alice", model.AllowanceChange{Bytes: new(int64(5))})
	h.must(err)
	h.expect("select ipaddr, bytes from Allowances", "person:Alice 5")
}
