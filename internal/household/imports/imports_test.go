package imports

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"database/sql"
	"encoding/binary"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	_ "github.com/mattn/go-sqlite3"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

var tokyo = Household{Zone: time.FixedZone("Tokyo", 9*3600), Lines: []string{"wan0"}}

func expect(t *testing.T, name, content string, hints Hints, want ...string) {
	t.Helper()
	file, err := Read(name, []byte(content), tokyo, hints)
	if err != nil {
		t.Fatal(err)
	}
	if len(file.Notes) > 0 && file.Format != "vnStat" {
		t.Errorf("%s has the notes %q", name, file.Notes)
	}
	var got []string
	for _, r := range file.Rows {
		got = append(got, fmt.Sprint(r.Period, " ", r.Start.In(tokyo.Zone).Format("2006-01-02T15"), " ", r.MAC+r.Line+r.Person, " ", r.Down, " ", r.Up))
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("%s gives %q, want %q", name, got, want)
	}
}

// database writes nlbwmon's structs, with the padding of a machine that aligns 64-bit numbers to so many bytes.
// Each record is the MAC's last byte, and the bytes in and out.
func database(align int, date, kind, days uint32, records ...[3]uint64) string {
	pad := func(b []byte) []byte { return append(b, make([]byte, (align-len(b)%align)%align)...) }
	big := binary.BigEndian
	b := pad(big.AppendUint32(big.AppendUint32([]byte("nlbm"), uint32(len(records))), date))
	b = pad(big.AppendUint32(big.AppendUint64(pad(append(b, byte(kind))), 0), days))
	for _, r := range records {
		b = append(pad(append(b, 2, 6, 1, 187)), 2, 0, 0, 0, 0, byte(r[0]), 0, 0)
		b = append(b, make([]byte, 16)...)
		for _, n := range []uint64{3, 40, r[2], 50, r[1]} { // connections, and the packets and bytes out and in
			b = big.AppendUint64(b, n)
		}
	}
	return string(b)
}

func zipped(content string) string {
	var b bytes.Buffer
	w := gzip.NewWriter(&b)
	_, _ = w.Write([]byte(content)) // A buffer cannot fail.
	w.Close()
	return b.String()
}

func archive(namesAndContents ...string) string {
	var b bytes.Buffer
	w := tar.NewWriter(&b)
	for pair := range slices.Chunk(namesAndContents, 2) {
		_ = w.WriteHeader(&tar.Header{Name: pair[0], Size: int64(len(pair[1]))})
		_, _ = w.Write([]byte(pair[1]))
	}
	w.Close()
	return zipped(b.String())
}

var march = database(8, 20260301, 1, 1, [3]uint64{1, 100, 10}, [3]uint64{2, 5_000_000_000, 0}, [3]uint64{1, 20, 2})

const nlbwJSON = `{"columns":["mac","layer7","conns","rx_bytes","rx_pkts","tx_bytes","tx_pkts"],"data":[
	["02:00:00:00:00:01","HTTPS",1,100,1,10,1],["02:00:00:00:00:02",null,1,5000000000,1,0,0],["02:00:00:00:00:01","DNS",1,20,1,2,1]]}`

func TestEachFormOfNlbwmonGivesTheSameMonth(t *testing.T) {
	const csv = "mac\tconns\trx_bytes\trx_pkts\ttx_bytes\ttx_pkts\n02:00:00:00:00:01\t2\t120\t2\t12\t2\n02:00:00:00:00:02\t1\t5000000000\t1\t0\t0\n"
	for name, content := range map[string]string{
		"database": march, "packed": zipped(march), "backup": archive("etc/config/nlbwmon", "config", "./20260301.db.gz", zipped(march)),
		"32-bit x86":      database(4, 20260301, 1, 1, [3]uint64{1, 120, 12}, [3]uint64{2, 5_000_000_000, 0}),
		"2026-03-01.json": nlbwJSON, "/backups/20250101/nlbw_20260301.csv": csv, "2026_03_01.csv": "\ufeff" + strings.ToUpper(strings.ReplaceAll(csv, "\t", ";")),
	} {
		expect(t, name, content, Hints{}, "month 2026-03-01T00 02:00:00:00:00:01 120 12", "month 2026-03-01T00 02:00:00:00:00:02 5000000000 0")
	}
	expect(t, "daily", database(8, 20260305, 2, 1, [3]uint64{1, 7, 0}), Hints{}, "day 2026-03-05T00 02:00:00:00:00:01 7 0")
	expect(t, "0.db", database(8, 0, 1, 15, [3]uint64{1, 7, 0}), Hints{Date: "2026-03-15"}, "month 2026-03-15T00 02:00:00:00:00:01 7 0")
}

