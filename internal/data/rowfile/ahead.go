package rowfile

import (
	"bytes"
	"cmp"
	"runtime"
	"slices"

	"github.com/hwcache/hwcache/tuple"
)

// A readAhead is the pieces of a regular file that are being read. They need no stopping, since each has its own text and soon ends.
type readAhead struct {
	pieceBytes, maxPieces int
	converts              bool // it makes rows, and does not only survey them

	pieces  []*piece // in the file's order
	end     int64    // of the last of those
	current *piece   // absorbed, with rows yet to pass on
	spares  []*piece // whose memory is free

	// In some files most pieces are of no use. The pause before more are started grows with each in a row that was not.
	misses     int64
	pauseUntil int64
}

// readInPieces has the rest of a regular file read on several cores, if there are several.
func (r *Reader) readInPieces(converts bool) {
	if cores := cmp.Or(r.options.cores, runtime.GOMAXPROCS(0)); r.reopen != nil && cores > 1 {
		r.ahead = &readAhead{pieceBytes: cmp.Or(r.options.pieceBytes, pieceBytes), maxPieces: min(piecesPerCore*cores, maxPieces), converts: converts}
		r.ahead.miss(r.in.offset()) // a reader learns most from its first rows
	}
}

func (a *readAhead) miss(at int64) {
	a.misses++
	a.pauseUntil = at + a.misses*a.misses*int64(a.pieceBytes)
}

// nextStop returns an offset in the window. The reader should look for a piece before it reads a row from there on.
func (a *readAhead) nextStop(in *input) int {
	stop := a.pauseUntil
	if len(a.pieces) > 0 {
		stop = a.pieces[0].start - maxLineEndBytes
	}
	return int(min(stop-in.dropped, int64(len(in.buf))))
}

// takePiece absorbs and returns the piece that starts where the reader is, if there is one and it can be used.
func (r *Reader) takePiece() *piece {
	a := r.ahead
	if a == nil {
		return nil
	}
	at := r.in.offset()
	for len(a.pieces) > 0 && a.pieces[0].start < at { // it starts within a record
		a.pieces = slices.Delete(a.pieces, 0, 1)
		a.miss(at)
	}
	// Errors in the first rows come with advice, and in a JSON array a line need not be a row.
	if at >= a.pauseUntil && (r.layout.rows <= headRecords || r.json != nil && r.json.enclosed) {
		a.miss(at)
	}
	if 2*len(a.pieces) <= a.maxPieces && at >= a.pauseUntil {
		r.startPieces()
	}
	if len(a.pieces) == 0 || !r.in.isJustBefore(a.pieces[0].start) {
		return nil
	}
	p := a.pieces[0]
	if !p.assumed.equal(r.state()) {
		a.pieces, a.end = nil, 0
		a.miss(at)
		return nil
	}
	a.pieces = slices.Delete(a.pieces, 0, 1)
	<-p.done
	if !p.usable || r.running != nil && !r.running.canMerge(p.reader.running) {
		a.miss(at)
		return nil
	}
	a.misses, a.pauseUntil = 0, 0
	r.absorb(p)
	return p
}

// startPieces cuts more pieces from the text, each just after a newline.
func (r *Reader) startPieces() {
	a, in := r.ahead, r.in
	for len(a.pieces) < a.maxPieces {
		from := max(a.end, in.offset())
		for in.dropped+int64(len(in.buf)) < from+int64(a.pieceBytes) && in.err == nil {
			_ = in.fill(false) // it fails only once in.err is set
		}
		text := in.buf[from-in.dropped:]
		text = text[:min(len(text), a.pieceBytes)]
		start, end := 0, bytes.LastIndexByte(text, '\n')+1
		if from != a.end {
			start = bytes.IndexByte(text, '\n') + 1
		}
		if start == end {
			a.miss(in.offset())
			return
		}
		p := a.newPiece(r.table.Schema)
		p.start, p.assumed, a.end = from+int64(start), r.state(), from+int64(end)
		p.text = append(p.text[:0], text[start:end]...)
		p.reader = r.forPiece(p.text)
		a.pieces = append(a.pieces, p)
		go p.read()
	}
}

func (a *readAhead) newPiece(schema *tuple.Schema) *piece {
	p := &piece{done: make(chan struct{})}
	if n := len(a.spares) - 1; n >= 0 {
		p.text, p.rows, a.spares = a.spares[n].text, a.spares[n].rows, a.spares[:n]
	}
	if p.rows != nil {
		p.rows.Reset()
	} else if a.converts {
		p.rows = tuple.NewBatch(schema)
	}
	return p
}

// addFromPiece adds rows that were read ahead, and reports whether there was a piece to take them from.
// It stops at the limits as reading them one by one would, since batches must not depend on the number of cores.
func (r *Reader) addFromPiece(rows *tuple.Batch, maxRows, maxBytes int) bool {
	a := r.ahead
	if a != nil && a.current == nil {
		a.current = r.takePiece()
	}
	if a == nil || a.current == nil {
		return false
	}
	p := a.current
	n := min(p.rows.Len()-p.given, maxRows-rows.Len())
	if rows.Size()+p.rows.Size() > maxBytes {
		n = min(n, 1)
	}
	_ = rows.AppendRows(p.rows, p.given, p.given+n) // the schemas are the same
	if r.countsLines {
		for _, line := range p.reader.lines[p.given:][:n] {
			r.lines = append(r.lines, p.linesBefore+line)
		}
	}
	if p.given += n; p.given == p.rows.Len() {
		a.current, a.spares = nil, append(a.spares, p)
	}
	return true
}
