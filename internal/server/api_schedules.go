package server

import (
	"context"

	"eim/internal/auth"
	"eim/internal/queue"
)

type scheduleRequest struct {
	When string     `json:"when" maxLength:"200" example:"0 2 * * *" doc:"A cron expression in UTC, or such as @every 15m"`
	Work queue.Work `json:"work"`
}

// A schedule outlives the token that made it, so only an admin makes one.
func (a *api) addSchedules() {
	add(a, operation("list-schedules", "GET /schedules", auth.Admin, "List the work that recurs"),
		func(ctx context.Context, _ *struct{}) ([]queue.Schedule, error) { return a.Queue.Schedules(ctx) })
	add(a, operation("put-schedule", "PUT /schedules/{name}", auth.Admin, "Make work recur"),
		func(ctx context.Context, in *struct {
			Name string `path:"name"`
			Body scheduleRequest
		}) (queue.Schedule, error) {
			return a.Queue.Recur(ctx, UserOf(ctx), in.Name, in.Body.When, in.Body.Work)
		})
	addAction(a, operation("delete-schedule", "DELETE /schedules/{name}", auth.Admin, "Remove a schedule"),
		func(ctx context.Context, in *named) error { return a.Queue.Unschedule(ctx, in.Name) })
}
