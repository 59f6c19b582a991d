package model

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/household"
	"github.com/hwcache/hwcache/tuple"
)

// The connection is lost after each write in turn. Whatever the server then finishes, the change is whole or absent, and a repeat makes it once.
func TestAChangeThatIsCutShortIsNeverHalfDone(t *testing.T) {
	const state = `select (select count(*) from Devices where name = 'slate' and person = 'Ann'), (select count(*) from HouseholdRules where denied > now() and exempt > now()),
		(select sum(extra) from Allowances), (select count(*) from Allowances where paused > now())`
	for name, c := range map[string]struct {
		change func(context.Context, *Model) error
		want   string
	}{
		"a device": {func(ctx context.Context, m *Model) error {
			_, err := m.ChangeDevices(ctx, []string{"02:00:00:00:00:01"},
				DeviceChange{Guard: Guard{RequestID: "a"}, Name: new("slate"), Person: new("Ann"), Exempt: new(true), DenySeconds: new(60.0)})
			return err
		}, "[1 1 0 0]"},
		"two allowances": {func(ctx context.Context, m *Model) error {
			_, err := m.ChangeAllowance(ctx, "household", AllowanceChange{Guard: Guard{RequestID: "a"}, TopUp: new(int64(5)), PauseChange: PauseChange{Paused: new(true)}})
			return err
		}, "[0 0 10 2]"},
	} {
		t.Run(name, func(t *testing.T) {
			must := func(err error) {
				t.Helper()
				if err != nil {
					t.Fatal(err)
				}
			}
			for writes, done := 1, false; !done; writes++ {
				server, err := cache.Open(cache.Options{Clock: cache.NewManualClock(time.Date(2026, 3, 10, 12, 0, 0, 0, time.UTC)), Logger: slog.New(slog.DiscardHandler)})
				must(err)
				must(household.Install(t.Context(), server))
				_, err = server.Exec(t.Context(), "insert into Allowances (ipaddr, bytes, period, owner) values ('household', 9, 'month', ''), ('household #2', 9, 'day', 'household')")
				must(err)
				expect := func(wants ...string) {
					t.Helper()
					result, err := server.Exec(t.Context(), state)
					must(err)
					if got := fmt.Sprint(result.Rows.Values(0, nil)); got != wants[0] && got != wants[len(wants)-1] {
						t.Errorf("cut after %d writes: got %s, want one of %q", writes, got, wants)
					}
				}

				left, cut := writes, Local(server)
				cut.exec = func(ctx context.Context, cql string, params ...tuple.Value) (cache.Result, error) {
					result, err := server.Exec(ctx, cql, params...)
					if !strings.HasPrefix(strings.TrimSpace(cql), "select") {
						left--
					}
					if left == 0 {
						err = errors.New("the connection is lost")
					}
					return result, err
				}
				done = c.change(t.Context(), cut) == nil
				must(Local(server).finishChanges(t.Context(), "true"))
				expect("[0 0 0 0]", c.want)
				must(c.change(t.Context(), Local(server)))
				expect(c.want)
				must(server.Close())
			}
		})
	}
}
