package cache_test

import (
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/tuple"
)

func TestSnapshotOutlastsEvictionAndTheClock(t *testing.T) {
	clock := cache.NewManualClock(time.Unix(1e9, 0))
	c, err := cache.Open(cache.Options{Clock: clock, StreamBytes: 1 << 20})
	if err != nil {
		t.Fatal(err)
	}
	defer c.Close()
	exec := func(statements ...string) {
		for _, statement := range statements {
			if _, err := c.Exec(t.Context(), statement); err != nil {
				t.Fatal(err)
			}
		}
	}
	exec("create table T (n integer)", "insert into T values (1), (2)",
		"create persistenttable P (k integer primary key, v integer)", "insert into P values (1, 10)")
	frozen := cache.StatementOptions{Snapshot: c.Snapshot()}
	clock.Add(time.Hour)
	exec("update P set v = 20", "insert into Leases (macaddr, ipaddr, hostname, action) values ('a', 'b', 'c', 'd')")
	table, _ := c.Table("T")
	rows := tuple.NewBatch(table.Schema)
	rows.Extend(10_000)
	for row := range rows.Len() {
		rows.SetInt(row, 0, int64(row)*0x1e3779b97f4a7c15) // so that the ring cannot pack them
	}
	for range 30 {
		if _, err := c.Insert(t.Context(), "T", rows); err != nil {
			t.Fatal(err)
		}
	}
	if status := c.Status().Tables; status[len(status)-1].Evicted == 0 {
		t.Fatalf("nothing was evicted: %v", status)
	}

	query, _ := c.Prepare("select (select sum(n) from T [range 1 minutes]) + (select v from P) + (select count(*) from Leases)")
	var got int64
	_, err = query.With(frozen).Run(t.Context(), nil, func(rows *tuple.Batch) error {
		for row := range rows.Len() {
			got += rows.Int(row, 0)
		}
		return nil
	})
	if got != 13 || err != nil {
		t.Errorf("got %d, %v", got, err)
	}
	write, _ := c.Prepare("insert into T values (3)")
	if _, err := write.With(frozen).Exec(t.Context()); err == nil {
		t.Error("a snapshot took a write")
	}
}
