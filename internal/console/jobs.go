package console

import (
	"io"
	"slices"
	"strings"

	"github.com/a-h/templ"

	"eim"
	"eim/internal/queue"
)

func (v *visit) jobs() (templ.Component, error) {
	const searched = 200
	tasks, err := v.Queue.Tasks(v.ctx, searched, 0)
	return jobsPage(slices.DeleteFunc(tasks, func(t queue.Task) bool { return !strings.HasPrefix(t.Command, "run ") })), err
}

// job does not show the file's text, which may hold a password.
func (v *visit) job() (templ.Component, error) {
	var processes []string
	var variables []eim.JobVariable
	file, err := v.readUpload(func(name string, content io.Reader) (err error) {
		processes, variables, err = eim.RunRequest{File: name, Reader: content}.Choices(v.ctx)
		return err
	})
	return jobPage(file, processes, variables), err
}

func (v *visit) startJob() (string, error) {
	r := eim.RunRequest{File: v.r.PathValue("file"), Process: v.text("process"), Batch: strings.TrimSpace(v.text("batch"))}
	if !isUpload(r.File) {
		return "", invalidf("Upload the job's file first.")
	}
	for _, name := range v.r.PostForm["variable"] {
		if text := v.text("$" + name); text != "" {
			r.Param = append(r.Param, name+"="+text)
		}
	}
	for line := range strings.Lines(v.text("params")) {
		if line = strings.TrimSpace(line); line != "" {
			r.Param = append(r.Param, line)
		}
	}
	return v.submit(queue.Work{Run: &r, TaskOptions: eim.TaskOptions{
		DryRun: !v.checked("now"), ErrorFlags: v.number("error_flags"), SQLFlags: v.number("sql_flags"), TraceFlags: v.number("trace_flags"),
	}})
}
