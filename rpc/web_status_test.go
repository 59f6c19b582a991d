package rpc

import (
	"database/sql"
	"io"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/rpc/internal/backend"
)

// refusingFolder returns a data folder whose table P has one row and cannot store more.
// Filling a real disk needs root, so SQLite is made to reject the writes instead.
func refusingFolder(t *testing.T) string {
	dir := t.TempDir()
	c := must(cache.Open(cache.Options{Dir: dir}))
	must(c.Exec(t.Context(), "create persistenttable P (k integer primary key)"))
	must(c.Exec(t.Context(), "insert into P values (0)"))
	check(c.Close())
	db := must(sql.Open("sqlite3", filepath.Join(dir, "hwcache.db")))
	defer db.Close()
	must(db.Exec("CREATE TRIGGER refuse BEFORE INSERT ON rows BEGIN SELECT RAISE(ABORT, 'no room'); END"))
	return dir
}

func TestWebSaysWhenStorageFails(t *testing.T) {
	s := openSite(t, cache.Options{Dir: refusingFolder(t)})
	s.expect(http.StatusOK, "ok", "GET /healthz", "", asGuest)
	s.expect(http.StatusInsufficientStorage, "no room", "POST /api/tables/P", "[[1]]")
	s.expect(http.StatusInsufficientStorage, `"code":"storage"`, "POST /api/query", "insert into P values (1)")
	s.expect(http.StatusServiceUnavailable, "storage is failing", "GET /healthz", "", asGuest)
	s.expect(http.StatusOK, "hwcache_storage_failing 1", "GET /metrics", "", asReader)
	s.expect(http.StatusOK, `{"n":1}`, "POST /api/query", "select count(*) as n from P")

	s.run("delete from P")
	s.expect(http.StatusOK, "ok", "GET /healthz", "", asGuest)
}

func TestWebLongURLs(t *testing.T) {
	s := openSite(t, cache.Options{})
	query := func(bytes int) string {
		const start = "cql=select+1+as+n"
		return "GET /api/query?" + start + strings.Repeat("+", bytes-len(start))
	}
	const limit = 64 << 10
	s.expect(http.StatusOK, `{"n":1}`, query(limit), "", asReader)
	s.expect(http.StatusRequestURITooLong, "65537", query(limit+1), "", asReader)
	s.expect(http.StatusOK, `{"n":1}`, query(limit+1), "")
	s.expect(http.StatusRequestHeaderFieldsTooLarge, "", query(limit+16<<10), "")
}

func TestWebWarningsReachEveryFormat(t *testing.T) {
	const warning = "no longer holds"
	s := openSite(t, cache.Options{})
	s.run("create table T (n integer, s varchar) capacity 64 KiB")
	s.fill("T", 0, 30_000, "x")
	s.expect(http.StatusOK, `"warnings":["T `+warning, "POST /api/query", "select count(*) from T")
	for _, format := range []string{"jsonl", "csv", "table"} {
		request := "POST /api/query?format=" + format
		if got := s.expect(http.StatusOK, "", request, "select count(*) from T").Get("Hwcache-Warning"); !strings.Contains(got, warning) {
			t.Errorf("%s: the header has %q", format, got)
		}
		streamed := s.open(request, "select '"+strings.Repeat("x", 200)+"' as wide from T")
		size := must(io.Copy(io.Discard, streamed.Body))
		streamed.Body.Close()
		if got := streamed.Trailer.Get("Hwcache-Warning"); size <= backend.ChunkBytes || !strings.Contains(got, warning) {
			t.Errorf("%s: after %d bytes the trailer has %q", format, size, got)
		}
	}
}
