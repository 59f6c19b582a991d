// Package portal is the page on which each device sees its own use and limits, and can ask for more.
//
// It has no token. A visitor is known by its source address, and is shown nothing about any other
// device. The page is rendered here and has no script, since the browser that a phone opens for
// a captive portal may run none. A [Portal] is safe for concurrent use.
package portal

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	_ "embed"
	"encoding/base64"
	"log/slog"
	"net/http"
	"net/netip"
	"sync"
	"time"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/internal/household/model"
)

const (
	maxFormBytes = 4 << 10
	// snapshotLasts bounds the work that any number of visitors can cause.
	snapshotLasts = time.Second
)

//go:embed page.css
var style string

// A Portal implements [wire.VisitorPage].
type Portal struct {
	// Loopback is the address for which a visitor from this machine stands, if it is valid. Set it before any visit.
	Loopback netip.Addr

	model   *model.Model
	log     *slog.Logger
	formKey string

	mu     sync.Mutex
	latest *snapshot
}

// A snapshot is all that the pages of one moment are made from.
type snapshot struct {
	taken     time.Time
	view      *model.View
	usage     *model.Usage
	requests  []model.Request
	enforcing bool
}

// New returns the portal of a household.
func New(m *model.Model, log *slog.Logger) *Portal {
	return &Portal{model: m, log: log, formKey: rand.Text()}
}

// Knows reports whether a device holds an address.
func (p *Portal) Knows(ctx context.Context, from netip.Addr) bool {
	mac, _ := p.model.DeviceAt(ctx, from)
	return mac != ""
}

// ServeVisitor shows the page of the device at an address, or takes its request for more.
func (p *Portal) ServeVisitor(w http.ResponseWriter, r *http.Request, from netip.Addr) {
	if from.IsLoopback() && p.Loopback.IsValid() {
		from = p.Loopback
	}
	s, d, err := p.find(r.Context(), from)
	switch {
	case err != nil:
		p.fail(w, err)
	case d == nil:
		send(w, http.StatusNotFound, notice("This device is not known", "Join the home network, with no VPN or private relay, and try again in a moment."))
	case r.Method == http.MethodPost:
		p.ask(w, r, s, d)
	default:
		send(w, http.StatusOK, s.pageFor(d, p.formToken(d)))
	}
}

// find returns a nil device, having done little work, if none holds the address.
func (p *Portal) find(ctx context.Context, from netip.Addr) (*snapshot, *model.Device, error) {
	mac, err := p.model.DeviceAt(ctx, from)
	if mac == "" {
		return nil, nil, err
	}
	s, err := p.snapshot(ctx)
	if err != nil {
		return nil, nil, err
	}
	for _, d := range s.view.Devices {
		if d.MAC == mac {
			return s, d, nil
		}
	}
	return s, nil, nil
}

func (p *Portal) snapshot(ctx context.Context) (_ *snapshot, err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.latest != nil && time.Since(p.latest.taken) < snapshotLasts {
		return p.latest, nil
	}
	ctx, s := context.WithoutCancel(ctx), new(snapshot) // or a visitor that hangs up each time could keep it from being shared
	if s.view, _, err = p.model.Allowances(ctx); err != nil {
		return nil, err
	}
	if s.usage, err = p.model.Usage(ctx); err != nil {
		return nil, err
	}
	if s.requests, err = p.model.Requests(ctx, s.view); err != nil {
		return nil, err
	}
	enforcement, err := p.model.Enforcement(ctx)
	if err != nil {
		return nil, err
	}
	s.enforcing, s.taken, p.latest = !enforcement.DryRun, time.Now(), s
	return s, nil
}

// formToken is in a device's form, where another site's page cannot read it. Some browsers send no Origin, which would tell as much.
func (p *Portal) formToken(d *model.Device) string {
	signature := hmac.New(sha256.New, []byte(p.formKey))
	signature.Write([]byte(d.MAC))
	return base64.RawURLEncoding.EncodeToString(signature.Sum(nil))
}

func (p *Portal) ask(w http.ResponseWriter, r *http.Request, s *snapshot, d *model.Device) {
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	if r.ParseForm() != nil || !hmac.Equal([]byte(r.PostForm.Get("token")), []byte(p.formToken(d))) {
		send(w, http.StatusForbidden, notice("Nothing was asked", "That form was out of date, or its note too long."))
		return
	}
	if len(s.view.Needs(d)) == 0 || !s.view.NextAsk(s.requests, d.MAC).IsZero() {
		send(w, http.StatusTooManyRequests, s.pageFor(d, p.formToken(d)))
		return
	}
	err := p.model.AskForMore(context.WithoutCancel(r.Context()), d.MAC, r.PostForm.Get("note"))
	p.mu.Lock()
	p.latest = nil
	p.mu.Unlock()
	if err != nil {
		p.fail(w, err)
		return
	}
	http.Redirect(w, r, wire.VisitorPath, http.StatusSeeOther) // so that reloading does not ask again
}

// fail keeps the cause from the visitor. It logs at a level that a visitor cannot fill the log with.
func (p *Portal) fail(w http.ResponseWriter, err error) {
	p.log.Debug("cannot serve a device its page", "error", err)
	send(w, http.StatusServiceUnavailable, notice("Something went wrong", "The router cannot do that just now."))
}

func send(w http.ResponseWriter, status int, shown page) {
	hash := sha256.Sum256([]byte(style))
	w.Header().Set("Content-Security-Policy", "default-src 'none'; style-src 'sha256-"+base64.StdEncoding.EncodeToString(hash[:])+
		"'; img-src data:; form-action 'self'; base-uri 'none'; frame-ancestors 'none'")
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	var body bytes.Buffer
	shown.render(&body)
	_, _ = body.WriteTo(w) // a visitor that has gone needs no answer
}
