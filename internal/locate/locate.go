// Package locate says where a server keeps its things, and finds it for a client.
//
// A server takes its config file and data folder from [Machine.Setup]. A client asks
// [Target.Dial], which looks in the same places. Everything is safe for concurrent use.
package locate

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hwcache/hwcache/internal/settings"
)

// The files of a data folder that clients read.
const (
	SocketName     = "hwcache.sock"
	ReadTokenName  = "read.token"
	AdminTokenName = "admin.token"
)

// Where a server listens unless told otherwise.
const (
	DefaultRPC  = "127.0.0.1:7987"
	DefaultHTTP = "127.0.0.1:8987"
)

// The places of a server that is a service of the system.
const (
	SystemConfig = "/etc/hwcache/hwcache.toml"
	SystemFolder = "/var/lib/hwcache"
)

// Places are where a server's config file and data folder are, unless it is told otherwise.
type Places struct{ Config, Folder string }

// A Machine has places for this user's server and for the system's. For root they are the same.
type Machine struct{ User, System Places }

// ThisMachine follows the XDG Base Directory Specification.
func ThisMachine() Machine {
	system := Places{SystemConfig, SystemFolder}
	user := system
	if home, err := os.UserHomeDir(); err == nil && os.Geteuid() != 0 {
		user = Places{filepath.Join(home, ".config/hwcache/hwcache.toml"), filepath.Join(home, ".local/state/hwcache")}
	}
	if folder := os.Getenv("XDG_CONFIG_HOME"); filepath.IsAbs(folder) {
		user.Config = filepath.Join(folder, "hwcache/hwcache.toml")
	}
	if folder := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(folder) {
		user.Folder = filepath.Join(folder, "hwcache")
	}
	return Machine{user, system}
}

// A Setup is a server's config file, and the data folder that it has unless given --data.
type Setup struct {
	File   settings.File
	Folder string
}

// Setup reads the config file that is named, by a flag or else by the environment.
// With none named it reads the user's, if there is one. "off" names no file.
func (m Machine) Setup(config string) (Setup, error) {
	switch config = cmp.Or(config, os.Getenv("HWCACHE_CONFIG")); config {
	case "":
		return m.User.setup(false)
	case "off":
		return newSetup(settings.File{}, m.User.Folder), nil
	case m.System.Config: // whichever user the service runs as
		return m.System.setup(true)
	default:
		return Places{config, m.User.Folder}.setup(true)
	}
}

func (p Places) setup(required bool) (Setup, error) {
	file, err := settings.ReadFile(p.Config)
	if !required && errors.Is(err, fs.ErrNotExist) {
		err = nil
	}
	return newSetup(file, p.Folder), err
}

func newSetup(file settings.File, defaultFolder string) Setup {
	return Setup{file, cmp.Or(os.Getenv("HWCACHE_DATA"), file.Resolve(file.Text("data")), defaultFolder)}
}
