package model

import (
	"context"
	"errors"

	"github.com/hwcache/hwcache/internal/data/wire"
)

func (m *Model) identityRoutes() []wire.Route {
	return []wire.Route{
		route("POST /api/household/devices/{who}/merge", "merge devices", m.postMerge),
		route("DELETE /api/household/merged/{mac}", "unmerge a device", m.deleteMerged),
	}
}

func (m *Model) postMerge(ctx context.Context, request wire.RouteRequest) (deviceList, error) {
	var merge Merge
	if err := request.Decode(&merge); err != nil {
		return deviceList{}, err
	}
	key, err := m.MergeDevice(ctx, request.PathValue("who"), merge)
	if err != nil {
		return deviceList{}, err
	}
	v, err := m.Read(ctx)
	if err != nil {
		return deviceList{}, err
	}
	return deviceList{Devices: v.Members(key)}, nil
}

func (m *Model) deleteMerged(ctx context.Context, request wire.RouteRequest) (struct{}, error) {
	if err := m.Unmerge(ctx, request.PathValue("mac")); !errors.Is(err, ErrNotFound) { // so that the request is safe to repeat
		return struct{}{}, err
	}
	return struct{}{}, nil
}
