package notify

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// A hook is a web server that keeps the messages that it accepts.
type hook struct {
	*home
	*httptest.Server
	status   atomic.Int64
	attempts atomic.Int64
	accepted chan posted
}

type posted struct {
	header http.Header
	body   string
	ID     string
	Alert  int
	Name   string
	Values []any
}

func newHook(t *testing.T) *hook {
	h := &hook{home: newHome(t), accepted: make(chan posted, 2*maxQueuedSends)}
	h.status.Store(http.StatusNoContent)
	h.Server = httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		p, status := posted{header: r.Header, body: string(body)}, int(h.status.Load())
		if err := json.Unmarshal(body, &p); err != nil || r.URL.Path != "/hunter2" {
			t.Errorf("%s got %s: %v", r.URL, body, err)
		}
		if status == http.StatusNoContent {
			h.accepted <- p
		}
		if status == http.StatusTooManyRequests {
			w.Header().Set("Retry-After", "42")
		}
		h.attempts.Add(1)
		w.Header().Set("Location", "/elsewhere/hunter2")
		w.WriteHeader(status)
	}))
	t.Cleanup(func() {
		h.stopNotifier()
		h.Server.Close()
		if strings.Contains(h.log.String(), "hunter2") {
			t.Errorf("a secret is in the log:\n%s", &h.log)
		}
	})
	return h
}

func (h *hook) start(automata ...string) {
	to, err := Webhook(WebhookOptions{URL: h.URL + "/hunter2?key=hunter2", Token: "hunter2"})
	h.check(err)
	h.notify(to, automata...)
}

func (h *hook) next() (p posted) {
	h.Helper()
	select {
	case p = <-h.accepted:
	case <-h.ctx.Done():
		h.Fatalf("nothing was posted\n%s", &h.log)
	}
	return p
}

func (h *hook) nextValue() string { return fmt.Sprint(h.next().Values[0]) }

// finish stops the notifier, and requires that it posted nothing more and has this entry.
func (h *hook) finish(lastAlert, lost int) {
	h.Helper()
	h.stopNotifier()
	if len(h.accepted) > 0 {
		h.Fatalf("also posted: %s", h.next().body)
	}
	h.equal(h.exec("select last_alert, lost from Notifiers"), fmt.Sprint(lastAlert, lost))
}

func TestAnAlertAndASendAsJSON(t *testing.T) {
	h := newHook(t)
	h.join(10, "before the notifier was set up")
	h.save("echo", echo)
	h.start("echo", "echo")
	h.join(11, "\"},\r\n<b>\xff")
	alert := h.next()
	h.equal(alert.body, `{"id":"`+alert.ID+`","alert":2,"time":"`+h.exec("select tstamp from Alerts where id = 2")+`",`+
		`"kind":"new-device","message":"A new device has joined: \"},\r\n<b>�.","who":"02:00:00:00:00:11","name":"\"},\r\n<b>�","used":0,"allowed":0,`+
		`"text":"A new device has joined: \"},  \u0026lt;b\u0026gt;�.","mrkdwn":false}`)

	h.say(`a "b"`)
	send := h.next()
	h.equal(send.body, `{"id":"`+send.ID+`","kind":"send","message":"echo: a \"b\"","automaton":"echo",`+
		`"time":"`+h.exec("select tstamp from UserEvents")+`","values":["a \"b\""],"text":"echo: a \"b\"","mrkdwn":false}`)
	h.finish(2, 0)
}

func TestEachAlertArrivesOnceAcrossRestarts(t *testing.T) {
	h := newHook(t)
	h.start()
	h.join(10, "delivered")
	h.equal(h.next().Name, "delivered")

	h.status.Store(http.StatusServiceUnavailable)
	h.join(11, "while the webhook is down")
	h.pass(time.Second)
	h.reboot()
	h.join(12, "while the notifier is off")
	h.reboot()
	h.status.Store(http.StatusNoContent)
	h.start()
	h.equal(h.next().Name, "while the webhook is down")
	h.equal(h.next().Name, "while the notifier is off")

	h.reboot()
	h.start()
	h.join(13, "last")
	h.equal(h.next().Name, "last")
	h.finish(4, 0)
}

