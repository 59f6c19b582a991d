package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// clientCommand returns a client command that finds the server through its environment.
func (p *serveProcess) clientCommand(args ...string) *exec.Cmd {
	command := exec.CommandContext(p.ctx, "hwcache", args...)
	command.Env = []string{"HWCACHE_DATA=" + p.printed["data"], "GORACE=atexit_sleep_ms=0"}
	return command
}

var printedTimes = regexp.MustCompile(`\d{4}-\d\d-\d\dT[\d:.]+Z`)

// An outcome is a client command's output, with each timestamp replaced by T.
type outcome struct {
	t              *testing.T
	stdout, stderr string
}

// client runs a command to its end, and requires an exit status.
func (p *serveProcess) client(status int, stdin string, args ...string) outcome {
	p.t.Helper()
	var stdout, stderr strings.Builder
	command := p.clientCommand(args...)
	command.Stdin, command.Stdout, command.Stderr = strings.NewReader(stdin), &stdout, &stderr
	if err := command.Run(); command.ProcessState.ExitCode() != status {
		p.t.Fatalf("%q: %v, want status %d\n%s", args, err, status, &stderr)
	}
	return outcome{p.t, printedTimes.ReplaceAllString(stdout.String(), "T"), stderr.String()}
}

func (o outcome) prints(want string) outcome {
	o.t.Helper()
	if o.stdout != want {
		o.t.Errorf("printed\n%s\nwant\n%s", o.stdout, want)
	}
	return o
}

func (o outcome) says(wants ...string) {
	o.t.Helper()
	for _, want := range wants {
		if !strings.Contains(o.stderr, want) {
			o.t.Errorf("said\n%s\nwant %q", o.stderr, want)
		}
	}
}

// A liveClient is a client command that is still running.
type liveClient struct {
	p       *serveProcess
	command *exec.Cmd
	stdin   io.WriteCloser
	lines   *bufio.Scanner // It reads both standard output and standard error.
}

func (p *serveProcess) startClient(args ...string) *liveClient {
	c := &liveClient{p: p, command: p.clientCommand(args...)}
	out, err := c.command.StdoutPipe()
	p.check(err)
	c.command.Stderr, c.lines = c.command.Stdout, bufio.NewScanner(out)
	c.stdin, err = c.command.StdinPipe()
	p.check(err)
	p.check(c.command.Start())
	return c
}

func (c *liveClient) expect(starts ...string) *liveClient {
	c.p.t.Helper()
	for _, want := range starts {
		c.lines.Scan()
		if got := printedTimes.ReplaceAllString(c.lines.Text(), "T"); !strings.HasPrefix(got, want) {
			c.p.t.Fatalf("%q printed %q, want %q", c.command.Args, got, want)
		}
	}
	return c
}

func (c *liveClient) interrupt() *liveClient {
	c.p.check(c.command.Process.Signal(os.Interrupt))
	return c
}

func (c *liveClient) exits(status int) {
	c.p.t.Helper()
	if err := c.command.Wait(); c.command.ProcessState.ExitCode() != status {
		c.p.t.Errorf("%q: %v, want status %d", c.command.Args, err, status)
	}
}

func TestQueryCommand(t *testing.T) {
	p := startServe(t, nil)
	p.client(0, "", "query", "create table T (n integer, s varchar) insert into T values (1, 'a'), (20, 'b;')", "select n, s from T").
		prints(" n  s\n--  --\n 1  a\n20  b;\n")
	p.client(0, "", "query", "--format", "jsonl", "select * from T [last]").prints(`{"timestamp":"T","n":20,"s":"b;"}` + "\n")
	p.client(1, "# a comment\ninsert into T values (3, 'c')\nselect 1 +;\n\n  select nope from T; select\nsum(n) from T", "query", "--format", "csv").
		prints("sum(n)\n24\n").says("stdin:3:11: ", "stdin:5:10: ", "    select nope from T; select\n           ^")
	p.client(2, "", "query", "--format", "xml", "show tables").says("expected table, csv or jsonl")

	piped := p.startClient("query", "--format", "jsonl")
	fmt.Fprintln(piped.stdin, "select count(*) as n from T;")
	piped.expect(`{"n":3}`).interrupt().expect("hwcache: interrupted").exits(1)

	const sliding = "select count(*) as n from T [range 10 millis slide 10 millis]"
	p.startClient("query", "--format", "jsonl", sliding).expect(`{"n":0}`, `{"n":0}`).interrupt().exits(0)
	p.client(0, "", "query", "--format", "csv", "-n", "2", sliding).prints("n\n0\n0\n")
	p.client(0, "", "query", "explain "+sliding, "create stream D as "+sliding, "drop stream D")

	p.terminate()
	p.client(1, "", "query", "show tables").says("no server is running")
}

