package rowfile

import (
	"bufio"
	"container/heap"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
)

// A spill is sorted runs of records in a temporary file.
type spill struct {
	file    *os.File
	removed bool
	size    int64
	runs    []run // in the order of their rows in the input
}

type run struct{ offset, size int64 }

func spillError(err error) error {
	return fmt.Errorf("sorting rows by time needs room for them in %s, which TMPDIR can change: %w", os.TempDir(), err)
}

// writeRun adds a run with the records that produce passes to take.
func (s *spill) writeRun(produce func(take func(record []byte) error) error) (err error) {
	if s.file == nil {
		if s.file, err = os.CreateTemp("", "hwcache-sort-"); err != nil {
			return spillError(err)
		}
		// Where an open file can be removed, even a crash leaves nothing behind.
		s.removed = os.Remove(s.file.Name()) == nil
	}
	start, w := s.size, bufio.NewWriterSize(s.file, maxReadBytes)
	err = produce(func(record []byte) error {
		s.size += int64(len(record))
		_, err := w.Write(record)
		return err
	})
	if err == nil {
		err = w.Flush()
	}
	if err != nil {
		return spillError(err)
	}
	s.runs = append(s.runs, run{start, s.size - start})
	return nil
}

func (s *spill) close() {
	if s.file == nil {
		return
	}
	s.file.Close()
	if !s.removed {
		os.Remove(s.file.Name())
	}
}

// merge passes all the records to take, in order. If there are too many runs to read at once, it first merges them into fewer.
func (s *spill) merge(take func(record []byte) error) error {
	for len(s.runs) > maxMergedRuns {
		runs := s.runs
		s.runs = nil
		for group := range slices.Chunk(runs, maxMergedRuns) {
			if err := s.writeRun(func(take func([]byte) error) error { return s.mergeRuns(group, take) }); err != nil {
				return err
			}
		}
	}
	return s.mergeRuns(s.runs, take)
}

func (s *spill) mergeRuns(runs []run, take func(record []byte) error) error {
	var open cursors
	for i, r := range runs {
		c := &cursor{reader: bufio.NewReaderSize(io.NewSectionReader(s.file, r.offset, r.size), runBufferBytes), run: i}
		if more, err := c.advance(); err != nil {
			return err
		} else if more {
			open = append(open, c)
		}
	}
	heap.Init(&open)
	for len(open) > 0 {
		if err := take(open[0].record); err != nil {
			return err
		}
		switch more, err := open[0].advance(); {
		case err != nil:
			return err
		case more:
			heap.Fix(&open, 0)
		default:
			heap.Pop(&open)
		}
	}
	return nil
}

// A cursor is at one record of a run.
type cursor struct {
	reader *bufio.Reader
	run    int
	record []byte
}

func (c *cursor) advance() (more bool, err error) {
	head, err := c.reader.Peek(recordHeadBytes)
	if len(head) == 0 && errors.Is(err, io.EOF) {
		return false, nil
	}
	if err == nil {
		size := recordSize(head)
		c.record = slices.Grow(c.record[:0], size)[:size]
		_, err = io.ReadFull(c.reader, c.record)
	}
	if err != nil {
		return false, fmt.Errorf("reading sorted rows back: %w", err)
	}
	return true, nil
}

// cursors is a heap with the earliest record on top. A tie goes to the earlier run.
type cursors []*cursor

func (h cursors) Len() int      { return len(h) }
func (h cursors) Swap(i, j int) { h[i], h[j] = h[j], h[i] }
func (h *cursors) Push(c any)   { *h = append(*h, c.(*cursor)) }

func (h cursors) Less(i, j int) bool {
	a, b := recordTime(h[i].record), recordTime(h[j].record)
	return a < b || a == b && h[i].run < h[j].run
}

func (h *cursors) Pop() any {
	last := (*h)[len(*h)-1]
	*h = (*h)[:len(*h)-1]
	return last
}
