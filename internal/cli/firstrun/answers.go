package firstrun

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/hwcache/hwcache/internal/data/units"
	"github.com/hwcache/hwcache/internal/household/model"
)

// Answers are what cannot be found out by looking at the router. A nil field is left as it is.
type Answers struct {
	// The config file keeps these.
	Enforce, NoBrowsing *bool

	// The server keeps these.
	Cap      *Cap
	ResetDay *int64
	Zone     *string
}

// A Cap is the bytes that the ISP allows in a month, or 0 for no limit.
type Cap int64

// Set takes a size or "none".
func (c *Cap) Set(text string) error {
	if slices.Contains([]string{"none", "no", "n", "unlimited", "0"}, strings.ToLower(text)) {
		*c = 0
		return nil
	}
	if strings.Trim(text, "0123456789., ") == "" { // nobody means 500 bytes by 500
		return errors.New("expected a size with its unit, such as 500GB, or none")
	}
	bytes, err := units.ParseSize(text)
	if err != nil {
		return fmt.Errorf("%w, or none", err)
	}
	*c = Cap(bytes)
	return nil
}

func (c *Cap) String() string {
	if *c == 0 {
		return "none"
	}
	return units.FormatSize(int64(*c))
}

// Type is what help shows for the value.
func (*Cap) Type() string { return "SIZE" }

// Check refuses answers that no server would take.
func (a Answers) Check() error { return a.calendar().Check() }

func (a Answers) calendar() model.SettingsChange {
	return model.SettingsChange{Zone: a.Zone, ResetDay: a.ResetDay}
}

// presentAnswers returns what is set now. What the server keeps is nil unless it is up and has a household.
func (s *session) presentAnswers(ctx context.Context) (present Answers) {
	_ = s.withHousehold(ctx, func(m *model.Model) (err error) {
		present, err = readHousehold(ctx, m)
		return err
	})
	// Enforcing blocks nobody until there is a limit, so it is on unless someone has turned it off.
	present.Enforce, present.NoBrowsing = new(s.File.Text("enforce") != "false"), new(s.File.Text("no-browsing") == "true")
	return present
}

// The cap is an ordinary allowance.
const capWho, capPeriod = "household", "month"

// readHousehold returns the answers that the server keeps.
func readHousehold(ctx context.Context, m *model.Model) (Answers, error) {
	view, allowances, err := m.Allowances(ctx)
	if err != nil {
		return Answers{}, err
	}
	found := Answers{Cap: new(Cap), ResetDay: new(view.Calendar.ResetDay), Zone: &view.Calendar.ZoneName}
	for _, a := range allowances {
		if a.Who == capWho && a.Period == capPeriod {
			*found.Cap = Cap(a.Bytes)
		}
	}
	return found, nil
}

// apply gives the server the answers that it keeps. A new cap only warns, and a changed one keeps its action.
func (a Answers) apply(ctx context.Context, m *model.Model) error {
	if err := m.ChangeSettings(ctx, a.calendar()); err != nil {
		return err
	}
	present, err := readHousehold(ctx, m)
	switch {
	case err != nil || a.Cap == nil || *a.Cap == *present.Cap:
	case *a.Cap == 0:
		_, err = m.RemoveAllowance(ctx, capWho, model.AllowanceChoice{Period: capPeriod})
	default:
		change := model.AllowanceChange{Period: new(capPeriod), Bytes: new(int64(*a.Cap))}
		if *present.Cap == 0 {
			change.Action = new(model.ActionWarn)
		}
		_, err = m.ChangeAllowance(ctx, capWho, change)
	}
	return err
}
