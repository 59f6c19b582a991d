package model

import (
	"context"

	"github.com/hwcache/hwcache/internal/data/wire"
)

func (m *Model) requestRoutes() []wire.Route {
	return []wire.Route{
		route("GET /api/household/requests", "list requests", m.getRequests),
		route("POST /api/household/requests/{id}/grant", "grant a request", m.postGrant),
		route("POST /api/household/requests/{id}/decline", "decline a request", m.postDecline),
	}
}

type requestList struct {
	Requests []Request `json:"requests"`
}

func (m *Model) getRequests(ctx context.Context, _ wire.RouteRequest) (requestList, error) {
	v, err := m.Read(ctx)
	if err != nil {
		return requestList{}, err
	}
	all, err := m.Requests(ctx, v)
	return requestList{all}, err
}

func (m *Model) postGrant(ctx context.Context, request wire.RouteRequest) (requestList, error) {
	var grant Grant
	if err := request.Decode(&grant); err != nil {
		return requestList{}, err
	}
	granted, err := m.GrantRequest(ctx, request.PathValue("id"), grant)
	return requestList{[]Request{granted}}, err
}

func (m *Model) postDecline(ctx context.Context, request wire.RouteRequest) (requestList, error) {
	declined, err := m.DeclineRequest(ctx, request.PathValue("id"))
	return requestList{[]Request{declined}}, err
}
