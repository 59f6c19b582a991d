// Package firstrun is hwcache setup, which makes a router count its household's traffic.
//
// [Run] looks at the router (router.go), asks what it cannot find out (questions.go), writes the
// settings, and has the service manager restart the server (service.go). Whatever is set already is
// the default answer, so running it again changes only what is asked for.
package firstrun

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/hwcache/hwcache/internal/cli/locate"
	"github.com/hwcache/hwcache/internal/cli/settings"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/internal/kernel/links"
	"github.com/hwcache/hwcache/internal/server/endpoint"
)

// Options are what the command line says.
type Options struct {
	Answers
	Config string           // the file to write; the system's if empty
	HTTP   endpoint.Address // where the dashboard listens, if it was given

	Terminal       io.Reader // where answers are typed; if nil, nothing is asked
	ShowToken      bool      // Stdout is a person's screen, and not a log
	Stdout, Stderr io.Writer
}

// A session is one run of the command.
type session struct {
	Options
	locate.Setup
	service *serviceManager // nil if no package has made the server a service
}

// Run sets the router up. It changes nothing until it has every answer.
func Run(ctx context.Context, options Options) error {
	s, err := newSession(options)
	if err != nil {
		return err
	}
	changes, err := s.survey()
	if err != nil {
		return err
	}
	present := s.presentAnswers(ctx)
	if s.Terminal != nil {
		if err := s.ask(ctx, present); err != nil {
			return err
		}
	}
	changed, err := s.File.Update(append(changes,
		settings.Change{Key: "enforce", Value: *cmp.Or(s.Enforce, present.Enforce)},
		settings.Change{Key: "no-browsing", Value: *cmp.Or(s.NoBrowsing, present.NoBrowsing)})...)
	if err != nil {
		return err
	}
	if s.File, err = settings.ReadFile(s.File.Path); err != nil {
		return err
	}
	s.show("settings", s.File.Path)

	if s.service == nil {
		return s.finishWithoutService(ctx, changed)
	}
	if err := s.service.ensureRunning(ctx, s.Folder); err != nil {
		return err
	}
	return s.finish(ctx)
}

func newSession(options Options) (s *session, err error) {
	s = &session{Options: options}
	path := cmp.Or(options.Config, locate.SystemConfig)
	if path == locate.SystemConfig {
		if os.Geteuid() != 0 {
			return nil, fmt.Errorf("only root may change %s: put sudo before the command", path)
		}
		s.service = findServiceManager()
	}
	s.Setup, err = locate.ThisMachine().Setup(path)
	if errors.Is(err, fs.ErrNotExist) {
		s.File, err = settings.File{Path: path}, nil
		if s.service == &procd {
			s.Folder = openWrtFolder
		}
	}
	return s, err
}

// OpenWrt keeps /var in RAM, and its routers have little of that.
const (
	openWrtFolder = "/srv/hwcache"
	openWrtMemory = "64MiB"
)

// survey shows what it finds on the router, and returns the settings that follow from that.
func (s *session) survey() (changes []settings.Change, err error) {
	all, err := links.Read()
	if err != nil {
		return nil, err
	}
	lans := all.WithDevices()
	if chosen := s.File.List("interface"); len(chosen) > 0 {
		lans = all.LANs(chosen)
	} else {
		changes = append(changes, settings.Change{Key: "interface", Value: []any{links.Auto}})
	}
	if len(lans) == 0 {
		return nil, fmt.Errorf("found no LAN among this machine's interfaces (%s): run this on the router, when its LAN has an address",
			strings.Join(all.Names(), ", "))
	}
	s.show("LAN", describe(lans))
	s.show("WAN", cmp.Or(describe(all.Where(func(l links.Link) bool { return l.Uplink })), "none is up yet; it will be found when it is"))
	if !links.Forwards() {
		output.Warn(s.Stderr, "this machine does not forward packets, so the devices' traffic does not pass through it")
	}

	leases, problem := findLeaseFile("/", s.File.Resolve(s.File.Text("leases")), s.service == &systemd)
	s.show("leases", cmp.Or(leases, problem+", so devices get their names as they renew their leases"))
	if leases != "" && leases != s.File.Resolve(s.File.Text("leases")) {
		changes = append(changes, settings.Change{Key: "leases", Value: leases})
	}

	if s.HTTP.Given {
		changes = append(changes, settings.Change{Key: "http", Value: s.HTTP.String()})
	} else if !canListenOn(all, s.File.Text("http")) {
		neighbours, _ := links.Neighbours() // they only help to choose
		changes = append(changes, settings.Change{Key: "http", Value: dashboardAddress(lans, neighbours)})
	}
	if s.Folder == openWrtFolder && s.File.Text("data") == "" {
		changes = append(changes, settings.Change{Key: "data", Value: openWrtFolder}, settings.Change{Key: "memory", Value: openWrtMemory})
	}
	return changes, nil
}

