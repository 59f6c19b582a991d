package main

import (
	"encoding/json"
	"errors"
	"flag"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/fleet/fleetlab"
	"github.com/hwcache/hwcache/internal/testing/testenv"
)

var writeFormat = flag.Bool("write-format", false, "have TestWriteFormat1 make its folder, which must not exist")

// TestWriteFormat1 made testdata/format1, and is the pattern for the folder of a later format.
func TestWriteFormat1(t *testing.T) {
	if !*writeFormat {
		t.Skip("its folder has been made")
	}
	t.Setenv("PATH", filepath.Dir(testenv.Binary(t))+string(os.PathListSeparator)+os.Getenv("PATH"))
	folder := shortTempDir(t)
	broker := (&fleetlab.Lab{Host: t}).StartBroker(testenv.Program(t, "nats-server"), "").URL
	hook := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusServiceUnavailable) }))
	defer hook.Close()

	p := startServe(t, nil, append(format1FleetFlags(broker), "--data", folder, "--household", "--webhook", hook.URL, "--notify-sends", "adder",
		"-c", format1Source("tables.cql"), "-c", format1Source("adder.gapl"))...)
	client := p.dial()
	writeEdges(p, client)
	stranded, err := os.ReadFile(format1Source("stranded.gapl"))
	p.check(err)
	p.exec(client, "insert into Totals values ('needed', 0)")
	p.save(client, "stranded", string(stranded)+"# not UTF-8: \xff\n")
	p.exec(client, "delete from Totals where name = 'needed'", "insert into Readings values ('porch', 21)", "insert into Readings values ('attic')")

	p.exec(client, "insert into Leases values ('"+tabletMAC+"', '192.168.1.20', 'tablet', 'add')",
		"insert into Networks values ('192.168.1.0/24')", "insert into Router values ('192.168.1.1')")
	p.do("household", "settings", "--time-zone", "Europe/London")
	p.do("device", "name", tabletMAC, "Kitchen")
	p.do("allowance", "set", "Kitchen", "2GB")
	p.download("192.168.1.20", "5368709120")
	sendPulse(t, broker, 12)
	p.eventually(client, "select total, (select count(*) from AllPulses), (select count(*) from Restrictions) from PulseTotal", "12 1 1")
	p.terminate()

	p = startServe(t, nil, "--data", folder)
	client = p.dial()
	p.exec(client, "insert into Totals values ('logged', 1)")
	answers, backup := describeStored(p, client), filepath.Join(t.TempDir(), "backup")
	p.check(client.Backup(p.ctx, backup))
	p.kill()

	p.check(os.Remove(p.printed["socket"]))
	p.check(filepath.WalkDir(folder, func(path string, _ fs.DirEntry, err error) error {
		if err == nil && strings.HasSuffix(path, ".lock") {
			err = os.Remove(path)
		}
		return err
	}))
	p.check(os.CopyFS(filepath.Join(format1, "data"), os.DirFS(folder)))
	copied, err := os.ReadFile(backup)
	p.check(err)
	text, err := json.MarshalIndent(answers, "", " ")
	p.check(errors.Join(err, os.WriteFile(filepath.Join(format1, "backup"), copied, 0o644),
		os.WriteFile(filepath.Join(format1, "answers.json"), append(text, '\n'), 0o644)))
}

func writeEdges(p *serveProcess, client *clients.Client) {
	for n := range edgeRows {
		for _, table := range []string{"Edges", "Past"} {
			_, err := client.Exec(p.ctx, "insert into "+table+" values (?, ?, ?, ?, ?, ?)", edgeRow(n)...)
			p.check(err)
		}
	}
	for i, table := range keyTables {
		for _, key := range edgeValues[i] {
			_, err := client.Exec(p.ctx, "insert into "+table+" values (?)", key)
			p.check(err)
		}
	}
}

func describeStored(p *serveProcess, client *clients.Client) (answers storedAnswers) {
	status, err := client.Status(p.ctx)
	p.check(err)
	defaultCapacity := p.number(client, "select capacity from hwcache.tables where name = 'Readings'")
	for _, table := range status.Tables {
		if table.Name == "Sys" {
			continue
		}
		definition, err := client.Table(p.ctx, table.Name)
		p.check(err)
		var columns []string
		for _, column := range definition.Schema.Columns() {
			columns = append(columns, "`"+column.Name+"`")
		}
		answer := p.answer(client, table.Name, strings.Join(columns, ", "))
		if !table.Persistent && table.Capacity != defaultCapacity {
			answer.Capacity = table.Capacity
		}
		answers.Tables = append(answers.Tables, answer)
	}
	answers.Written = time.Now().UTC()
	return answers
}
