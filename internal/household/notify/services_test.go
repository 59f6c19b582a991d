package notify

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/hwcache/hwcache/internal/testing/testenv"
)

// hostileName tries each service's mentions, markup and links, and to end a header.
const hostileName = "@everyone <!channel> <@U1> *b* [x](http://evil.example) /start &\r\nX-Email: a@b\u202e"

// A standIn answers as a service's documentation says that it does, and passes on the text that it would show.
type standIn func(r *http.Request) (shown string, status int, answer string)

func decodeStrictly(r *http.Request, into any) bool {
	decoder := json.NewDecoder(r.Body)
	decoder.DisallowUnknownFields()
	return r.Method == http.MethodPost && r.Header.Get("Content-Type") == "application/json" && decoder.Decode(into) == nil
}

func slackStandIn(r *http.Request) (string, int, string) {
	type text struct {
		Type, Text string
		Emoji      *bool
	}
	var body struct {
		Text   string
		Mrkdwn *bool
		Blocks []struct {
			Type     string
			Text     text
			Elements []text
		}
		Links bool `json:"unfurl_links"`
		Media bool `json:"unfurl_media"`
	}
	switch {
	case r.URL.Path != "/services/T0/B0/hunter2":
		return "", http.StatusNotFound, "no_service"
	case !decodeStrictly(r, &body):
		return "", http.StatusBadRequest, "invalid_payload"
	case body.Text == "":
		return "", http.StatusBadRequest, "no_text"
	}
	section := body.Blocks[0].Text
	if length := utf8.RuneCountInString(section.Text); length == 0 || length > 3000 {
		return "", http.StatusBadRequest, "invalid_blocks"
	}
	if section.Type != "plain_text" || body.Mrkdwn == nil || *body.Mrkdwn || strings.ContainsAny(body.Text+section.Text, "<>") {
		return "MARKUP", http.StatusOK, "ok"
	}
	return strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(section.Text), http.StatusOK, "ok"
}

func discordStandIn(r *http.Request) (string, int, string) {
	var body struct {
		Content  string
		Flags    int
		Mentions *struct{ Parse []string } `json:"allowed_mentions"`
	}
	switch {
	case r.URL.Path != "/api/webhooks/1/hunter2":
		return "", http.StatusUnauthorized, `{"message": "Invalid Webhook Token", "code": 50027}`
	case !decodeStrictly(r, &body) || body.Content == "" || utf8.RuneCountInString(body.Content) > 2000:
		return "", http.StatusBadRequest, `{"message": "Invalid Form Body", "code": 50035}`
	case r.URL.Query().Get("wait") != "true":
		return "UNCONFIRMED", http.StatusNoContent, ""
	}
	escaped := regexp.MustCompile(`\\([^\pL\d\s])`)
	if body.Mentions == nil || body.Mentions.Parse == nil || len(body.Mentions.Parse) > 0 ||
		strings.ContainsAny(escaped.ReplaceAllString(body.Content, ""), "*_~`|<[\\") {
		return "MARKUP", http.StatusOK, "{}"
	}
	return escaped.ReplaceAllString(body.Content, "$1"), http.StatusOK, "{}"
}

func telegramStandIn(r *http.Request) (string, int, string) {
	refuse := func(status int, why string) (string, int, string) {
		return "", status, fmt.Sprintf(`{"ok":false,"error_code":%d,"description":%q}`, status, why)
	}
	text := r.FormValue("text")
	switch {
	case r.URL.Path != "/bot1:hunter2/sendMessage":
		return refuse(http.StatusUnauthorized, "Unauthorized")
	case r.FormValue("chat_id") == "429":
		return "", http.StatusTooManyRequests, `{"ok":false,"error_code":429,"parameters":{"retry_after":37}}`
	case r.FormValue("chat_id") != "-100":
		return refuse(http.StatusBadRequest, "Bad Request: chat not found")
	case !utf8.ValidString(text) || strings.TrimSpace(text) == "" || len(utf16.Encode([]rune(text))) > 4096:
		return refuse(http.StatusBadRequest, "Bad Request: message is too long")
	case r.FormValue("parse_mode") != "":
		return "MARKUP", http.StatusOK, `{"ok":true}`
	}
	return text, http.StatusOK, `{"ok":true}`
}

// slackLikeStandIn takes any other keys, as the receivers do that imitate Slack.
func slackLikeStandIn(r *http.Request) (string, int, string) {
	var body struct{ Text string }
	if json.NewDecoder(r.Body).Decode(&body) != nil || body.Text == "" {
		return "", http.StatusBadRequest, "no_text"
	} else if strings.ContainsAny(body.Text, "<>") {
		return "MARKUP", http.StatusOK, "ok"
	}
	return strings.NewReplacer("&lt;", "<", "&gt;", ">", "&amp;", "&").Replace(body.Text), http.StatusOK, "ok"
}

// standInFor returns a destination that leads to a stand-in, and a function that waits for what that next shows.
func (h *home) standInFor(service Service, path string, answer standIn) (Destination, func() string) {
	shown := make(chan string, 10)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		text, status, words := answer(r)
		if status/100 == 2 {
			shown <- text
		} else if status != http.StatusTooManyRequests {
			words += " " + r.URL.String() // as some proxies do
		}
		w.WriteHeader(status)
		_, _ = io.WriteString(w, words)
	}))
	to, err := Webhook(WebhookOptions{Service: service, URL: server.URL + path})
	h.check(err)
	h.Cleanup(func() {
		h.stopNotifier()
		to.close()
		server.Close()
		if strings.Contains(h.log.String()+h.exec("select coalesce(max(problem), '') from Notifiers"), "hunter2") {
			h.Errorf("a secret is in the log or in Notifiers:\n%s", &h.log)
		}
	})
	return to, func() string {
		h.await("a message", func() bool { return len(shown) > 0 })
		return <-shown
	}
}

