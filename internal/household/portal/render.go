package portal

import (
	"bytes"
	"fmt"
	"html"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/internal/household/model"
)

// The page is written without html/template, which finds methods by reflection, and so makes the linker keep every exported one.

// A markup is HTML that this package has written. Only a constant converts to it unasked.
type markup string

// put writes markup, with each text escaped in place of a %s.
func put(out *bytes.Buffer, format markup, texts ...string) {
	escaped := make([]any, len(texts))
	for i, text := range texts {
		escaped[i] = html.EscapeString(text)
	}
	fmt.Fprintf(out, string(format)+"\n", escaped...)
}

// symbols are drawn in a circle, by tone, so that colour is not the only sign.
var symbols = map[string]string{"good": "M7 12.5l3.5 3.5L17 9", "warn": "M12 7v6m0 4v.01", "bad": "M9.5 8v8m5-8v8"}

func (p page) render(out *bytes.Buffer) {
	put(out, `<!doctype html><html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">`)
	put(out, `<title>%s</title><link rel="icon" href="data:,">`, p.headline)
	if p.formToken == "" && !p.isNotice && (p.waiting || p.tone != "good") { // With a form, a refresh would lose what is being typed.
		put(out, `<meta http-equiv="refresh" content="10; url=%s">`, wire.VisitorPath)
	}
	out.WriteString("<style>" + style + "</style>")
	put(out, `<main><header class="%s"><svg viewBox="0 0 24 24" aria-hidden="true"><path d="%s"/></svg>`, p.tone, symbols[p.tone])
	put(out, `<p class="device"><bdi>%s</bdi></p><h1>%s</h1><p class="until">%s</p>`, p.device, p.headline, p.until)
	for _, reason := range p.reasons {
		put(out, `<p>%s</p>`, reason)
	}
	put(out, `</header>`)
	if p.isNotice {
		put(out, `<a class="button" href="%s">Try again</a>`, wire.VisitorPath)
	} else {
		p.renderRequest(out)
		p.renderLimits(out)
		put(out, `<footer>This page shows only your own use.<br>Times are in %s.</footer>`, p.zone)
	}
	put(out, `</main>`)
}

func (p page) renderRequest(out *bytes.Buffer) {
	if p.reply+p.nextAsk+p.formToken == "" {
		return
	}
	put(out, `<section><h2>Ask for more</h2><p role="status">%s</p><p class="quiet">%s</p>`, p.reply, p.nextAsk)
	if p.formToken != "" {
		put(out, `<form method="post" action="%s"><input type="hidden" name="token" value="%s">`, wire.VisitorPath, p.formToken)
		put(out, `<input name="note" maxlength="%s" autocomplete="off" aria-label="What it is for" placeholder="What is it for? (optional)">`, fmt.Sprint(model.MaxNoteLength))
		put(out, `<button class="button">Ask</button></form>`)
	}
	put(out, `</section>`)
}

func (p page) renderLimits(out *bytes.Buffer) {
	if len(p.meters)+len(p.schedules) > 0 {
		put(out, `<section><h2>Your limits</h2>`)
		for _, m := range p.meters {
			put(out, `<div class="limit %s"><h3>%s <b>%s</b></h3>`, m.tone, m.name, m.left)
			put(out, `<progress max="100" value="%s" aria-label="%s"></progress><p class="quiet">%s</p></div>`, fmt.Sprint(m.percent), m.name, m.detail)
		}
		for _, s := range p.schedules {
			put(out, `<div class="limit"><h3>%s</h3><p class="quiet">%s</p></div>`, s.name, s.value)
		}
		put(out, `</section>`)
	}
	put(out, `<section><h2>Used on this device</h2><dl><div><dt>Today<dd>%s</div><div><dt>This month<dd>%s</div></dl></section>`, p.today, p.month)
}
