package stations

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/mdlayher/genetlink"
	"github.com/mdlayher/wifi"
	"golang.org/x/sys/unix"
)

const (
	// searchInterval is how often a machine with no access point is asked for one.
	searchInterval = 5 * time.Second

	// replyTimeout bounds the wait for a driver that has hung.
	replyTimeout = 3 * time.Second
)

// Radios reads the station lists of whichever access points the machine has at the time. The zero value is ready.
type Radios struct {
	client     *wifi.Client // nil until the kernel has nl80211, and after an error
	nextSearch time.Time
}

// Stations returns the stations of all access points. A machine without any has none, and gives no error.
func (r *Radios) Stations(now time.Time) ([]*wifi.StationInfo, error) {
	if now.Before(r.nextSearch) {
		return nil, nil
	}
	if r.client == nil && !hasNL80211() {
		r.nextSearch = now.Add(searchInterval)
		return nil, nil
	}
	stations, err := r.list(now)
	if err != nil {
		r.Close() // the socket may hold the rest of a reply
	}
	return stations, err
}

func (r *Radios) list(now time.Time) (all []*wifi.StationInfo, err error) {
	if r.client == nil {
		if r.client, err = wifi.New(); err != nil {
			return nil, err
		}
	}
	if err := r.client.SetDeadline(time.Now().Add(replyTimeout)); err != nil {
		return nil, err
	}
	interfaces, err := r.client.Interfaces()
	if err != nil {
		return nil, err
	}
	interfaces = slices.DeleteFunc(interfaces, func(i *wifi.Interface) bool {
		return i.Type != wifi.InterfaceTypeAP && i.Type != wifi.InterfaceTypeAPVLAN
	})
	if len(interfaces) == 0 {
		r.nextSearch = now.Add(searchInterval)
	}
	for _, accessPoint := range interfaces {
		stations, err := r.client.StationInfo(accessPoint)
		// The interface may have just gone, and some drivers keep no list.
		if err != nil && !errors.Is(err, unix.ENODEV) && !errors.Is(err, unix.EOPNOTSUPP) {
			return nil, fmt.Errorf("%s: %w", accessPoint.Name, err)
		}
		all = append(all, stations...)
	}
	return all, nil
}

// hasNL80211 looks through the kernel's list of netlink families.
// Asking for nl80211 by name would make the kernel run modprobe each time.
func hasNL80211() bool {
	conn, err := genetlink.Dial(nil)
	if err != nil {
		return false
	}
	defer conn.Close()
	families, _ := conn.ListFamilies() // a kernel that cannot list them has no Wi-Fi either
	return slices.ContainsFunc(families, func(f genetlink.Family) bool { return f.Name == unix.NL80211_GENL_NAME })
}

// Close releases the socket. A later call of [Radios.Stations] opens another.
func (r *Radios) Close() {
	if r.client != nil {
		_ = r.client.Close() // nothing was written that could be lost
		r.client = nil
	}
}
