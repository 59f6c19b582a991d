package populators

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/hwcache/hwcache/populators/internal/capfile"
	"github.com/hwcache/hwcache/populators/internal/losses"
	"github.com/hwcache/hwcache/tuple"
)

// Replay passes captures through the packet populators as fast as sink takes the
// rows, merged by time. It uses the captures up. A packet that one capture shows
// on several interfaces counts once, and under NAT has the addresses of its true ends.
// If ctx ends, a read of their files may outlast the call.
//
// A capture that is cut off gives what it holds, and a warning. One that is damaged
// gives what comes before the damage, and after the others have ended, an error.
func Replay(ctx context.Context, sink Sink, captures []*Capture, options Options) (Stats, error) {
	r := replay{traffic: NewTraffic(sink, options)}
	err := r.run(ctx, captures)
	if flushErr := r.traffic.Flush(); err == nil {
		err = flushErr
	}
	stats := r.traffic.Stats()
	stats.others = append(stats.others, r.cutOff...)
	addCopies(&stats, captures)
	return stats, errors.Join(append(r.damage, err)...)
}

// addCopies adds the packets that the captures held back as copies.
func addCopies(stats *Stats, captures []*Capture) {
	var guessed, overflowed int64
	for _, c := range captures {
		if c.copies != nil {
			stats.Copies += c.copies.Stats.Copies
			guessed += c.copies.Stats.Guessed
			overflowed += c.copies.Stats.Overflowed
		}
	}
	stats.Packets += stats.Copies
	stats.others.Add("copies_guessed", guessed,
		"packets taken for copies by their times alone, because a Linux cooked v1 capture names no interface (tcpdump -y LINUX_SLL2 does)")
	stats.others.Add("copies_overflowed", overflowed, "packets that came too fast to be compared with later ones, so that a copy on another interface may count too")
}

type replay struct {
	traffic *Traffic
	cutOff  losses.List
	damage  []error
}

// An input is a capture and its next packet.
type input struct {
	capture *Capture
	next    Packet
}

func (r *replay) run(ctx context.Context, captures []*Capture) error {
	var inputs []*input
	var start tuple.Time
	for _, c := range captures {
		defer c.file.ReadAhead(ctx)()
		in := &input{capture: c}
		if err := c.nextDistinct(&in.next); err != nil {
			r.ended(c, err)
			continue
		}
		inputs = append(inputs, in)
		if c.first != 0 && (start == 0 || c.first < start) {
			start = c.first
		}
	}
	if start != 0 {
		r.traffic.openSecond(start)
	}
	for len(inputs) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		first, until := earliest(inputs)
		ended, err := r.play(inputs[first], until)
		if err != nil {
			return err
		}
		if ended {
			inputs = slices.Delete(inputs, first, first+1)
		}
	}
	return ctx.Err()
}

// earliest returns the input whose packet is next, and the time of the next packet of any other.
func earliest(inputs []*input) (first int, until tuple.Time) {
	until = math.MaxUint64
	for i := 1; i < len(inputs); i++ {
		if t := inputs[i].next.Time; t < inputs[first].next.Time {
			first, until = i, inputs[first].next.Time
		} else {
			until = min(until, t)
		}
	}
	return first, until
}

// play passes on consecutive packets of one input: at least one, and then those before a time.
func (r *replay) play(in *input, until tuple.Time) (ended bool, err error) {
	const longestRun = 1024 // between looks at the context
	for range longestRun {
		if err := r.traffic.add(&in.next); err != nil {
			return false, err
		}
		// Calling next directly saves an ordinary file a call for each packet.
		if c := in.capture; c.file.SeveralInterfaces {
			err = c.nextDistinct(&in.next)
		} else {
			err = c.next(&in.next)
		}
		if err != nil {
			r.ended(in.capture, err)
			return true, nil
		}
		if in.next.Time >= until {
			break
		}
	}
	return false, nil
}

func (r *replay) ended(c *Capture, err error) {
	if errors.Is(err, io.EOF) || errors.Is(err, context.Canceled) {
		return
	}
	if c.Name != "" {
		err = fmt.Errorf("%s: %w", c.Name, err)
	}
	if _, cut := errors.AsType[*capfile.CutError](err); cut {
		r.cutOff.Note("capture_cut_off", err.Error()+"; the packets before it were read")
	} else {
		r.damage = append(r.damage, err)
	}
}
