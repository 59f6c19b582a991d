package portal

import (
	"context"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"github.com/hwcache/hwcache/internal/household/model"
	"github.com/hwcache/hwcache/internal/testing/testenv"
	"github.com/hwcache/hwcache/rpc"
)

func TestAskingInABrowserOnASmallPhone(t *testing.T) {
	program, h := testenv.Program(t, "chromium"), newHome(t)
	name := "<img src=x>" + strings.Repeat("W", 40)
	h.exec("update Devices set name = '%s' where macaddr = '%s'", name, macOf(tablet))
	h.allow(macOf(tablet), model.AllowanceChange{Bytes: new(int64(1000))})
	h.download(tablet, 2000)
	h.portal.Loopback = addressOf(tablet)
	server := rpc.NewServer(h.cache, rpc.Options{})
	defer server.Close()
	site := httptest.NewServer(server.WebHandler(rpc.WebOptions{Visitors: h.portal}))
	defer site.Close()

	ctx, cancel := context.WithTimeout(t.Context(), 3*time.Minute)
	defer cancel()
	ctx, release := chromedp.NewExecAllocator(ctx, slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(program), chromedp.DisableGPU, chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("no-proxy-server", true),
		chromedp.WSURLReadTimeout(2 * time.Minute), chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	})...)
	defer release()
	ctx, quit := chromedp.NewContext(ctx)
	defer quit()
	h.check(chromedp.Do(ctx, chromedp.EmulateViewport(320, 640), chromedp.Navigate(site.URL+"/me")))
	seen, err := chromedp.Run(ctx, chromedp.Evaluate[string](`[document.querySelector('bdi').textContent, document.images.length,
		document.documentElement.scrollWidth <= 320, getComputedStyle(document.querySelector('main')).display].join()`))
	h.check(err)
	if want := name + " · Alice,0,true,grid"; seen != want {
		t.Errorf("the name, the images, whether it fits, and the style: got %s, want %s", seen, want)
	}

	h.check(chromedp.Do(ctx, chromedp.SendKeys("input[name=note]", "<b>maths</b>"), chromedp.Click("form > button"), chromedp.WaitReady("meta[http-equiv=refresh]")))
	if message := h.exec("select message from Alerts where kind = 'request'"); !strings.HasSuffix(message, "They say: “<b>maths</b>”") {
		t.Errorf("the alert says: %s", message)
	}
}
