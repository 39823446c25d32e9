package queue

import (
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"eim"
	"eim/internal/auth"
	"eim/internal/tabular"
)

// SubmitLogged is Submit for a task whose worker leaves its log in a folder, if one is named.
func (q *Queue) SubmitLogged(ctx context.Context, user auth.User, work Work, folder string) (Task, error) {
	e, _, err := q.admit(ctx, user, work)
	if err == nil && folder != "" {
		e.LogFolder, err = logFolder(user, folder)
	}
	if err != nil {
		return Task{}, err
	}
	id, err := q.enqueue(ctx, e)
	if err != nil {
		return Task{}, err
	}
	return q.Task(context.WithoutCancel(ctx), id)
}

func logFolder(user auth.User, folder string) (string, error) {
	if err := user.Need(auth.Admin, "a folder for the log"); err != nil {
		return "", err
	}
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return "", fmt.Errorf("cannot make the folder for the log: %w", err)
	}
	return filepath.Abs(folder)
}

// SaveLog writes a task's log to a folder, under the name that Siebel gives it.
func SaveLog(folder string, t *eim.TaskEntry) error {
	file, err := tabular.Create(filepath.Join(folder, fmt.Sprintf("EIM_%d.log", t.Task)))
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := io.WriteString(file, t.Log); err != nil {
		return err
	}
	return file.Commit()
}
