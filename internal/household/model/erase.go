package model

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/tuple"
)

// An Erasure says what [Model.Erase] removed, and what it could not.
type Erasure struct {
	Labels []string `json:"erased"` // of the devices and the people

	// Mentions are the persistent tables in which a cell still equals one of their names. A
	// device chooses its own name, so that alone must not delete the rows of a user's table.
	Mentions []string `json:"mentions"`
}

// Erase deletes every row about some devices, or some people and their devices, from every persistent table.
// It raises no alert. Then it makes their events anonymous, and rewrites the folder's files so that the bytes are gone too.
// It can be repeated, by MAC or as person:NAME, for what is no longer listed.
func (m *Model) Erase(ctx context.Context, typed []string) (Erasure, error) {
	if err := m.requireHousehold(ctx); err != nil {
		return Erasure{}, err
	}
	// An unfinished change names its subject, and would write it back.
	if err := m.finishChanges(ctx, "true"); err != nil {
		return Erasure{}, err
	}
	var erasure Erasure
	err := m.change(ctx, func(v *View) error {
		subjects, err := m.findSubjects(ctx, v, typed)
		if err != nil {
			return err
		}
		tables, err := m.persistentTables(ctx)
		if err != nil {
			return err
		}
		// The second round takes what the automata wrote, or still held in memory, during the first.
		for range 2 {
			if err := m.closeAllowances(ctx, subjects); err != nil {
				return err
			}
			if err := m.deleteRowsAbout(ctx, subjects, tables); err != nil {
				return err
			}
		}
		if err := m.awaitRates(ctx); err != nil {
			return err
		}
		var mentions []cache.Mention
		for _, s := range subjects {
			mentions = append(mentions, s.events...)
		}
		if err := m.scrub(ctx, mentions...); err != nil {
			return fmt.Errorf("the rows are deleted, but the data folder may still hold their bytes: %w", err)
		}
		erasure, err = m.describeErasure(ctx, subjects, tables)
		return err
	})
	return erasure, err
}

// awaitRates lets DeviceRates publish the second that it is still summing, which no scrub would reach.
func (m *Model) awaitRates(ctx context.Context) error {
	const longest = 3 * time.Second // in case the clock stands still
	ticks, err := m.follow(ctx, "LineRate")
	if err != nil {
		return err
	}
	defer ticks.close()
	recent, err := m.exec(ctx, "select 1 from Traffic [range 2 seconds] limit 1")
	if err != nil || recent.Rows.Len() == 0 {
		return err
	}
	waiting, cancel := context.WithTimeout(ctx, longest)
	defer cancel()
	for {
		if rows, err := ticks.next(waiting); err != nil || rows.Len() > 0 && rows.Time(rows.Len()-1) >= recent.Time {
			return m.drain(ctx)
		}
	}
}

// A subject is a device or a person that is being erased.
type subject struct {
	isPerson bool
	label    string
	names    []string
	pattern  tuple.Value // a regular expression that finds its MAC, its addresses or its who in a text
	events   []cache.Mention
}

func (m *Model) findSubjects(ctx context.Context, v *View, typed []string) (subjects []subject, err error) {
	for _, text := range typed {
		who, err := v.findWho(text)
		if name, ok := strings.CutPrefix(text, personPrefix); ok && name != "" && errors.Is(err, ErrNotFound) {
			who, err = text, nil
		}
		if err != nil {
			return nil, err
		}
		devices := v.Members(who)
		if KindOf(who) == KindPerson {
			name := v.Label(who)
			pattern := tuple.StringValue("(?i)^" + regexp.QuoteMeta(who) + `( #\d+)?$`)
			events, err := m.personMentions(ctx, who)
			if err != nil {
				return nil, err
			}
			subjects = append(subjects, subject{true, name, []string{name}, pattern, events})
		} else if devices, err = v.findDevices([]string{who}); err != nil {
			return nil, err
		}
		for _, d := range devices {
			device, err := m.deviceSubject(ctx, v, d)
			if err != nil {
				return nil, err
			}
			subjects = append(subjects, device)
		}
	}
	return subjects, nil
}

// deviceSubject also takes in the address of the device's lease, unless another device holds that now.
func (m *Model) deviceSubject(ctx context.Context, v *View, d *Device) (subject, error) {
	type lease struct{ address, hostname string }
	leases, err := selectRows(ctx, m, func(r row) lease { return lease{r.text("ipaddr"), r.text("hostname")} },
		"select ipaddr, hostname from Leases where macaddr = ? or macaddr in (select macaddr from MergedMacs where device = ?)",
		tuple.StringValue(d.MAC), tuple.StringValue(d.MAC))
	names, keys := []string{d.Name, d.Hostname, d.MDNSName}, slices.Concat([]string{d.MAC}, d.Merged, d.Addresses)
	for _, l := range leases {
		names = append(names, l.hostname)
		if KindOf(l.address) == KindAddress && len(v.Members(l.address)) == 0 {
			keys = append(keys, l.address)
		}
	}
	if err != nil {
		return subject{}, err
	}
	events, err := m.deviceMentions(ctx, d.MAC, keys)
	for i, key := range keys {
		keys[i] = patternFor(key)
	}
	names = slices.DeleteFunc(names, func(name string) bool { return name == "" })
	return subject{false, d.Label, names, tuple.StringValue("(?i)" + strings.Join(keys, "|")), events}, err
}

