package dashboard

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/hwcache/hwcache/cache"
	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/rpc"
	"github.com/hwcache/hwcache/tuple"
)

const (
	readToken   = "the-token-that-reads"
	adminToken  = "the+token+that+administers"
	stepTimeout = 30 * time.Second // Generous, for a busy machine.
)

// A site is a real cache served by a real HTTP listener.
type site struct {
	cache    *cache.Cache
	clock    *cache.ManualClock // nil if the cache has the real one
	server   *rpc.Server
	address  string
	sessions string // the file that keeps the browser signed in across a restart
}

func openSite(t *testing.T, options cache.Options) *site {
	t.Helper()
	options.Logger = slog.New(slog.DiscardHandler)
	c, err := cache.Open(options)
	check(t, err)
	s := &site{cache: c, address: "127.0.0.1:0", sessions: filepath.Join(t.TempDir(), "sessions")}
	s.listen(t)
	t.Cleanup(func() {
		check(t, s.server.Close())
		check(t, c.Close())
	})
	return s
}

// listen starts the HTTP server. After a restart it reuses the previous address.
func (s *site) listen(t *testing.T) {
	t.Helper()
	listener, err := net.Listen("tcp", s.address)
	check(t, err)
	server := rpc.NewServer(s.cache, rpc.Options{ReadToken: readToken, AdminToken: adminToken, SessionFile: s.sessions})
	s.server, s.address = server, listener.Addr().String()
	options := rpc.WebOptions{Pages: Handler(), Routes: model.Local(s.cache).Routes()}
	go func() { _ = server.ServeWeb(listener, options) }() // a failure shows in the browser
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// openBrowser starts Chromium. The test fails if a page throws an exception or violates the content security policy.
func openBrowser(t *testing.T) context.Context {
	t.Helper()
	options := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(testenv.Program(t, "chromium")),
		chromedp.WSURLReadTimeout(2 * time.Minute), // Its first start on a busy machine is slow.
		chromedp.DisableGPU,
		chromedp.WindowSize(1280, 900),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("lang", "en-US"),
		chromedp.Env("LANGUAGE=en_US", "TZ=America/Los_Angeles"),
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

type namedVisit struct {
	name  string
	steps func(visit)
}

// visitEach runs independent subtests in one browser. Each has a new site, at which the browser is an admin.
func visitEach(t *testing.T, open func(*testing.T) *site, visits []namedVisit) {
	t.Helper()
	browser := openBrowser(t)
	check(t, chromedp.Do(browser)) // The browser must outlive the time limit of its first step.
	for _, each := range visits {
		t.Run(each.name, func(t *testing.T) {
			v := visit{open(t), t, browser}
			v.load("#token=" + adminToken)
			v.see("h1", "Overview")
			each.steps(v)
		})
	}
}

func (v visit) do(what string, steps ...chromedp.Action[chromedp.Void]) {
	v.t.Helper()
	ctx, cancel := context.WithTimeout(v.browser, stepTimeout)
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

// await polls a JavaScript expression until its value is neither false nor undefined, and returns the value.
func await[T any](v visit, expression string) T {
	v.t.Helper()
	return evaluate[T](v, `new Promise(function look(resolve) {
		const value = `+expression+`;
		value ? resolve(value) : requestAnimationFrame(() => look(resolve));
	})`)
}

// until polls a JavaScript promise until it gives true.
func (v visit) until(promise string) {
	v.t.Helper()
	evaluate[bool](v, "(async () => { while (!await "+promise+") await new Promise(requestAnimationFrame); return true; })()")
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // a string cannot fail
	return string(quoted)
}

// find returns a JavaScript expression for the last visible element that matches
// selector and has text in its content or label.
func find(selector, text string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%s)].findLast(e => e.checkVisibility() &&
		[e.textContent, e.title, e.ariaLabel].join(' ').replace(/[\u00a0\u202f]/g, ' ').includes(%s))`, quote(selector), quote(text))
}

func (v visit) load(fragment string) {
	v.t.Helper()
	v.do("load "+fragment, chromedp.Navigate("about:blank"), chromedp.Navigate("http://"+v.address+"/"+fragment))
}

func (v visit) reload() {
	v.t.Helper()
	v.do("reload", chromedp.Reload())
}

// script runs JavaScript statements in the page.
func (v visit) script(statements string) {
	v.t.Helper()
	evaluate[bool](v, "{"+statements+"}; true")
}

// hold keeps the page's requests to a route from leaving until release is called, as a slow network would.
func (v visit) hold(route string) (release func()) {
	v.t.Helper()
	v.script(`const real = fetch, {promise, resolve} = Promise.withResolvers();
		window.release = resolve;
		window.fetch = async (address, options) => {
			if (options.method !== 'GET' && address.includes(` + quote(route) + `)) await promise;
			return real(address, options);
		}`)
	return func() { v.script("release()") }
}

// setHidden tells the page that its tab is hidden, or back in view. A headless browser hides none.
func (v visit) setHidden(hidden bool) {
	v.t.Helper()
	v.script(fmt.Sprintf(`Object.defineProperty(document, 'hidden', {value: %t, configurable: true});
		document.dispatchEvent(new Event('visibilitychange'))`, hidden))
}

func (v visit) see(selector, text string) {
	v.t.Helper()
	await[bool](v, "!!"+find(selector, text))
}

func (v visit) seeNo(selector, text string) {
	v.t.Helper()
	await[bool](v, "!"+find(selector, text))
}

// click waits until the element exists and is not covered, then clicks it with the mouse.
// If the page has moved it in between, the click is cancelled and made again.
func (v visit) click(selector, text string, options ...chromedp.MouseOption) {
	v.t.Helper()
	for missed := true; missed; missed = evaluate[bool](v, "window.aiming?.abort(), window.missed === true") {
		at := await[[2]float64](v, `(find => {
			const element = find();
			if (!element) return null;
			element.scrollIntoView({block: 'center'});
			const {x, y, width, height} = element.getBoundingClientRect(), at = [x + width / 2, y + height / 2];
			if (!element.contains(document.elementFromPoint(...at))) return null;
			Object.assign(window, {missed: false, aiming: new AbortController()});
			addEventListener('click', event => {
				window.missed = !element.contains(event.target) && !find()?.contains(event.target);
				if (missed) event.preventDefault(), event.stopImmediatePropagation();
			}, {capture: true, once: true, signal: aiming.signal});
			return at;
		})(() => `+find(selector, text)+`)`)
		v.do("click "+text, chromedp.MouseClickXY(at[0], at[1], options...))
	}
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

// choose picks an option of a select element by typing the start of its label.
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
func (v visit) expectRows(cql, want string, texts ...string) {
	v.t.Helper()
	var csv strings.Builder
	writer := output.NewWriter(&csv, output.CSV)
	check(v.t, writer.Rows(v.exec(cql, texts...).Rows))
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
