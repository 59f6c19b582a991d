// Package doctor explains why a server's numbers are empty or low.
// [Find] looks for the server, and [Examine] checks it.
//
// It only reads: the server's status and tables, and on Linux this machine's
// interfaces, routes, firewall and disks.
package doctor

import (
	"context"
	"fmt"

	"github.com/hwcache/hwcache/clients"
)

// A Verdict says how a check came out.
type Verdict string

// The verdicts.
const (
	OK      Verdict = "ok"
	Note    Verdict = "note" // worth knowing, or it could not be checked
	Problem Verdict = "problem"
)

// A Finding is the outcome of a check.
type Finding struct {
	Verdict Verdict `json:"verdict"`
	Check   string  `json:"check"`
	Text    string  `json:"text"`
	Advice  string  `json:"advice,omitempty"` // what to do; every problem has some
}

// A Setup is what a server was told to do on this machine.
type Setup struct {
	Interfaces []string `json:"interfaces"`
	Conntrack  bool     `json:"conntrack"`
	NetFlow    bool     `json:"netflow"`
	Enforce    bool     `json:"enforce"`
	Network    string   `json:"network"` // its network namespace, as [Network] names it
}

// A Patient is a server, running or not.
type Patient struct {
	Client  *clients.Client // nil if it cannot be reached
	Absence error           // why not
	Folder  string          // its data folder, if that is on this machine
	Setup   *Setup          // nil if unknown
}

type examination struct {
	Patient
	status clients.Status
	tell   func(Finding)
}

// Examine tells each finding as it is made. It takes a few seconds if it can watch traffic.
func Examine(ctx context.Context, patient Patient, tell func(Finding)) {
	ctx, cancel := context.WithTimeout(ctx, askTimeout)
	defer cancel()
	e := &examination{Patient: patient, tell: tell}
	e.checkServer(ctx)
	e.checkStorage()
	if e.Client != nil {
		e.checkClock()
		e.checkWorkers()
		e.checkSources(ctx)
		e.checkLosses(ctx)
		e.checkEnforcer(ctx)
		e.checkNotifiers(ctx)
	}
	e.checkMachine(ctx)
}

func (e *examination) ok(check, format string, args ...any) {
	e.tell(Finding{OK, check, fmt.Sprintf(format, args...), ""})
}

func (e *examination) note(check, advice, format string, args ...any) {
	e.tell(Finding{Note, check, fmt.Sprintf(format, args...), advice})
}

func (e *examination) problem(check, advice, format string, args ...any) {
	e.tell(Finding{Problem, check, fmt.Sprintf(format, args...), advice})
}
