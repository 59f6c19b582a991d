package postgres

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/rpc/internal/backend"
	"github.com/hwcache/hwcache/rpc/internal/postgres/lexer"
	"github.com/hwcache/hwcache/tuple"
)

// fixedSettings cannot be changed. A client may set one to a value that means the same, which equivalents lists.
var fixedSettings = map[string]string{
	"server_version": "15.0 (hwcache)", "server_version_num": "150000", "server_encoding": "UTF8", "client_encoding": "UTF8",
	"datestyle": "ISO, MDY", "integer_datetimes": "on", "standard_conforming_strings": "on", "in_hot_standby": "off",
	"transaction_isolation": "read committed", "default_transaction_isolation": "read committed",
	"max_identifier_length": "63", "max_index_keys": "32", "role": "none", "is_superuser": "off",
}

var equivalents = map[string][]string{
	"client_encoding":             {"utf-8", "unicode", "sql_ascii"},
	"datestyle":                   {"iso", "iso, dmy", "iso, ymd"},
	"standard_conforming_strings": {"true"},
}

var defaultSettings = map[string]string{
	"timezone": "UTC", "application_name": "", "search_path": `"$user", public`, "intervalstyle": "postgres",
	"statement_timeout": "0", "default_transaction_read_only": "off", "extra_float_digits": "1", "bytea_output": "hex",
}

// reportedSettings are sent to the client whenever they change, in these spellings.
var reportedSettings = []string{
	"server_version", "server_encoding", "client_encoding", "DateStyle", "IntervalStyle", "TimeZone", "integer_datetimes",
	"standard_conforming_strings", "in_hot_standby", "is_superuser", "session_authorization", "application_name",
	"default_transaction_read_only",
}

// settings are a connection's run-time parameters. Three have an effect; any other is only remembered.
type settings struct {
	zone     *time.Location // in which times are shown
	timeout  time.Duration
	readOnly bool

	database string
	values   map[string]string // by their names in lower case
	initial  map[string]string // what RESET goes back to
	outer    map[string]string // what those that SET LOCAL has changed go back to
	reported map[string]string
	changed  bool // since they were last reported
}

// start takes the parameters of a client's first message.
func (s *settings) start(parameters map[string]string, role backend.Role) error {
	s.values, s.outer, s.reported, s.zone = maps.Clone(defaultSettings), map[string]string{}, map[string]string{}, time.UTC
	maps.Copy(s.values, fixedSettings)
	user := cmp.Or(parameters["user"], role.String())
	s.values["session_authorization"], s.database, s.changed = user, cmp.Or(parameters["database"], "hwcache"), true
	for option := range strings.FieldsSeq(parameters["options"]) {
		if name, value, ok := strings.Cut(strings.TrimPrefix(strings.TrimPrefix(option, "-c"), "--"), "="); ok {
			parameters[name] = value
		}
	}
	for name, value := range parameters {
		// The client is told the values of the fixed settings, and follows those.
		if _, fixed := fixedSettings[strings.ToLower(name)]; !fixed && !slices.Contains([]string{"user", "database", "options"}, name) {
			if err := s.set(name, value); err != nil && !strings.EqualFold(name, "timezone") {
				return err
			}
		}
	}
	s.initial = maps.Clone(s.values)
	return nil
}

func (s *settings) set(name, value string) error {
	name = strings.ToLower(name)
	old, known := s.values[name]
	if _, fixed := fixedSettings[name]; fixed || name == "session_authorization" {
		if strings.EqualFold(value, old) || slices.Contains(equivalents[name], strings.ToLower(value)) {
			return nil
		}
		return failf(featureNotSupported, "%s is always %s", name, old)
	}
	if size := len(name) + len(value); size > maxSettingBytes {
		return &wire.LimitError{What: "bytes in a setting", Seen: int64(size), Allowed: maxSettingBytes}
	}
	if !known && len(s.values) >= maxSettings {
		return &wire.LimitError{What: "settings", Seen: maxSettings + 1, Allowed: maxSettings}
	}
	switch name {
	case "timezone":
		if strings.EqualFold(value, "utc") {
			value = "UTC"
		}
		zone, err := time.LoadLocation(value)
		if err != nil {
			return failf(invalidParameterValue, "%q is not a time zone; name one such as 'Europe/London'", value)
		}
		s.zone = zone
	case "statement_timeout":
		text := strings.NewReplacer(" ", "", "min", "m").Replace(value)
		if _, err := strconv.Atoi(text); err == nil {
			text += "ms"
		}
		timeout, err := time.ParseDuration(text)
		if err != nil {
			return failf(invalidParameterValue, "%q is not a length of time; write one such as '30s'", value)
		}
		s.timeout = timeout
	case "default_transaction_read_only":
		truth, err := parseBool(value)
		if err != nil {
			return failf(invalidParameterValue, "%v", err)
		}
		s.readOnly, value = truth.Bool(), onOff(truth.Bool())
	}
	s.values[strings.Clone(name)], s.changed = strings.Clone(value), true
	return nil
}

