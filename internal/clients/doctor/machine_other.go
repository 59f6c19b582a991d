//go:build !linux

package doctor

import "context"

// Network returns nothing on this system, which has no network namespaces.
func Network() string { return "" }

func (e *examination) checkFolder() {
	e.note("storage", "", "the data folder's disk is checked only on Linux")
}

func (e *examination) checkMachine(context.Context) {
	e.note("interface", "", "interfaces and the firewall are checked only on Linux")
}
