package server

import (
	"context"
	"errors"
	"io"
	"net/http"
	"time"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humago"

	"eim"
	"eim/internal/auth"
	"eim/internal/queue"
)

// TaskID is the parameter that names a task. Huma sees only what is exported.
type TaskID struct {
	ID int64 `path:"id" minimum:"1"`
}

// Waiting is the parameter that holds an answer back.
type Waiting struct {
	Wait int `query:"wait" minimum:"0" maximum:"600" doc:"Answer when the task is over, or after this many seconds"`
}

// uploadRequest leaves the body unread.
type uploadRequest struct {
	Name string `query:"name" example:"accounts.csv" doc:"The file's name, which shows its format"`
	r    *http.Request
	w    http.ResponseWriter
}

func (u *uploadRequest) Resolve(ctx huma.Context) []error {
	u.r, u.w = humago.Unwrap(ctx)
	return nil
}

type undoOptions struct {
	DryRun          bool `json:"dry_run,omitempty"`
	DespiteTriggers bool `json:"despite_triggers,omitempty" doc:"Go ahead although triggers write what undo cannot reverse"`
}

func (a *api) addTasks() {
	upload := answering(http.StatusCreated, operation("upload", "POST /uploads", auth.Operator, "Upload a file, as the body or in a form"))
	upload.RequestBody = &huma.RequestBody{Content: map[string]*huma.MediaType{
		"application/octet-stream": {Schema: &huma.Schema{Type: "string", Format: "binary"}},
	}}
	add(a, upload, func(_ context.Context, in *uploadRequest) (queue.File, error) { return a.Upload(in.w, in.r) })

	add(a, answering(http.StatusAccepted, operation("submit-task", "POST /tasks", auth.Operator, "Queue a task")),
		func(ctx context.Context, in *struct {
			Waiting
			Body queue.Work
		}) (queue.Task, error) {
			return a.submit(ctx, in.Body, in.Waiting)
		})
	add(a, answering(http.StatusAccepted, operation("spread-task", "POST /tasks/spread", auth.Operator, "Queue an IFB job as one task for each batch")),
		func(ctx context.Context, in *struct{ Body queue.Work }) ([]queue.Task, error) {
			return a.Queue.Spread(ctx, UserOf(ctx), in.Body)
		})
	add(a, answering(http.StatusAccepted, operation("undo-task", "POST /tasks/{id}/undo", auth.Operator, "Queue a task that undoes this one")),
		func(ctx context.Context, in *struct {
			TaskID
			Waiting
			Body *undoOptions
		}) (queue.Task, error) {
			work := queue.Work{Undo: &eim.UndoRequest{Task: in.ID}}
			if in.Body != nil {
				work.DryRun, work.Undo.DespiteTriggers = in.Body.DryRun, in.Body.DespiteTriggers
			}
			return a.submit(ctx, work, in.Waiting)
		})
	add(a, operation("cancel-task", "POST /tasks/{id}/cancel", auth.Operator, "Stop a task that is queued or running"),
		func(ctx context.Context, in *struct {
			TaskID
			Waiting
		}) (queue.Task, error) {
			if _, err := a.Queue.Cancel(ctx, UserOf(ctx), in.ID); err != nil {
				return queue.Task{}, err
			}
			return a.follow(ctx, in.ID, in.Waiting)
		})
	a.addReports()
}

func (a *api) addReports() {
	add(a, operation("list-tasks", "GET /tasks", auth.Viewer, "List tasks, newest first"),
		func(ctx context.Context, in *struct {
			Limit  int   `query:"limit" default:"50" minimum:"1" maximum:"500"`
			Before int64 `query:"before" minimum:"0" doc:"Start below this task"`
		}) ([]queue.Task, error) {
			return a.Queue.Tasks(ctx, in.Limit, in.Before)
		})
	add(a, operation("get-task", "GET /tasks/{id}", auth.Viewer, "Follow a task, or read its report"),
		func(ctx context.Context, in *struct {
			TaskID
			Waiting
		}) (queue.Task, error) {
			return a.follow(ctx, in.ID, in.Waiting)
		})
	addStream(a, operation("get-log", "GET /tasks/{id}/log", auth.Viewer, "Read the log of a task that is over"), "text/plain",
		func(w http.ResponseWriter, r *http.Request, in *TaskID) {
			t, err := a.Queue.Task(r.Context(), in.ID)
			if err != nil {
				a.Fail(w, err)
				return
			}
			w.Header().Set("Content-Type", "text/plain; charset=utf-8")
			_, _ = io.WriteString(w, t.Log)
		})
	for output, summary := range map[queue.Output]string{
		queue.Rejects:  "Download the rows that need attention",
		queue.Results:  "Download every row with its status",
		queue.Exported: "Download what was exported",
	} {
		addStream(a, operation("get-"+string(output), "GET /tasks/{id}/"+string(output), auth.Viewer, summary), "application/octet-stream",
			func(w http.ResponseWriter, r *http.Request, in *TaskID) { a.Download(w, r, in.ID, output) })
	}
	add(a, operation("get-queue", "GET /queue", auth.Viewer, "Count the tasks that are not over, and list the workers"),
		func(ctx context.Context, _ *struct{}) (queue.Load, error) { return a.Queue.Load(ctx) })
}

func (a *api) submit(ctx context.Context, work queue.Work, waiting Waiting) (queue.Task, error) {
	t, err := a.Queue.Submit(ctx, UserOf(ctx), work)
	if err != nil || waiting.Wait == 0 {
		return t, err
	}
	return a.follow(ctx, t.Task, waiting)
}

// follow stops waiting when the server stops, so that the client has an answer.
func (a *api) follow(ctx context.Context, id int64, waiting Waiting) (queue.Task, error) {
	ctx, cancel := context.WithTimeout(ctx, time.Duration(waiting.Wait)*time.Second)
	defer cancel()
	defer context.AfterFunc(a.stopping, cancel)()
	t, err := a.Queue.Wait(ctx, id, nil)
	if t.Log = ""; t.Task != 0 && errors.Is(err, ctx.Err()) {
		return t, nil
	}
	return t, err
}
