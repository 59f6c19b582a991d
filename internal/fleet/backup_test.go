package fleet

import (
	"testing"

	"github.com/nats-io/nats.go/jetstream"
)

func TestATakeoverSkipsAnIncompleteBackup(t *testing.T) {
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

	// Put leaves an object in this state when the broker rejects a chunk.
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

func TestASweepDeletesOnlyOldOrphanedChunks(t *testing.T) {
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

	w.Check(store.sweep(ctx, age+1))
	if !left(stray) {
		t.Error("a chunk went before its time")
	}
	w.Check(store.sweep(ctx, age))
	if left(stray) || !left(later) {
		t.Errorf("left: the stray chunk %v, the upload %v", left(stray), left(later))
	}
	if got := must(store.GetString(ctx, "kept")); got != "whole" {
		t.Errorf("the object holds %q", got)
	}
}
