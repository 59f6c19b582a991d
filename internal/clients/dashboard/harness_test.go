package dashboard

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/output"
	"github.com/hwcache/hwcache/internal/testenv"
	"github.com/hwcache/hwcache/rpc"
	"github.com/hwcache/hwcache/tuple"
)

const (
	readToken  = "the-token-that-reads"
	adminToken = "the+token+that+administers"
	patience   = 30 * time.Second // for one step, on a busy machine
)

// A site is a real cache behind a real HTTP door.
type site struct {
	cache   *cache.Cache
	door    *rpc.Server
	address string
}

func openSite(t *testing.T) *site {
	t.Helper()
	c, err := cache.Open(cache.Options{Logger: slog.New(slog.DiscardHandler)})
	check(t, err)
	s := &site{cache: c, address: "127.0.0.1:0"}
	s.openDoor(t)
	t.Cleanup(func() {
		check(t, s.door.Close())
		check(t, c.Close())
	})
	return s
}

// openDoor listens, at the same address as before if there was one.
func (s *site) openDoor(t *testing.T) {
	t.Helper()
	listener, err := net.Listen("tcp", s.address)
	check(t, err)
	door := rpc.NewServer(s.cache, rpc.Options{ReadToken: readToken, AdminToken: adminToken})
	s.door, s.address = door, listener.Addr().String()
	go func() { _ = door.ServeWeb(listener, rpc.WebOptions{Pages: Handler()}) }() // a failure shows in the browser
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openBrowser starts Chromium. The test fails if a page throws, or breaks the security policy.
func openBrowser(t *testing.T) context.Context {
	t.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(testenv.Program(t, "chromium")),
		chromedp.DisableGPU,
		chromedp.WindowSize(1280, 900),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("lang", "en-US"),
		chromedp.Env("LANGUAGE=en_US"),
		chromedp.Flag("disable-quic", true),
		chromedp.Flag("disable-component-update", true),
		chromedp.Flag("no-proxy-server", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	})
	allocator, release := chromedp.NewExecAllocator(context.Background(), options...)
	browser, quit := chromedp.NewContext(allocator)
	messages, done := chromedp.Console(browser), make(chan struct{})
	go func() {
		defer close(done)
		for message, err := range messages {
			if err != nil {
				return
			}
			if message.IsException() || message.Source == "security" {
				t.Errorf("%s:%d: %s", message.URL, message.Line, message)
			}
		}
	}()
	t.Cleanup(func() {
		quit()
		release()
		<-done
	})
	return browser
}

// A visit is one test's use of the browser and the site.
type visit struct {
	*site
	t       *testing.T
	browser context.Context
}

func (v visit) do(what string, steps ...chromedp.Action[chromedp.Void]) {
	v.t.Helper()
	ctx, cancel := context.WithTimeout(v.browser, patience)
	defer cancel()
	if err := chromedp.Do(ctx, steps...); err != nil {
		page, _ := chromedp.Run(v.browser, chromedp.Evaluate[string]("document.body.innerText"))
		v.t.Fatalf("%s: %v; the page says:\n%s", what, err, page)
	}
}

// evaluate returns the value of a JavaScript expression, which may be a promise.
func evaluate[T any](v visit, expression string) (value T) {
	v.t.Helper()
	v.do(expression, chromedp.Func(func(ctx context.Context, target *chromedp.Target) (err error) {
		value, err = chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise)(ctx, target)
		return err
	}))
	return value
}

// await returns a JavaScript expression's value once that is neither false nor missing.
func await[T any](v visit, expression string) T {
	v.t.Helper()
	return evaluate[T](v, `new Promise(function look(resolve) {
		const value = `+expression+`;
		value ? resolve(value) : requestAnimationFrame(() => look(resolve));
	})`)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return string(quoted)
}

// find is JavaScript for the last visible element that matches selector and has text in its content or its label.
func find(selector, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%s)].findLast(e => e.checkVisibility() &&
		[e.textContent, e.title, e.ariaLabel].join(' ').replaceAll('\u00a0', ' ').includes(%s))`, quote(selector), quote(text))
}

func (v visit) load(fragment string) {
	v.t.Helper()
	v.do("load "+fragment, chromedp.Navigate("about:blank"), chromedp.Navigate("http://"+v.address+"/"+fragment))
}

func (v visit) see(selector, text string) {
	v.t.Helper()
	await[bool](v, "!!"+find(selector, text))
}

func (v visit) seeNo(selector, text string) {
	v.t.Helper()
	await[bool](v, "!"+find(selector, text))
}

// click uses the mouse, once the element is there and nothing covers it.
func (v visit) click(selector, text string) {
	v.t.Helper()
	at := await[[2]float64](v, `(element => {
		if (!element) return null;
		element.scrollIntoView({block: 'center'});
		const {x, y, width, height} = element.getBoundingClientRect(), at = [x + width / 2, y + height / 2];
		return element.contains(document.elementFromPoint(...at)) && at;
	})(`+find(selector, text)+`)`)
	v.do("click "+text, chromedp.MouseClickXY(at[0], at[1]))
}

func (v visit) open(title string) {
	v.t.Helper()
	v.click(".menu a", title)
	v.see("h1", title)
}

// fill replaces the text of a field, as pasting would.
func (v visit) fill(selector, text string) {
	v.t.Helper()
	await[bool](v, fmt.Sprintf(`(field => field && (field.focus(), field.select(), document.execCommand('insertText', false, %s)))(%s)`,
		quote(text), find(selector, "")))
}

// choose picks an option of a select by typing its start.
func (v visit) choose(selector, label string) {
	v.t.Helper()
	await[bool](v, fmt.Sprintf(`(field => field && (field.focus(), true))(%s)`, find(selector, label)))
	v.press(label)
}

func (v visit) press(keys string, modifiers ...chromedp.Modifier) {
	v.t.Helper()
	v.do("press "+quote(keys), chromedp.KeyEvent(keys, chromedp.KeyModifiers(modifiers...)))
}

// submit sends the open dialog, and waits for the server to accept it.
func (v visit) submit() {
	v.t.Helper()
	v.click("dialog [type=submit]", "")
	v.seeNo("dialog", "")
}

func (v visit) run(cql string) {
	v.t.Helper()
	v.fill("textarea", cql)
	v.press(kb.Enter, kb.ModifierCtrl)
}

func (v visit) exec(cql string, texts ...string) cache.Result {
	v.t.Helper()
	var params []tuple.Value
	for _, text := range texts {
		params = append(params, tuple.StringValue(text))
	}
	result, err := v.cache.Exec(v.t.Context(), cql, params...)
	check(v.t, err)
	return result
}

// expectRows compares a select's rows, as CSV without a heading.
func (v visit) expectRows(cql, want string) {
	v.t.Helper()
	var csv strings.Builder
	writer := output.NewWriter(&csv, output.CSV)
	check(v.t, writer.Rows(v.exec(cql).Rows))
	check(v.t, writer.End())
	if _, got, _ := strings.Cut(strings.TrimSpace(csv.String()), "\n"); got != want {
		v.t.Errorf("%s: got %q, want %q", cql, got, want)
	}
}

func (v visit) expect(expression, want string) {
	v.t.Helper()
	if got := evaluate[string](v, expression); got != want {
		v.t.Errorf("%s: got %q, want %q", expression, got, want)
	}
}
