package doctor

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/tuple"
)

func (e *examination) checkServer(ctx context.Context) {
	if e.Client != nil {
		e.status, e.DialError = e.Client.Status(ctx)
	}
	if e.DialError != nil {
		e.Client = nil
		e.problem("server", "If it should be running, the end of its log says why it is not.", "%v", e.DialError)
		return
	}
	e.ok("server", "up for %v", e.status.Now.Sub(e.status.Started).Round(time.Second))
}

func (e *examination) table(name string) (clients.TableStatus, bool) {
	i := slices.IndexFunc(e.status.Tables, func(t clients.TableStatus) bool { return t.Name == name })
	if i < 0 {
		return clients.TableStatus{}, false
	}
	return e.status.Tables[i], true
}

// selectFrom returns the rows of a select from a table, or none if that is not in use: naming it might create it.
func (e *examination) selectFrom(ctx context.Context, check, table, query string) (rows [][]tuple.Value) {
	if _, ok := e.table(table); !ok {
		return nil
	}
	result, err := e.Client.Exec(ctx, query)
	if err != nil {
		e.note(check, "", "cannot read %s: %v", table, err)
		return nil
	}
	for row := range result.Rows.Len() {
		rows = append(rows, result.Rows.Values(row, nil))
	}
	return rows
}

func (e *examination) checkStorage() {
	if e.status.StorageError != "" {
		e.problem("storage", "Make room on the disk, or mend it. The server keeps trying, and until then a restart loses its latest counts.",
			"the server cannot save: %s", e.status.StorageError)
	}
	if e.Folder != "" {
		e.checkFolder()
	}
}

func (e *examination) checkClock() {
	const advice = "Set the clock, and keep it set with NTP. Allowances reset and history is filed by it."
	now := e.status.Now.UTC().Format(time.RFC3339)
	switch skew := time.Since(e.status.Now).Abs(); {
	case e.status.Now.Year() < earliestYear:
		e.problem("clock", advice, "the server's clock has not been set: it reads %s", now)
	case skew > largestSkew:
		e.problem("clock", advice, "the server's clock reads %s, which is %v from this machine's", now, skew.Round(time.Second))
	default:
		e.ok("clock", "%s", now)
	}
}

func (e *examination) checkWorkers() {
	const lighten = "Make it do less for each event, or unregister it. 'hwcache status' shows each one's time per event."
	workers, sound := slices.Concat(e.status.Automata, e.status.Queries), true
	for _, w := range workers {
		fault, _, _ := strings.Cut(w.LastFault, "\n")
		switch {
		case w.Stopped && !w.Saved:
			e.note("automata", "", "%s, which a client was running, stopped at a fault: %s", w.Name, fault)
		case w.Stopped:
			e.problem("automata", "Correct it and save it again, or unregister it.", "%s is not running: %s", w.Name, fault)
		case w.Faults > 0:
			e.problem("automata", "Correct it or the row that it failed on. Saving it again or a restart clears the count.",
				"%s has skipped events at a fault (%d), last at %s", w.Name, w.Faults, fault)
		case w.Lost > 0:
			e.problem("automata", lighten+" A larger --stream-bytes rides out longer bursts.",
				"%s fell so far behind that it missed events (%d)", w.Name, w.Lost)
		case w.Lag >= leastLag && float64(w.Lag) >= w.Rate*longestLag.Seconds():
			e.problem("automata", lighten, "%s is %d events behind", w.Name, w.Lag)
		default:
			continue
		}
		sound = false
	}
	if sound {
		e.ok("automata", "%d automata and continuous queries, none faulty or behind", len(workers))
	}
}

// checkLateRows says nothing unless a stream with a TIME column has turned rows away.
func (e *examination) checkLateRows() {
	for _, t := range e.status.Tables {
		if t.Late > 0 {
			e.note("time", "Set the clock of their source, or allow more with ALTER STREAM ... TIME ... LATENESS.",
				"%s has sent rows to %[1]s_late, since they came too late or too early (%d)", t.Name, t.Late)
		}
	}
}

func (e *examination) checkSources(ctx context.Context) {
	const addSource = "To count a network's traffic, start the server with --interface auto."
	flows, _ := e.table("Flows")
	household := slices.ContainsFunc(e.status.Automata, func(w clients.WorkerStatus) bool { return w.Name == "household_devices" })
	sourced := e.Setup != nil && (len(e.Setup.Interfaces) > 0 || e.Setup.Conntrack || e.Setup.NetFlow)
	switch {
	case flows.Inserted > 0 && household:
		e.ok("source", "%d rows of Flows so far", flows.Inserted)
	case flows.Inserted > 0:
		e.note("source", "For devices, history and allowances, start the server with --household.", "Flows has rows, but they are not charged to devices")
	case sourced && e.Setup.NetFlow:
		e.problem("source", "Point the exporter at the --netflow address, which is on loopback unless it names a host.", "no NetFlow has arrived")
	case sourced:
		e.note("source", "", "no traffic has been seen yet")
	case household:
		e.problem("source", addSource, "nothing has written to Flows")
	default:
		e.note("source", addSource, "nothing has written to Flows")
	}
}

// checkMeter passes on what the server has found itself.
func (e *examination) checkMeter(ctx context.Context) {
	for _, row := range e.selectFrom(ctx, "source", "MeterProblems", "select topic, advice, message from MeterProblems order by id") {
		e.problem(row[0].Text(), row[1].Text(), "%s", row[2].Text())
	}
}

func (e *examination) checkEnforcer(ctx context.Context) {
	for _, row := range e.selectFrom(ctx, "firewall", "Enforcer", "select mode, detail from Enforcer") {
		switch mode, detail := row[0].Text(), row[1].Text(); {
		case mode == "failed":
			e.problem("firewall", "The server must run on the router, with CAP_NET_ADMIN and a kernel that has nftables.", "nothing is being enforced: %s", detail)
		case mode == "dry-run":
			e.note("firewall", "To block and throttle, start the server with --enforce.", "allowances are counted, but not enforced")
		case detail != "":
			e.note("firewall", "", "%s", detail)
		default:
			e.ok("firewall", "enforcing")
		}
	}
}

func (e *examination) checkNotifiers(ctx context.Context) {
	for _, row := range e.selectFrom(ctx, "alerts", "Notifiers", "select name, lost, problem, gaps from Notifiers order by name") {
		switch name, lost, problem := row[0].Text(), row[1].Int(), row[2].Text(); {
		case problem != "":
			e.problem("alerts", "Check --"+name+" and what it leads to. If you no longer use it, delete its row from Notifiers.",
				"%s cannot deliver: %s", name, problem)
		case lost > 0:
			e.note("alerts", "The server's log says why.", "%s has lost alerts (%d)", name, lost)
		case row[3].Int() > 0:
			e.note("alerts", "", "%s may have lost sends in a crash (crashes: %d)", name, row[3].Int())
		default:
			e.ok("alerts", "%s has lost none", name)
		}
	}
}
