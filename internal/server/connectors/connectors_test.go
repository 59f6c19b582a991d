package connectors

import (
	"context"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/mqtt"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/testing/testbroker"
)

// A rig is a cache whose connectors can be stopped and started.
type rig struct {
	*testing.T
	cache   *cache.Cache
	options Options
	broker  *mqtt.Broker
	set     *Set
	folder  string
}

func newRig(t *testing.T, script string) *rig {
	t.Parallel()
	r := &rig{T: t, folder: t.TempDir()}
	var err error
	r.cache, err = cache.Open(cache.Options{Logger: slog.New(slog.NewTextHandler(t.Output(), nil))})
	r.check(err)
	t.Cleanup(func() {
		if r.set != nil {
			r.set.Stop()
		}
		r.check(r.cache.Close())
	})
	r.exec(script)
	return r
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) exec(script string) {
	r.Helper()
	r.check(r.cache.ExecScript(r.Context(), cache.ScriptSpec{File: "test", Source: script}))
}

func (r *rig) useBroker(settings ...string) *testbroker.Broker {
	b := testbroker.New(r, settings...)
	parsed, err := mqtt.ParseBroker(b.URL, "", nil)
	r.check(err)
	r.broker = &parsed
	return b
}

func (r *rig) start() {
	specs, err := r.options.Parse(r.broker)
	r.check(err)
	r.set, err = Start(r.Context(), r.cache, specs)
	r.check(err)
}

// await returns once get gives the wanted text, or something that holds it if that starts with ~.
func (r *rig) await(want string, get func() string) {
	r.Helper()
	ctx, cancel := context.WithTimeout(r.Context(), 2*time.Minute)
	defer cancel()
	part, isPart := strings.CutPrefix(want, "~")
	for got := get(); got != want && (!isPart || !strings.Contains(got, part)); got = get() {
		if !pause(ctx, 5*time.Millisecond) {
			r.Fatalf("got %.500q, want %q; the status is %+v", got, want, r.set.Status())
		}
	}
}

// expect waits for a select to give some cells, with spaces between them.
func (r *rig) expect(query, want string) {
	r.Helper()
	r.await(want, func() string {
		result, err := r.cache.Exec(r.Context(), query)
		r.check(err)
		var cells []string
		for row := range result.Rows.Len() {
			for _, v := range result.Rows.Values(row, nil) {
				cells = append(cells, strings.Trim(string(output.AppendJSON(nil, v)), `"`))
			}
		}
		return strings.Join(cells, " ")
	})
}

// expectStatus waits for the first connector's rows, bad rows and problem.
func (r *rig) expectStatus(want string) {
	r.Helper()
	r.await(want, func() string {
		s := r.set.Status()[0]
		return strings.TrimSpace(fmt.Sprint(s.Rows, " ", s.Bad, " ", s.Problem))
	})
}

func (r *rig) path(name string) string { return filepath.Join(r.folder, name) }

