package household

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/tuple"
)

func (h *home) running() (names []string) {
	status := h.Status()
	for _, w := range append(status.Automata, status.Queries...) {
		names = append(names, w.Name)
	}
	return names
}

func TestNothingRunsUnlessInstalled(t *testing.T) {
	h := newHome(t, noon)
	h.exec("alter table LineRate capacity 2 MiB")
	h.stop()
	h.open()
	if names := h.running(); names != nil {
		t.Errorf("%v came back", names)
	}
	h.expect("select count(*) from Devices", "2")
}

func TestAUsersVersionStays(t *testing.T) {
	h := newHome(t, noon)
	const free = "{ if (flow.sport != 443) onFlow(flow); }"
	source, _ := Source("household_devices.gapl")
	_, err := h.Register(t.Context(), cache.AutomatonSpec{
		Name: "household_devices", Source: strings.Replace(source, "onFlow(flow);", free, 1), Save: true,
	})
	h.must(err)
	h.exec("drop stream LineRate")
	h.exec("create stream LineRate as select istream(down * 8 as bits) from Traffic")

	h.restart(noon)
	h.flow(site, tabletIP, 1)
	h.exec("insert into Flows values (6, '%s', 80, '%s', 50000, 1, 2)", site, tabletIP)
	h.expect("select bits from LineRate", "16")

	h.exec("unregister household_devices")
	h.restart(noon)
	h.flow(site, tabletIP, 1)
	h.expect("select bits from LineRate", "8")
}

func TestAUsersProgramsCanReadTheShippedStreams(t *testing.T) {
	h := newHome(t, noon)
	h.exec("create stream Busy as select istream(macaddr) from DeviceRates where down > 5")
	_, err := h.Register(t.Context(), cache.AutomatonSpec{Name: "mine", Save: true,
		Source: "subscribe b to Busy; behavior { publish('UserEvents', 'mine', 'busy', b.macaddr); }"})
	h.must(err)
	h.restart(noon)
	h.flow(site, tabletIP, 6)
	h.ticks(1)
	h.expect("select logdata from UserEvents", tablet)
}

func TestAScriptsOwnTableIsRefused(t *testing.T) {
	h := &home{TB: t, clock: cache.NewManualClock(instant(t, noon))}
	h.open()
	defer h.stop()
	h.exec("create persistenttable BWUsage (ipaddr varchar primary key, bytes integer)")
	if err := Install(t.Context(), h.Cache); err == nil || !strings.Contains(err.Error(), "drop table BWUsage") {
		t.Error(err)
	}
}

func TestARivalIsWarnedOf(t *testing.T) {
	h := newHome(t, noon)
	_, err := h.Register(t.Context(), cache.AutomatonSpec{Name: "mine", Source: `subscribe f to Flows; associate u with BWUsage;
		behavior { insert(u, f.daddr, Sequence(f.daddr, f.nbytes)); }`})
	h.must(err)
	once, cancel := context.WithCancel(t.Context())
	cancel()
	h.must(WarnOfRivals(once, h.Cache))
	h.expect("select message contains 'mine' from Sys where message contains 'BWUsage'", "true")
}

// BenchmarkAccounting times a flow's way through all the shipped programs.
func BenchmarkAccounting(b *testing.B) {
	h := startHome(b, "", noon)
	h.exec("update Devices set person = 'Alice'")
	for _, who := range []string{tablet, "person:Alice", "household"} {
		h.allow(who, 2000*mb, "day")
	}
	flows := tuple.NewBatch(standard.Flows.Schema)
	for n := range 1000 {
		number, text := tuple.IntValue, tuple.StringValue
		h.must(flows.Append(0, number(6), text(fmt.Sprint("203.0.113.", n%250)), number(443), text(tabletIP), number(50000), number(1), number(1)))
	}
	for b.Loop() {
		_, err := h.Insert(b.Context(), standard.Flows.Name, flows)
		h.must(err)
		h.must(h.Drain(b.Context()))
	}
	b.ReportMetric(float64(b.N*flows.Len())/b.Elapsed().Seconds(), "flows/s")
	h.expectStatus("person:Alice", b.N*flows.Len(), "ok")
}

// BenchmarkIdleSecond times what the programs do each second with no traffic, in a usual home and at the limits.
func BenchmarkIdleSecond(b *testing.B) {
	for _, c := range []struct{ devices, addresses int }{{20, 3}, {510, 16}} {
		b.Run(fmt.Sprint("devices=", c.devices), func(b *testing.B) {
			h := startHome(b, "", noon)
			h.allow("default", 2000*mb, "day")
			for n := range c.addresses {
				h.insertEach("Neighbours", fmt.Sprintf("('%%s', '2001:db8:%x::%%s')", n), 0, c.devices)
			}
			h.expect("select count(*) from Addresses", fmt.Sprint(c.devices*c.addresses+2))
			for b.Loop() {
				h.ticks(1)
			}
		})
	}
}
