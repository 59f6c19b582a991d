package notify

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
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
	Service Service     // the default is Plain
	URL     string      // http or https; a user and a password in it become basic authentication
	Token   string      // a bearer token, if any
	TLS     *tls.Config // nil trusts the system's authorities
}

type webhook struct {
	service Service
	format  format
	url     *url.URL
	token   string

	// Unlike a client, a transport follows no redirect and keeps the URL out of its errors.
	transport *http.Transport
}

// Webhook returns a destination that posts each message in a service's format.
func Webhook(options WebhookOptions) (Destination, error) {
	service := cmp.Or(options.Service, Plain)
	address, _ := url.Parse(options.URL) // whose error would quote the secret
	format, err := formatFor(service, address)
	switch {
	case err != nil:
		return nil, err
	case strings.ContainsFunc(options.Token, unicode.IsControl):
		return nil, errors.New("the token must be one line of text")
	case options.Token != "" && address.User != nil:
		return nil, errors.New("give a token or a user in the URL, not both")
	}
	return &webhook{service: service, format: format, url: address, token: options.Token, transport: &http.Transport{
		Proxy:                  http.ProxyFromEnvironment,
		TLSClientConfig:        options.TLS,
		TLSHandshakeTimeout:    attemptTimeout,
		IdleConnTimeout:        time.Minute,
		MaxResponseHeaderBytes: maxReplyBytes,
	}}, nil
}

func (w *webhook) String() string                    { return w.url.Scheme + "://" + w.url.Host }
func (w *webhook) kind() string                      { return string(w.service) }
func (*webhook) maintain(context.Context, *Notifier) {}
func (w *webhook) close()                            { w.transport.CloseIdleConnections() }

func (w *webhook) deliver(ctx context.Context, m message) error {
	request := (&http.Request{Method: http.MethodPost, URL: w.url, Header: http.Header{
		"Content-Type": {"application/json"},
		"User-Agent":   {"hwcache"},
	}}).WithContext(ctx)
	body := w.format.write(m, request.Header)
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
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
	return w.responseError(response)
}

// responseError returns the error that a response stands for. It leaves out the response's own words, which may repeat the URL.
func (w *webhook) responseError(response *http.Response) error {
	code := response.StatusCode
	if code/100 == 2 {
		return nil
	}
	err := fmt.Errorf("the webhook answered %d %s", code, http.StatusText(code))
	answer, _ := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	for _, fault := range w.format.faults {
		if bytes.Contains(answer, []byte(fault)) {
			return fmt.Errorf("%w: %s", err, fault) // the message is not to blame, so it waits until that is mended
		}
	}
	var telegram struct {
		Parameters struct {
			RetryAfter uint32 `json:"retry_after"`
		}
	}
	switch {
	case code/100 == 3:
		return fmt.Errorf("%w, and a redirect is never followed: give the URL that it leads to", err)
	case code == http.StatusBadRequest, code == http.StatusRequestEntityTooLarge, code == http.StatusUnprocessableEntity:
		return refusal{err}
	case json.Unmarshal(answer, &telegram) == nil && telegram.Parameters.RetryAfter > 0:
		return postponement{err, time.Duration(telegram.Parameters.RetryAfter) * time.Second}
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
