package enforcer

import (
	"fmt"
	"log/slog"
	"net"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/clients"
	"github.com/hwcache/hwcache/internal/clients/firewall"
	"github.com/hwcache/hwcache/internal/household"
	"github.com/hwcache/hwcache/rpc"
)

func TestRulesFollowTheTables(t *testing.T) {
	must := func(err error) {
		t.Helper()
		if err != nil {
			t.Fatal(err)
		}
	}
	c, err := cache.Open(cache.Options{Logger: slog.New(slog.DiscardHandler)})
	must(err)
	defer c.Close()
	must(household.Install(t.Context(), c))
	must(c.ExecScript(t.Context(), cache.ScriptSpec{Source: `
		insert into Neighbours values ('02:00:00:00:00:01', '10.0.0.1'), ('02:00:00:00:00:02', '2001:db8::2');
		insert into Allowances values ('person:Alice', 0, 'day', 'throttle', 500), ('person:Nobody', 0), ('10.0.0.1', 0), ('household', 0);`}))
	must(c.Drain(t.Context()))
	must(c.ExecScript(t.Context(), cache.ScriptSpec{Source: `update Devices set person = 'ALICE'; insert into Devices values ('02:00:00:00:00:AA', 'deny');`}))
	must(household.Save(t.Context(), c))

	const token = "0123456789abcdef"
	server := rpc.NewServer(c, rpc.Options{AdminToken: token})
	defer server.Close()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(err)
	go func() { _ = server.ServeRPC(listener) }()
	client, err := clients.Dial(t.Context(), listener.Addr().String(), clients.Options{Token: token})
	must(err)
	defer client.Close()

	_, rules, err := readRules(t.Context(), client)
	must(err)
	var got strings.Builder
	for _, rule := range rules {
		fmt.Fprintln(&got, rule)
	}
	const want = `{02:00:00:00:00:aa [{02:00:00:00:00:aa []}] false 0}
{10.0.0.1 [{ [10.0.0.1]}] false 0}
{household [{ []}] true 0}
{person:alice [{02:00:00:00:00:01 [10.0.0.1]} {02:00:00:00:00:02 [2001:db8::2]}] false 500}
{person:nobody [{ []}] false 0}
`
	if got.String() != want {
		t.Errorf("got\n%swant\n%s", &got, want)
	}
}

func TestTheMostDevicesFitTheFirewall(t *testing.T) {
	rules := make([]firewall.Rule, 512)
	for i := range rules {
		var member firewall.Member
		for n := range 16 {
			identify(&member, fmt.Sprintf("2001:db8::%x:%x", i, n))
		}
		rules[i].Members = []firewall.Member{member}
	}
	rules, warning := fit(rules)
	if kept := rules[1].Members[0].Addresses; len(kept) != 6 || kept[0].String() != "2001:db8::1:0" || !strings.Contains(warning, "newest 6") {
		t.Errorf("kept %v: %q", kept, warning)
	}
}
