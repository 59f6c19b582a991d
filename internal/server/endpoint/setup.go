package endpoint

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
)

const setupName = "setup.json"

// A Setup is what a server was told to do on this machine. It leaves that in its
// data folder for doctor, which needs it most when the server has failed to start.
type Setup struct {
	Interfaces []string `json:"interfaces"`
	Conntrack  bool     `json:"conntrack"`
	NetFlow    bool     `json:"netflow"`
	Enforce    bool     `json:"enforce"`
	Network    string   `json:"network"` // its network namespace, as [Network] names it
}

// Network names this process's network namespace, or nothing on a system that has none.
func Network() string {
	name, _ := os.Readlink("/proc/self/ns/net")
	return name
}

// Write writes the setup to a data folder, unless it is there already.
func (s Setup) Write(folder string) error {
	text, _ := json.Marshal(s) // of strings and booleans
	path := filepath.Join(folder, setupName)
	if old, _ := os.ReadFile(path); bytes.Equal(old, text) {
		return nil
	}
	return os.WriteFile(path, text, 0o600)
}

// ReadSetup returns the setup in a data folder, or nil if there is none.
func ReadSetup(folder string) *Setup {
	text, err := os.ReadFile(filepath.Join(folder, setupName))
	if setup := new(Setup); err == nil && json.Unmarshal(text, setup) == nil {
		return setup
	}
	return nil
}
