// Package locate says where a server keeps its config file and data folder, and finds the server for a client.
//
// A server gets them from [Machine.Setup]. A client calls [Target.Dial], which
// looks in the same places. Everything is safe for concurrent use.
package locate

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/hwcache/hwcache/internal/cli/settings"
)

// The default paths of a server that runs as a system service.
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

// Setup reads the config file that the argument names, or else the environment. If neither
// names one it reads the user's, if that exists. The name "off" means no file.
func (m Machine) Setup(config string) (Setup, error) {
	config = cmp.Or(config, os.Getenv("HWCACHE_CONFIG"))
	switch config {
	case "":
		return m.User.setup(false)
	case "off":
		return newSetup(settings.File{}, m.User.Folder), nil
	case m.System.Config: // use the system's data folder, whichever user the service runs as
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
