package rpc

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// TestPostgresClients runs a script of testdata/postgres in each real client, and compares what it prints with the file beside it.
func TestPostgresClients(t *testing.T) {
	const python, driver = "/usr/bin/python3", "/usr/share/java/postgresql.jar" // Debian's
	for script, client := range map[string]struct{ command, needs []string }{
		"psql.sql":    {[]string{"psql", "--no-psqlrc", "--file"}, nil},
		"psycopg_.py": {[]string{python, "-W", "ignore"}, []string{"/usr/lib/python3/dist-packages/psycopg", "/usr/lib/python3/dist-packages/pandas"}},
		"Jdbc.java":   {[]string{"java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-cp", driver}, []string{driver}},
	} {
		t.Run(script, func(t *testing.T) {
			for _, path := range client.needs {
				if _, err := os.Stat(path); err != nil {
					testenv.Missing(t, "%v", err)
				}
			}
			f := newFixture(t, cache.Options{})
			f.exec(createKinds, createNumbered)
			host, port, _ := strings.Cut(f.servePostgres(), ":")
			command := exec.CommandContext(t.Context(), testenv.Program(t, client.command[0]), append(client.command[1:], script)...)
			command.Dir = filepath.Join("testdata", "postgres")
			command.Env = []string{"PGHOST=" + host, "PGPORT=" + port, "PGUSER=me", "PGPASSWORD=touch", "PGDATABASE=home", "LC_ALL=C.UTF-8", "PATH=" + os.Getenv("PATH")}
			printed, err := command.CombinedOutput()
			var got strings.Builder
			for line := range strings.Lines(string(printed)) {
				got.WriteString(strings.TrimRight(line, " \n") + "\n")
			}
			if want := string(must(os.ReadFile(filepath.Join(command.Dir, script+".out")))); err != nil || got.String() != want {
				t.Errorf("%v; it printed\n%s\nwant\n%s", err, &got, want)
			}
		})
	}
}
