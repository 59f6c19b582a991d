package connectors

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/hwcache/hwcache/internal/data/rowfile"
	"github.com/hwcache/hwcache/internal/data/textfile"
	"github.com/hwcache/hwcache/tuple"
)

// A poller inserts the rows of each answer from a URL.
type poller struct {
	url               string
	interval, timeout time.Duration
	filled            *tuple.Schema // the table's columns at the last answer
}

// A version is how the other end names its last answer, so that it need not give the same again.
type version struct {
	ETag     string `json:"etag,omitempty"`
	Modified string `json:"modified,omitempty"`
}

func newPoller(address string, interval, timeout time.Duration) (Spec, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return Spec{}, errors.New("expected a URL such as http://host/path") // Parse's error would quote any secret
	}
	// A path or a query may hold a key, and readers can see the status.
	where := parsed.Scheme + "://" + parsed.Host
	hash := sha256.Sum256([]byte(address))
	return Spec{
		where: where, identity: fmt.Sprintf("%s %x", where, hash[:4]), lagUnit: "seconds",
		driver: &poller{url: address, interval: cmp.Or(interval, defaultPollInterval), timeout: cmp.Or(timeout, defaultPollTimeout)},
	}, nil
}

func (p *poller) run(ctx context.Context, c *connector) error {
	client := &http.Client{Transport: &http.Transport{Proxy: http.ProxyFromEnvironment, MaxResponseHeaderBytes: maxHeaderBytes}}
	defer client.CloseIdleConnections()
	ticks := time.NewTicker(p.interval)
	defer ticks.Stop()
	isDueAt := func(due time.Time) {
		c.update(func() { c.lag = func() int64 { return int64(time.Since(due) / time.Second) } })
	}
	isDueAt(time.Now())
	c.markBegun() // Nothing is missed by a poll that comes after the server is ready.
	for {
		err := p.poll(ctx, c, client)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if c.setProblem(err); err == nil {
			isDueAt(time.Now().Add(p.interval))
		}
		select {
		case <-ticks.C:
		case <-ctx.Done():
			return ctx.Err()
		}
	}
}

func (p *poller) poll(ctx context.Context, c *connector, client *http.Client) error {
	table, err := c.awaitTable(ctx)
	if err != nil {
		return err
	}
	last := c.at.Version
	if table.Persistent && (cmp.Or(p.filled, table.Schema) != table.Schema || c.cache.TableStatus(table.Name).Rows == 0) {
		last = version{} // The table has been changed or made again, and so needs even the same answer.
	}
	body, header, err := p.fetch(ctx, client, last)
	if err != nil {
		return err
	}
	if p.filled = table.Schema; header == nil {
		return nil
	}
	kind, details, _ := mime.ParseMediaType(header.Get("Content-Type")) // with none, the body shows what it is
	var encoding textfile.Encoding
	if charset := details["charset"]; charset != "" {
		_ = encoding.Set(charset) // an unknown one is taken for UTF-8, and text that is not is a bad row
	}
	if body, err = io.ReadAll(encoding.Decode(bytes.NewReader(body))); err != nil {
		return err
	}
	l := c.newLoad(table)
	switch text := bytes.TrimSpace(body); {
	case len(text) == 0, isHeaderAlone(string(text[:min(len(text), maxHeaderBytes)]), table.Schema):
	case text[0] == '<':
		l.setAside("", text, errors.New("this is HTML or XML, and must be JSON, CSV or a bare value"))
	case isOneMessage(text) && !strings.Contains(kind, "csv"):
		if err := rowfile.NewDecoder(table, time.Local).Append(l.rows, nil, text); err != nil {
			l.setAside("", text, err)
		}
	default:
		rowfile.NewTail("", rowfile.Place{}, table, time.Local).Read(body, true, l.rows, func(line int, text []byte, cause error) {
			l.setAside(fmt.Sprint("line ", line), text, cause)
		})
	}
	return c.commit(ctx, l, func(at *position) { at.Version = version{header.Get("ETag"), header.Get("Last-Modified")} })
}

// isHeaderAlone reports whether text is CSV with no rows, which would otherwise pass for a bare value.
func isHeaderAlone(text string, columns *tuple.Schema) bool {
	for name := range strings.SplitSeq(text, ",") {
		// A boolean column called online may well get that word as its value.
		if i, ok := columns.Index(strings.Trim(name, ` "`)); !ok || name == text && columns.Column(i).Type == tuple.Bool {
			return false
		}
	}
	return true
}

// isOneMessage tells a JSON document, even a malformed one, or a bare value from lines of CSV or JSON.
func isOneMessage(text []byte) bool {
	first, _, several := bytes.Cut(text, []byte("\n"))
	return !several || (text[0] == '{' || text[0] == '[') && !json.Valid(first)
}

// fetch returns no header if the answer is the same as the last.
func (p *poller) fetch(ctx context.Context, client *http.Client, last version) (body []byte, _ http.Header, err error) {
	ctx, cancel := context.WithTimeout(ctx, p.timeout)
	defer cancel()
	defer func() {
		if quoting, ok := errors.AsType[*url.Error](err); ok {
			err = quoting.Err // without the URL
		}
		if err != nil && errors.Is(ctx.Err(), context.DeadlineExceeded) {
			err = fmt.Errorf("there was no whole answer within %v (--poll-timeout)", p.timeout)
		}
	}()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, p.url, nil)
	if err != nil {
		return nil, nil, err
	}
	request.Header.Set("Accept", "application/json, text/csv, */*;q=0.1")
	request.Header.Set("User-Agent", "hwcache")
	if last.ETag != "" {
		request.Header.Set("If-None-Match", last.ETag)
	} else if last.Modified != "" {
		request.Header.Set("If-Modified-Since", last.Modified)
	}
	answer, err := client.Do(request)
	if err != nil {
		return nil, nil, err
	}
	defer answer.Body.Close()
	if answer.StatusCode == http.StatusNotModified {
		return nil, nil, nil
	}
	if answer.StatusCode/100 != 2 {
		return nil, nil, fmt.Errorf("the answer was %d %s", answer.StatusCode, http.StatusText(answer.StatusCode))
	}
	if body, err = io.ReadAll(io.LimitReader(answer.Body, maxBodyBytes+1)); len(body) > maxBodyBytes {
		err = fmt.Errorf("the answer takes over %d bytes, which is the limit", maxBodyBytes)
	}
	return body, answer.Header, err
}