func TestInsertCommand(t *testing.T) {
	p := startServe(t, nil)
	p.client(0, "", "insert", "Trades", writeServeFile(t, "t.csv", "tstamp,stock name,price,lot\n2020-01-01T00:00:00Z,A,1.5,\n2020-01-01T00:00:01Z,B,2,7\n")).
		says("created Trades (stock name varchar, price real, lot integer)", "with TIME tstamp", "inserted 2 rows into Trades")
	p.client(0, `{"lot":1,"price":3,"stock name":"C"}`, "insert", "trades", "-").says("inserted 1 row")
	p.client(0, "", "query", "--format", "csv", "select `stock name`, price, lot from Trades").prints("stock name,price,lot\nA,1.5,\nB,2.0,7\nC,3.0,1\n")

	p.client(0, "", "query", "create table N (n integer) create persistenttable P (n integer primary key)")
	numbers := "n\n"
	for n := range 5000 {
		numbers += fmt.Sprintln(n)
	}
	bad := writeServeFile(t, "n.csv", numbers+"x\n1\n")
	p.client(1, "", "insert", "N", bad).says(bad+":5002:1: ", "5000 rows went into N, from the start of the file, and no others")
	p.client(1, "", "insert", "P", writeServeFile(t, "p.csv", numbers+"7\n")).says("p.csv:5002:1: duplicate key", "5000 rows went into P")
	p.client(0, "", "query", "--format", "csv", "select count(*) as n from N union all select count(*) from P").prints("n\n5000\n5000\n")
	p.client(0, numbers, "insert", "--upsert", "P", "-").says("inserted 5000 rows")
	p.client(1, "", "insert", "N", "missing.csv").says("missing.csv: no such file")

	watch, tail := p.startClient("watch", "--format", "csv", "N").expect("watching N"), p.startClient("insert", "N", "-")
	fmt.Fprintln(tail.stdin, `{"n":-1}`)
	watch.expect("timestamp,n", "T,-1").interrupt().exits(0)
	tail.interrupt().expect("hwcache: interrupted", "hwcache: 1 row went").exits(1)
}

func TestInsertKeepsTimes(t *testing.T) {
	p := startServe(t, nil)
	days := func(name string, days ...int) string {
		file := "Date,day\n"
		for _, day := range days {
			file += fmt.Sprintf("2020-01-%02d,%[1]d\n", day)
		}
		return writeServeFile(t, name, file)
	}
	p.client(0, "", "insert", "H", days("newer.csv", 6, 5, 4), days("older.csv", 3, 2)).says("with TIME Date and a lateness of 1h", "inserted 5 rows")
	p.client(0, "", "insert", "H", days("next.csv", 7, 6)).says("inserted 2 rows")
	p.client(0, "", "query", "--format", "csv", "select count(*) as n, sum(day) as days from H where tstamp = Date").prints("n,days\n7,33\n")
	p.client(0, "", "insert", "H", days("oldest.csv", 1)).says("1 row went to H_late", "inserted 0 rows")

	p.client(0, "", "insert", "Licences", writeServeFile(t, "l.csv", "expires\n2099-01-01\n")).says("has times in the future", "inserted 1 row")
	p.client(0, "", "query", "create table Plain (n integer)")
	aside := filepath.Join(t.TempDir(), "bad.jsonl")
	p.client(0, "tstamp,n\n1,1\n2,x\n3,3", "insert", "--bad-rows", aside, "Plain", "-").says("1 bad row set aside", "own times are ignored", "inserted 2 rows")
	if got := readFile(t, aside); !strings.Contains(got, `"text":"2,x"`) {
		t.Errorf("set aside %s", got)
	}
}

