package live

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/hwcache/hwcache/internal/household/problems"
	"github.com/hwcache/hwcache/internal/kernel/links"
	"github.com/hwcache/hwcache/internal/kernel/offload"
	"github.com/hwcache/hwcache/populators"
	"github.com/hwcache/hwcache/tuple"
)

const (
	// retryInterval is how long the meter leaves alone a part of the kernel that has refused it.
	retryInterval = time.Minute
	// restartPause comes before a populator that has failed is started again.
	restartPause = time.Second
)

// A meter counts this machine's traffic, by capture or by the connection tracker, whichever can see it.
//
// Capture is exact, and sees all that software forwards. The tracker is used where the user asks
// for it, and where hardware forwards; but it is blind to a flowtable that has no counter.
type meter struct {
	Sources
	options populators.Options
	sink    *sharedSink

	capture, tracker           *running  // nil while it is not in use
	captureErr, trackerErr     error     // why it last could not start
	captureTried, trackerTried time.Time // when that was

	knownFlowtables      []offload.Flowtable
	nextLookAtFlowtables time.Time
}

// A running is a populator on a goroutine of its own.
type running struct {
	stop context.CancelFunc
	done chan struct{}
	err  error // set before done is closed
}

func (m *meter) run(ctx context.Context, sink populators.Sink) (err error) {
	m.sink = newSharedSink(sink, m.Drops)
	defer func() { err = errors.Join(err, m.tracker.end(), m.capture.end()) }()
	for first := true; ; first = false {
		if err := m.choose(first); err != nil {
			return err
		}
		if err := m.sink.advanceAlone(thisSecond()); err != nil {
			return err
		}
		// A change just after a second has begun hands the counting over between two rows.
		select {
		case <-time.After(time.Until(time.Now().Truncate(time.Second).Add(time.Second))):
		case <-m.capture.ended():
			m.options.Logger.Error("capture has failed, and is started again", "error", m.capture.end())
			m.capture = nil
			time.Sleep(restartPause)
		case <-m.tracker.ended():
			m.options.Logger.Error("reading the connection tracker has failed, and is started again", "error", m.tracker.end())
			m.tracker = nil
			m.sink.letCaptureCount(thisSecond(), math.MaxUint64)
			time.Sleep(restartPause)
		case <-ctx.Done():
			return nil
		}
	}
}

// choose starts and stops the two populators to suit the flowtables that there are now.
// Only a failure to start what the user has asked for is an error, and for the tracker only a lack of privilege.
func (m *meter) choose(first bool) error {
	flowtables := m.flowtables()
	hardware := slices.IndexFunc(flowtables, func(f offload.Flowtable) bool { return f.Hardware })
	counterless := slices.IndexFunc(flowtables, func(f offload.Flowtable) bool { return !f.Counter })

	switch wanted := (m.Conntrack || hardware >= 0) && counterless < 0; {
	case wanted && m.tracker == nil && mayTry(m.trackerErr, m.trackerTried):
		if err := m.startTracker(first); first && m.Conntrack && errors.Is(err, os.ErrPermission) {
			return err
		}
	case !wanted && m.tracker != nil:
		m.options.Logger.Info("capture counts from now on, as the connection tracker is not needed or cannot see into a flowtable")
		m.sink.letCaptureCount(thisSecond(), math.MaxUint64)
		if err := m.tracker.end(); err != nil {
			return err
		}
		m.tracker = nil
	}

	switch wanted := len(m.Interfaces) > 0 || m.tracker == nil; {
	case wanted && m.capture == nil && mayTry(m.captureErr, m.captureTried):
		if err := m.startCapture(); err != nil && first && len(m.Interfaces) > 0 {
			return err
		}
	case !wanted && m.capture != nil:
		if err := m.capture.end(); err != nil {
			return err
		}
		m.capture = nil
	}

	switch {
	case m.tracker == nil && m.capture == nil:
		m.report("source", fmt.Sprintf("neither the connection tracker nor capture can be used (%v)", errors.Join(m.trackerErr, m.captureErr)),
			"Do as that says for either one. The server tries again each minute.")
	case m.tracker == nil && hardware >= 0 && counterless >= 0:
		m.report("offloading", fmt.Sprintf("hardware forwards the connections of the flowtable %s, and %s keeps no counts", flowtables[hardware].Name, flowtables[counterless].Name),
			"Add the word `counter` to that flowtable's definition, or turn off hardware offloading.")
	case m.tracker == nil && hardware >= 0:
		m.report("offloading", fmt.Sprintf("hardware forwards the connections of the flowtable %s, which only the connection tracker can count", flowtables[hardware].Name),
			fmt.Sprintf("It could not be used: %v. The server tries again each minute.", m.trackerErr))
	case m.Problems != nil:
		m.Problems.Clear(blindMeter)
	}
	return nil
}

