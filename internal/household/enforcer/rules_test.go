package enforcer

import (
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/household"
	"github.com/hwcache/hwcache/internal/household/firewall"
	"github.com/hwcache/hwcache/internal/kernel/links"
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

	expect := func(want string) {
		t.Helper()
		wanted, err := readRules(t.Context(), c)
		must(err)
		lan, guests := links.Link{Interface: net.Interface{Name: "lan"}}, links.Link{Interface: net.Interface{Name: "guests"}}
		var got strings.Builder
		for _, rule := range wanted.on(router{metered: links.Links{lan}, lans: links.Links{lan, guests}}) {
			fmt.Fprintf(&got, "{%v %v %v %v %v}\n", rule.Name, rule.Members, rule.Rate, rule.AllOn, rule.Except)
		}
		if got.String() != want {
			t.Errorf("got\n%swant\n%s", &got, want)
		}
	}
	const restricted = `{02:00:00:00:00:aa [{02:00:00:00:00:aa []}] 0 [] []}
{10.0.0.1 [{ [10.0.0.1]}] 0 [] []}
{household [{ []}] 0 [lan guests] []}
{person:alice [{02:00:00:00:00:01 [10.0.0.1]} {02:00:00:00:00:02 [2001:db8::2]}] 500 [] []}
{person:nobody [{ []}] 0 [] []}
`
	expect(restricted)

	// The second device holds a bare copy of the default, and the last is not in Devices.
	must(c.ExecScript(t.Context(), cache.ScriptSpec{Source: `
		insert into Allowances values ('default', 0), ('02:00:00:00:00:bb', 5000);
		insert into Allowances (ipaddr, bytes, paused, inherited) values ('02:00:00:00:00:02', 0, 0, true);`}))
	must(household.Save(t.Context(), c))
	const withDefault = "{02:00:00:00:00:02 [{02:00:00:00:00:02 [2001:db8::2]}] 0 [] []}\n" + restricted +
		"{default [] 0 [lan] [{02:00:00:00:00:01 [10.0.0.1]} {02:00:00:00:00:aa []} {02:00:00:00:00:bb []}]}\n"
	expect(withDefault)

	// The released program takes the default out of Restrictions, and the rule must hold all the same.
	released, err := os.ReadFile("../testdata/release/household_allowances.gapl")
	must(err)
	must(c.Unregister(t.Context(), "household_restrictions"))
	_, err = c.Register(t.Context(), cache.AutomatonSpec{Name: "household_allowances", Source: string(released), Save: true})
	must(err)
	must(household.Save(t.Context(), c))
	expect(withDefault)
}

func TestMovedAdminPortsAreKept(t *testing.T) {
	root := t.TempDir()
	for name, text := range map[string]string{
		"etc/ssh/sshd_config":           "#Port 1\nport 2201\nListenAddress [::1]:2202\nListenAddress ::3\nListenAddress 10.0.0.1\nGatewayPorts 4\n",
		"etc/ssh/sshd_config.d/my.conf": "Port=2203\r\nPort 70000\n",
		"etc/config/dropbear":           "config dropbear\n\toption Port '2204'\n",
		"etc/config/uhttpd":             "\tlist listen_http '0.0.0.0:8001'\n\tlist listen_https\t[::]:8002\n#\tlist listen_http 5\n",
	} {
		path := filepath.Join(root, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(text), 0o600)); err != nil {
			t.Fatal(err)
		}
	}
	got := slices.DeleteFunc(keptPorts(root, []uint16{9000}), func(port uint16) bool { return slices.Contains(wellKnownPorts, port) })
	if want := []uint16{2201, 2202, 2203, 2204, 8001, 8002, 9000}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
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
