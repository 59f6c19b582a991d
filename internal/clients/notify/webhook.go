package notify

import (
	"bytes"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
	"unicode"
)

// WebhookOptions say where and how to post.
type WebhookOptions struct {
	URL   string      // http or https; a user and a password in it become basic authentication
	Token string      // a bearer token, if any
	TLS   *tls.Config // nil trusts the system's authorities
}

type webhook struct {
	url   *url.URL
	token string

	// Unlike a client, a transport follows no redirect and keeps the URL out of its errors.
	transport *http.Transport
}

// Webhook returns a destination that posts each message as JSON.
func Webhook(options WebhookOptions) (Destination, error) {
	address, err := url.Parse(options.URL)
	switch {
	case err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Hostname() == "":
		return nil, errors.New("expected a URL such as https://example.com/hook") // Parse's error would quote the secret
	case strings.ContainsFunc(options.Token, unicode.IsControl):
		return nil, errors.New("the token must be one line of text")
	case options.Token != "" && address.User != nil:
		return nil, errors.New("give a token or a user in the URL, not both")
	}
	return &webhook{url: address, token: options.Token, transport: &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		TLSClientConfig:        options.TLS,
		TLSHandshakeTimeout:    attemptTimeout,
		IdleConnTimeout:        time.Minute,
		MaxResponseHeaderBytes: maxReplyBytes,
	}}, nil
}

func (w *webhook) String() string                  { return w.url.Scheme + "://" + w.url.Host }
func (*webhook) kind() string                      { return "webhook" }
func (*webhook) attend(context.Context, *Notifier) {}
func (w *webhook) close()                          { w.transport.CloseIdleConnections() }

func (w *webhook) deliver(ctx context.Context, m message) error {
	request := (&http.Request{Method: http.MethodPost, URL: w.url, Header: http.Header{
		"Content-Type":    {"application/json"},
		"User-Agent":      {"hwcache"},
		"Idempotency-Key": {strconv.Quote(m.id)},
	}}).WithContext(ctx)
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(m.body)), int64(len(m.body))
	if password, _ := w.url.User.Password(); w.url.User != nil {
		request.SetBasicAuth(w.url.User.Username(), password)
	} else if w.token != "" {
		request.Header.Set("Authorization", "Bearer "+w.token)
	}
	response, err := w.transport.RoundTrip(request)
	if err != nil {
		return describe(err)
	}
	defer response.Body.Close()
	return judge(response)
}

// judge leaves out the response's own words, which may repeat the URL.
func judge(response *http.Response) error {
	code := response.StatusCode
	err := fmt.Errorf("the webhook answered %d %s", code, http.StatusText(code))
	switch {
	case code/100 == 2:
		return nil
	case code/100 == 3:
		return fmt.Errorf("%w, and a redirect is never followed: give the URL that it leads to", err)
	case code == http.StatusBadRequest, code == http.StatusRequestEntityTooLarge, code == http.StatusUnprocessableEntity:
		return refusal{err}
	}
	wait := response.Header.Get("Retry-After")
	if seconds, bad := strconv.ParseUint(wait, 10, 32); bad == nil {
		return postponement{err, time.Duration(seconds) * time.Second}
	}
	if date, bad := http.ParseTime(wait); bad == nil {
		now, bad := http.ParseTime(response.Header.Get("Date")) // a router's own clock may be far out
		if bad != nil {
			now = time.Now()
		}
		return postponement{err, date.Sub(now)}
	}
	return err
}
