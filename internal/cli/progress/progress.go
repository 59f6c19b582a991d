// Package progress shows how far a long command has got. A [Bar] is safe for concurrent use.
package progress

import (
	"io"
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"
)

const (
	delay    = time.Second // quicker work shows no bar
	interval = 100 * time.Millisecond
)

// IsTerminal reports whether w is a terminal.
func IsTerminal(w io.Writer) bool {
	file, ok := w.(*os.File)
	return ok && term.IsTerminal(int(file.Fd()))
}

// A Bar shows on the last line of a terminal, and goes away before anything else is written there.
type Bar struct {
	Terminal io.Writer // if it is not a terminal, nothing is shown
	Measure  func() (done, total int64)

	mu      sync.Mutex
	bar     *progressbar.ProgressBar
	shown   bool
	midLine bool // the last write did not end its line
}

// Around wraps w so that the bar is erased before each write.
func (p *Bar) Around(w io.Writer) io.Writer {
	if !IsTerminal(w) {
		return w
	}
	return writerFunc(func(text []byte) (int, error) {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.hide()
		p.midLine = len(text) > 0 && text[len(text)-1] != '\n'
		return w.Write(text)
	})
}

type writerFunc func([]byte) (int, error)

func (f writerFunc) Write(text []byte) (int, error) { return f(text) }

// Start calls tick often, and after a while shows the bar, until stop is called.
func (p *Bar) Start(tick func()) (stop func()) {
	stopping := make(chan struct{})
	var running sync.WaitGroup
	running.Go(func() {
		ticker := time.NewTicker(interval)
		defer ticker.Stop()
		for began := time.Now(); ; {
			select {
			case <-stopping:
				return
			case <-ticker.C:
				tick()
				p.update(time.Since(began) >= delay)
			}
		}
	})
	return func() {
		close(stopping)
		running.Wait()
		p.mu.Lock()
		defer p.mu.Unlock()
		p.hide()
	}
}

func (p *Bar) update(visible bool) {
	if !IsTerminal(p.Terminal) {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	done, total := p.Measure()
	if done >= total || p.midLine {
		p.hide()
		return
	}
	if p.bar == nil {
		p.bar = progressbar.NewOptions64(total, progressbar.OptionSetWriter(io.Discard), progressbar.OptionShowBytes(true),
			progressbar.OptionSetPredictTime(true), progressbar.OptionSetWidth(30))
	}
	if p.bar.Set64(done) == nil && visible {
		_, _ = io.WriteString(p.Terminal, noWrap+p.bar.String()+clearRest+wrap)
		p.shown = true
	}
}

// Terminal commands.
const (
	clearRest = "\x1b[K"
	noWrap    = "\x1b[?7l"
	wrap      = "\x1b[?7h"
)

func (p *Bar) hide() {
	if p.shown {
		_, _ = io.WriteString(p.Terminal, "\r"+clearRest)
		p.shown = false
	}
}
