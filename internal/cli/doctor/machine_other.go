//go:build !linux

package doctor

import "context"

func (e *examination) checkFolder() {
	e.note("storage", "", "the data folder's disk is checked only on Linux")
}

func (e *examination) checkMachine(context.Context) {
	e.note("interface", "", "interfaces and the firewall are checked only on Linux")
}