// expectInert checks that a service shows a hostile name as it is, and the longest send at least in part.
func (h *home) expectInert(to Destination, next func() string) {
	h.save("echo", echo)
	h.notify(to, "echo")
	h.join(10, hostileName)
	shown := next()
	h.equal(strings.ReplaceAll(shown, "\u200b", ""), "A new device has joined: @everyone <!channel> <@U1> *b* [x](http://evil.example) /start &  X-Email: a@b .")
	if active := regexp.MustCompile(`@\w|://|\w\.\w|/\w`).FindString(shown); active != "" {
		h.Errorf("an app would act on %q in %q", active, shown)
	}
	h.say(strings.Repeat("é&*😀", 700))
	if shown := next(); !strings.HasPrefix(shown, "echo: é&*😀é") || !strings.HasSuffix(shown, "…") {
		h.Errorf("a long send shows as %.40q...", shown)
	}
	h.equal(Destinations{to}.Test(h.ctx)[0].Problem, "")
	h.equal(next(), "This is a test from hwcache. Alerts will arrive here.")
}

func TestEachServiceShowsNamesAsText(t *testing.T) {
	for service, at := range map[Service]struct {
		path   string
		answer standIn
	}{
		Plain:    {"/hunter2", slackLikeStandIn},
		Slack:    {"/services/T0/B0/hunter2", slackStandIn},
		Discord:  {"/api/webhooks/1/hunter2", discordStandIn},
		Telegram: {"/bot1:hunter2?chat_id=-100&parse_mode=HTML", telegramStandIn},
	} {
		t.Run(string(service), func(t *testing.T) {
			h := newHome(t)
			h.expectInert(h.standInFor(service, at.path, at.answer))
		})
	}
}

func TestAMistakeInTheSetUpIsNamedAndLosesNothing(t *testing.T) {
	h := newHome(t)
	to, _ := h.standInFor(Telegram, "/bot1:hunter2/sendMessage?chat_id=7", telegramStandIn)
	h.equal(Destinations{to}.Test(h.ctx)[0].Problem, "the webhook answered 400 Bad Request: chat not found")
	h.notify(to)
	h.join(10, "tablet")
	h.awaitLog("chat not found")
	h.stopNotifier()

	to, _ = h.standInFor(Telegram, "/bot1:hunter2?chat_id=429", telegramStandIn)
	h.notify(to)
	h.pass(37 * time.Second)
	h.stopNotifier()

	to, next := h.standInFor(Telegram, "/bot1:hunter2?chat_id=-100", telegramStandIn)
	h.notify(to)
	h.equal(next(), "A new device has joined: tablet.")
}

func TestAURLThatCannotBeAServicesIsRefusedUnquoted(t *testing.T) {
	for _, options := range []WebhookOptions{
		{Service: Ntfy, URL: "https://hunter2.example"},
		{Service: Ntfy, URL: "https://ntfy.example/hunter2!"},
		{Service: Slack, URL: "hooks.example/hunter2"},
		{Service: Discord, URL: "https://discord.example/%hunter2"},
		{Service: Telegram, URL: "https://telegram.example/bot1:hunter2"},
		{Service: Telegram, URL: "https://telegram.example/1:hunter2?chat_id=1"},
		{URL: "https://api.telegram.org/hunter2"},
	} {
		if _, err := Webhook(options); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", options.URL, err)
		}
	}
}

func TestAnAlertLinksToItsPage(t *testing.T) {
	for who, want := range map[string]string{
		"02:00:00:00:00:10": "#/devices/02:00:00:00:00:10", "person:A (b)>|c": "#/people/A%20%28b%29%3E%7Cc", "household": "#/alerts",
	} {
		if got := pageOf(who); got != want {
			t.Errorf("%s links to %s, want %s", who, got, want)
		}
	}
}

func TestARealNtfy(t *testing.T) {
	program, h := testenv.Program(t, "ntfy"), newHome(t)
	address := "127.0.0.1:" + testenv.FreePort(t)
	ntfy := exec.Command(program, "serve", "--listen-http", address)
	h.check(ntfy.Start())
	t.Cleanup(func() { _, _ = ntfy.Process.Kill(), ntfy.Wait() })
	client, topic := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}, "http://"+address+"/hunter2"
	var events *json.Decoder
	h.await("ntfy start", func() bool {
		request, _ := http.NewRequestWithContext(h.ctx, http.MethodGet, topic+"/json?since=all", nil)
		response, err := client.Do(request)
		if err == nil {
			t.Cleanup(func() { response.Body.Close() })
			events = json.NewDecoder(response.Body)
		}
		return err == nil
	})

	to, err := Webhook(WebhookOptions{Service: Ntfy, URL: topic + "/"})
	h.check(err)
	h.dashboard = "https://192.168.1.1:8987"
	var headings []string
	h.expectInert(to, func() string {
		var event struct {
			Event, Message, Title, Click string
			Tags                         []string
			Sequence                     string `json:"sequence_id"`
		}
		for event.Event != "message" {
			h.check(events.Decode(&event))
		}
		headings = append(headings, fmt.Sprint(event.Title, event.Tags, event.Click, len(event.Sequence)))
		return event.Message
	})
	h.equal(strings.Join(headings, "; "), "A new device[new]https://192.168.1.1:8987/#/devices/02:00:00:00:00:1026; hwcache[]26; hwcache[]26")
}
