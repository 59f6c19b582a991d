package cache

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

func TestTheManualStatesTheLimits(t *testing.T) {
	page, err := os.ReadFile("../docs/limits.md")
	if err != nil {
		t.Fatal(err)
	}
	figures := map[string]string{} // by how a row starts
	for line := range strings.Lines(strings.ReplaceAll(string(page), ",000", "000")) {
		if cells := strings.Split(line, " | "); len(cells) == 3 {
			figures[strings.TrimPrefix(cells[0], "| ")] = cells[1]
		}
	}
	for _, limit := range [][2]string{
		{"A stream's rows", fmt.Sprintf("%d MiB", defaultStreamBytes>>20)},
		{"A stream's rows", fmt.Sprintf("at least %d KiB", minStreamBytes>>10)},
		{"A persistent table's rows", fmt.Sprintf("%d MiB", defaultTableBytes>>20)},
		{"The events of a persistent table", fmt.Sprintf("%d MiB", eventRingBytes>>20)},
		{"An automaton's kept sends", fmt.Sprintf("%d MiB", sendRingBytes>>20)},
		{"An automaton's memory", fmt.Sprintf("%d MiB", defaultAutomatonBytes>>20)},
		{"What it sends and publishes for one event", fmt.Sprintf("%d KiB", pauseBytes>>10)},
		{"Descendants of one event in a circle of automata", fmt.Sprint(maxDescendants)},
		{"Rows that wait for an automaton or a query", fmt.Sprintf("%d MiB, then %d MiB", lagBytes>>20, maxBacklogBytes>>20)},
		{"Output that cannot be waited for: in one batch of a replay, or of a query in a circle", fmt.Sprintf("%d times", unawaitedFactor)},
		{"A query's memory", fmt.Sprintf("%d MiB", defaultQueryBytes>>20)},
		{"A snapshot query's time", fmt.Sprintf("%.0f seconds", defaultQueryTimeout.Seconds())},
		{"Tables", fmt.Sprint(maxTables)},
		{"Automata and continuous queries together", fmt.Sprint(maxWorkers)},
		{"Columns of a table", fmt.Sprint(maxColumns)},
		{"The name of a table, a column or an automaton", fmt.Sprintf("%d bytes", maxNameBytes)},
		{"How long windows wait for a populator", fmt.Sprintf("%.0f seconds", maxFeedDelay.Seconds())},
		{"How far a populator's row may be ahead of the clock", fmt.Sprintf("%.0f seconds", maxFeedLead.Seconds())},
		{"Failed automata and queries that `status` lists", fmt.Sprint(keptFailures)},
	} {
		if stated := " " + figures[limit[0]] + " "; !strings.Contains(strings.NewReplacer("(", " ", ")", " ").Replace(stated), " "+limit[1]+" ") {
			t.Errorf("%s: the manual has %q, and the code %q", limit[0], stated, limit[1])
		}
	}
}

// A gibibyte of rows is too much to gather in a test.
func TestNoOptionLetsAStatementGatherMoreThanAGibibyte(t *testing.T) {
	for size, want := range map[int64]string{1 << 30: "<nil>", 1<<30 + 1: "1073741825 bytes, and the limit is 1073741824"} {
		if err := checkGatheredBytes(size, 1<<40); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%d bytes: got %v", size, err)
		}
	}
}
