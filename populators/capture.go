package populators

import (
	"bytes"
	"io"
	"time"

	"github.com/hwcache/hwcache/populators/internal/capfile"
	"github.com/hwcache/hwcache/populators/internal/copies"
	"github.com/hwcache/hwcache/tuple"
)

// farFuture is how far a packet must lie beyond both its neighbours for its time to be taken for an error.
const farFuture = time.Minute

// maxReadAhead bounds the packets without a time that are read in search of a capture's first.
const maxReadAhead = 16

// A Capture reads a pcap or pcapng file, plain or gzipped. One goroutine at a time may use it.
type Capture struct {
	// Name, if set, opens each of [Replay]'s errors and warnings about this capture.
	Name string

	file   *capfile.Reader
	latest tuple.Time // the latest time that was accepted
	ahead  []earlyPacket
	end    error // what comes after them
	first  tuple.Time

	copies *copies.Filter // nil while the file has shown only one interface
}

// An earlyPacket was read ahead, and has its own copy of the data.
type earlyPacket struct {
	Packet
	fileInterface uint32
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
		c.checkTime(i)
		c.first = c.ahead[i].Time
	}
	return c, nil
}

// FirstTime returns the time at which the capture starts, or 0 if it has none.
func (c *Capture) FirstTime() tuple.Time { return c.first }

// Next returns the next packet, whose Data is valid until the next call. Its Time
// is 0 if the file's is missing, impossible, or alone in a far future that the next
// packet contradicts. The error is [io.EOF] at the end of a sound file.
//
// Unlike [Replay], it returns a packet as often as the file's interfaces show it.
func (c *Capture) Next() (p Packet, err error) {
	err = c.next(&p)
	return p, err
}

// next reads a packet, and leaves the number of its interface in c.file.Interface.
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
	c.checkTime(0)
	*p, c.file.Interface, c.ahead = c.ahead[0].Packet, c.ahead[0].fileInterface, c.ahead[1:]
	return nil
}

// nextDistinct reads the next packet that is not a copy from another interface.
func (c *Capture) nextDistinct(p *Packet) error {
	if !c.file.SeveralInterfaces {
		return c.next(p)
	}
	if c.copies == nil {
		c.copies = copies.NewFilter()
	}
	for !c.copies.Take((*capfile.Packet)(p), false) {
		if err := c.next(p); err != nil {
			if c.copies.Take((*capfile.Packet)(p), true) {
				return nil // the error comes again after the held packets
			}
			return err
		}
		c.copies.Put((*capfile.Packet)(p), c.file.Interface)
	}
	return nil
}

// checkTime clears the time of a packet that was read ahead, if the next one shows it to be wrong.
func (c *Capture) checkTime(i int) {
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
		c.end = c.file.Next((*capfile.Packet)(&p))
		if c.end == nil {
			c.hold(p)
		}
	}
	return i < len(c.ahead)
}

func (c *Capture) hold(p Packet) {
	p.Data = bytes.Clone(p.Data)
	c.ahead = append(c.ahead, earlyPacket{p, c.file.Interface})
}
