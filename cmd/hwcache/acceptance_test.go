package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// TestAcceptance runs the acceptance checker on a binary built as users build it.
func TestAcceptance(t *testing.T) {
	python, check := testenv.Program(t, "python3"), testenv.Shared(t, "check")
	binary := testenv.Binary(t)
	for _, suite := range []string{"conformance", "captures", "streams", "exporters", "functions", "files", "analytics"} {
		t.Run(suite, func(t *testing.T) {
			t.Parallel()
			if out, err := exec.CommandContext(t.Context(), python, check, binary, testenv.Shared(t, suite)).CombinedOutput(); err != nil {
				t.Errorf("%v\n%s", err, out)
			}
		})
	}
}

// TestAllowancesOverAHousehold compares the allowance job's totals with TShark's counts for a real capture.
func TestAllowancesOverAHousehold(t *testing.T) {
	capture := testenv.Shared(t, "captures", "household.pcapng")
	automaton := readFile(t, testenv.Shared(t, "bench", "allowance.gapl"))

	t.Run("sent", func(t *testing.T) {
		var truth struct {
			BySource map[string][2]int `json:"by_saddr"` // packets and bytes
		}
		if err := json.Unmarshal([]byte(readFile(t, testenv.Shared(t, "captures", "household.truth.json"))), &truth); err != nil {
			t.Fatal(err)
		}
		sent := map[string]int{}
		for host, counts := range truth.BySource {
			sent[host] = counts[1]
		}
		checkAllowances(t, capture, strings.ReplaceAll(automaton, "daddr", "saddr"), sent)
	})

	t.Run("received", func(t *testing.T) {
		out, err := exec.Command(testenv.Program(t, "tshark"), "-n", "-r", capture, "-Y", "ip || ipv6", "-T", "fields",
			"-E", "occurrence=f", "-e", "ip.dst", "-e", "ip.len", "-e", "ipv6.dst", "-e", "ipv6.plen").Output()
		if err != nil {
			t.Fatal(err)
		}
		received := map[string]int{}
		for line := range strings.Lines(string(out)) {
			var host string
			var length int
			if _, err := fmt.Sscan(line, &host, &length); err != nil {
				t.Fatalf("%q: %v", line, err)
			}
			received[host] += length
			if strings.Contains(host, ":") {
				received[host] += 40 // IPv6's length field excludes the header.
			}
		}
		checkAllowances(t, capture, automaton, received)
	})
}

// checkAllowances gives every host the same allowance. It checks the totals, and
// that only the hosts that exceeded it raised events.
func checkAllowances(t *testing.T, capture, automaton string, want map[string]int) {
	const allowance = 100_000
	var script strings.Builder
	for host := range want {
		fmt.Fprintf(&script, "insert into Allowances values ('%s', %d);\n", host, allowance)
	}
	dir := t.TempDir()
	writeFile(t, filepath.Join(dir, "allowances.cql"), script.String())
	writeFile(t, filepath.Join(dir, "allowance.gapl"), automaton)

	out := hwcacheRun(t, dir, 0, nil, "allowances.cql", "allowance.gapl", capture, "-e", "select * from BWUsage")

	totals, lastEvents := map[any]string{}, map[any]string{}
	rows := valuesOf(t, out)
	events := max(len(rows)-len(want), 0)
	for _, event := range rows[:events] { // host, used, allowance
		lastEvents[event[0]] = fmt.Sprint(event[1])
	}
	for _, row := range rows[events:] { // timestamp, host, used
		totals[row[1]] = fmt.Sprint(row[2])
	}
	if events == 0 {
		t.Error("no host went over its allowance")
	}
	for host, bytes := range want {
		total, lastEvent := fmt.Sprint(bytes), ""
		if bytes > allowance {
			lastEvent = total
		}
		if totals[host] != total || lastEvents[host] != lastEvent {
			t.Errorf("%s: total %q and last event %q, want %q and %q", host, totals[host], lastEvents[host], total, lastEvent)
		}
	}
}
