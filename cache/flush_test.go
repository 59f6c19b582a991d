package cache_test

import (
	"path/filepath"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

func TestAFlushRequestComesBeforeABackupAndAnAutomatonsEnd(t *testing.T) {
	b := open(t, cache.Options{Dir: t.TempDir()}, streamS+
		"create table Flush (why varchar); create persistent table Total (id varchar primary key, n integer)")
	if b.SetFlushRequest("Total", tuple.StringValue("a"), tuple.IntValue(1)) == nil || b.SetFlushRequest("Flush") == nil || b.SetFlushRequest("None") == nil {
		t.Error("a request that cannot be inserted was accepted")
	}
	b.must(b.SetFlushRequest("Flush", tuple.StringValue("now")))
	adder := cache.AutomatonSpec{Name: "adder", Save: true, Source: `
		subscribe s to S; subscribe f to Flush; associate total with Total; int held;
		behavior {
			if (currentTopic() == 'S') { held += s.n; return; }
			lookup(total, 'a', row<Total>{id: 'a'}).n += held;
			held = 0;
		}`}
	b.register(adder)
	b.insert("S", numbers(1, 1))
	b.must(b.Backup(b.ctx, filepath.Join(t.TempDir(), "backup")))
	b.expect("select n from Total", "1")
	b.insert("S", numbers(2, 1))
	b.register(adder)
	b.expect("select n from Total", "3")
	b.insert("S", numbers(4, 1))
	b.must(b.Unregister(b.ctx, "adder"))
	b.expect("select n from Total", "7")
}