func TestRetriesBackOffAndThenGiveUp(t *testing.T) {
	h := newHook(t)
	h.status.Store(http.StatusTemporaryRedirect)
	h.start()
	h.join(10, "doomed")
	h.join(11, "patient")
	h.awaitLog("a redirect is never followed")
	h.await("the problem in Notifiers", func() bool { return strings.Contains(h.exec("select problem from Notifiers"), "307") })
	for _, seconds := range []time.Duration{1, 2, 4, 8, 16, 32, 64, 128, 256} {
		h.pass(seconds * time.Second)
	}
	for range maxAttempts - 10 {
		h.pass(5 * time.Minute)
	}
	h.await("the next alert", func() bool { return h.attempts.Load() == maxAttempts+1 })
	h.status.Store(http.StatusTooManyRequests)
	h.pass(time.Second)
	h.await("its second attempt", func() bool { return h.attempts.Load() == maxAttempts+2 })
	h.status.Store(http.StatusNoContent)
	h.pass(42 * time.Second)
	h.equal(h.next().Name, "patient")
	h.finish(2, 1)
	h.awaitLog(`msg="alerts were lost" notifier=webhook count=1 total=1 reason="gave up after 300 attempts`)
	h.equal(h.exec("select problem from Notifiers"), "")
}

func TestARefusedOrVanishedAlertIsCounted(t *testing.T) {
	h := newHook(t)
	h.status.Store(http.StatusBadRequest)
	h.start()
	h.join(10, "refused")
	h.awaitLog("400 Bad Request")
	h.finish(1, 1)

	for number := 11; number <= 13; number++ {
		h.join(number, "x")
	}
	h.exec("delete from Alerts where id < 4")
	h.status.Store(http.StatusNoContent)
	h.start()
	h.equal(fmt.Sprint(h.next().Alert), "4")
	h.finish(4, 3)
}

func TestSendsOutlastARestartUpToTheLimit(t *testing.T) {
	h := newHook(t)
	h.status.Store(http.StatusServiceUnavailable)
	h.save("burst", "subscribe e to UserEvents; int i; behavior { while (i < 1005) { send(String(i)); i += 1; } }")
	h.start("burst")
	h.say("")
	h.pass(time.Second)
	h.finish(0, 5)

	h.reboot()
	h.equal(h.exec("select count(*) from Unsent"), "1000")
	h.exec("delete from Unsent where place between 40 and 998")
	h.status.Store(http.StatusNoContent)
	h.start()
	for i := range 40 {
		if h.equal(h.nextValue(), fmt.Sprint(i)); i == 10 {
			h.reboot()
			h.start()
		}
	}
	h.equal(h.nextValue(), "999")
	h.finish(0, 5)
	h.equal(h.exec("select count(*) from Unsent"), "0")
}

func TestAFullQueueOfTheLargestSendsIsStored(t *testing.T) {
	h := newHook(t)
	h.status.Store(http.StatusServiceUnavailable)
	h.save("echo", echo)
	h.start("echo")
	h.say("")
	h.await("a send", func() bool { return h.attempts.Load() > 0 })
	for range maxQueuedSends - 1 {
		h.notifier.sends.add(nil, message{id: rand.Text(), automaton: strings.Repeat("a", 255), body: make([]byte, maxSendBytes)})
	}
	h.finish(0, 0)
	h.equal(h.exec("select count(*) from Unsent"), "1000")
}

func TestOnlySendsThatAreHeldUpReachTheDisk(t *testing.T) {
	h := newHook(t)
	h.save("echo", echo)
	h.start("echo")
	unsentAfterAPause := func() string {
		h.pass(storePause)
		h.await("the next pause", func() bool { return h.pauses.has(storePause) })
		return h.exec("select count(*) from Unsent")
	}
	h.equal(unsentAfterAPause(), "0")
	h.status.Store(http.StatusServiceUnavailable)
	h.say("held")
	h.await("an attempt", func() bool { return h.attempts.Load() > 0 })
	h.equal(unsentAfterAPause(), "0")
	h.equal(unsentAfterAPause(), "1")

	h.status.Store(http.StatusNoContent)
	h.pass(time.Second)
	h.equal(h.nextValue(), "held")
	h.await("its removal", func() bool { return unsentAfterAPause() == "0" })
	h.finish(0, 0)
	h.start("echo")
	h.equal(h.exec("select gaps, sending from Notifiers"), "0 true")
}

func TestTheLargestSend(t *testing.T) {
	h := newHook(t)
	h.save("echo", echo)
	h.start("echo")
	say := func(text string) {
		h.tick(1) // so that each time has as many digits
		h.say(text)
	}
	size := func() int { // of the send, without what only a webhook adds
		return strings.Index(h.next().body, `,"text":`) + len("}")
	}
	say("")
	room := 16<<10 - size() // for the text, which is there twice
	say(strings.Repeat("x", room/2))
	h.equal(fmt.Sprint(size()), fmt.Sprint(16<<10-room%2))
	say(strings.Repeat("x", room/2+1))
	h.awaitLog(fmt.Sprintf("takes %d bytes, and the limit is 16384", 16<<10-room%2+2))
	h.finish(0, 1)
}

func TestAlertsOfDifferentServersHaveDifferentIDs(t *testing.T) {
	var ids [2]string
	for i := range ids {
		h := newHook(t)
		h.tick(i)
		h.start()
		h.join(10, "the first")
		ids[i] = h.next().ID
	}
	if ids[0] == ids[1] {
		t.Errorf("both are %s", ids[0])
	}
}

