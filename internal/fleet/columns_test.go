package fleet

import "testing"

func TestKeysOfSeveralColumnsAndNullsCrossTheFleet(t *testing.T) {
	w := newWorld(t, "")
	tables := []string{"Usage"}
	const all = "select host, app, bytes from Usage order by 1, 2"
	puller, importer := w.join(Options{Pull: tables}), w.join(Options{Import: tables})
	office := w.join(Options{Site: "a", Push: tables, Export: tables},
		"create persistent table Usage (host varchar, app varchar, bytes integer NULL, primary key (host, app))",
		"insert into Usage values ('a', 'x', 1), ('a', 'y', null), ('b', 'x', 3)")
	puller.await(all, "a x 1\na y NULL\nb x 3")
	importer.await(all, "a x 1\na y NULL\nb x 3")
	office.ask("delete from Usage where app = 'x'")
	puller.await(all, "a y NULL")
}

func TestAnExportFollowsAddedColumns(t *testing.T) {
	w := newWorld(t, "")
	notes := []string{"Notes"}
	narrow := w.join(Options{Import: notes})
	wide := w.join(Options{Import: notes}, "create table Notes (n integer, text varchar NULL, source_site varchar, source_time tstamp)")
	chosen := w.join(Options{Import: notes}, "create table Notes (n integer, source_site varchar, source_time tstamp)")
	site := w.join(Options{Site: "a", Export: notes}, "create table Notes (n integer)", "insert into Notes values (1), (2)")
	narrow.await("select n from Notes", "1\n2")
	site.ask("alter table Notes add column text varchar")
	site.ask("insert into Notes values (3, 'new')")
	wide.await("select n, text from Notes", "1 NULL\n2 NULL\n3 new")
	narrow.await("select n from Notes", "1\n2\n3")
	narrow.await("select n, text from Notes", "1 NULL\n2 NULL\n3 new")
	chosen.await("select n from Notes", "1\n2\n3")
	if table, _ := chosen.cache.Table("Notes"); table.Schema.Len() != 3 {
		t.Errorf("a script's table became %s", table.Schema)
	}
}
