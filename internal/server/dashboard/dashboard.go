// Package dashboard is hwcache's web page: a household's devices and allowances,
// and a console, an editor and a graph for developers.
//
// [Handler] serves only files. The page gets its data from the public HTTP API, so mount it as rpc.WebOptions.Pages.
//
// The files in web/ are plain ES modules, served as they are written. Start at
// main.js; docs/internals/extending.md has a map of the rest.
package dashboard

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"fmt"
	"net/http"
	"path"
	"time"
)

//go:embed web
var files embed.FS

// Handler serves the dashboard's files, with the page itself at /.
func Handler() http.Handler { return http.HandlerFunc(serveFile) }

func serveFile(w http.ResponseWriter, r *http.Request) {
	name := path.Clean("/" + r.URL.Path)
	if name == "/" {
		name = "/index.html"
	}
	content, err := files.ReadFile("web" + name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	if r.Method != http.MethodGet && r.Method != http.MethodHead {
		w.Header().Set("Allow", "GET, HEAD")
		http.Error(w, "the dashboard's files can only be read; the API is under /api/", http.StatusMethodNotAllowed)
		return
	}
	// A browser must revalidate each time, or after an upgrade it could mix old modules with new.
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%.12x"`, sha256.Sum256(content)))
	w.Header().Set("Content-Type", contentType(name))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}

// contentType avoids package mime, whose answers depend on the machine, because a
// browser refuses a module of the wrong type.
func contentType(name string) string {
	switch path.Ext(name) {
	case ".html":
		return "text/html; charset=utf-8"
	case ".css":
		return "text/css; charset=utf-8"
	case ".js":
		return "text/javascript; charset=utf-8"
	case ".svg":
		return "image/svg+xml"
	default:
		return "application/octet-stream"
	}
}
