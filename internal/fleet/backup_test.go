package fleet

import (
	"testing"

	"github.com/nats-io/nats.go/jetstream"
)

func TestATakeoverPassesOverATornCopy(t *testing.T) {
	w := newWorld(t, "")
	job := w.job(inTables)
	traffic, collector, worker := w.startTraffic(job), w.startCollector("", job), w.startWorker(job, 0, 1)
	traffic.burst()
	collector.await("select sum(bytes) from BWUsage", "499500")
	worker.Stop()
	w.Check(w.session().stream.Purge(t.Context()))
	worker.Restart()
	traffic.burst()
	collector.await("select sum(bytes) from BWUsage", "999000")
	worker.Stop()

	// This is how Put leaves an object when the broker has refused a chunk.
	store := must(w.session().objects())
	for number := range 2 {
		p := &partition{member: collector.member, number: number}
		newer, _, err := p.backups(w.session(), store)
		w.Check(err)
		w.Check(store.stream.Purge(t.Context(), jetstream.WithPurgeSubject(chunkPrefix+must(store.GetInfo(t.Context(), newer.name)).NUID)))
	}
	traffic.burst()
	w.startWorker(job, 0, 1)
	collector.await("select sum(bytes) from BWUsage", "1498500")
}

func TestASweepDeletesOnlyChunksThatAreStrayAndOld(t *testing.T) {
	w, ctx := newWorld(t, ""), t.Context()
	s := w.session()
	store := must(s.objects())
	must(store.PutString(ctx, "kept", "whole"))
	stray := must(s.js.Publish(ctx, chunkPrefix+"interrupted", []byte("half")))
	later := must(s.js.Publish(ctx, chunkPrefix+"uploading", []byte("half")))
	age := must(store.stream.GetMsg(ctx, later.Sequence)).Time.Sub(must(store.stream.GetMsg(ctx, stray.Sequence)).Time)
	left := func(ack *jetstream.PubAck) bool {
		_, err := store.stream.GetMsg(ctx, ack.Sequence)
		return err == nil
	}

	if w.Check(store.sweep(ctx, age+1)); !left(stray) {
		t.Error("a chunk went before its time")
	}
	if w.Check(store.sweep(ctx, age)); left(stray) || !left(later) {
		t.Errorf("left: the stray chunk %v, the upload %v", left(stray), left(later))
	}
	if got := must(store.GetString(ctx, "kept")); got != "whole" {
		t.Errorf("the object holds %q", got)
	}
}
