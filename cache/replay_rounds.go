package cache

import (
	"cmp"
	"slices"
	"sync"
)

// minParallelEvents is the least work that is worth another goroutine in a round.
const minParallelEvents = 256

// A player is a worker and its turn in one round of a replay.
type player struct {
	*worker
	turn turn
}

// settle runs the workers of a replay until none has anything to do. It needs c.control.
//
// In each round every worker handles what was in its inbox when the round began.
// Who runs when depends on the data and the order of registration alone.
func (c *Cache) settle() {
	for c.life.Err() == nil {
		round := c.nextRound()
		if len(round) == 0 {
			break
		}
		playRound(round)
		for _, p := range round {
			p.endTurn(p.turn)
			if p.life.Err() != nil {
				p.retire()
			}
		}
	}
	// An archiver takes part in no round, since a select may run it at any time.
	for _, a := range c.archivers() {
		a.worker.catchUp()
	}
}

// nextRound takes the turns of the workers that have rows waiting. Only when there
// are none do queries move on in time, since automata may yet publish into their windows.
func (c *Cache) nextRound() (round []player) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, w := range c.workers {
		if w.kind != archiveKind && (len(w.waiting) > 0 || w.past != nil) {
			reached := w.reached
			turn, _ := w.take()
			w.reached, turn.watermark = reached, reached
			round = append(round, player{w, turn})
		}
	}
	if len(round) > 0 {
		return round
	}
	for _, w := range c.workers {
		if w.kind == archiveKind {
			continue
		}
		w.nudge(c.replayNow)
		if turn, ok := w.take(); ok {
			round = append(round, player{w, turn})
			if len(w.outputs) > 0 {
				break // its readers must have its rows first
			}
		}
	}
	return round
}

// playRound runs at once the automata that cannot tell, and interleaves those that share a table.
func playRound(round []player) {
	for _, p := range round {
		p.performPast(p.turn.past)
	}
	if len(round) == 1 {
		round[0].perform(round[0].turn.work)
		return
	}
	sends := holdSends(round)
	var sharing []player
	var others sync.WaitGroup
	contended := contention(round)
	for _, p := range round {
		switch {
		case contended(p.worker):
			sharing = append(sharing, p)
		case p.kind == automatonKind && len(p.writes) == 0 && !p.roams && events(p.turn.work) >= minParallelEvents:
			others.Go(func() { p.perform(p.turn.work) })
		default:
			p.perform(p.turn.work)
		}
	}
	interleave(sharing)
	others.Wait()
	releaseSends(sends)
}

func events(work []delivery) (n int) {
	for _, d := range work {
		n += int(d.to - d.from)
	}
	return n
}

// contention returns a test for whether a worker touches a table that another in the round writes, or the reverse.
func contention(round []player) func(*worker) bool {
	users, written, roaming := map[*table]int{}, map[*table]bool{}, false
	for _, p := range round {
		roaming = roaming || p.roams
		for _, t := range p.reads {
			users[t]++
		}
		for _, t := range p.writes {
			users[t], written[t] = users[t]+1, true
		}
	}
	shared := func(t *table) bool { return roaming || written[t] && users[t] > 1 }
	return func(w *worker) bool {
		return w.roams || slices.ContainsFunc(w.reads, shared) || slices.ContainsFunc(w.writes, shared)
	}
}

// interleave has workers take turns at each event, in their order of registration.
func interleave(players []player) {
	type move struct {
		worker *worker
		event  [1]delivery
	}
	var moves []move
	for _, p := range players {
		for _, d := range p.turn.work {
			for row := d.from; row < d.to; row++ {
				moves = append(moves, move{p.worker, [1]delivery{{lot: d.lot, from: row, to: row + 1, input: d.input}}})
			}
		}
	}
	order := func(m move) uint64 { return m.event[0].order + uint64(m.event[0].from) }
	slices.SortStableFunc(moves, func(a, b move) int { return cmp.Compare(order(a), order(b)) })
	for i := range moves {
		moves[i].worker.perform(moves[i].event[:])
	}
}

// holdSends makes the automata in a round keep their sends for releaseSends.
func holdSends(round []player) (senders []*sender) {
	for _, p := range round {
		if a, ok := p.task.(*automaton); ok {
			a.sender.held = true
			senders = append(senders, &a.sender)
		}
	}
	return senders
}

// releaseSends delivers held sends by event, and then in the order of senders.
func releaseSends(senders []*sender) {
	type held struct {
		sender *sender
		index  int
	}
	var all []held
	for _, s := range senders {
		for i := range s.pending {
			all = append(all, held{s, i})
		}
	}
	slices.SortStableFunc(all, func(a, b held) int { return cmp.Compare(a.sender.orders[a.index], b.sender.orders[b.index]) })
	for len(all) > 0 {
		s, first, n := all[0].sender, all[0].index, 1
		for n < len(all) && all[n].sender == s {
			n++
		}
		if s.held {
			s.worker.attempt(func() error {
				s.held = false // for good, if this fails
				err := s.deliver(s.pending[first : first+n])
				s.held = err == nil
				return err
			})
		}
		all = all[n:]
	}
	for _, s := range senders {
		s.held = false
		s.reset()
	}
}
