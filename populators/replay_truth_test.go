package populators_test

import (
	"bytes"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

// A truth is what TShark finds in a capture.
type truth struct {
	Packets  int64            `json:"ip_packets"`
	Bytes    int64            `json:"ip_bytes"`
	BySource map[string][]any `json:"by_saddr"`
	Flows    [][]any
	HTTP     [][]any
	SNI      []string
	DNS      [][]any
	Leases   [][]any
	Links    map[string]struct {
		Npkts, Nretries int64
		Weakest         float64 `json:"rssi_min"`
		Strongest       float64 `json:"rssi_max"`
	}
	NetFlow *struct{ Npkts, Nbytes int64 }
}

func TestPublicCapturesMatchTShark(t *testing.T) {
	files, err := filepath.Glob(filepath.Join(testenv.Shared(t, "captures"), "*.pcap*"))
	if err != nil || len(files) == 0 {
		t.Fatalf("no captures: %v", err)
	}
	for _, path := range files {
		name, _, _ := strings.Cut(filepath.Base(path), ".")
		t.Run(name, func(t *testing.T) {
			file, want := readAll(t, path), truth{}
			answers := json.NewDecoder(bytes.NewReader(readAll(t, filepath.Join(filepath.Dir(path), name+".truth.json"))))
			answers.UseNumber()
			if err := answers.Decode(&want); err != nil {
				t.Fatal(err)
			}
			sink := newTape(t, "Packets", "FlowStarts", "Neighbours")
			stats, err := replayFiles(t, sink, populators.Options{}, file)
			if err != nil {
				t.Fatal(err)
			}
			t.Log(stats.Warnings())
			want.checkFlows(t, sink)
			want.checkLinks(t, sink)
			if name != "household-snap96" { // its truth has only the counts
				want.checkNames(t, sink)
			}
			if want.NetFlow != nil {
				sink := newTape(t)
				if _, err := replayFiles(t, sink, populators.Options{NetFlow: true}, file); err != nil {
					t.Fatal(err)
				}
				expectLines(t, "exported", sink.sums("Flows", "", "npkts nbytes"), joined([]int64{want.NetFlow.Npkts, want.NetFlow.Nbytes}))
			}
		})
	}
}

func readAll(tb testing.TB, path string) []byte {
	tb.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		tb.Fatal(err)
	}
	return data
}

func sortedLines(rows [][]any) (lines []string) {
	for _, row := range rows {
		lines = append(lines, joined(row))
	}
	slices.Sort(lines)
	return lines
}

func (want truth) checkFlows(t *testing.T, sink *tape) {
	var totals, sources [][]any
	if want.Packets > 0 {
		totals = [][]any{{want.Packets, want.Bytes}}
	}
	for address, counts := range want.BySource {
		sources = append(sources, append([]any{address}, counts...))
	}
	const flow = "proto saddr sport daddr dport"
	expectLines(t, "totals", sink.sums("Flows", "", "npkts nbytes"), sortedLines(totals)...)
	expectLines(t, "by source", sink.sums("Flows", "saddr", "npkts nbytes"), sortedLines(sources)...)
	expectLines(t, "Packets against Flows", sink.sums("Packets", flow, "len"), sink.sums("Flows", flow, "nbytes")...)
	expectLines(t, "FlowStarts against Flows", sink.sums("FlowStarts", flow, ""), sink.sums("Flows", flow, "")...)
	if want.Flows != nil {
		expectLines(t, "flows", sink.sums("Flows", flow, "npkts nbytes"), sortedLines(want.Flows)...)
	}
}

func (want truth) checkNames(t *testing.T, sink *tape) {
	var requests, hellos []string
	for _, line := range sink.sums("Urls", "host uri", "cnt") {
		if host, _, noURI := strings.Cut(line, "  "); noURI {
			hellos = append(hellos, host)
		} else {
			requests = append(requests, line)
		}
	}
	leases := map[string]string{}
	sink.each("Leases", "macaddr ipaddr hostname", func(row []tuple.Value) { leases[row[0].Text()] = joined(row) })

	expectLines(t, "requests", requests, sortedLines(want.HTTP)...)
	expectLines(t, "server names", hellos, want.SNI...)
	expectLines(t, "answers", sink.sums("Dns", "name ipaddr", ""), sortedLines(want.DNS)...)
	expectLines(t, "leases", slices.Sorted(maps.Values(leases)), sortedLines(want.Leases)...)
}

func (want truth) checkLinks(t *testing.T, sink *tape) {
	var links [][]any
	for mac, link := range want.Links {
		links = append(links, []any{mac, link.Npkts, link.Nretries})
	}
	expectLines(t, "links", sink.sums("Links", "macaddr", "npkts nretries"), sortedLines(links)...)
	heard := map[string]bool{}
	sink.each("Links", "macaddr rssi", func(row []tuple.Value) {
		if link, rssi := want.Links[row[0].Text()], row[1].Real(); rssi != 0 {
			heard[row[0].Text()] = true
			if rssi < link.Weakest || rssi > link.Strongest {
				t.Errorf("%v is outside %+v", row, link)
			}
		}
	})
	for mac, link := range want.Links {
		if link.Weakest != 0 && !heard[mac] {
			t.Errorf("%s has no signal", mac)
		}
	}
}