// add appends to a file. Each call gives a later time of change, which the kernel's coarse clock might not.
func (r *rig) add(name, text string) {
	file, err := os.OpenFile(r.path(name), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	r.check(err)
	_, err = file.WriteString(text)
	r.check(err)
	r.check(file.Close())
	r.check(os.Chtimes(r.path(name), time.Now(), time.Now()))
}

func (r *rig) rename(from, to string) { r.check(os.Rename(r.path(from), r.path(to))) }

func TestAFileIsFollowedThroughRotationAndTruncation(t *testing.T) {
	r := newRig(t, "create table T (n integer, name varchar)")
	r.options.Follow = []string{"T=" + r.path("log.csv")}
	r.start()
	r.expectStatus("~no such file")
	r.add("log.csv", "name;n\na;1\nb;oops\nc;2")
	r.expect("select n from T", "1")
	r.expect("select place, content from SourceBadRows", "log.csv:3 b;oops")
	r.await("3", func() string { return fmt.Sprint(r.set.Status()[0].Lag) })

	r.rename("log.csv", "log.csv.1")
	r.add("log.csv", "")
	r.add("log.csv.1", "\nd;3") // the writer has yet to move on
	r.add("log.csv", "name;n\ne;4\n")
	r.expect("select n from T", "1 2 3 4")

	r.check(os.Truncate(r.path("log.csv"), 0))
	r.add("log.csv", "with no header, and longer;5\n")
	r.expect("select n from T", "1 2 3 4 5")

	r.add("new", "with no header, and longer;5\nf;6\n") // as an editor saves
	r.rename("new", "log.csv")
	r.expect("select n from T", "1 2 3 4 5 6")
	r.expectStatus("6 1")
}

func TestCopiesAndNeighborsOfAFollowedFileAddNoRows(t *testing.T) {
	for name, test := range map[string]struct {
		first  string
		change func(*rig)
	}{
		"rsync completes a line": {"n,w\n1,x\n2,y", func(r *rig) {
			r.add("new", "n,w\n1,x\n2,yes\n")
			r.rename("new", "log.csv")
		}},
		"sed keeps a backup": {"n,w\n1,x\n", func(r *rig) {
			r.add("new", "n,w\n1,x\n2,yes\n")
			r.rename("log.csv", "log.csv.bak")
			r.rename("new", "log.csv")
		}},
		"a dated copy comes before a rotation": {"n,w\n1,x\n", func(r *rig) {
			r.add("log.csv.20261231", "n,w\n1,x\n")
			r.rename("log.csv", "log.csv.1")
			r.add("log.csv", "n,w\n2,yes\n")
		}},
		"another source has the same header": {"n,w\n", func(r *rig) {
			r.add("log_garage.csv", "n,w\n77,no\n")
			r.check(os.WriteFile(r.path("log.csv"), []byte("w,n\nx,1\nyes,2\n"), 0o600))
		}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "create table T (n integer, w varchar)")
			r.options.Follow = []string{"T=" + r.path("log.csv")}
			r.add("log.csv", test.first)
			r.start()
			r.await(fmt.Sprint(strings.LastIndex(test.first, "\n")+1), func() string {
				c := r.set.all[0]
				var offset int64
				c.update(func() { offset = c.at.File.Offset })
				return fmt.Sprint(offset)
			})
			test.change(r)
			r.expect("select n, w from T", "1 x 2 yes")
			r.expectStatus("2 0")
		})
	}
}

func TestAFileIsResumedWhateverBecameOfIt(t *testing.T) {
	for name, meanwhile := range map[string]func(*rig){
		"grown": func(r *rig) { r.add("log", "b,2\nc,3\nd,4\n") },
		"rotated twice": func(r *rig) {
			r.add("log", "b,2\n")
			r.rename("log", "log.2")
			r.add("log.1", "name,n\nc,3\n")
			r.add("log", "name,n\nd,4\n")
		},
		"rotated through quiet days": func(r *rig) {
			r.rename("log", "log.5")
			for i, rows := range []string{"", "b,2\n", "", "c,3\n"} {
				r.add(fmt.Sprint("log.", 4-i), "name,n\n"+rows)
			}
			r.add("log", "name,n\nd,4\n")
		},
		"copied and truncated": func(r *rig) {
			r.add("log.1", "name,n\na,1\nb,2\n")
			r.check(os.WriteFile(r.path("log"), []byte("c,3\nd,4\n"), 0o600))
		},
		"replaced": func(r *rig) { r.check(os.WriteFile(r.path("log"), []byte("n,name\n2,b\n3,c\n4,d\n"), 0o600)) },
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "create table T (n integer, name varchar)")
			r.options.Follow = []string{"T=" + r.path("log")}
			r.add("log.9", "name,n\nold,0\n")
			r.add("log", "name,n\na,1\n")
			r.start()
			r.expect("select n from T", "1")
			r.set.Stop()
			r.check(r.set.all[0].save(r.Context()))
			meanwhile(r)
			r.start()
			r.expect("select n, name from T", "1 a 2 b 3 c 4 d")
			r.expectStatus("4 0")
		})
	}
}