// patternFor matches a MAC or an address anywhere in a text, but not as a part of a longer address.
func patternFor(key string) string {
	quoted := regexp.QuoteMeta(key)
	switch address, err := netip.ParseAddr(key); {
	case err == nil && address.Is4():
		return `(^|[^0-9.])` + quoted + `($|[^0-9])`
	case err == nil:
		return `(^|[^0-9a-f:])` + quoted + `($|[^0-9a-f:])`
	}
	if mac, ok := parseLiteral(key); ok && KindOf(mac) == KindDevice {
		return strings.ReplaceAll(mac, ":", "[:-]")
	}
	return "^" + quoted + "$" // a key that was inserted by hand could be any word
}

// A textTable is a persistent table, with the columns that can say whom a row is about.
type textTable struct {
	name    string
	columns []string
	ours    bool // it is one of the household's own
}

// ownerColumns says, for the household's tables, which columns tell whose a row is. Other columns must not
// count: a device could escape a block by taking, as its name, the MAC of one that is about to be erased.
func ownerColumns() map[string][]string {
	mac, who, key := []string{"macaddr"}, []string{"who"}, []string{"ipaddr"}
	return map[string][]string{
		"Devices": mac, "Leases": mac, "Addresses": mac, "HouseholdMembers": mac, "History": mac, "SiteHistory": mac,
		"MergedMacs": {"macaddr", "device"}, "RequestsForMore": mac, "UnannouncedDevices": mac,
		"LineHistory": nil, "LineCounters": nil, "ClockJumps": nil,
		"Allowances": key, "BWUsage": key, "Ledger": who, "Restrictions": who, "RestrictionRequests": who,
		"OpeningCounts": {"id"}, "Schedules": who, "HouseholdRules": who, "ActiveTime": who,
		"ScheduleWindows": nil, "NetworkPrefixes": nil, "HouseholdChanges": nil,
		"Household": nil, "Networks": nil, "Router": nil, "Enforcer": nil, "Notifiers": nil,
	}
}

func (m *Model) persistentTables(ctx context.Context) ([]textTable, error) {
	tables, err := selectRows(ctx, m, func(r row) textTable { return textTable{name: r.text("name")} },
		"select name from hwcache.tables where persistent order by name")
	if err != nil {
		return nil, err
	}
	for i := range tables {
		t := &tables[i]
		t.columns, t.ours = ownerColumns()[t.name]
		if t.ours {
			continue
		}
		empty, err := m.exec(ctx, "select * from "+output.QuoteName(t.name)+" limit 0")
		if err != nil {
			return nil, err
		}
		for index := range empty.Rows.Schema().Len() {
			if column := empty.Rows.Schema().Column(index); column.Type == tuple.String {
				t.columns = append(t.columns, column.Name)
			}
		}
	}
	return slices.DeleteFunc(tables, func(t textTable) bool { return len(t.columns) == 0 }), nil
}

// matching returns a FROM and a WHERE for the rows in which any column matches a pattern, and their parameters.
func (t textTable) matching(pattern tuple.Value) (clauses string, params []tuple.Value) {
	tests := make([]string, len(t.columns))
	for i, column := range t.columns {
		tests[i] = "regexp_like(" + output.QuoteName(column) + ", ?)"
	}
	return "from " + output.QuoteName(t.name) + " where " + strings.Join(tests, " or "), slices.Repeat([]tuple.Value{pattern}, len(tests))
}

// closeAllowances removes the subjects' allowances without the alert that the removal of a used-up one raises.
// The automaton ignores an allowance whose period it does not know, so its ledger can then be reset unseen.
func (m *Model) closeAllowances(ctx context.Context, subjects []subject) error {
	for _, statement := range []string{
		"update Allowances set period = 'erasing', inherited = false where regexp_like(ipaddr, ?)",
		"update Ledger set level = 0 where regexp_like(who, ?)",
		"delete from Allowances where regexp_like(ipaddr, ?)",
	} {
		for _, s := range subjects {
			if _, err := m.exec(ctx, statement, s.pattern); err != nil {
				return err
			}
		}
		if err := m.saveCounts(ctx); err != nil {
			return err
		}
	}
	return nil
}

func (m *Model) deleteRowsAbout(ctx context.Context, subjects []subject, tables []textTable) error {
	for _, t := range tables {
		for _, s := range subjects {
			clauses, params := t.matching(s.pattern)
			switch { // A person's past is also under the devices that they have given away.
			case s.isPerson && (t.name == "History" || t.name == "SiteHistory"):
				clauses = "from " + t.name + " where regexp_like('person:' || person, ?)"
			case s.isPerson && t.name == "Alerts":
				clauses += " or kind = 'request' and regexp_like(message, ?)"
				params = append(params, tuple.StringValue("(?i)^"+regexp.QuoteMeta(s.label+asksForMoreOn)))
			}
			if _, err := m.exec(ctx, "delete "+clauses, params...); err != nil {
				return fmt.Errorf("erasing from %s: %w", t.name, err)
			}
		}
	}
	return m.saveCounts(ctx)
}

func (m *Model) describeErasure(ctx context.Context, subjects []subject, tables []textTable) (e Erasure, err error) {
	e = Erasure{Labels: []string{}, Mentions: []string{}}
	var names []string
	for _, s := range subjects {
		e.Labels = append(e.Labels, s.label)
		for _, name := range s.names {
			names = append(names, regexp.QuoteMeta(strings.ToValidUTF8(name, "\ufffd")))
		}
	}
	for _, t := range tables {
		if t.ours || len(names) == 0 {
			continue
		}
		clauses, params := t.matching(tuple.StringValue("(?i)^(" + strings.Join(names, "|") + ")$"))
		found, err := m.exec(ctx, "select 1 "+clauses+" limit 1", params...)
		if err != nil {
			return e, err
		}
		if found.Rows.Len() > 0 {
			e.Mentions = append(e.Mentions, t.name)
		}
	}
	return e, nil
}
