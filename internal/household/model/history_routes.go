package model

import (
	"bytes"
	"cmp"
	"context"
	"strconv"

	"github.com/hwcache/hwcache/internal/data/output"
	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/internal/household/imports"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

func (m *Model) historyRoutes() []wire.Route {
	return []wire.Route{
		route("GET /api/household/usage", "read usage", func(ctx context.Context, _ wire.RouteRequest) (*Usage, error) { return m.Usage(ctx) }),
		route("GET /api/household/history", "read history", m.getHistory, "who", "per", "by", "since", "until", "last", "format"),
		route("POST /api/household/history/import", "import history", m.postImport, "name", "date", "per", "line"),
		route("GET /api/household/sites", "rank sites", m.getSites, "who", "minutes", "since", "until", "limit"),
		route("GET /api/household/sites/requests", "list requests to sites", m.getSiteRequests, "who", "limit"),
	}
}

func whoParameter(request wire.RouteRequest) []string {
	if who := request.Parameter("who"); who != "" {
		return []string{who}
	}
	return nil
}

func rangeParameters(request wire.RouteRequest) Range {
	return Range{request.Parameter("since"), request.Parameter("until")}
}

// countParameter returns 0 for a parameter that is not given.
func countParameter(request wire.RouteRequest, name string) (int, error) {
	text := request.Parameter(name)
	n, err := strconv.Atoi(text)
	if text != "" && (err != nil || n < 1) {
		return 0, diag.Usagef("%s is a whole number above 0, not %.40q", name, text)
	}
	return n, nil
}

func (m *Model) getHistory(ctx context.Context, request wire.RouteRequest) (any, error) {
	last, err := countParameter(request, "last")
	if err != nil {
		return nil, err
	}
	format := cmp.Or(request.Parameter("format"), "json")
	if format != "json" && format != "csv" {
		return nil, diag.Usagef("format is json or csv, not %.40q", format)
	}
	h, err := m.History(ctx, HistoryQuery{whoParameter(request), request.Parameter("per"), request.Parameter("by"), rangeParameters(request), last})
	if err != nil || format == "json" {
		return h, err
	}
	var content bytes.Buffer
	err = output.Print(&content, output.CSV, h.spreadsheet())
	return wire.File{Name: "history-by-" + h.Per + ".csv", ContentType: "text/csv; charset=utf-8", Content: content.Bytes()}, err
}

func (m *Model) postImport(ctx context.Context, request wire.RouteRequest) (*Imported, error) {
	content, err := request.Body()
	if err != nil {
		return nil, err
	}
	hints := imports.Hints{Date: request.Parameter("date"), Per: request.Parameter("per"), Line: request.Parameter("line")}
	return m.Import(ctx, cmp.Or(request.Parameter("name"), "the file"), content, hints)
}

func (m *Model) getSites(ctx context.Context, request wire.RouteRequest) (*Sites, error) {
	limit, limitErr := countParameter(request, "limit")
	minutes, minutesErr := countParameter(request, "minutes")
	if err := cmp.Or(limitErr, minutesErr); err != nil {
		return nil, err
	}
	q := SitesQuery{whoParameter(request), rangeParameters(request), limit}
	if minutes > 0 && q.Since != "" {
		return nil, diag.Usagef("give minutes or since, not both")
	} else if minutes > 0 {
		q.Since = strconv.Itoa(minutes) + "m"
	}
	return m.Sites(ctx, q)
}

type siteRequestList struct {
	Requests []SiteRequest `json:"requests"`
}

func (m *Model) getSiteRequests(ctx context.Context, request wire.RouteRequest) (siteRequestList, error) {
	limit, err := countParameter(request, "limit")
	if err != nil {
		return siteRequestList{}, err
	}
	requests, err := m.SiteRequests(ctx, whoParameter(request), limit)
	return siteRequestList{requests}, err
}