func TestASourceWaitsForItsTableAndFollowsItsColumns(t *testing.T) {
	r := newRig(t, "")
	r.options.Follow = []string{"T=" + r.path("log")}
	long := `{"n":1,"pad":"` + strings.Repeat("x", maxRowBytes-20) + "\"}\n"
	r.add("log", long+strings.Repeat("y", 2*maxRowBytes)+"\n"+`{"n":2}`+"\n")
	r.start()
	r.expectStatus("~there is no table T")
	r.exec("create table T (n integer)")
	r.expectStatus("2 1")
	r.expect("select place, error from SourceBadRows", "log:2 the line takes over 1048576 bytes, which is the limit")
	r.exec("alter table T add column name varchar null")
	r.add("log", `{"n":3,"name":"c"}`+"\n")
	r.expect("select n, name from T", "1 null 2 null 3 c")
}

func TestAQuoteThatIsNeverClosedCostsOneLine(t *testing.T) {
	r := newRig(t, "create table T (n integer, name varchar)")
	r.options.Follow = []string{"T=" + r.path("log")}
	const after = maxRowBytes / 4
	r.add("log", "n,name\n1,\"open\n"+strings.Repeat("2,b\n", after))
	r.start()
	r.expectStatus(fmt.Sprint(after, " 1"))
	r.expect("select place, error from SourceBadRows", "log:2 this quote is never closed")
}

func TestAURLIsPolled(t *testing.T) {
	r := newRig(t, "create table T (value integer)")
	answers := make(chan http.HandlerFunc)
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		select {
		case answer := <-answers:
			answer(w, request)
		case <-request.Context().Done():
		}
	}))
	t.Cleanup(web.Close)
	t.Cleanup(func() { r.set.Stop() })
	r.options = Options{Poll: []string{"T=" + web.URL + "/hunter2?key=hunter2"}, PollInterval: time.Millisecond, PollTimeout: time.Minute}
	r.start()
	give := func(body string) { answers <- func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, body) } }
	for _, body := range []string{"1\n", "{\n \"value\": 2\n}\n", `[{"value":3}]`, "{\"value\":4}\n{\"value\":5}", "x,value\na,6\nb,oops", "<html>\n\n</html>"} {
		give(body)
	}
	r.expectStatus("6 2")
	answers <- http.NotFound
	r.expectStatus("6 2 the answer was 404 Not Found")
	give(strings.Repeat(" ", maxBodyBytes+1))
	r.expectStatus("~takes over 8388608 bytes")
	for range 2 {
		answers <- func(w http.ResponseWriter, request *http.Request) {
			w.Header().Set("ETag", `"same"`)
			http.ServeContent(w, request, "", time.Time{}, strings.NewReader("7"))
		}
	}
	give(strings.Repeat(" ", maxBodyBytes-1) + "8")
	answers <- func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/csv; charset=ISO-8859-1")
		fmt.Fprint(w, "value,\xb0C\n9,x\n")
	}
	r.expect("select value from T", "1 2 3 4 5 6 7 8 9")

	r.set.Stop()
	r.options.PollTimeout = 10 * time.Millisecond
	r.start()
	r.expectStatus("~no whole answer within 10ms")
	if shown := fmt.Sprint(r.set.Status(), r.set.all[0].key()); strings.Contains(shown, "hunter2") {
		t.Errorf("a secret shows in %s", shown)
	}
}

func TestAPolledTableThatIsMadeAgainIsFilledAgain(t *testing.T) {
	const create = "create table T (name varchar primary key)"
	r := newRig(t, create)
	var polls atomic.Int32
	web := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		if polls.Add(1) == 1 {
			fmt.Fprintln(w, "name")
			return
		}
		w.Header().Set("ETag", `"same"`)
		http.ServeContent(w, request, "", time.Time{}, strings.NewReader("name\ntv\n"))
	}))
	t.Cleanup(web.Close)
	t.Cleanup(func() { r.set.Stop() })
	r.options = Options{Poll: []string{"T=" + web.URL}, PollInterval: 10 * time.Millisecond}
	r.start()
	r.expect("select name from T", "tv")
	r.exec("drop table T;" + create)
	r.expect("select name from T", "tv")
}

