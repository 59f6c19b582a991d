package chaos

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"
)

// A harm spoils the content of a file at a place.
type harm func(data []byte, at int) []byte

func flipBit(data []byte, at int) []byte { data[at] ^= 0x10; return data }

func cutShort(data []byte, at int) []byte { return data[:at] }

// damage harms a file at a fraction of its length, and returns what it then holds.
func damage(t *testing.T, path string, how harm, fraction float64) string {
	data, err := os.ReadFile(path)
	must(t, err)
	data = how(data, int(fraction*float64(len(data))))
	must(t, os.WriteFile(path, data, 0o600))
	return string(data)
}

// lostCommits matches what a server says of a damaged log.
const lostCommits = `The last (\d+) of \d+ commits are lost`

// expectKept checks that the server has kept one damaged file, with this content, and has said where.
func (s *server) expectKept(content string) {
	s.t.Helper()
	kept, _ := filepath.Glob(filepath.Join(s.folder, "*.damaged-*"))
	if len(kept) != 1 || s.file(filepath.Base(kept[0])) != content || !strings.Contains(s.log(), kept[0]) {
		s.t.Errorf("%v is not the damaged file as it was\n%s", kept, s.log())
	}
}

func TestCommitsThatALogHasLostAreCounted(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct {
		how      harm
		fraction float64
	}{
		"header": {flipBit, 0}, "early bit": {flipBit, 0.1}, "last commit": {flipBit, 0.9999},
		"emptied": {cutShort, 0}, "halved": {cutShort, 0.5}, "last bytes": {cutShort, 0.9999},
	} {
		t.Run(name, func(t *testing.T) {
			s := startServer(t, newDisk(t, "16M").root) // On a slow disk, a checkpoint would come among the inserts.
			s.exec(createP)
			s.check(s.stop(syscall.SIGTERM))
			s = startServer(t, s.folder)
			for k := range 60 {
				s.exec(fmt.Sprintf("insert into P values (%d)", k))
			}
			s.kill()
			damaged := damage(t, filepath.Join(s.folder, "hwcache.db-wal"), test.how, test.fraction)

			s = startServer(t, s.folder)
			lost := sumOf(lostCommits, s.log())
			s.expect("select count(*), count(*) < 60 from P", fmt.Sprint(60-lost, " true"))
			s.expect("select count(*) from Sys where message contains 'commits are lost'", "1")
			s.expectKept(damaged)

			s.exec("insert into P values (100)")
			s.kill()
			s = startServer(t, s.folder)
			s.expect("select count(*) from P", fmt.Sprint(61-lost))
			s.expect("select count(*) from Sys where message contains 'damaged'", "0")
		})
	}
}

func TestALogThatIsDamagedJustAfterACheckpointLosesNothing(t *testing.T) {
	t.Parallel()
	s := startServer(t, t.TempDir())
	s.exec(createP)
	// Making the good copy checkpoints too, at a moment that may fall between two of the inserts below.
	s.eventually("the good copy", func() bool { return s.file("hwcache.db.good") != "" })
	rows := 0
	for before := s.file("hwcache.db"); s.file("hwcache.db") == before; rows++ {
		s.exec(fmt.Sprintf("insert into P values (%d)", rows))
	}
	s.kill()
	damaged := damage(t, filepath.Join(s.folder, "hwcache.db-wal"), flipBit, 0.5)
	s = startServer(t, s.folder)
	s.expect("select count(*) from P", fmt.Sprint(rows))
	s.expectKept(damaged)
}

func TestTheLogOfTheArchiveIsCheckedToo(t *testing.T) {
	t.Parallel()
	s := startServer(t, t.TempDir())
	s.exec("create table S (n integer) archived")
	for n := range 3 {
		s.exec(fmt.Sprintf("insert into S values (%d)", n))
		s.check(s.Backup(t.Context(), filepath.Join(t.TempDir(), "backup"))) // which saves first
	}
	s.kill()
	damaged := damage(t, filepath.Join(s.folder, "archive.db-wal"), flipBit, 0.9999)
	s = startServer(t, s.folder)
	s.expect("select n from S", "0; 1")
	s.expectKept(damaged)
	if !regexp.MustCompile(`The last 1 of 3 commits are lost: rows archived from \S+ up to `).MatchString(s.log()) {
		t.Error(s.log())
	}
}

func TestARestoreIsNoLossOfCommits(t *testing.T) {
	t.Parallel()
	s, backup := startServer(t, t.TempDir()), filepath.Join(t.TempDir(), "backup")
	s.exec(createP, "insert into P values (1)")
	s.check(s.Backup(t.Context(), backup))
	s.exec("insert into P values (2)")
	s.kill()
	must(t, run(hwcache(t), "restore", "--config", "off", "--data", s.folder, backup))
	s = startServer(t, s.folder)
	s.expect("select k from P", "1")
	s.expect("select count(*) from Sys where message contains 'lost'", "0")
}

// Whatever is done to whichever file, the rows that are left are the earliest, and the server says so if any are gone.
func TestChaosOfFiles(t *testing.T) {
	t.Parallel()
	files := []string{"hwcache.db-wal", "hwcache.db", "archive.db-wal", "archive.db", "hwcache.db-commits", "hwcache.db.good"}
	random, rounds, losses := rand.New(rand.NewPCG(*seed, 3000)), 0, 0
	for deadline := time.Now().Add(*length / 4); !t.Failed() && (rounds < len(files) || time.Now().Before(deadline)); rounds++ {
		file := files[rounds%len(files)]
		t.Run(file, func(t *testing.T) {
			s, written := startServer(t, t.TempDir()), int64(0)
			write := func() {
				for range 1 + random.IntN(60) {
					written++
					values := fmt.Sprintf(" values (%d, '%s')", written, strings.Repeat("x", random.IntN(2000)))
					s.exec("insert into T"+values, "insert into S"+values)
				}
				s.check(s.Backup(t.Context(), filepath.Join(t.TempDir(), "backup"))) // which saves the archive
			}
			s.exec("create persistent table T (k integer primary key, v varchar)", "create table S (k integer, v varchar) archived")
			write()
			s.check(s.stop(syscall.SIGTERM))
			s = startServer(t, s.folder)
			write()
			written++
			s.exec(fmt.Sprintf("insert into T values (%d, '')", written)) // The backup has emptied the log.
			s.kill()
			damage(t, filepath.Join(s.folder, file), []harm{flipBit, cutShort}[random.IntN(2)], random.Float64())

			s = startServer(t, s.folder)
			for table, want := range map[string]int64{"T": written, "S": written - 1} {
				result := s.exec("select count(*), coalesce(max(k), 0) from " + table)
				rows, last := result.Rows.Int(0, 0), result.Rows.Int(0, 1)
				kept, _ := filepath.Glob(filepath.Join(s.folder, "*.damaged-*"))
				told := result.Warnings != nil || strings.Contains(s.log(), "are lost") && kept != nil
				if rows > want || rows < want && !told || table == "T" && rows != last {
					t.Errorf("%s has %d of %d rows, up to %d\n%s", table, rows, want, last, s.log())
				}
				if rows < want {
					losses++
				}
			}
		})
	}
	t.Logf("%d damaged files, %d losses", rounds, losses)
	if losses == 0 {
		t.Error("no damage has lost a row, so the test has shown too little")
	}
}
