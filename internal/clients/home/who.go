package home

import (
	"cmp"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/diag"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/internal/usage"
	"github.com/hwcache/hwcache/tuple"
)

// The keys of Allowances that are neither a MAC nor an address.
const (
	wholeHousehold = "household"
	newDevices     = "default"
	personPrefix   = "person:"
)

const maxNameBytes = 100

type device struct {
	mac, name, person, status string
	lastSeen                  tuple.Time
	addresses                 []string
}

func (d device) label() string { return cmp.Or(d.name, d.mac) }

// who turns what a user typed into a key of Allowances.
func (h *Home) who(typed string) (string, error) {
	who, err := h.identify(typed)
	for _, key := range h.allowances {
		if err == nil && strings.EqualFold(key, who) || errors.Is(err, errUnknown) && (key == typed || strings.EqualFold(key, personPrefix+typed)) {
			return key, nil
		}
	}
	return who, err
}

var errUnknown = errors.New("no device or person is called")

// identify tries names last, since a device chooses its own.
func (h *Home) identify(typed string) (string, error) {
	if word := strings.ToLower(typed); word == wholeHousehold || word == newDevices {
		return word, nil
	}
	if mac, err := net.ParseMAC(typed); err == nil && len(mac) == 6 {
		return mac.String(), nil
	}
	if address, err := netip.ParseAddr(typed); err == nil {
		return address.Unmap().WithZone("").String(), nil
	}
	person, personOnly := strings.CutPrefix(typed, personPrefix)
	var found []string
	known := []string{wholeHousehold, newDevices}
	for _, d := range h.devices {
		known = append(known, d.label(), cmp.Or(d.person, d.mac))
		if d.name != "" && !personOnly && strings.EqualFold(d.name, typed) {
			found = append(found, d.mac)
		}
		if d.person != "" && strings.EqualFold(d.person, person) && !containsFold(found, personPrefix+person) {
			found = append(found, personPrefix+d.person)
		}
	}
	switch len(found) {
	case 0:
		hint := cmp.Or(diag.Suggest(person, known), "; 'hwcache device list' shows them")
		return "", fmt.Errorf("%w %q%s", errUnknown, person, output.Printable(hint))
	case 1:
		return found[0], nil
	default:
		return "", fmt.Errorf("%q could be %s: give one of those", typed, output.Printable(strings.Join(found, " or ")))
	}
}

// members returns the devices that who stands for. An address stands for its holder.
func (h *Home) members(who string) []device {
	return slices.DeleteFunc(slices.Clone(h.devices), func(d device) bool {
		return who != wholeHousehold && who != d.mac && !slices.Contains(d.addresses, who) && !strings.EqualFold(who, personPrefix+d.person)
	})
}

// label is who, for people to read.
func (h *Home) label(who string) string {
	if i := slices.IndexFunc(h.devices, func(d device) bool { return d.mac == who }); i >= 0 {
		return h.devices[i].label()
	}
	if members := h.members(who); strings.HasPrefix(who, personPrefix) && len(members) > 0 {
		return members[0].person
	}
	return strings.TrimPrefix(who, personPrefix)
}

// findDevices also takes a MAC that has not been seen, so that a device can be set up before it comes.
func (h *Home) findDevices(typed ...string) (found []device, err error) {
	for _, text := range typed {
		who, err := h.identify(text)
		if err != nil {
			return nil, err
		}
		members := h.members(who)
		if _, err := net.ParseMAC(who); err == nil && len(members) == 0 {
			members = []device{{mac: who}}
		}
		if who == wholeHousehold || len(members) == 0 {
			return nil, fmt.Errorf("%s is not a device; 'hwcache device list' shows them", who)
		}
		found = append(found, members...)
	}
	return found, nil
}

// checkName refuses a name that could never be given as WHO.
func checkName(name string) error {
	if len(name) > maxNameBytes {
		return usage.Errorf("the name has %d bytes, and the limit is %d", len(name), maxNameBytes)
	}
	if _, err := new(Home).identify(name); err == nil || strings.TrimSpace(name) == "" || strings.HasPrefix(name, personPrefix) {
		return usage.Errorf("%q cannot be a name, since it is empty or means something else", name)
	}
	return nil
}

func containsFold(list []string, text string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, text) })
}

// Devices lists what each device can be called: its name, if it has one, and its MAC.
func (h *Home) Devices() (names []string) {
	for _, d := range h.devices {
		names = append(names, d.label(), d.mac)
	}
	return slices.Compact(names)
}

// People lists those who have a device.
func (h *Home) People() (names []string) {
	for _, d := range h.devices {
		if d.person != "" && !containsFold(names, d.person) {
			names = append(names, d.person)
		}
	}
	return names
}
