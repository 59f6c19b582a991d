package firstrun

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// A question is put until take accepts the answer. An empty answer changes nothing.
type question struct {
	needed        bool
	text, present string
	take          func(answer string) error
}

// questions lists those that a person may be asked. One that a flag has answered is not needed.
func (a *Answers) questions(present Answers) []question {
	// Bedtimes would be hours off on a router that was never told where it is.
	zone := *cmp.Or(present.Zone, new(time.Now().Format("MST")))
	zoneIsUnset := slices.Contains([]string{"UTC", "Etc/UTC", "+00:00"}, zone)
	return []question{
		{a.Enforce == nil, "Block or slow devices at bedtime, and when they have used up an allowance?", yesOrNo(*present.Enforce),
			func(answer string) error {
				yes, err := parseYesOrNo(answer)
				a.Enforce = &yes
				return err
			}},
		{a.NoBrowsing == nil, "Record which sites each device visits?", yesOrNo(!*present.NoBrowsing),
			func(answer string) error {
				yes, err := parseYesOrNo(answer)
				a.NoBrowsing = new(!yes)
				return err
			}},
		{a.Cap == nil, "How much data does your ISP allow in a month, such as 500GB?", cmp.Or(present.Cap, new(Cap)).String(),
			func(answer string) error {
				a.Cap = new(Cap)
				return a.Cap.Set(answer)
			}},
		{a.ResetDay == nil, "On which day of the month does the ISP start counting afresh?", fmt.Sprint(*cmp.Or(present.ResetDay, new(int64(1)))),
			func(answer string) error {
				day, err := strconv.ParseInt(strings.TrimRight(answer, "stndrh."), 10, 64) // as in 1st or 15th
				if err != nil {
					return errors.New("expected a number from 1 to 31")
				}
				a.ResetDay = &day
				return a.Check()
			}},
		{a.Zone == nil && zoneIsUnset, "What is your time zone, such as Europe/London?", "as it is",
			func(answer string) error {
				a.Zone = new(strings.ReplaceAll(answer, " ", "_"))
				return a.Check()
			}},
	}
}

// ask fills in the answers from the terminal.
func (s *session) ask(ctx context.Context, present Answers) error {
	typed := make(chan string) // so that an interrupt need not wait for a line
	go func() {
		defer close(typed)
		for lines := bufio.NewScanner(s.Terminal); lines.Scan(); {
			typed <- strings.TrimSpace(lines.Text())
		}
	}()
	fmt.Fprintln(s.Stderr)
	defer fmt.Fprintln(s.Stderr)
	for _, q := range s.questions(present) {
		for q.needed {
			fmt.Fprintf(s.Stderr, "%s [%s] ", q.text, q.present)
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case answer, ok := <-typed:
				if !ok {
					return errors.New("a question was not answered, so nothing has been changed")
				}
				q.needed = !s.accepts(q, answer)
			}
		}
	}
	return nil
}

// accepts takes an answer, or says what is wrong with it and leaves the answers as they were.
func (s *session) accepts(q question, answer string) bool {
	if answer == "" {
		return true
	}
	before := s.Answers
	err := q.take(answer)
	if err != nil {
		s.Answers = before
		fmt.Fprintf(s.Stderr, "  %v\n", err)
	}
	return err == nil
}

func yesOrNo(yes bool) string {
	if yes {
		return "yes"
	}
	return "no"
}

func parseYesOrNo(answer string) (bool, error) {
	switch strings.ToLower(answer) {
	case "y", "yes":
		return true, nil
	case "n", "no":
		return false, nil
	default:
		return false, errors.New("expected yes or no")
	}
}
