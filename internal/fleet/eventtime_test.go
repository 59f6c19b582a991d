package fleet

import (
	"fmt"
	"testing"
	"time"
)

func TestRowsKeepTheirTimesInAFleet(t *testing.T) {
	w := newWorld(t, "")
	job := Options{Partitions: 4, Job: []string{w.file("job.cql", `
		create table Bids (auction integer, price integer, placed tstamp) time placed lateness 8 seconds;
		create stream Sums as select wtime(*) as t, sum(price) as total from Bids [range 1 second slide 1 second] having count(*) > 0;
		create stream Risky as select sum(cast(case price when 1 then 'x' else '2' end as integer)) as n from Bids [range 1 second slide 1 second];`),
		w.file("count.gapl", "subscribe b to Bids; persistent int n; behavior { n += 1; if (n == 2) send(b.price); }")}}
	var sites []*node
	for _, name := range []string{"a", "b"} {
		sites = append(sites, w.join(Options{Site: name, Export: []string{"Bids"}, Partitions: 4},
			"create table Bids (auction integer, price integer, placed tstamp)"))
	}
	importer := w.join(Options{Site: "c", Import: []string{"Bids"}},
		"create table Bids (price integer, placed tstamp, source_site varchar, source_time tstamp) time placed lateness 1 minute")
	collector := w.startCollector("", job)

	for _, site := range sites {
		site.awaitLink("export Bids", "up", "true")
	}
	base := time.Now().Truncate(time.Second).Add(2 * time.Second)
	bid := func(site *node, price int, at time.Duration) {
		site.ask(fmt.Sprintf("insert into Bids values (1, %d, '%s')", price, base.Add(at).UTC().Format(time.RFC3339Nano)))
	}
	bid(sites[0], 10, 1100*time.Millisecond)
	bid(sites[1], 1000, 1200*time.Millisecond)
	bid(sites[0], 1, 100*time.Millisecond)
	bid(sites[1], 100, 900*time.Millisecond)
	bid(sites[0], 5, time.Hour)
	w.startWorker(job, 0, 1, 2, 3)

	importer.await("select price from Bids where tstamp = placed", "1\n100\n10\n1000")
	collector.await("select total from Sums order by t", "101\n1010")
	collector.await("select sum(n) from Risky", "6") // A bad row has cost only itself.
	collector.await("select price from Bids_late", "5")
	collector.await("select count(*) > 0 from Sends", "true")
}
