package household

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/internal/data/standard"
	"github.com/hwcache/hwcache/internal/testing/compat"
)

// People's queries, automata and dashboards rely on these tables, and their replacements on the programs' names.
func TestReleasedTables(t *testing.T) {
	h := startHome(t, "", noon)
	var facts []string
	for _, file := range Files() {
		facts = append(facts, "program "+file)
	}
	for _, status := range h.Status().Tables {
		table, _ := h.Table(status.Name)
		if _, isStandard := standard.Find(table.Name); isStandard || table.Name == "Timer" || table.Name == "UnannouncedDevices" || table.Name == "Ledger" ||
			slices.Contains([]string{"LineCounters", "ClockJumps", "HistoryImports", "HistorySaves", "HouseholdChanges"}, table.Name) {
			continue // the cache records the first two, and the others are the programs' own
		}
		facts = append(facts, fmt.Sprintf("%s persistent %v", table.Name, table.Persistent))
		for i := range table.Schema.Len() {
			column := table.Schema.Column(i)
			fact := fmt.Sprintf("%s column %02d %s %s", table.Name, i+1, column.Name, column.Type)
			if !column.Default.IsNull() {
				fact += fmt.Sprintf(" default %q", column.Default)
			}
			facts = append(facts, strings.TrimSpace(fact))
		}
	}
	compat.Hold(t, "testdata/released.txt", facts)
}
