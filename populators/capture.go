package populators

import (
	"bytes"
	"io"
	"time"

	"github.com/hwcache/hwcache/populators/internal/capfile"
	"github.com/hwcache/hwcache/tuple"
)

// farFuture is how far a packet must lie beyond both its neighbours for its time to be disbelieved.
const farFuture = time.Minute

// maxReadAhead bounds the packets without a time that are read in search of a capture's first.
const maxReadAhead = 16

// A Capture reads a pcap or pcapng file, plain or gzipped. One goroutine at a time may use it.
type Capture struct {
	// Name, if set, opens each of [Replay]'s errors and warnings about this capture.
	Name string

	file   *capfile.Reader
	latest tuple.Time // the latest time that was believed
	ahead  []Packet   // read early, and copied
	end    error      // what comes after them
	first  tuple.Time
}

// OpenCapture reads the header and first packets of a capture. It never seeks, so r may be a pipe.
func OpenCapture(r io.Reader) (*Capture, error) {
	file, err := capfile.Open(r)
	if err != nil {
		return nil, err
	}
	c := &Capture{file: file}
	if named, ok := r.(interface{ Name() string }); ok {
		c.Name = named.Name()
	}
	for i := 0; c.first == 0 && i < maxReadAhead && c.readAhead(i); i++ {
		c.judge(i)
		c.first = c.ahead[i].Time
	}
	return c, nil
}

// FirstTime returns the time at which the capture starts, or 0 if it has none.
func (c *Capture) FirstTime() tuple.Time { return c.first }

// Next returns the next packet, whose Data is valid until the next call. Its Time
// is 0 if the file's is missing, impossible, or alone in a far future that the next
// packet contradicts. The error is [io.EOF] at the end of a sound file.
func (c *Capture) Next() (p Packet, err error) {
	err = c.next(&p)
	return p, err
}

func (c *Capture) next(p *Packet) error {
	if len(c.ahead) == 0 {
		if c.end != nil {
			return c.end
		}
		if err := c.file.Next((*capfile.Packet)(p)); err != nil {
			c.end = err
			return err
		}
		if p.Time <= c.latest+tuple.Time(farFuture) {
			c.latest = max(c.latest, p.Time)
			return nil
		}
		c.hold(*p)
	}
	c.judge(0)
	*p, c.ahead = c.ahead[0], c.ahead[1:]
	return nil
}

// judge decides whether to believe the time of a packet that was read ahead.
func (c *Capture) judge(i int) {
	if t := c.ahead[i].Time; t > c.latest.Add(farFuture) && c.readAhead(i+1) {
		if next := c.ahead[i+1].Time; next != 0 && next.Add(farFuture) < t {
			c.ahead[i].Time = 0
		}
	}
	c.latest = max(c.latest, c.ahead[i].Time)
}

// readAhead reports whether there is a packet at an index of ahead, and reads it if that is the next.
func (c *Capture) readAhead(i int) bool {
	if i == len(c.ahead) && c.end == nil {
		var p Packet
		if c.end = c.file.Next((*capfile.Packet)(&p)); c.end == nil {
			c.hold(p)
		}
	}
	return i < len(c.ahead)
}

func (c *Capture) hold(p Packet) {
	p.Data = bytes.Clone(p.Data)
	c.ahead = append(c.ahead, p)
}
