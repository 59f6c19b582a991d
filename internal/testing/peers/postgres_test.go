package peers

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// startPostgres runs a real PostgreSQL with its default settings, and returns its address.
func startPostgres(b *testing.B) string {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb") // Debian keeps it off PATH.
	if found == nil {
		testenv.Missing(b, "PostgreSQL's server is not installed")
	}
	folder, err := os.MkdirTemp("", "postgres") // b.TempDir is closed to other users
	must(b, err)
	b.Cleanup(func() { os.RemoveAll(folder) })
	attributes := new(syscall.SysProcAttr)
	if os.Geteuid() == 0 { // It refuses to run as root.
		nobody, err := user.Lookup("nobody")
		must(b, err)
		uid, _ := strconv.Atoi(nobody.Uid)
		gid, _ := strconv.Atoi(nobody.Gid)
		must(b, os.Chown(folder, uid, gid))
		attributes.Credential = &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
	}
	run := func(program string, arguments ...string) {
		command := exec.Command(filepath.Join(filepath.Dir(found[0]), program), append(arguments, "-D", folder)...)
		command.Dir, command.SysProcAttr = folder, attributes
		if printed, err := command.CombinedOutput(); err != nil {
			b.Fatalf("%s: %v\n%s", command, err, printed)
		}
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	must(b, err)
	free.Close()
	run("initdb", "--no-sync", "--auth", "trust", "--username", "postgres", "--encoding", "UTF8", "--locale", "C")
	run("pg_ctl", "start", "--log", filepath.Join(folder, "log"), "-o", fmt.Sprintf("-h 127.0.0.1 -k '' -p %d", free.Addr().(*net.TCPAddr).Port))
	b.Cleanup(func() { run("pg_ctl", "stop", "--mode", "immediate") })
	return free.Addr().String()
}

// BenchmarkPsql times psql, from start to exit, as it selects a million rows with a column of each type and prints them as CSV.
func BenchmarkPsql(b *testing.B) {
	const count = 1_000_000
	program, server := testenv.Program(b, "psql"), startHwcache(b, "--postgres", "0")
	ours, theirs := server.addresses["postgres"], startPostgres(b)
	psql := func(address, sql string, input io.Reader) string {
		command := exec.Command(program, "--no-psqlrc", "--csv", "-c", sql, "postgres://postgres@"+address+"/postgres?sslmode=disable")
		printed, failure := sha256.New(), new(strings.Builder)
		command.Env, command.Stdin, command.Stdout, command.Stderr = []string{"PGPASSWORD=" + server.token, "PGTZ=UTC"}, input, printed, failure
		if err := command.Run(); err != nil || failure.Len() > 0 {
			b.Fatalf("%s: %v\n%s", sql, err, failure)
		}
		return fmt.Sprintf("%x", printed.Sum(nil))
	}

	const create = "create table readings (taken timestamptz, sensor text, n bigint, celsius float8, calibrated boolean)"
	psql(ours, create+" capacity 128 MiB", nil)
	psql(theirs, create, nil)
	for half := range 2 {
		var data []byte
		for i := half * count / 2; i < (half+1)*count/2; i++ {
			data = fmt.Appendf(data, "2026-01-05 10:%02d:%02d.%03d+00\tsensor-%d\t%d\t%d.%02d\t%t\n", i/60_000, i/1000%60, i%1000, i%500, i*7919, i%40, i%97, i%3 == 0)
		}
		psql(ours, "copy readings from stdin", bytes.NewReader(data))
		psql(theirs, "copy readings from stdin", bytes.NewReader(data))
	}
	psql(theirs, "vacuum freeze analyze readings", nil)

	const query = "select taken, sensor, n, celsius, calibrated from readings"
	var got, want string
	alternate(b, count, "row", "postgres", func() { got = psql(ours, query, nil) }, func() { want = psql(theirs, query, nil) })
	if got != want {
		b.Error("the two servers' rows differ")
	}
}
