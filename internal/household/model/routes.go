package model

import (
	"context"
	"errors"
	"slices"

	"github.com/hwcache/hwcache/internal/data/wire"
	"github.com/hwcache/hwcache/internal/lang/diag"
)

// Routes returns the model's operations as the HTTP routes that docs/reference/http-household.md describes.
// They only translate: a check belongs in the operation, where the commands get it too.
func (m *Model) Routes() []wire.Route {
	const devices, allowances, settings = " /api/household/devices", " /api/household/allowances", " /api/household/settings"
	const schedules = " /api/household/schedules"
	return slices.Concat(m.identityRoutes(), m.notifierRoutes(), m.requestRoutes(), m.historyRoutes(), []wire.Route{
		route("GET"+devices, "list devices", m.getDevices),
		route("PATCH"+devices+"/{who}", "change a device", m.patchDevices),
		route("DELETE"+devices+"/{who}", "forget a device", m.deleteDevices, "erase", "request_id", "version"),
		route("GET"+allowances, "list allowances", m.getAllowances),
		route("PATCH"+allowances+"/{who}", "change an allowance", m.patchAllowance),
		route("DELETE"+allowances+"/{who}", "remove an allowance", m.deleteAllowance, "id", "period", "unit", "request_id", "version"),
		route("GET"+schedules, "list schedules", m.getSchedules),
		route("PATCH"+schedules+"/{name}", "change a schedule", m.patchSchedule),
		route("DELETE"+schedules+"/{name}", "remove a schedule", m.deleteSchedule, "id", "who", "request_id", "version"),
		route("GET /api/household/restrictions", "list restrictions", m.getRestrictions),
		route("GET"+settings, "read the settings", m.getSettings),
		route("PATCH"+settings, "change the settings", m.patchSettings),
	})
}

// route gives the model's errors their codes, from which HTTP's statuses follow.
func route[T any](pattern, action string, serve func(context.Context, wire.RouteRequest) (T, error), parameters ...string) wire.Route {
	return wire.Route{Pattern: pattern, Action: action, Parameters: parameters, Serve: func(ctx context.Context, request wire.RouteRequest) (any, error) {
		answer, err := serve(ctx, request)
		switch {
		case diag.IsUsage(err):
			err = wire.Errorf(wire.CodeRequest, "%s", err)
		case errors.Is(err, ErrNotFound):
			err = wire.Errorf(wire.CodeNotFound, "%s", err)
		case errors.Is(err, ErrStale):
			err = wire.Errorf(wire.CodeStale, "%s", err)
		case errors.Is(err, ErrNameTaken):
			err = wire.Errorf(wire.CodeDuplicateKey, "%s", err)
		}
		return answer, err
	}}
}

type deviceList struct {
	Devices []*Device `json:"devices"`
	People  []Group   `json:"people"`
}

func (m *Model) getDevices(ctx context.Context, _ wire.RouteRequest) (deviceList, error) {
	v, err := m.Read(ctx)
	if err != nil {
		return deviceList{}, err
	}
	return deviceList{v.Devices, v.Groups()}, nil
}

func (m *Model) patchDevices(ctx context.Context, request wire.RouteRequest) (deviceList, error) {
	var change DeviceChange
	typed := request.PathValue("who")
	if err := decodeChange(request, typed, &change, &change.Guard); err != nil {
		return deviceList{}, err
	}
	targets, err := m.ChangeDevices(ctx, []string{typed}, change)
	if err != nil {
		return deviceList{}, err
	}
	v, err := m.Read(ctx)
	if err != nil {
		return deviceList{}, err
	}
	if targets == nil { // It is a repeat.
		target, _ := v.findTarget(typed, Guard{}, false)
		targets = []Target{target}
	}
	changed := macsOf(targets[0].Devices)
	people := slices.DeleteFunc(v.Groups(), func(g Group) bool {
		return !slices.ContainsFunc(g.Devices, func(mac string) bool { return slices.Contains(changed, mac) })
	})
	return deviceList{slices.DeleteFunc(v.Devices, func(d *Device) bool { return !slices.Contains(changed, d.MAC) }), people}, nil
}

func (m *Model) deleteDevices(ctx context.Context, request wire.RouteRequest) (any, error) {
	typed := request.PathValue("who")
	erase, err := request.Flag("erase")
	if err != nil {
		return nil, err
	}
	if erase {
		return m.Erase(ctx, []string{typed})
	}
	_, err = m.ForgetDevices(ctx, []string{typed}, guardOf(request, typed))
	return struct{}{}, err
}

func (m *Model) getSettings(ctx context.Context, _ wire.RouteRequest) (*Settings, error) {
	settings, err := m.Settings(ctx)
	if err == nil && settings == nil {
		err = refusef(ErrNotFound, "the settings were deleted, so the defaults apply")
	}
	return settings, err
}

func (m *Model) patchSettings(ctx context.Context, request wire.RouteRequest) (*Settings, error) {
	var change SettingsChange
	if err := decodeChange(request, "settings", &change, &change.Guard); err != nil {
		return nil, err
	}
	if err := m.ChangeSettings(ctx, change); err != nil {
		return nil, err
	}
	return m.getSettings(ctx, request)
}
