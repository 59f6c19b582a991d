// Package reassembly puts numbered bytes back in order, in bounded memory. One
// [Stream] serves TCP segments, QUIC's CRYPTO frames and IP [Fragments] alike.
package reassembly

import (
	"bytes"
	"slices"
	"sort"
)

// A Piece is a run of a stream's bytes.
type Piece struct {
	Start  uint32 // wraps round, as TCP's sequence numbers do
	Length int
	Data   []byte // shorter than Length if a snap length cut it
}

// A Stream hands on each byte once and in order, however pieces arrive, repeat or overlap.
// The zero Stream expects byte 0.
type Stream struct {
	Next uint32  // the number of the next byte
	held []Piece // beyond a hole, by Start
	size int
}

// Ahead returns how far beyond the next byte a number lies.
func (s *Stream) Ahead(number uint32) int { return int(int32(number - s.Next)) }

// Add returns the part of p that continues the stream, if any does. A piece
// beyond a hole is copied, for [Stream.Pop] to return once the hole is filled.
func (s *Stream) Add(p Piece) (next Piece, ok bool) {
	ahead := s.Ahead(p.Start)
	if ahead <= 0 {
		return s.take(p)
	}
	at := sort.Search(len(s.held), func(i int) bool { return s.Ahead(s.held[i].Start) > ahead })
	if repeated := at > 0 && s.held[at-1].Start == p.Start && len(s.held[at-1].Data) >= len(p.Data); !repeated && p.Length > 0 {
		p.Data = bytes.Clone(p.Data)
		s.held = slices.Insert(s.held, at, p)
		s.size += len(p.Data) + pieceOverhead
	}
	return Piece{}, false
}

// Pop returns a held piece that continues the stream, if one does.
func (s *Stream) Pop() (next Piece, ok bool) {
	for !ok && len(s.held) > 0 && s.Ahead(s.held[0].Start) <= 0 {
		s.size -= len(s.held[0].Data) + pieceOverhead
		next, ok = s.take(s.held[0])
		s.held[0] = Piece{}
		s.held = s.held[1:]
		if len(s.held) == 0 {
			s.held = nil
		}
	}
	return next, ok
}

func (s *Stream) take(p Piece) (Piece, bool) {
	seen := s.Next - p.Start
	if seen >= uint32(p.Length) {
		return Piece{}, false
	}
	p = Piece{Start: s.Next, Length: p.Length - int(seen), Data: p.Data[min(int(seen), len(p.Data)):]}
	s.Next += uint32(p.Length)
	return p, true
}

// Hole returns how many bytes are missing before the first held piece: 0 if none is held.
func (s *Stream) Hole() int {
	if len(s.held) == 0 {
		return 0
	}
	return s.Ahead(s.held[0].Start)
}

// Held returns the number of pieces beyond a hole.
func (s *Stream) Held() int { return len(s.held) }

// Size returns the memory that held pieces take.
func (s *Stream) Size() int { return s.size }

// Full reports whether the caller must give up on the hole, by moving Next or by dropping the stream.
func (s *Stream) Full() bool { return s.size > maxHeldBytes }
