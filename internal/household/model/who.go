package model

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/kernel/links"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// A "who" is the key by which the tables name what an allowance, a restriction or an alert
// is for. Besides these, it is a MAC, an address or a network.
const (
	WholeHousehold = "household"
	newDevices     = "default"
	personPrefix   = "person:"
	linePrefix     = "line:"
)

// Limit in bytes: The name of a device or a person. It is refused.
const maxNameBytes = 100

// A Kind says what a who stands for.
type Kind string

// The kinds of who.
const (
	KindHousehold Kind = WholeHousehold
	KindDefault   Kind = newDevices
	KindPerson    Kind = "person"
	KindDevice    Kind = "device"
	KindAddress   Kind = "address"
	KindNetwork   Kind = "network"
	KindLine      Kind = "line"
)

// Line returns the who of a line.
func Line(name string) string { return linePrefix + name }

// KindOf returns what who stands for.
func KindOf(who string) Kind {
	if who == WholeHousehold || who == newDevices {
		return Kind(who)
	}
	if strings.HasPrefix(who, personPrefix) {
		return KindPerson
	}
	if strings.HasPrefix(who, linePrefix) {
		return KindLine
	}
	if _, err := netip.ParsePrefix(who); err == nil {
		return KindNetwork
	}
	if _, err := netip.ParseAddr(who); err == nil {
		return KindAddress
	}
	return KindDevice
}

// Person returns the who of a person.
func Person(name string) string { return personPrefix + name }

// parseLiteral reads text that means the same in every household: a MAC, an address, a network, a line or a keyword.
func parseLiteral(typed string) (who string, ok bool) {
	if word := strings.ToLower(typed); word == WholeHousehold || word == newDevices {
		return word, true
	}
	if mac, err := net.ParseMAC(typed); err == nil && len(mac) == 6 {
		return mac.String(), true
	}
	if address, err := netip.ParseAddr(typed); err == nil {
		return address.Unmap().WithZone("").String(), true
	}
	if network, err := netip.ParsePrefix(typed); err == nil {
		return network.Masked().String(), true
	}
	if name, ok := strings.CutPrefix(typed, linePrefix); ok && links.CheckName(name) == nil {
		return typed, true
	}
	return "", false
}

// checkName refuses a name of a device or a person that could never be typed to find them.
func checkName(name string) error {
	if len(name) > maxNameBytes {
		return diag.Usagef("the name has %d bytes, and the limit is %d", len(name), maxNameBytes)
	}
	if _, literal := parseLiteral(name); literal || name == "" || strings.HasPrefix(name, personPrefix) {
		return diag.Usagef("%q cannot be a name, since it is empty or means something else", name)
	}
	return nil
}

// given returns the who of each device and person to which the admin has given a name.
func (v *View) given(typed string) (found []string) {
	name, personOnly := strings.CutPrefix(typed, personPrefix)
	for _, d := range v.Devices {
		if !personOnly && d.Named && strings.EqualFold(d.Name, name) {
			found = append(found, d.MAC)
		}
	}
	if spelled, ok := v.person(name); ok {
		found = append(found, Person(spelled))
	} else if len(found) == 0 && len(v.limitsOf(Person(name))) > 0 { // a person who has no device just now
		found = append(found, Person(name))
	}
	return found
}

// called returns the who of each device and person that has a name. One that a device claims counts only if the admin has not given it.
func (v *View) called(typed string) []string {
	found := v.given(typed)
	if len(found) > 0 || strings.HasPrefix(typed, personPrefix) {
		return found
	}
	for _, d := range v.Devices {
		if d.Name != "" && (strings.EqualFold(d.Name, typed) || strings.EqualFold(d.Label, typed)) {
			found = append(found, d.MAC)
		}
	}
	return found
}

// identify turns what a user typed into a who. It tries names last, since a device chooses its own.
func (v *View) identify(typed string) (string, error) {
	if who, ok := parseLiteral(typed); ok {
		if d := v.mergedInto(who); d != nil {
			return d.MAC, nil
		}
		return who, nil
	}
	if v.byMAC[typed] != nil { // a row that was inserted by hand may have any key
		return typed, nil
	}
	switch found := v.called(typed); len(found) {
	case 0:
		name := strings.TrimPrefix(typed, personPrefix)
		hint := cmp.Or(diag.Suggest(name, slices.Concat([]string{WholeHousehold, newDevices}, v.DeviceNames(), v.People)), listHint)
		return "", refusef(ErrNotFound, "no device or person is called %.200q%s", name, output.Printable(hint))
	case 1:
		return found[0], nil
	default:
		return "", fmt.Errorf("%q could be %s: give one of those", typed, output.Printable(strings.Join(found, " or ")))
	}
}

// findWho is identify, but also finds a who that has only limits left, and spells it as those do.
func (v *View) findWho(typed string) (string, error) {
	who, err := v.identify(typed)
	candidates := []string{who}
	if errors.Is(err, ErrNotFound) {
		candidates = []string{typed, Person(typed)}
	} else if err != nil {
		return "", err
	}
	var limited []string
	for _, a := range v.Allowances {
		limited = append(limited, a.Who)
	}
	for _, s := range v.Schedules {
		limited = append(limited, s.Who)
	}
	for r := range maps.Values(v.rules) {
		limited = append(limited, r.who)
	}
	for _, candidate := range candidates {
		if i := slices.IndexFunc(limited, func(key string) bool { return strings.EqualFold(key, candidate) }); i >= 0 {
			return limited[i], nil
		}
	}
	return who, err
}

const listHint = "; 'hwcache device list' shows them"

// DeviceNames lists what each device can be called: its name, if it has one, and its MAC.
func (v *View) DeviceNames() (names []string) {
	for _, d := range v.Devices {
		names = append(names, d.Label, d.MAC)
	}
	return slices.Compact(names)
}

// findDevices returns the devices that a user means. It also takes a MAC that
// has not been seen, so that a device can be set up before it comes.
func (v *View) findDevices(typed []string) (found []*Device, err error) {
	for _, text := range typed {
		who, err := v.identify(text)
		if err != nil {
			return nil, err
		}
		switch members := v.Members(who); {
		case v.byMAC[who] != nil:
			found = append(found, v.byMAC[who])
		case who != WholeHousehold && len(members) > 0:
			found = append(found, members...)
		case KindOf(who) == KindDevice:
			found = append(found, &Device{MAC: who, Label: who})
		default:
			return nil, refusef(ErrNotFound, "%s is not a device%s", output.Printable(who), listHint)
		}
	}
	return found, nil
}
