package model

import (
	"context"
	"encoding/json"
	"slices"

	"github.com/hwcache/hwcache/internal/data/wire"
)

// decodeChange reads a body into a change, whose guard is given too. A form keeps its
// request's id while it is edited, so a request is a repeat only if all of it is the same.
func decodeChange(request wire.RouteRequest, subject string, change any, guard *Guard) error {
	if err := request.Decode(change); err != nil || guard.RequestID == "" {
		return err
	}
	body, err := json.Marshal(change)
	guard.RequestID = versionOf(subject, string(body))
	return err
}

// guardOf reads the guard of a request that has no body.
func guardOf(request wire.RouteRequest, subject string) Guard {
	guard := Guard{request.Parameter("request_id"), request.Parameter("version")}
	if guard.RequestID != "" {
		guard.RequestID = versionOf(guard.RequestID, subject, request.Parameter("id"))
	}
	return guard
}

type allowanceList struct {
	Allowances []Allowance `json:"allowances"`
}

func (m *Model) getAllowances(ctx context.Context, _ wire.RouteRequest) (allowanceList, error) {
	_, all, err := m.Allowances(ctx)
	return allowanceList{all}, err
}

func (m *Model) patchAllowance(ctx context.Context, request wire.RouteRequest) (allowanceList, error) {
	var change AllowanceChange
	typed := request.PathValue("who")
	if err := decodeChange(request, typed, &change, &change.Guard); err != nil {
		return allowanceList{}, err
	}
	ids, err := m.ChangeAllowance(ctx, typed, change)
	if err != nil {
		return allowanceList{}, err
	}
	v, all, err := m.Allowances(ctx)
	if err != nil {
		return allowanceList{}, err
	}
	if ids == nil { // It is a repeat.
		change.Guard = Guard{}
		_, meant, _ := v.findAllowances(typed, change)
		return allowanceList{append([]Allowance{}, meant...)}, nil
	}
	return allowanceList{slices.DeleteFunc(all, func(a Allowance) bool { return !slices.Contains(ids, a.ID) })}, nil
}

func (m *Model) deleteAllowance(ctx context.Context, request wire.RouteRequest) (struct{}, error) {
	typed := request.PathValue("who")
	_, err := m.RemoveAllowance(ctx, typed, AllowanceChoice{
		guardOf(request, typed), request.Parameter("id"), request.Parameter("period"), request.Parameter("unit"),
	})
	return struct{}{}, err
}

type scheduleList struct {
	Schedules []Schedule `json:"schedules"`
}

func (m *Model) getSchedules(ctx context.Context, _ wire.RouteRequest) (scheduleList, error) {
	v, err := m.Read(ctx)
	if err != nil {
		return scheduleList{}, err
	}
	return scheduleList{v.Schedules}, nil
}

func (m *Model) patchSchedule(ctx context.Context, request wire.RouteRequest) (scheduleList, error) {
	var change ScheduleChange
	name := request.PathValue("name")
	if err := decodeChange(request, name, &change, &change.Guard); err != nil {
		return scheduleList{}, err
	}
	ids, err := m.ChangeSchedule(ctx, name, change)
	if err != nil {
		return scheduleList{}, err
	}
	v, err := m.Read(ctx)
	if err != nil {
		return scheduleList{}, err
	}
	if ids == nil { // It is a repeat.
		change.Guard = Guard{}
		_, meant, _ := v.findSchedules(name, change)
		return scheduleList{append([]Schedule{}, meant...)}, nil
	}
	return scheduleList{slices.DeleteFunc(v.Schedules, func(s Schedule) bool { return !slices.Contains(ids, s.ID) })}, nil
}

func (m *Model) deleteSchedule(ctx context.Context, request wire.RouteRequest) (struct{}, error) {
	name := request.PathValue("name")
	choice := ScheduleChoice{Guard: guardOf(request, name), ID: request.Parameter("id")}
	if who := request.Parameter("who"); who != "" {
		choice.Who = &who
	}
	_, err := m.RemoveSchedule(ctx, name, choice)
	return struct{}{}, err
}

type restrictionList struct {
	Restrictions []Restriction `json:"restrictions"`
}

func (m *Model) getRestrictions(ctx context.Context, _ wire.RouteRequest) (restrictionList, error) {
	v, err := m.Read(ctx)
	if err != nil {
		return restrictionList{}, err
	}
	return restrictionList{v.Restrictions}, nil
}