const blindMeter = "blind_meter"

func (m *meter) report(topic, message, advice string) {
	if m.Problems != nil {
		m.Problems.Raise(problems.Problem{ID: blindMeter, Topic: topic, Message: message, Advice: advice})
	}
}

// flowtables returns the last that it could read. If it may not look, the comparison with the line's counters finds what hardware hides.
func (m *meter) flowtables() []offload.Flowtable {
	if time.Now().After(m.nextLookAtFlowtables) {
		switch flowtables, err := offload.Flowtables(); {
		case err == nil:
			m.knownFlowtables = flowtables
		case !errors.Is(err, os.ErrNotExist): // as when a table is deleted meanwhile, in a reload of the firewall
			m.nextLookAtFlowtables = time.Now().Add(retryInterval)
		}
	}
	return m.knownFlowtables
}

func mayTry(lastErr error, lastTried time.Time) bool {
	return lastErr == nil || time.Since(lastTried) > retryInterval
}

func thisSecond() tuple.Time { return tuple.TimeOf(time.Now()).Truncate(time.Second) }

func (m *meter) startTracker(first bool) (err error) {
	from := thisSecond()
	m.tracker, err = m.start(false, func(ctx context.Context, sink populators.Sink) error {
		return populators.WatchConntrack(ctx, sink, m.options)
	})
	if err == nil {
		m.sink.letCaptureCount(0, from)
	}
	switch {
	case err == nil && (!first || !m.Conntrack):
		m.options.Logger.Info("the connection tracker counts from now on")
	case err != nil && m.trackerErr == nil:
		m.options.Logger.Warn("the connection tracker cannot be used, so capture counts in its place", "error", err)
	}
	m.trackerErr, m.trackerTried = err, time.Now()
	return err
}

func (m *meter) startCapture() (err error) {
	m.capture, err = m.start(true, func(ctx context.Context, sink populators.Sink) error {
		options := m.options
		if len(m.Interfaces) == 0 { // it only stands in for the tracker, and nobody has asked for the names of sites
			options.NoBrowsing = true
		}
		return populators.WatchInterfaces(ctx, sink, m.LANNames(), options)
	})
	if err != nil && m.captureErr == nil && len(m.Interfaces) == 0 {
		m.options.Logger.Error("nothing is counted, as capture cannot be used either", "error", err)
	}
	m.captureErr, m.captureTried = err, time.Now()
	return err
}

// start returns once a populator has started, or has failed to.
func (m *meter) start(isCapture bool, watch func(context.Context, populators.Sink) error) (*running, error) {
	ctx, stop := context.WithCancel(context.Background())
	r, started := &running{stop: stop, done: make(chan struct{})}, make(chan struct{})
	share := &sinkShare{m.sink, isCapture}
	go func() {
		defer close(r.done)
		defer share.leave()
		r.err = watch(ctx, startingSink{share, sync.OnceFunc(func() { close(started) })})
	}()
	select {
	case <-started:
		return r, nil
	case <-r.done:
		return nil, r.end()
	}
}

// ended is never ready for a populator that is not in use.
func (r *running) ended() <-chan struct{} {
	if r == nil {
		return nil
	}
	return r.done
}

// end stops a populator, if it is in use, and returns its error.
func (r *running) end() error {
	if r == nil {
		return nil
	}
	r.stop()
	<-r.done
	return r.err
}

// LANNames returns the names of the interfaces whose devices are counted, or none if this machine counts no traffic of its own.
func (sources Sources) LANNames() []string {
	if len(sources.Interfaces) == 0 && sources.Conntrack {
		return []string{links.Auto}
	}
	return sources.Interfaces
}
