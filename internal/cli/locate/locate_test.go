package locate

import (
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/server/endpoint"
	"github.com/hwcache/hwcache/rpc"
)

// machineIn returns a machine whose standard paths are all in a new folder, with the given config files.
func machineIn(t *testing.T, userConfig, systemConfig string) (m Machine, root string) {
	for _, name := range []string{"SERVER", "CONFIG", "DATA", "TOKEN", "TOKEN_FILE"} {
		t.Setenv("HWCACHE_"+name, "")
	}
	root = t.TempDir()
	m = Machine{Places{root + "/user.toml", root + "/user"}, Places{root + "/system.toml", root + "/system"}}
	for path, text := range map[string]string{m.User.Config: userConfig, m.System.Config: systemConfig} {
		if text != "" {
			must(t, os.WriteFile(path, []byte(text), 0o600))
		}
	}
	return m, root
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serve starts a server on a new cache, and returns its address.
func serve(t *testing.T, network, address string) string {
	c, err := cache.Open(cache.Options{})
	must(t, err)
	listener, err := net.Listen(network, address)
	must(t, err)
	server := rpc.NewServer(c, rpc.Options{ReadToken: "a token that reads", AdminToken: "a token that does all"})
	go func() { _ = server.ServeRPC(listener) }()
	t.Cleanup(func() { must(t, errors.Join(server.Close(), c.Close())) })
	return listener.Addr().String()
}

func TestWhereClientsLook(t *testing.T) {
	for _, c := range []struct{ user, system, data, config, want string }{
		{want: "user system"},
		{user: `data = "mine"`, system: `data = "flash"`, want: "mine flash"},
		{user: `data = "system"`, want: "system"},
		{system: "not TOML", want: "user system"},
		{user: `data = "mine"`, data: "given", want: "given"},
		{user: `data = "mine"`, config: "off", want: "user"},
		{system: `listen = "off"`, config: "system.toml", want: "system"},
	} {
		m, root := machineIn(t, c.user, c.system)
		t.Setenv("HWCACHE_DATA", c.data)
		target := Target{Machine: m, Config: strings.Replace(c.config, "system", root+"/system", 1)}
		if got := strings.ReplaceAll(strings.Join(target.Folders(), " "), root+"/", ""); got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

func TestASystemServiceIsFound(t *testing.T) {
	m, root := machineIn(t, "", `data = "s"`)
	target := Target{Machine: m}
	if _, err := target.Dial(t.Context()); !strings.Contains(fmt.Sprint(err), "no server is running in "+root+"/user or "+root+"/s:") {
		t.Errorf("with no server: %v", err)
	}
	must(t, os.Mkdir(root+"/s", 0o700))
	serve(t, "unix", root+"/s/"+endpoint.SocketName)
	client, err := target.Dial(t.Context())
	must(t, err)
	defer client.Close()
	if got := target.ServedFolder(t.Context()); got != root+"/s" {
		t.Errorf("its folder is %q", got)
	}
}

func TestAnotherUserDialsTheConfiguredAddress(t *testing.T) {
	m, _ := machineIn(t, "", fmt.Sprintf("listen = %q", serve(t, "tcp", "127.0.0.1:0")))
	setup, err := m.Setup(m.System.Config)
	must(t, err)
	if _, err := (Target{}).dialWithToken(t.Context(), setup, fs.ErrPermission); !strings.Contains(fmt.Sprint(err), "--token-file") {
		t.Errorf("with no token: %v", err)
	}
	t.Setenv("HWCACHE_TOKEN", "a token that reads")
	client, err := Target{}.dialWithToken(t.Context(), setup, fs.ErrPermission)
	must(t, err)
	must(t, client.Close())
}