func TestAPersistentTablesUpdatesArePublished(t *testing.T) {
	r := newRig(t, "create table T (k varchar primary key, n integer)")
	b, listen := r.useBroker(), []string{"-t", "out", "-c", "-i", "listener"}
	b.Run("", "mosquitto_sub", append(listen, "-E")...)
	r.options.Publish = []string{"T=out"}
	r.start()
	r.exec("insert into T values ('a', 1); update T set n = 2; delete from T")
	r.expectStatus("2 0")
	r.await("0", func() string { return fmt.Sprint(r.set.Status()[0].Lag) })
	if got := b.Run("", "mosquitto_sub", append(listen, "-C", "2", "-W", "30")...); got != `{"k":"a","n":1}`+"\n"+`{"k":"a","n":2}`+"\n" {
		t.Errorf("the broker had %q", got)
	}
}

func TestAPublisherTakesAllOfATableThatIsNewToIt(t *testing.T) {
	const create = "create table T (seen tstamp) time seen lateness 0 seconds archived for 36500 days;"
	r := newRig(t, "")
	b := r.useBroker()
	b.Stop()
	r.options.Publish = []string{"T=out"}
	r.start()
	r.exec(create + "insert into T values ('2026-06-01')")
	r.set.Stop()
	b.Start()
	r.start()
	r.expectStatus("1 0")
	r.exec("drop table T;" + create + "insert into T values ('2026-01-01')")
	r.expectStatus("2 0")
}

func TestMessagesOutlastTheBrokerAndTheConnector(t *testing.T) {
	r := newRig(t, "create table T (topic varchar, value real)")
	b := r.useBroker()
	b.Run("", "mosquitto_pub", "-t", "s/kept", "-r", "-m", "0.5")
	r.options.Subscribe = []string{"T=s/#"}
	r.start()
	r.expectStatus("1 0")
	b.Publish("s/a", "1.5\n{\"value\": 2.5}\n{broken\n")
	b.Run(strings.Repeat("9", 2*mqtt.MaxPacketBytes), "mosquitto_pub", "-t", "s/huge", "-s")
	b.Run("", "mosquitto_pub", "-t", "s/a", "-q", "0", "-m", "3.5")
	r.expectStatus("4 2")
	r.expect("select place, length(content) from SourceBadRows", "s/a 7 s/huge 4096")

	b.Stop() // with messages that are not yet acknowledged
	r.expectStatus("~connect")
	b.Start()
	b.Publish("s/b", "4.5\n")
	r.expectStatus("5 2")
	r.set.Stop()
	b.Publish("s/b", "5.5\n")
	r.start()
	r.expect("select topic, value from T", "s/kept 0.5 s/a 1.5 s/a 2.5 s/a 3.5 s/b 4.5 s/b 5.5")
	r.expectStatus("6 2")
}

func TestANamedStreamIsPublished(t *testing.T) {
	r := newRig(t, "create table T (n integer, note varchar null); create stream Big as select n, note from T where n > 1")
	b := r.useBroker("max_packet_size 200")
	listen := []string{"-t", "s/big", "-c", "-i", "listener"}
	b.Run("", "mosquitto_sub", append(listen, "-E")...)
	r.options = Options{Publish: []string{"Big=s/big"}, Subscribe: []string{"T=s/#"}}
	r.start()
	r.await("", func() string { return r.set.Status()[1].Problem })
	b.Publish("s/in", "1\n2\n")
	r.expectStatus("1 0")
	b.Stop()
	r.exec("insert into T values (3, '" + strings.Repeat("x", 200) + "'), (4, 'late')")
	r.await("2", func() string { return fmt.Sprint(r.set.Status()[0].Lag) })
	b.Start()
	r.expectStatus("2 1")
	if got := b.Run("", "mosquitto_sub", append(listen, "-C", "2", "-W", "30")...); got != `{"n":2,"note":null}`+"\n"+`{"n":4,"note":"late"}`+"\n" {
		t.Errorf("the broker had %q", got)
	}
	b.Publish("s/in", "0\n")
	r.expect("select n from T", "1 2 3 4 0") // its own messages have not come back
}

