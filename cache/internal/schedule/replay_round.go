package schedule

import (
	"cmp"
	"slices"
	"sync"
)

// settle runs the workers in rounds until none has anything to do. The caller holds the control lock.
//
// In each round, every worker handles what was in its inbox when the round began.
// Which runs when depends only on the data and on the order of registration.
func (r *replay) settle() {
	for r.env.Life.Err() == nil {
		round, released := r.nextRound()
		if released {
			r.env.AfterTick()
			continue
		}
		if len(round) == 0 {
			break
		}
		runRound(round)
		for i := range round {
			w := round[i].worker
			round[i].end()
			if w.life.Err() != nil {
				w.retire()
			}
		}
	}
	// Passive workers take no part in rounds, because a select may run one at any moment.
	for _, w := range r.passiveWorkers() {
		w.CatchUp()
	}
}

func (r *replay) passiveWorkers() (passive []*Worker) {
	r.env.Mu.Lock()
	defer r.env.Mu.Unlock()
	for _, w := range r.workers {
		if w.spec.Passive {
			passive = append(passive, w)
		}
	}
	return passive
}

// nextRound takes the turns of the workers that have rows waiting. If there are none, it has a sorter release
// some rows instead. Queries move on in time only after that, because automata may yet publish into their windows.
func (r *replay) nextRound() (round []turn, released bool) {
	r.env.Mu.Lock()
	defer r.env.Mu.Unlock()
	for _, w := range r.workers {
		if !w.spec.Passive && w.inbox.hasRows() {
			if t, ok := w.takeRows(); ok {
				round = append(round, t)
			}
		}
	}
	if len(round) > 0 {
		return round, false
	}
	if r.releaseSome() {
		return nil, true
	}
	for _, w := range r.workers {
		if w.spec.Passive {
			continue
		}
		w.wakeIfDue(r.now, r.order+1)
		if t, ok := w.take(); ok {
			round = append(round, t)
			if len(w.outputs) > 0 {
				break // Its readers must get its rows before they move on.
			}
		}
	}
	return round, false
}

// releaseSome commits the earliest few of the rows that are due, and reports whether there were any. The caller holds the commit lock.
func (r *replay) releaseSome() bool {
	through := r.now
	if r.ticking {
		through--
	}
	var first Sorter
	for _, t := range r.sorting {
		s := t.sorter
		if s.Earliest() <= min(through, s.Watermark(r.now)) && (first == nil || s.Earliest() < first.Earliest()) {
			first = s
		}
	}
	if first != nil {
		first.Release(min(through, first.Watermark(r.now), first.Step()))
	}
	return first != nil
}

// runRound handles the rows of a round's turns.
//
// Workers that share a table which one of them writes take turns at each event. An automaton
// that writes no table, and reads none that changes in this round, can affect the others only
// through the order of its sends. Those are held until the end, so it may run in parallel.
func runRound(round []turn) {
	for i := range round {
		round[i].handlePast()
	}
	if len(round) == 1 {
		round[0].worker.handle(round[0].work)
		return
	}
	senders := holdSends(round)
	conflicts := findConflicts(round)
	var conflicting []turn
	var parallel sync.WaitGroup
	for _, t := range round {
		w, work := t.worker, t.work
		switch {
		case conflicts(w.spec.Access):
			conflicting = append(conflicting, t)
		case w.spec.Sends != nil && len(w.spec.Access.Writes) == 0 && countEvents(work) >= minParallelEvents:
			parallel.Go(func() { w.handle(work) })
		default:
			w.handle(work)
		}
	}
	interleave(conflicting)
	parallel.Wait()
	releaseSends(senders)
}

func countEvents(work []Delivery) (n int) {
	for i := range work {
		n += work[i].Len()
	}
	return n
}

// findConflicts returns a test for whether a worker shares a table with another in the round, and one of them writes it.
func findConflicts(round []turn) func(Access) bool {
	users, written, anyWritten := map[*Topic]int{}, map[*Topic]bool{}, false
	for i := range round {
		access := round[i].worker.spec.Access
		anyWritten = anyWritten || access.WritesAnywhere
		for _, t := range access.Reads {
			users[t]++
		}
		for _, t := range access.Writes {
			users[t]++
			written[t] = true
		}
	}
	shared := func(t *Topic) bool { return anyWritten || written[t] && users[t] > 1 }
	return func(access Access) bool {
		return access.WritesAnywhere || slices.ContainsFunc(access.Reads, shared) || slices.ContainsFunc(access.Writes, shared)
	}
}

// interleave has workers take turns at each event, in their order of registration.
func interleave(turns []turn) {
	type move struct {
		worker *Worker
		event  [1]Delivery
	}
	var moves []move
	for _, t := range turns {
		for _, d := range t.work {
			for row := d.From; row < d.To; row++ {
				moves = append(moves, move{t.worker, [1]Delivery{{Batch: d.Batch, From: row, To: row + 1, Input: d.Input}}})
			}
		}
	}
	order := func(m move) uint64 { return m.event[0].Order + uint64(m.event[0].From) }
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(order(a), order(b)) })
	for i := range moves {
		moves[i].worker.handle(moves[i].event[:])
	}
}

// A sender is a worker whose sends are held for the rest of a round.
type sender struct {
	worker *Worker
	failed bool // Delivering has failed, so the rest of its sends are dropped.
}

func holdSends(round []turn) (senders []sender) {
	for i := range round {
		if w := round[i].worker; w.spec.Sends != nil {
			w.spec.Sends.Hold()
			senders = append(senders, sender{worker: w})
		}
	}
	return senders
}

// releaseSends delivers held sends in the order of their events, and for one event in the order of the senders.
func releaseSends(senders []sender) {
	type send struct {
		sender *sender
		index  int
		order  uint64
	}
	var sends []send
	for i := range senders {
		for index, order := range senders[i].worker.spec.Sends.Orders() {
			sends = append(sends, send{&senders[i], index, order})
		}
	}
	slices.SortStableFunc(sends, func(a, b send) int { return cmp.Compare(a.order, b.order) })
	for len(sends) > 0 {
		s, first, n := sends[0].sender, sends[0].index, 1
		for n < len(sends) && sends[n].sender == s {
			n++
		}
		if !s.failed {
			s.failed = !s.worker.attempt(func() error { return s.worker.spec.Sends.Deliver(first, first+n) })
		}
		sends = sends[n:]
	}
	for _, s := range senders {
		s.worker.spec.Sends.Release()
	}
}
