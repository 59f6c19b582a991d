package syntax

import "testing"

func TestMentions(t *testing.T) {
	for _, c := range []struct {
		script, table  string
		reads, creates bool
	}{
		{"select * from /* all */ urls", "Urls", true, false},
		{"select 1 from a join ( -- b\n `Urls`)", "Urls", true, false},
		{"select 1 from a, my-table.1", "my-table.1", true, false},
		{"select 'from Urls' from Urls2 # , Urls", "Urls", false, false},
		{"create /* a */ persistent table if not exists T (k varchar primary key)", "t", false, true},
		{"create persistenttable T (k varchar primary key)", "T", false, true},
		{"create stream S as select * from T", "T", true, false},
		{"-- create table T (n integer)\ndrop table T", "T", false, false},
	} {
		if reads, creates := MayRead(c.script, c.table), Creates(c.script, c.table); reads != c.reads || creates != c.creates {
			t.Errorf("%q: reads %s is %t, and creates it is %t", c.script, c.table, reads, creates)
		}
	}
}

func TestHasTimeWindow(t *testing.T) {
	for script, want := range map[string]bool{
		"select * from t [range 5 seconds]":               true,
		"select * from T as x [now]":                      true,
		"select * from (select * from T) [since now()]":   true,
		"select * from T [rows 5]":                        false,
		"select * from T [range unbounded]":               false,
		"select * from T, U [now]":                        false,
		"select * from T; select * from (values 1) [now]": false,
		"select 'T [now]' from U":                         false,
	} {
		if got := HasTimeWindow(script, "T"); got != want {
			t.Errorf("%s: got %v", script, got)
		}
	}
}
