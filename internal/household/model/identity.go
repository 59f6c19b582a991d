package model

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/makers"
)

const (
	// newFor is how long a device is marked as new, if nobody attends to it.
	newFor = 7 * 24 * time.Hour
	// lastSeenLag is how much later than a device's last packet its last_seen can be.
	lastSeenLag = 10 * time.Minute
)

// An Identity is what helps to tell which device one is.
type Identity struct {
	Maker     string   `json:"maker"`
	RandomMAC bool     `json:"random_mac"` // so it may come back with another
	New       bool     `json:"new"`
	Named     bool     `json:"named"` // by the admin, and not by the device itself
	MDNSName  string   `json:"mdns_name"`
	Merged    []string `json:"merged"`            // its further MACs
	SameAs    string   `json:"same_as,omitempty"` // the older device that it seems to be, with a new MAC
}

// readIdentities completes the devices that have been read.
func (v *View) readIdentities(ctx context.Context, m *Model) error {
	type marks struct {
		mac, mdnsName string
		named, isNew  bool
	}
	all, err := selectRows(ctx, m, func(r row) marks {
		return marks{r.text("macaddr"), r.text("mdns_name"), r.value("named").Bool(), r.value("is_new").Bool()}
	}, "select macaddr, mdns_name, named, is_new from Devices")
	if err != nil {
		return err
	}
	for _, mark := range all {
		if d := v.byMAC[mark.mac]; d != nil {
			d.Identity = Identity{Maker: makers.Of(d.MAC), RandomMAC: makers.IsRandom(d.MAC), MDNSName: mark.mdnsName, Merged: []string{}}
			d.Named = d.Name != "" && (mark.named || d.Name != d.Hostname && d.Name != d.MDNSName) // as in household_devices
			d.New = mark.isNew && !d.isSetUp() && v.Now.Sub(d.FirstSeen) < newFor
		}
	}
	merges, err := selectRows(ctx, m, linkOf, "select macaddr as link, device as macaddr from MergedMacs order by tstamp")
	for _, merge := range merges {
		if d := v.byMAC[merge.mac]; d != nil {
			d.Merged = append(d.Merged, merge.key)
			d.Maker, d.RandomMAC = cmp.Or(d.Maker, makers.Of(merge.key)), d.RandomMAC || makers.IsRandom(merge.key)
		}
	}
	v.distinguishLabels()
	v.suggestMerges()
	return err
}

// isSetUp reports whether the admin has said which or whose device it is.
func (d *Device) isSetUp() bool { return d.Named || d.Person != "" }

// mergedInto returns the device that has a MAC as a further one, or nil.
func (v *View) mergedInto(mac string) *Device {
	for _, d := range v.Devices {
		if slices.Contains(d.Merged, mac) {
			return d
		}
	}
	return nil
}

// distinguishLabels adds the end of the MAC to each name that a device claims and something else has too.
func (v *View) distinguishLabels() {
	uses := map[string]int{WholeHousehold: 1, newDevices: 1}
	for _, name := range v.People {
		uses[strings.ToLower(name)]++
	}
	given := map[string]int{}
	for _, d := range v.Devices {
		uses[strings.ToLower(d.Label)]++
		if d.Named {
			given[strings.ToLower(d.Label)]++
		}
	}
	for _, d := range v.Devices {
		name := strings.ToLower(d.Name)
		if name != "" && uses[name] > 1 && (!d.Named || given[name] > 1) {
			d.Label = fmt.Sprintf("%s (%s)", d.Name, d.MAC[max(0, len(d.MAC)-len("00:00")):])
		}
	}
}

// suggestMerges finds, for each device with a random MAC, an older one that claimed the same name and went as this one came.
// It only suggests, since many phones are called iPhone, and any device can claim any name.
func (v *View) suggestMerges() {
	claimants := map[string][]*Device{}
	for _, d := range v.Devices {
		for _, name := range d.claimedNames() {
			claimants[name] = append(claimants[name], d)
		}
	}
	for _, d := range v.Devices {
		if !makers.IsRandom(d.MAC) || d.Named {
			continue
		}
		for _, name := range d.claimedNames() {
			if older := likeliestOf(claimants[name], d); older != nil {
				d.SameAs = older.MAC
				break
			}
		}
	}
}

// claimedNames returns what a device calls itself, in lower case. The mDNS name is first, as it more often says whose it is.
func (d *Device) claimedNames() []string {
	names := slices.Compact([]string{strings.ToLower(d.MDNSName), strings.ToLower(d.Hostname)})
	return slices.DeleteFunc(names, func(name string) bool { return name == "" })
}

// likeliestOf returns the candidate that the admin has set up, or else the first that came. With two that are set up there is no telling.
func likeliestOf(candidates []*Device, newer *Device) (best *Device) {
	for _, d := range candidates {
		switch {
		case !d.FirstSeen.Before(newer.FirstSeen) || d.LastSeen.After(newer.FirstSeen.Add(lastSeenLag)):
		case best != nil && best.isSetUp() && d.isSetUp():
			return nil
		case best == nil || d.isSetUp() || !best.isSetUp() && d.FirstSeen.Before(best.FirstSeen):
			best = d
		}
	}
	return best
}
