package simulation

import (
	"os/exec"
	"path/filepath"
	"testing"
	"time"

	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

func samplePath(t *testing.T) string {
	return filepath.Join(testenv.Checkout(t), "examples", "household.pcapng.gz")
}

func TestTSharkFindsNothingWrong(t *testing.T) {
	const wrong = "_ws.malformed || _ws.expert.severity == error || tcp.analysis.lost_segment || tcp.analysis.retransmission"
	out, err := exec.CommandContext(t.Context(), testenv.Program(t, "tshark"), "-n", "-r", samplePath(t), "-Y", wrong,
		"-o", "ip.check_checksum:true", "-o", "tcp.check_checksum:true", "-o", "udp.check_checksum:true").Output()
	if err != nil || len(out) > 0 {
		t.Errorf("%v\n%.2000s", err, out)
	}
}

// seen is a sink that notes the text in each table.
type seen map[[2]string]bool

func (s seen) Insert(table string, rows *tuple.Batch) error {
	for row := range rows.Len() {
		for _, value := range rows.Values(row, nil) {
			s[[2]string{table, value.Text()}] = true
		}
	}
	return nil
}

func (seen) Advance(tuple.Time) error { return nil }
func (seen) Wants(table string) bool  { return table == "Neighbours" }

func TestEndlessTrafficFillsEveryTable(t *testing.T) {
	sink, start := seen{}, tuple.TimeOf(time.Date(2031, 7, 1, 23, 59, 30, 123456789, time.UTC))
	traffic := populators.NewTraffic(sink, populators.Options{})
	for p := range Packets(Options{Seed: 7, Start: start}) {
		if p.Time > start.Add(10*time.Minute) {
			break
		}
		if err := traffic.Add(p); err != nil {
			t.Fatal(err)
		}
	}
	if warnings := traffic.Stats().Warnings(); len(warnings) > 0 {
		t.Error(warnings)
	}
	want := [][2]string{{"Urls", films.name}, {"Urls", "/play/chess"}, {"Dns", storage.ipv6.String()}, {"Links", "02:00:00:00:00:19"}}
	for _, d := range Devices() {
		want = append(want, [2]string{"Leases", d.Name}, [2]string{"Flows", d.IPv4.String()}, [2]string{"Neighbours", d.IPv6.String()})
	}
	for _, cell := range want {
		if !sink[cell] {
			t.Errorf("%s lacks %s", cell[0], cell[1])
		}
	}
	if sink[[2]string{"Neighbours", films.ipv4.String()}] {
		t.Error("a remote address is a neighbour")
	}
}
