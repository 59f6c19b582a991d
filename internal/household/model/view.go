package model

import (
	"cmp"
	"context"
	"net/netip"
	"slices"
	"strings"
	"time"
)

// A Device is a MAC with all its addresses.
type Device struct {
	MAC       string    `json:"macaddr"` // or an address, where no MAC can be learnt
	Name      string    `json:"name"`
	Label     string    `json:"label"` // what to show: the name, or else the MAC
	Person    string    `json:"person"`
	Hostname  string    `json:"hostname"`
	Addresses []string  `json:"addresses"` // IPv4 first
	FirstSeen time.Time `json:"first_seen,omitzero"`
	LastSeen  time.Time `json:"last_seen,omitzero"`
	Status    string    `json:"-"`       // as the table spells it
	Blocked   bool      `json:"blocked"` // by any restriction that covers it, whether or not it is enforced
	Throttled bool      `json:"throttled"`

	Identity

	Access
	Exempt  bool    `json:"exempt"` // from the restrictions of the household and its lines
	Verdict Verdict `json:"verdict"`
	Version string  `json:"version"`
}

// A View is the household's devices, and what restricts them, when it was read.
type View struct {
	Now          time.Time      // by the server's clock
	Zone         *time.Location // the household's, or else the server's
	Calendar     Calendar
	Lines        []string      // the names of those that have been metered
	Devices      []*Device     // by name, and then those with none
	People       []string      // those who have a device, each in the one spelling that Devices has
	Allowances   []Allowance   // by label
	Schedules    []Schedule    // by name
	Restrictions []Restriction // one for each reason that is in force

	linesInUse []string // the whos of the lines that traffic is routed by

	byMAC   map[string]*Device
	members map[string][]*Device // by who, in lower case
	rules   map[string]rule      // by who, in lower case
}

// Read returns a view of the household.
func (m *Model) Read(ctx context.Context) (*View, error) {
	if err := m.requireHousehold(ctx); err != nil {
		return nil, err
	}
	v := &View{Zone: time.Local, byMAC: map[string]*Device{}, members: map[string][]*Device{}}
	for _, read := range []func(context.Context, *Model) error{
		v.readCalendar, v.readLines, v.readDevices, v.readIdentities, v.readAddresses, v.readMembers,
		v.readRules, v.readAllowances, v.readSchedules, v.readRestrictions,
	} {
		if err := read(ctx, m); err != nil {
			return nil, err
		}
	}
	return v, nil
}

func (v *View) readDevices(ctx context.Context, m *Model) (err error) {
	v.Devices, err = selectRows(ctx, m, func(r row) *Device {
		return &Device{
			MAC: r.text("macaddr"), Name: r.text("name"), Label: cmp.Or(r.text("name"), r.text("macaddr")),
			Person: r.text("person"), Hostname: r.text("hostname"), Addresses: []string{},
			FirstSeen: r.time("first_seen"), LastSeen: r.time("last_seen"),
			Status: r.text("status"),
		}
	}, "select macaddr, status, name, person, hostname, first_seen, last_seen from Devices order by name = '', lower(name), macaddr")
	for _, d := range v.Devices {
		v.byMAC[d.MAC] = d
		if known, ok := v.person(d.Person); ok {
			d.Person = known
		} else if d.Person != "" {
			v.People = append(v.People, d.Person)
		}
	}
	return err
}

// person returns a person's name as it is spelled already.
func (v *View) person(name string) (spelled string, known bool) {
	if i := slices.IndexFunc(v.People, func(other string) bool { return strings.EqualFold(other, name) }); i >= 0 {
		return v.People[i], true
	}
	return name, false
}

// A link ties a key, such as an address, to a device.
type link struct{ key, mac string }

func linkOf(r row) link { return link{r.text("link"), r.text("macaddr")} }

func (v *View) readAddresses(ctx context.Context, m *Model) error {
	links, err := selectRows(ctx, m, linkOf, "select ipaddr as link, macaddr from Addresses order by family(ipaddr), ipaddr")
	for _, address := range links {
		if d := v.byMAC[address.mac]; d != nil {
			d.Addresses = append(d.Addresses, address.key)
		}
	}
	return err
}

func (v *View) readMembers(ctx context.Context, m *Model) error {
	links, err := selectRows(ctx, m, linkOf, "select who as link, macaddr from HouseholdMembers")
	coveredBy := map[string][]string{}
	for _, member := range links {
		mac := strings.ToLower(member.mac)
		coveredBy[mac] = append(coveredBy[mac], member.key)
	}
	for _, d := range v.Devices { // so that members come in the order of Devices
		for _, who := range coveredBy[strings.ToLower(d.MAC)] {
			v.members[who] = append(v.members[who], d)
		}
	}
	return err
}

// Members returns the devices that who covers.
func (v *View) Members(who string) []*Device {
	members, listed := v.members[strings.ToLower(who)]
	if network, err := netip.ParsePrefix(who); !listed && err == nil { // HouseholdMembers has a network only once it is limited.
		for _, d := range v.Devices {
			if slices.ContainsFunc(d.Addresses, func(text string) bool {
				address, _ := netip.ParseAddr(text)
				return network.Contains(address)
			}) {
				members = append(members, d)
			}
		}
	}
	return members
}

// Label returns who as people read it.
func (v *View) Label(who string) string {
	if d := v.byMAC[who]; d != nil {
		return d.Label
	}
	if name, ok := strings.CutPrefix(who, personPrefix); ok {
		name, _ = v.person(name)
		return name
	}
	return who
}

// Enforcement says whether the firewall does what Restrictions asks.
type Enforcement struct {
	DryRun  bool   // the server runs without --enforce
	Problem string // why some restrictions are not in force
}

// Enforcement returns the enforcer's state.
func (m *Model) Enforcement(ctx context.Context) (Enforcement, error) {
	states, err := selectRows(ctx, m, func(r row) Enforcement {
		return Enforcement{DryRun: r.text("mode") == "dry-run", Problem: r.text("detail")}
	}, "select mode, detail from Enforcer")
	if len(states) == 0 {
		return Enforcement{DryRun: true}, err
	}
	return states[0], nil
}
