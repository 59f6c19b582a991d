package household

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/gapl"
	"github.com/hwcache/hwcache/tuple"
)

// reportGaps raises an alert for each program that the user has saved in place of a shipped one,
// and that leaves some of its work undone. That happens when it was copied from an earlier release.
func reportGaps(ctx context.Context, c *cache.Cache) error {
	for _, saved := range c.Status().Automata {
		file := saved.Name + ".gapl"
		source, isHouseholds := Source(file)
		if !isHouseholds || saved.Stopped || saved.Source == source {
			continue
		}
		shipped, err := gapl.Compile(file, source, c)
		if err != nil {
			return err
		}
		var ignored []string
		for _, topic := range shipped.Topics() {
			if !slices.Contains(saved.Inputs, topic.Name) {
				ignored = append(ignored, topic.Name)
			}
		}
		if len(ignored) == 0 {
			continue
		}
		message := fmt.Sprintf("Your saved %[1]s runs in place of the shipped one, and ignores %[3]s. "+
			`Make your changes again in the output of "hwcache household source %[2]s" and save that, `+
			`or run "hwcache unregister %[1]s" and restart.`, saved.Name, file, strings.Join(ignored, ", "))
		if _, err := c.Exec(ctx, "insert into HouseholdProblems values (?, ?)", tuple.StringValue(file), tuple.StringValue(message)); err != nil {
			return err
		}
	}
	return nil
}