func TestWhatAnAnswerMeans(t *testing.T) {
	verdict := func(code int, retryAfter string) string {
		err := new(webhook).responseError(&http.Response{Body: http.NoBody, StatusCode: code, Header: http.Header{"Retry-After": {retryAfter}, "Date": {"Tue, 10 Mar 2026 12:00:00 GMT"}}})
		switch {
		case err == nil:
			return "delivered"
		case errors.As(err, new(refusal)):
			return "lost"
		}
		return retryPause(1, err).String()
	}
	for want, codes := range map[string][]int{"delivered": {200, 299}, "lost": {400, 413, 422}, "1s": {300, 399, 401, 404, 500}} {
		for _, code := range codes {
			if got := verdict(code, ""); got != want {
				t.Errorf("%d: got %s, want %s", code, got, want)
			}
		}
	}
	for retryAfter, want := range map[string]string{"0": "1s", "299": "4m59s", "301": "5m0s", "soon": "1s", "Tue, 10 Mar 2026 12:01:30 GMT": "1m30s"} {
		if got := verdict(http.StatusServiceUnavailable, retryAfter); got != want {
			t.Errorf("Retry-After: %s: got %s, want %s", retryAfter, got, want)
		}
	}
}

func TestSendsThatOverflowTheRingOrAreTooLargeAreCounted(t *testing.T) {
	const sent = 400 // the ring holds about 250
	h := newHook(t)
	h.save("echo", echo)
	for range sent {
		h.say(strings.Repeat("x", maxSendBytes))
	}
	h.say("last")
	h.start("echo")
	h.equal(h.nextValue(), "last")
	h.finish(0, sent)
}

func TestAnAutomatonMayComeLateAndBeReplaced(t *testing.T) {
	h := newHook(t)
	save := func(version string) {
		h.save("late", "subscribe e to UserEvents; initialization { send('"+version+"'); } behavior { }")
	}
	h.start("late")
	h.awaitLog("waiting for a saved automaton")
	save("late")
	h.pass(searchPause)
	h.equal(h.nextValue(), "late")
	save("replaced")
	h.equal(h.nextValue(), "replaced")
	h.check(h.cache.Unregister(h.ctx, "late"))
	save("back")
	h.pass(searchPause)
	h.equal(h.nextValue(), "back")
	h.finish(0, 0)
}

func TestAWebhookOverTLSThatNeverAnswers(t *testing.T) {
	credentials := make(chan string, 1)
	server := httptest.NewTLSServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		user, password, _ := r.BasicAuth()
		credentials <- user + " " + password
		<-r.Context().Done()
	}))
	defer server.Close()
	options := WebhookOptions{URL: strings.Replace(server.URL, "//", "//me:hunter%402@", 1) + "/hunter2"}
	untrusting, _ := Webhook(options)
	if err := untrusting.deliver(t.Context(), message{body: []byte("{}")}); !strings.Contains(fmt.Sprint(err), "unknown authority") {
		t.Errorf("without the certificate: %v", err)
	}

	options.TLS = server.Client().Transport.(*http.Transport).TLSClientConfig
	trusting, _ := Webhook(options)
	ctx, expire := context.WithCancelCause(t.Context())
	go func() {
		if got := <-credentials; got != "me hunter@2" {
			t.Errorf("the credentials were %q", got)
		}
		expire(context.DeadlineExceeded)
	}()
	if err := trusting.deliver(ctx, message{body: []byte("{}")}); fmt.Sprint(trusting, " ", err) != server.URL+" no answer within 10s" {
		t.Errorf("%v: %v", trusting, err)
	}
}

func TestBadAddressesAreRefusedWithoutQuotingThem(t *testing.T) {
	for _, address := range []string{"hunter2", "ftp://u:hunter2@h", "http:///hunter2", "mqtt://u:hunter2%@h", "mqtt://u:12/hunter2@h", "mqtt://:hunter2@h"} {
		_, webhookErr := Webhook(WebhookOptions{URL: address})
		_, mqttErr := MQTT(MQTTOptions{URL: address, Topic: "hwcache"})
		if webhookErr == nil || mqttErr == nil || strings.Contains(fmt.Sprint(webhookErr, mqttErr), "hunter2") {
			t.Errorf("%s: %v; %v", address, webhookErr, mqttErr)
		}
	}
	for _, topic := range []string{"", "a/#", "+", "a//b", "$SYS", "~"} {
		if _, err := MQTT(MQTTOptions{URL: "mqtt://localhost", Topic: topic}); err == nil {
			t.Errorf("the topic %q was accepted", topic)
		}
	}
}