func TestWhatVnStatPrints(t *testing.T) {
	folder := t.TempDir()
	config := filepath.Join(folder, "config")
	if err := os.WriteFile(config, fmt.Appendf(nil, "DatabaseDir %q\n", folder), 0o600); err != nil {
		t.Fatal(err)
	}
	run := func(program string, args ...string) string {
		command := exec.CommandContext(t.Context(), testenv.Program(t, program), append([]string{"--config", config}, args...)...)
		command.Env = []string{"TZ=JST-9"}
		printed, err := command.Output()
		if err != nil {
			t.Fatal(program, err, string(printed))
		}
		return string(printed)
	}
	run("vnstatd", "--initdb")
	run("vnstat", "--add", "--force", "-i", "br-lan")
	run("vnstat", "--add", "--force", "-i", "wan0")
	db, err := sql.Open("sqlite3", filepath.Join(folder, "vnstat.db"))
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.ExecContext(t.Context(), `
		insert into hour (interface, date, rx, tx) values (2, '2026-03-05 21:00:00', 30, 3);
		insert into day (interface, date, rx, tx) values (2, '2026-03-05', 400, 40), (1, '2026-03-05', 1, 1);
		insert into top (interface, date, rx, tx) values (2, '2026-03-05', 400, 40), (2, '2025-12-24', 900, 9);
		insert into month (interface, date, rx, tx) values (2, '2026-03-01', 5000000000, 500)`); err != nil {
		t.Fatal(err)
	}
	printed := run("vnstat", "--json")
	expect(t, "vnstat", printed, Hints{},
		"day 2025-12-24T00 wan0 900 9", "day 2026-03-05T00 wan0 400 40", "hour 2026-03-05T21 wan0 30 3", "month 2026-03-01T00 wan0 5000000000 500")
	expect(t, "vnstat", printed, Hints{Line: "br-lan"}, "day 2026-03-05T00 wan0 1 1")
}

const vnStat1 = `{"vnstatversion":"1.18","jsonversion":"1","interfaces":[{"id":"eth1","traffic":{
	"days":[{"id":0,"date":{"year":2026,"month":3,"day":5},"rx":2,"tx":1}],"hours":[{"id":21,"date":{"year":2026,"month":3,"day":5},"rx":1,"tx":0}]}}]}`

func TestVnStat1CountsInKiB(t *testing.T) {
	expect(t, "old", vnStat1, Hints{}, "day 2026-03-05T00 wan0 2048 1024", "hour 2026-03-05T21 wan0 1024 0")
}

const firstExport = "timestamp,start,device,person,macaddr,down,up\n2026-03-09T00:00:00Z,2026-03-01T00:00:00Z,tablet,Al,02-00-00-00-00-0A,5,1\n"

func TestAnExportOfTheFirstRelease(t *testing.T) {
	expect(t, "one day", firstExport, Hints{Per: "day"}, "day 2026-03-01T00 02:00:00:00:00:0aAl 5 1")
	expect(t, "two days", firstExport+"2026-03-09T00:00:00Z,2026-03-02T00:00:00Z,,,,6,2\n", Hints{},
		"day 2026-03-01T00 02:00:00:00:00:0aAl 5 1", "day 2026-03-02T00  6 2")
}

func TestAWrongFileIsRefusedWithItsCause(t *testing.T) {
	const export = "start,macaddr,down,up,kind,period\n2026-03-01,"
	for want, content := range map[string]string{
		"not a file of nlbwmon's":      "a,b\n1,2\n",
		"damaged or cut short":         march[:len(march)-1],
		"cannot unpack":                zipped(march)[:30],
		"limit of 16 MiB":              zipped(strings.Repeat(" ", MaxFileBytes+1)),
		"periods of 14 days":           database(8, 20260301, 2, 14),
		"2026-02-30 is not a date":     database(8, 20260230, 1, 1),
		"cannot be true":               database(8, 20260301, 1, 1, [3]uint64{1, 1 << 63, 0}, [3]uint64{1, 1 << 63, 0}),
		"none of nlbwmon's databases":  archive("notes", "x"),
		"two databases for 20260301":   archive("20260301.db", march, "20260301.db.gz", zipped(march)),
		"with --date":                  nlbwJSON,
		"with -g mac":                  "ip,rx_bytes,tx_bytes\n10.0.0.1,1,1\n",
		`row 1: "x" is not a MAC`:      "mac,rx_bytes,tx_bytes\nx,1,1\n",
		"'vnstat --json' instead":      "SQLite format 3\x00",
		"line 2: unexpected end":       vnStat1[:len(vnStat1)-3],
		"Internet: a, b":               `{"jsonversion":"2","interfaces":[{"name":"a"},{"name":"b"}]}`,
		"with --per":                   firstExport,
		"by device or by line":         export + ",1,1,person,day\n",
		"neither a MAC nor an address": export + "line:x,1,1,device,day\n",
		"-1 bytes down":                export + ",-1,1,device,day\n",
		"row 2 is for the same":        export + ",1,1,device,day\n2026-03-01,,1,1,device,day\n",
	} {
		if _, err := Read("file", []byte(content), tokyo, Hints{}); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "file") {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{march, archive("20260301.db", march), nlbwJSON, vnStat1, firstExport} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, content []byte) {
		file, err := Read("20260301", content, tokyo, Hints{Per: "day"})
		if err == nil && slices.ContainsFunc(file.Rows, func(r Row) bool { return r.Down < 0 || r.Up < 0 || r.Period == "" }) {
			t.Errorf("it has accepted %v", file.Rows)
		}
	})
}