func TestRegisterAndWatchCommands(t *testing.T) {
	p := startServe(t, nil)
	p.client(0, "", "query", "create table T (n integer)")
	file := writeServeFile(t, "half.gapl", "subscribe t to T;\nbehavior { send(100 / t.n); }\n")
	first := p.startClient("register", "--format", "jsonl", file).expect("registered half")
	second := p.startClient("register", file).expect("registered half-2")
	p.client(0, "", "query", "insert into T values (2)")
	first.expect(`{"automaton":"half","time":"T","values":[50]}`).interrupt().exits(0)
	p.client(0, "", "query", "insert into T values (0)")
	second.expect("half-2  T  50", file+":2:21: ").exits(1)
	p.client(1, "behavior {", "register", "-").says("stdin:1:")

	p.client(0, "", "register", "--save", "--from-oldest", file).prints("").says("saved half")
	watch := p.startClient("watch", "--from-oldest", "--format", "csv", "half").expect("watching half", "half,T,50")
	p.client(0, "subscribe t to T; behavior { send(t.n); }", "register", "--save", "--name", "half", "-")
	p.client(0, "", "query", "insert into T values (4)")
	watch.expect("half,T,4")
	p.client(1, "", "unregister", "nothing", "half").says(`no automaton "nothing"`)
	watch.expect("hwcache: the automaton half has stopped").exits(1)

	p.client(0, "", "watch", "--from-oldest", "-n", "2", "--format", "jsonl", "T").prints(`{"timestamp":"T","n":2}` + "\n" + `{"timestamp":"T","n":0}` + "\n")
	p.client(1, "", "watch", "Flowz").says("did you mean Flows")
}

func TestStatusCommand(t *testing.T) {
	p := startServe(t, nil)
	client := p.dial()
	p.exec(client, "create table T (n integer)")
	p.save(client, "divider", "subscribe t to T; behavior { send(1 / t.n); }")
	p.exec(client, "insert into T values (1), (0), (1)")
	p.check(client.Drain(p.ctx))

	table := p.client(0, "", "status").stdout
	for _, want := range []string{`table +kind +rows +bytes`, `\nT +stream +3 `, `lag +lost +faults +ns/event`, `\ndivider +saved +3 +0 +0 +1 .*zero`} {
		if !regexp.MustCompile(want).MatchString(table) {
			t.Errorf("no %q in\n%s", want, table)
		}
	}
	seen := map[string]bool{}
	for line := range strings.Lines(p.client(0, "", "status", "--format", "jsonl").stdout) {
		var thing struct {
			Kind, Name   string
			Rows, Faults int
		}
		p.check(json.Unmarshal([]byte(line), &thing))
		seen[fmt.Sprint(thing)] = true
	}
	if !seen["{server  0 0}"] || !seen["{table T 3 0}"] || !seen["{automaton divider 0 1}"] || !seen["{client  0 0}"] {
		t.Errorf("got %v", seen)
	}
	p.client(2, "", "status", "--format", "csv")
}

func TestBackupAndRestoreCommands(t *testing.T) {
	p := startServe(t, nil)
	backup := filepath.Join(t.TempDir(), "copy")
	p.client(0, "", "query", "insert into Allowances (ipaddr, bytes) values ('192.0.2.1', 5)")
	p.client(0, "", "backup", backup).says(backup)
	p.client(0, "", "query", "update Allowances set bytes = 6")
	p.client(1, "", "restore", backup).says(p.printed["data"])
	p.terminate()
	p.client(1, "", "restore", writeServeFile(t, "junk", "not a backup")).says("cannot be restored")

	fresh := filepath.Join(t.TempDir(), "new")
	p.client(0, "", "restore", backup)
	p.client(0, "", "restore", "--data", fresh, backup)
	for _, folder := range []string{p.printed["data"], fresh} {
		startServe(t, nil, "--data", folder).client(0, "", "query", "--format", "csv", "select bytes from Allowances").prints("bytes\n5\n")
	}
}

func TestWatchPrintsChanges(t *testing.T) {
	p := startServe(t, nil)
	client := p.dial()
	p.exec(client, "create persistenttable P (k integer primary key, v varchar)")
	watch := p.startClient("watch", "--changes", "--format", "csv", "P").expect("watching P")
	p.exec(client, "insert into P values (1, 'a')")
	p.exec(client, "update P set v = 'b'")
	p.exec(client, "delete from P")
	watch.expect("timestamp,_change,k,v", "T,insert,1,a", "T,update,1,b", "T,delete,1,b").interrupt().exits(0)
	p.client(1, "", "watch", "--changes", "Flows").says("only a persistent table")
	p.client(1, "", "watch", "--changes", "select istream(k) from P").says("only a persistent table")
}
