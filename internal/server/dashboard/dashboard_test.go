package dashboard

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"path"
	"regexp"
	"strings"
	"testing"
)

func fetch(method, target, etag string) *httptest.ResponseRecorder {
	request, response := httptest.NewRequest(method, target, nil), httptest.NewRecorder()
	request.Header.Set("If-None-Match", etag)
	Handler().ServeHTTP(response, request)
	return response
}

func TestHandler(t *testing.T) {
	for _, c := range []struct {
		method, target string
		status         int
		contentType    string
	}{
		{"GET", "/", 200, "text/html"},
		{"HEAD", "/main.js", 200, "text/javascript"},
		{"GET", "/style/base.css", 200, "text/css"},
		{"GET", "/icon.svg", 200, "image/svg+xml"},
		{"GET", "/style/", 404, "text/plain"},
		{"GET", "/../dashboard.go", 404, "text/plain"},
		{"POST", "/", 405, "text/plain"},
	} {
		got := fetch(c.method, c.target, "")
		if contentType := got.Header().Get("Content-Type"); got.Code != c.status || !strings.HasPrefix(contentType, c.contentType) {
			t.Errorf("%s %s: got %d %s, want %d %s", c.method, c.target, got.Code, contentType, c.status, c.contentType)
		}
	}
}

func TestAFileIsSentAgainOnlyIfItDiffers(t *testing.T) {
	etag := fetch("GET", "/main.js", "").Header().Get("ETag")
	if got := fetch("GET", "/main.js", etag).Code; got != http.StatusNotModified {
		t.Errorf("the same file: got %d", got)
	}
	if got := fetch("GET", "/shell.js", etag).Code; got != http.StatusOK {
		t.Errorf("another file: got %d", got)
	}
}

// The page must load nothing from other hosts, embed no unused files, and never parse text as HTML.
func TestFilesAreSelfContainedAndParseNoHTML(t *testing.T) {
	reference := regexp.MustCompile(`(?m)(?:^import .* from '|(?:src|href)=")([^'"]+)`)
	forbidden := regexp.MustCompile(`innerHTML|outerHTML|insertAdjacentHTML|setHTML|srcdoc|DOMParser|createContextualFragment|` +
		`document\.write|\beval\(|new Function|@import|url\(`)
	loaded := map[string]bool{}
	var load func(name string)
	load = func(name string) {
		if loaded[name] {
			return
		}
		loaded[name] = true
		text, err := files.ReadFile(name)
		if err != nil {
			t.Error(err)
		}
		if found := forbidden.Find(text); found != nil {
			t.Errorf("%s has %s", name, found)
		}
		for _, match := range reference.FindAllSubmatch(text, -1) {
			load(path.Join(path.Dir(name), string(match[1])))
		}
	}
	load("web/index.html")
	err := fs.WalkDir(files, "web", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !loaded[name] {
			t.Errorf("nothing loads %s", name)
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
}