func onOff(truth bool) string {
	if truth {
		return "on"
	}
	return "off"
}

// setForSession is SET. It outlasts the transaction, even after a SET LOCAL there.
func (s *settings) setForSession(name, value string) error {
	err := s.set(name, value)
	if err == nil {
		delete(s.outer, strings.ToLower(name))
	}
	return err
}

// setUntilEnd is SET LOCAL.
func (s *settings) setUntilEnd(name, value string) error {
	name = strings.ToLower(name)
	old := s.values[name]
	err := s.set(name, value)
	if _, saved := s.outer[name]; !saved && err == nil {
		s.outer[strings.Clone(name)] = old
	}
	return err
}

func (s *settings) endTransaction() {
	for name, value := range s.outer {
		_ = s.set(name, value) // It has had this value before.
	}
	clear(s.outer)
}

func (s *settings) resetAll() {
	clear(s.outer)
	for name := range s.values {
		if value, ok := s.initial[name]; ok {
			_ = s.set(name, value) // It has had this value before.
		} else {
			delete(s.values, name)
		}
	}
}

// takeChanges returns the messages that bring the client up to date.
func (s *settings) takeChanges() (changes []*pgproto3.ParameterStatus) {
	if !s.changed {
		return nil
	}
	s.changed = false
	for _, name := range reportedSettings {
		value := s.values[strings.ToLower(name)]
		if old, sent := s.reported[name]; !sent || old != value {
			s.reported[name] = value
			changes = append(changes, &pgproto3.ParameterStatus{Name: name, Value: cleanText(value)})
		}
	}
	return changes
}

// settingName reads the name after SET, RESET or SHOW.
func settingName(s *lexer.Scanner) string {
	switch {
	case s.Take("time", "zone"):
		return "timezone"
	case s.Take("transaction", "isolation", "level"):
		return "transaction_isolation"
	case s.Take("session", "authorization"):
		return "session_authorization"
	case s.Take("names"):
		return "client_encoding"
	case s.Take("schema"):
		return "search_path"
	}
	name := s.TakeValue()
	if s.Take(".") {
		name += "." + s.TakeValue()
	}
	return strings.ToLower(name)
}

func (c *conn) parseSet(s *lexer.Scanner) (action, error) {
	if forSession := s.Take("session", "characteristics", "as", "transaction"); forSession || s.Take("transaction") {
		m := parseModes(s)
		return func(context.Context, []tuple.Value) (string, error) {
			if !forSession {
				c.setModes(m)
			} else if c.warnOfIsolation(m); m.access != defaultAccess {
				return "SET", c.settings.setForSession("default_transaction_read_only", onOff(m.access == readOnly))
			}
			return "SET", nil
		}, nil
	}
	set := c.settings.setForSession
	if ahead := *s; s.Take("local") {
		set = c.settings.setUntilEnd
	} else if !ahead.Take("session", "authorization") {
		s.Take("session")
	}
	name := settingName(s)
	s.TakeAny("=", "to")
	if s.Kind == lexer.End {
		return nil, s.Expected("a value")
	}
	resets, value := s.TakeAny("default", "local"), ""
	for s.Kind != lexer.End && len(value) <= maxSettingBytes {
		if s.Take(",") {
			value += ", "
		} else {
			value += s.TakeValue()
		}
	}
	return func(context.Context, []tuple.Value) (string, error) {
		if resets {
			return "SET", set(name, c.settings.initial[name])
		}
		return "SET", set(name, value)
	}, nil
}

func (c *conn) parseReset(s *lexer.Scanner) action {
	name := settingName(s)
	return func(context.Context, []tuple.Value) (string, error) {
		if name == "all" {
			c.settings.resetAll()
			return "RESET", nil
		}
		return "RESET", c.settings.setForSession(name, c.settings.initial[name])
	}
}
