package server

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"eim"
	"eim/internal/auth"
	"eim/internal/queue"
)

func (a *api) addFeeds() {
	add(a, operation("list-feeds", "GET /feeds", auth.Viewer, "List the engines, with their backlog and latest runs"),
		func(ctx context.Context, _ *struct{}) ([]eim.FeedStatus, error) {
			db, err := a.Queue.DB(ctx)
			if err != nil {
				return nil, err
			}
			all, err := db.Feeds(ctx, "")
			return append([]eim.FeedStatus{}, all...), err
		})
	add(a, operation("apply-feeds", "PUT /feeds", auth.Admin, "Add or change engines"),
		func(ctx context.Context, in *struct{ Body eim.FeedConfig }) (applied []eim.FeedStatus, err error) {
			err = a.changeFeeds(ctx, func(db *eim.DB) error {
				applied, err = db.ApplyFeeds(ctx, in.Body)
				return err
			})
			return applied, err
		})
	addAction(a, operation("delete-feed", "DELETE /feeds/{name}", auth.Admin, "Forget an engine; its files stay"),
		func(ctx context.Context, in *named) error {
			return a.changeFeeds(ctx, func(db *eim.DB) error { return db.RemoveFeed(ctx, in.Name) })
		})
	addAction(a, operation("set-feed-active", "PUT /feeds/{name}/active", auth.Operator, "Start or stop an engine's incremental export"),
		func(ctx context.Context, in *struct {
			Name string `path:"name"`
			Body bool
		}) error {
			return a.changeFeeds(ctx, func(db *eim.DB) error { return db.SetFeedActive(ctx, in.Name, in.Body) })
		})
	add(a, answering(http.StatusAccepted, operation("run-feed", "POST /feeds/{name}/{action}", auth.Operator, "Queue an export to an engine")),
		func(ctx context.Context, in *struct {
			Name       string           `path:"name"`
			Action     queue.FeedAction `path:"action" enum:"sync,bulk,resubmit"`
			Categories []string         `query:"categories" doc:"The categories of a bulk load; all by default"`
			Waiting
		}) (queue.Task, error) {
			return a.submit(ctx, queue.Work{Feed: &queue.FeedRequest{Action: in.Action, Engine: in.Name, Categories: in.Categories}}, in.Waiting)
		})
}

// changeFeeds passes on what is wrong with a configuration or a name.
func (a *api) changeFeeds(ctx context.Context, change func(*eim.DB) error) error {
	db, err := a.Queue.DB(ctx)
	if err != nil {
		return err
	}
	if err := change(db); err != nil {
		return huma.Error422UnprocessableEntity(err.Error())
	}
	return nil
}
