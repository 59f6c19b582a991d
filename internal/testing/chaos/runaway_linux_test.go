package chaos

import "testing"

func TestASavedAutomatonThatRunsAwayIsSuspended(t *testing.T) {
	t.Parallel()
	s := startServer(t, t.TempDir(), "--household")
	s.exec("create table S (n integer)")
	s.save("spinner", "subscribe s to S; behavior { while (true) { } }")
	s.save("divider", "subscribe s to S; behavior { send(1 / s.n); }")
	s.exec("insert into S values (0), (0), (0), (0), (0), (0), (0), (0)")
	s.check(s.Drain(t.Context()))
	s.expect(`select name, stopped, faults, last_fault contains 'suspended' and last_fault contains 'turns' from hwcache.automata
		where name in ('spinner', 'divider') order by name`, "divider false 8 false; spinner true 5 true")
	if t.Failed() {
		return
	}
	count := func(query string) int64 { return s.exec(query).Rows.Int(0, 0) }
	s.eventually("the alert", func() bool {
		return count("select count(*) from Alerts where message like 'The automaton spinner is suspended%'") == 1
	})

	s.save("spinner", "subscribe s to S; behavior { }")
	s.expect("select stopped from hwcache.automata where name = 'spinner'", "false")
}
