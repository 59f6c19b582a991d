package populators

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"

	"github.com/hwcache/hwcache/populators/internal/capfile"
	"github.com/hwcache/hwcache/tuple"
)

// Replay passes captures through the packet populators as fast as sink takes the
// rows, merged by time. It uses the captures up.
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
	stats.notes = append(stats.notes, r.cutOff...)
	return stats, errors.Join(append(r.damage, err)...)
}

type replay struct {
	traffic *Traffic
	cutOff  []string
	damage  []error
}

// A track is a capture and its next packet.
type track struct {
	capture *Capture
	next    Packet
}

func (r *replay) run(ctx context.Context, captures []*Capture) error {
	var tracks []*track
	var start tuple.Time
	for _, c := range captures {
		defer c.file.ReadAhead(ctx)()
		t := &track{capture: c}
		if err := c.next(&t.next); err != nil {
			r.ended(c, err)
			continue
		}
		tracks = append(tracks, t)
		if c.first != 0 && (start == 0 || c.first < start) {
			start = c.first
		}
	}
	if start != 0 {
		r.traffic.openSecond(start)
	}
	for len(tracks) > 0 {
		if err := ctx.Err(); err != nil {
			return err
		}
		first, until := earliest(tracks)
		ended, err := r.play(tracks[first], until)
		if err != nil {
			return err
		}
		if ended {
			tracks = slices.Delete(tracks, first, first+1)
		}
	}
	return ctx.Err()
}

// earliest returns the track whose packet is next, and the time of the next packet of any other.
func earliest(tracks []*track) (first int, until tuple.Time) {
	until = math.MaxUint64
	for i := 1; i < len(tracks); i++ {
		if t := tracks[i].next.Time; t < tracks[first].next.Time {
			first, until = i, tracks[first].next.Time
		} else {
			until = min(until, t)
		}
	}
	return first, until
}

// play passes on a run of one track's packets: at least one, and then those before a time.
func (r *replay) play(t *track, until tuple.Time) (ended bool, err error) {
	const longestRun = 1024 // between looks at the context
	for range longestRun {
		if err := r.traffic.add(&t.next); err != nil {
			return false, err
		}
		if err := t.capture.next(&t.next); err != nil {
			r.ended(t.capture, err)
			return true, nil
		}
		if t.next.Time >= until {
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
		r.cutOff = append(r.cutOff, err.Error()+"; the packets before it were read")
	} else {
		r.damage = append(r.damage, err)
	}
}
