package reassembly

import (
	"github.com/hwcache/hwcache/populators/internal/decode"
	"github.com/hwcache/hwcache/populators/internal/recent"
	"github.com/hwcache/hwcache/tuple"
)

// Fragments joins the fragments of IP datagrams.
type Fragments struct {
	Abandoned int64 // datagrams that never became whole

	datagrams *recent.Table[datagramKey, datagram]
	size      int
	spare     []byte // the memory of the last datagram that became whole
}

type datagramKey struct {
	ends decode.Key // without ports
	id   uint32
}

type datagram struct {
	order  Stream
	body   []byte
	length int // 0 until the last fragment comes
	proto  uint8
}

func (d *datagram) size() int   { return cap(d.body) + d.order.Size() }
func (d *datagram) whole() bool { return d.length > 0 && len(d.body) >= d.length }

// NewFragments returns an empty table.
func NewFragments() *Fragments {
	r := &Fragments{}
	r.datagrams = recent.New(maxDatagrams, func(_ datagramKey, d *datagram) {
		r.size -= d.size()
		if !d.whole() {
			r.Abandoned++
		}
	})
	return r
}

// Add takes a fragment. If that completes its datagram, it returns the body,
// valid until the next call, and sets f.Fragment.Proto to the first fragment's.
func (r *Fragments) Add(f *decode.Frame, now tuple.Time) (body []byte) {
	piece := Piece{Start: uint32(f.Fragment.Offset), Length: int(f.Fragment.Length), Data: f.Fragment.Data}
	key := datagramKey{decode.Key{Src: f.Src, Dst: f.Dst, Version: f.Version}, f.Fragment.ID}
	if f.Version == 4 {
		key.ends.Proto = f.Proto
	}
	d, added := r.datagrams.Add(key, now)
	end := int(piece.Start) + piece.Length
	if len(piece.Data) != piece.Length || end > maxDatagramBytes {
		return nil
	}
	r.size -= d.size()
	if added {
		d.body, r.spare = r.spare[:0], nil
	}
	if piece.Start == 0 {
		d.proto = f.Fragment.Proto
	}
	if !f.Fragment.More {
		d.length = end
	}
	for next, ok := d.order.Add(piece); ok; next, ok = d.order.Pop() {
		d.body = append(d.body, next.Data...)
	}
	r.size += d.size()

	if d.whole() {
		body, r.spare, f.Fragment.Proto = d.body[:d.length], d.body, d.proto
	}
	if d.whole() || d.order.Full() {
		r.datagrams.Drop(key)
	}
	for r.size > maxFragmentBytes {
		r.datagrams.DropOldest()
	}
	return body
}

// Expire gives up on datagrams that have waited too long.
func (r *Fragments) Expire(now tuple.Time) { r.datagrams.Expire(now.Add(-fragmentWait)) }

// Close gives up on every datagram.
func (r *Fragments) Close() { r.datagrams.Clear() }
