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
	"github.com/hwcache/hwcache/internal/server/endpoint"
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

// A Subject is a server, running or not.
type Subject struct {
	Client    *clients.Client // nil if it cannot be reached
	DialError error           // why not
	Folder    string          // its data folder, if that is on this machine
	Setup     *endpoint.Setup // nil if unknown
}

type examination struct {
	Subject
	status clients.Status
	report func(Finding)
}

// Examine reports each finding as it is made. It takes a few seconds if it can watch traffic.
func Examine(ctx context.Context, subject Subject, report func(Finding)) {
	ctx, cancel := context.WithTimeout(ctx, examineTimeout)
	defer cancel()
	e := &examination{Subject: subject, report: report}
	e.checkServer(ctx)
	e.checkStorage()
	if e.Client != nil {
		e.checkClock()
		e.checkWorkers()
		e.checkLateRows()
		e.checkSources(ctx)
		e.checkMeter(ctx)
		e.checkEnforcer(ctx)
		e.checkNotifiers(ctx)
	}
	e.checkMachine(ctx)
}

func (e *examination) ok(check, format string, args ...any) {
	e.report(Finding{OK, check, fmt.Sprintf(format, args...), ""})
}

func (e *examination) note(check, advice, format string, args ...any) {
	e.report(Finding{Note, check, fmt.Sprintf(format, args...), advice})
}

func (e *examination) problem(check, advice, format string, args ...any) {
	e.report(Finding{Problem, check, fmt.Sprintf(format, args...), advice})
}