func (s *session) show(what, value string) { fmt.Fprintf(s.Stdout, "%-9s %s\n", what, value) }

// withHousehold calls use if the server answers.
func (s *session) withHousehold(ctx context.Context, use func(*model.Model) error) error {
	client, err := endpoint.DialFolder(ctx, s.Folder)
	if err != nil {
		return err
	}
	defer client.Close()
	return use(model.Remote(client))
}

// finishWithoutService leaves it to the user to start the server, unless it runs with these settings already.
func (s *session) finishWithoutService(ctx context.Context, changed bool) error {
	if !changed && isServing(ctx, s.Folder) {
		return s.finish(ctx)
	}
	fmt.Fprintf(s.Stderr, "\nThere is no service for these settings, so start or restart the server yourself:\n\n  hwcache serve --config %s\n\n", s.File.Path)
	if s.Cap != nil || s.ResetDay != nil || s.Zone != nil {
		return errors.New("the cap and the calendar are not set yet, because the server keeps those: run this again when it is up")
	}
	fmt.Fprintln(s.Stderr, "Then run this again for the address of the dashboard.")
	return nil
}

// finish gives the server the answers that it keeps, and shows how things stand.
func (s *session) finish(ctx context.Context) error {
	err := s.withHousehold(ctx, func(m *model.Model) error {
		if err := s.Answers.apply(ctx, m); err != nil {
			return err
		}
		now, err := readHousehold(ctx, m)
		if err != nil {
			return err
		}
		enforcement, err := m.Enforcement(ctx)
		s.show("enforce", yesOrNo(s.File.Text("enforce") == "true"))
		s.show("sites", map[string]string{"true": "not recorded", "false": "recorded"}[s.File.Text("no-browsing")])
		s.show("cap", now.Cap.String())
		s.show("month", fmt.Sprintf("begins on day %d, in the time zone %s", *now.ResetDay, *now.Zone))
		if enforcement.Problem != "" {
			output.Warn(s.Stderr, enforcement.Problem)
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.showDashboard()
}

func (s *session) showDashboard() error {
	var address endpoint.Address
	if err := address.Set(s.File.Text("http")); err != nil || !address.On() {
		return err
	}
	ownCertificate := address.OffLoopback() && s.File.Text("tls-cert") == "" && s.File.Text("plaintext") != "true"
	link := "http://" + browsable(address)
	if ownCertificate || s.File.Text("tls-cert") != "" {
		link = "https://" + browsable(address)
	}
	tokenFile := filepath.Join(s.Folder, endpoint.AdminTokenName)
	if s.ShowToken {
		token, err := os.ReadFile(tokenFile)
		if err != nil {
			return err
		}
		fmt.Fprintf(s.Stdout, "\nOpen %s/#token=%s\nWhoever has that address can lift any limit.\n", link, strings.TrimSpace(string(token)))
	} else {
		fmt.Fprintf(s.Stdout, "\nOpen %s and sign in with the token in %s\n", link, tokenFile)
	}
	if !ownCertificate {
		return nil
	}
	fingerprint, err := endpoint.ReadFingerprint(s.Folder)
	if err == nil {
		fmt.Fprintf(s.Stdout, "The browser will warn of the router's own certificate. Go on if its SHA-256 fingerprint is\n%s\n", fingerprint)
	}
	return err
}