func TestRowsOfOneTimeAreAllPublished(t *testing.T) {
	r := newRig(t, "create table T (seen tstamp, note varchar) time seen lateness 0 seconds capacity 1 MiB")
	r.useBroker()
	r.options = Options{Publish: []string{"T=out"}}
	r.start()
	r.exec("insert into T values (now(), '')")
	r.expectStatus("1 0")
	r.set.Stop()
	r.check(r.set.all[0].save(r.Context()))
	rows := make([]string, 200) // which fill several blocks of the ring
	for i := range rows {
		rows[i] = fmt.Sprintf("(now() + interval 1 second, '%02000d')", i)
	}
	r.exec("insert into T values " + strings.Join(rows, ", "))
	r.await("0", func() string { return fmt.Sprint(r.cache.TableStatus("T").Held) })
	r.start()
	r.expectStatus("201 0")
}

func TestPublishingResumesFromTheArchive(t *testing.T) {
	r := newRig(t, "create table T (n integer, pad varchar) capacity 4 KiB archived; insert into T values (0, 'from before')")
	b := r.useBroker()
	listen := []string{"-t", "out", "-c", "-i", "listener"}
	b.Run("", "mosquitto_sub", append(listen, "-E")...)
	r.options.Publish = []string{"T=out"}
	r.start()
	var want strings.Builder
	for n := 1; n <= 50; n++ {
		pad := strings.Repeat(fmt.Sprint(n), 200)
		r.exec(fmt.Sprintf("insert into T values (%d, '%s')", n, pad))
		fmt.Fprintf(&want, `{"n":%d,"pad":%q}`+"\n", n, pad)
		switch n {
		case 1:
			r.expectStatus("1 0")
			r.set.Stop()
			r.check(r.set.all[0].save(r.Context()))
		case 49:
			r.expect("select evicted > 2 and archived > 0 from `hwcache.tables` where name = 'T'", "true")
			r.start()
		}
	}
	r.expectStatus("50 0")
	if got := b.Run("", "mosquitto_sub", append(listen, "-C", "50", "-W", "30")...); got != want.String() {
		t.Errorf("the broker had %q", got)
	}
}

func TestFlagsThatCannotWorkAreRefused(t *testing.T) {
	for want, options := range map[string]Options{
		"--follow: expected TABLE=FILE": {Follow: []string{"log.csv"}},
		"--poll: expected TABLE=URL":    {Poll: []string{"http://me:hunter2@127.0.0.1/?a=b"}},
		"--poll T: expected a URL":      {Poll: []string{"T=ftp://me:hunter2@127.0.0.1"}},
		"one whole level":               {Subscribe: []string{"T=a/#/b"}},
		"cannot have + or #":            {Publish: []string{"T=a/+"}},
		"is given twice":                {Subscribe: []string{"T=a", "t=a"}},
	} {
		if _, err := options.Parse(new(mqtt.Broker)); !strings.Contains(fmt.Sprint(err), want) || strings.Contains(fmt.Sprint(err), "hunter2") {
			t.Errorf("%+v: got %v", options, err)
		}
	}
	if specs, err := (Options{Poll: []string{"T=http://127.0.0.1/a", "T=http://127.0.0.1/b"}}).Parse(nil); err != nil || specs[0].String() == specs[1].String() {
		t.Errorf("two URLs on one host: got %v, %v", specs, err)
	}
	if _, err := (Options{Subscribe: []string{"T=a"}}).Parse(nil); !strings.Contains(fmt.Sprint(err), "--mqtt must") {
		t.Errorf("with no broker: got %v", err)
	}
}
