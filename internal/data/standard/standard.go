// Package standard defines the tables that every cache knows by name.
//
// A later release may not change a stream's columns. It may append columns to a persistent table if each has a
// default, since stored rows and released programs leave them out. It may add a table, but must create that
// only when the user asks for what fills it, since a script may have its own table of that name.
package standard

import (
	"strings"

	"github.com/hwcache/hwcache/tuple"
)

// The standard streams.
var (
	Flows = stream("Flows", integer("proto"), text("saddr"), integer("sport"), text("daddr"), integer("dport"),
		integer("npkts"), integer("nbytes"))
	Links = stream("Links", text("macaddr"), tuple.Column{Name: "rssi", Type: tuple.Real}, integer("nretries"),
		integer("npkts"), integer("nbytes"))
	Urls = stream("Urls", integer("proto"), text("saddr"), integer("sport"), text("daddr"), integer("dport"),
		tuple.Column{Name: "host", Alias: "hst", Type: tuple.String}, text("uri"), integer("cnt"))
	Dns        = stream("Dns", text("client"), text("name"), text("ipaddr"), integer("ttl"))
	UserEvents = stream("UserEvents", text("application"), text("logtype"), text("logdata"))
	Sys        = stream("Sys", text("message"))
)

// The standard persistent tables.
var (
	Leases  = persistent("Leases", text("macaddr"), text("ipaddr"), text("hostname"), text("action"))
	Devices = persistent("Devices", text("macaddr"), optionalText("status", "permit"),
		optionalText("name", ""), optionalText("person", ""), optionalText("hostname", ""),
		optionalTime("first_seen"), optionalTime("last_seen"),
		optionalText("mdns_name", ""), optional("named", tuple.BoolValue(false)), optional("is_new", tuple.BoolValue(false)))
	Allowances = persistent("Allowances", text("ipaddr"), integer("bytes"),
		optionalText("period", "month"), optionalText("action", "block"), optional("rate", tuple.IntValue(125_000)),
		optional("extra", tuple.IntValue(0)), optionalTime("paused"), optional("inherited", tuple.BoolValue(false)),
		optionalText("owner", ""), optionalText("unit", "bytes"))
	BWUsage = persistent("BWUsage", text("ipaddr"), integer("bytes"), optionalTime("resets"))
)

// All returns every standard table.
func All() []tuple.Table {
	return []tuple.Table{Flows, Links, Urls, Dns, Packets, FlowStarts, Neighbours, MdnsNames, UserEvents, Sys, Leases, Devices, Allowances, BWUsage}
}

var byName = func() map[string]tuple.Table {
	tables := map[string]tuple.Table{}
	for _, t := range All() {
		tables[strings.ToLower(t.Name)] = t
	}
	return tables
}()

// Find returns the standard table with the given name, in any case. It folds names as a cache's catalog does.
func Find(name string) (tuple.Table, bool) {
	t, ok := byName[strings.ToLower(name)]
	return t, ok
}

func stream(name string, columns ...tuple.Column) tuple.Table {
	return tuple.Table{Name: name, Schema: tuple.NewSchema(columns...)}
}

func persistent(name string, columns ...tuple.Column) tuple.Table {
	return tuple.Table{Name: name, Persistent: true, Schema: tuple.NewSchema(columns...)}
}

func integer(name string) tuple.Column { return tuple.Column{Name: name, Type: tuple.Int} }
func text(name string) tuple.Column    { return tuple.Column{Name: name, Type: tuple.String} }

func optional(name string, value tuple.Value) tuple.Column {
	return tuple.Column{Name: name, Type: value.Type(), Default: value}
}

func optionalText(name, value string) tuple.Column { return optional(name, tuple.StringValue(value)) }
func optionalTime(name string) tuple.Column        { return optional(name, tuple.TstampValue(0)) }
