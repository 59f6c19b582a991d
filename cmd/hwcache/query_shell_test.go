package main

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestShell types at the shell in a real terminal.
func TestShell(t *testing.T) {
	t.Parallel()
	home := t.TempDir()
	press := startTerminal(t, startServe(t, nil), home, `trap : INT; hwcache query; echo "status $?"; hwcache query`).press
	const semicolon = `\;` // tmux treats an unescaped semicolon as the end of its own command.
	press("help.\nhwcache>")
	press("(done)\nhwcache>", "create table Visits (page varchar, seconds integer, sender varchar)"+semicolon, "Enter")
	press("insert into Visits", "ins", "Tab", " into v", "Tab")
	press("(1 row changed)\nhwcache>", "Enter", "values ('/', 3, 'me')", "Enter", "Enter")
	press("page  seconds\n----  -------\n/           3\n(1 row)\nhwcache>", "select page, seconds", "Enter", "from Visits"+semicolon, "Enter")
	press("hwcache> select page, seconds from Visits;", "Up")
	press("seconds  select   sender   set\nhwcache> select 1 from Visits where se", "C-c", "select 1 from Visits where se", "Tab")
	press("  select nope from Visits;\n         ^\nhwcache>", "C-u", "select nope from Visits"+semicolon, "Enter")
	press("7\n7", "select count(*) + 7 as n from Visits [range 20 millis slide 20 millis]"+semicolon, "Enter")
	press("hwcache>", "C-c")
	press("status 0\nEnd a statement with ; and type help for help.\nhwcache>", "C-d")
	press("hwcache> select nope from Visits;", "Up", "Up")
	longest := strings.Repeat(" ", 4095-len("show table Visits;")) + "show table Visits" + semicolon
	press("(3 rows)\nhwcache>", "C-u", longest, "Enter")
	press("or use a pipe\nhwcache>", " "+longest, "Enter")
	if _, err := os.Stat(filepath.Join(home, ".hwcache_history")); err != nil {
		t.Error(err)
	}
}
