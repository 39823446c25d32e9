package eim

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"eim/internal/engine"
	"eim/internal/ifb"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/storage"
	"eim/internal/store"
	"eim/internal/task"
)

type (
	// Finding is a mistake in an IFB file, or a note on it.
	Finding = ifb.Finding
	// Mistakes is the error of an IFB file that cannot run.
	Mistakes = ifb.Mistakes
	// JobHeader is what an IFB file says of its database.
	JobHeader = ifb.Header
)

// DefaultJob is the IFB file of a request that names none.
const DefaultJob = "default.ifb"

// RunRequest runs an IFB file on the interface tables.
type RunRequest struct {
	// File is a path, or [Stdio]. With a Reader it only names the job.
	File   string    `json:"file,omitempty" yaml:"file"`
	Reader io.Reader `json:"-" yaml:"-"`
	// Param holds NAME=VALUE for the file's variables.
	Param []string `json:"param,omitempty" yaml:"param"`
	// Process is the section to run, in place of the header's PROCESS.
	Process string `json:"process,omitempty" yaml:"process"`
	// Batch replaces the BATCH of every process: a number, a range or a list of both.
	Batch string `json:"batch,omitempty" yaml:"batch"`
	// Directory is where the job's relative attachment directories start. It defaults to the
	// working directory.
	Directory string `json:"directory,omitempty" yaml:"directory"`
	// Permit, if set, can refuse the processes just before they run. Those of an earlier look
	// may differ, as a job can depend on the time and on the model.
	Permit func([]*job.Process) error `json:"-" yaml:"-"`
	// Queued makes the report warn of a CONNECT, which cannot lead a worker to another database.
	Queued bool `json:"-" yaml:"-"`
	// SHA256, if set, is the sum in hexadecimal that the file must have. It keeps a task that
	// waits in a queue from running another job than the one that was asked for.
	SHA256 string `json:"sha256,omitempty" yaml:"sha256"`
}

// Run runs one [RunRequest] as a task.
func (db *DB) Run(ctx context.Context, r RunRequest, o TaskOptions) (*Report, error) {
	return db.Do(ctx, o, r)
}

// parsedJob is an IFB file with what the request adds to it.
type parsedJob struct {
	*ifb.File
	name    string
	text    []byte
	options ifb.Options
}

func (r RunRequest) parse(ctx context.Context) (j parsedJob, err error) {
	j.options = ifb.Options{Process: r.Process, Params: map[string]string{}}
	for _, param := range r.Param {
		name, text, ok := strings.Cut(param, "=")
		if !ok || strings.TrimSpace(name) == "" {
			return j, badOption("--param takes NAME=VALUE")
		}
		j.options.Params[name] = text
	}
	if r.Batch != "" {
		if j.options.Batch, err = ifb.ParseBatches(r.Batch); err != nil {
			return j, badOption("--batch: %w", err)
		}
	}
	file := cmp.Or(r.File, DefaultJob)
	if j.text, err = readInput(ctx, file, r.Reader, ifb.MaxFileBytes); err != nil {
		return j, err
	}
	j.name = inputName(file)
	if r.SHA256 != "" && !strings.EqualFold(r.SHA256, fmt.Sprintf("%x", sha256.Sum256(j.text))) {
		return j, fmt.Errorf("%s has changed since the task was submitted; give each task a file of its own, or use variables", j.name)
	}
	j.File, err = ifb.Parse(j.name, j.text)
	return j, err
}

// Header reads what the file says of its database. The request keeps the file's text, so it
// can still be run although its input was a stream.
func (r *RunRequest) Header(ctx context.Context) (JobHeader, error) {
	j, err := r.parse(ctx)
	if err != nil {
		return JobHeader{}, err
	}
	r.Reader = bytes.NewReader(j.text)
	return j.Header(j.options)
}

// judge lets work judge a job with all that the database and the user add to it.
func (db *DB) judge(ctx context.Context, j parsedJob, user string, work func(ifb.Options)) error {
	o := j.options
	header, _ := j.Header(o) // The work reports the same mistakes.
	o.User, o.TableOwner = cmp.Or(user, header.UserName, currentUser()), db.options.Schema
	return db.read(ctx, func(tx store.Tx) (failure error) {
		o.ExtraColumns = func(t *model.Table) []store.ColumnInfo {
			found, err := tx.Tables(ctx, []*model.Table{t})
			if failure = cmp.Or(failure, err); found[t] == nil {
				return nil
			}
			return found[t].Columns
		}
		work(o)
		return failure
	})
}

func (db *DB) plan(ctx context.Context, j parsedJob, user string) (plan *ifb.Plan, err error) {
	var mistakes error
	err = db.judge(ctx, j, user, func(o ifb.Options) { plan, mistakes = j.Plan(db.model, o) })
	return plan, cmp.Or(err, mistakes)
}

func (r RunRequest) prepare(ctx context.Context, db *DB, w *work) error {
	j, err := r.parse(ctx)
	if err != nil {
		return err
	}
	plan, err := db.plan(ctx, j, w.user)
	if err != nil {
		return err
	}
	if r.Permit != nil {
		if err := r.Permit(plan.Processes); err != nil {
			return err
		}
	}
	w.command = "run " + j.name + " [" + plan.Name + "]"
	w.key = digest("run", j.text, r.Param, r.Process, r.Batch)
	w.traceFlags, w.processes = plan.TraceFlags, plan.Processes
	for _, p := range plan.Processes {
		w.reach = w.reach.Add(engine.Reach(db.model, p))
		if folder := p.AttachmentDirectory; folder != "" && !filepath.IsAbs(folder) && !storage.IsURL(folder) {
			p.AttachmentDirectory = filepath.Join(r.Directory, folder)
		}
	}
	w.run = func(ctx context.Context, t *task.Task) error {
		if header, _ := j.Header(j.options); r.Queued && header.Connect != "" {
			t.Warn("the job's CONNECT is ignored, as a queued job runs on the database of its queue")
		}
		for _, s := range plan.Substitutions {
			t.Log.Printf(task.Substitutions, "line %d: $%s = %s", s.Line, s.Name, s.Value)
		}
		for _, note := range plan.Notes {
			t.Log.Printf(task.Summaries, "%s", note)
		}
		for _, p := range plan.Processes {
			if err := engine.Run(ctx, t, p); err != nil {
				return err
			}
		}
		return nil
	}
	return nil
}

// Check lists every mistake in every section of an IFB file, and notes on it. It writes nothing.
func (db *DB) Check(ctx context.Context, r RunRequest) (findings []Finding, err error) {
	j, err := r.parse(ctx)
	if err != nil {
		return nil, err
	}
	err = db.judge(ctx, j, "", func(o ifb.Options) { findings = j.Check(db.model, o) })
	return findings, err
}

// Check is [DB.Check] without a database. Without a model either, it leaves out the names of
// tables and columns.
func Check(ctx context.Context, m *Model, r RunRequest) ([]Finding, error) {
	j, err := r.parse(ctx)
	if err != nil {
		return nil, err
	}
	return j.Check(m, j.options), nil
}
