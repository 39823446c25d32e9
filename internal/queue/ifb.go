package queue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"eim"
	"eim/internal/auth"
	"eim/internal/batch"
	"eim/internal/ifb"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
)

const usingAttachments = "a table with attachments, which are files on the server,"

func reachesAttachments(iface *model.Interface, uses func(*model.Table) bool) bool {
	return slices.ContainsFunc(iface.Mappings(), func(m *model.Mapping) bool { return m.Table.Attachment != nil && uses(m.Table) })
}

// planRun judges the processes that the job comes to, with its parameters put in, so that no
// spelling of the file can hide SQL. It judges them again when they run, as $CURRENT_DATETIME
// can lead to other sections by then.
func planRun(r *eim.RunRequest) *plan {
	p := &plan{command: "run", inputs: []input{{&r.File, &r.Reader}}}
	if r.Directory != "" {
		p.privileged = "a directory on the server"
	}
	p.inspect = func(ctx context.Context, db *eim.DB, user string) (err error) {
		outline, err := db.Outline(ctx, *r, user)
		if err != nil {
			return &eim.OptionError{Err: err}
		}
		p.processes, p.privileged = outline.Processes, cmp.Or(p.privileged, privilegeOf(outline.Processes))
		r.Param, err = withoutPasswords(r.Param, outline)
		return err
	}
	p.do = func(ctx context.Context, turn *run) (*eim.Report, error) {
		r.Queued = true
		r.Permit = func(processes []*job.Process) error {
			if privileged := privilegeOf(processes); privileged != "" {
				return auth.User{Name: turn.entry.User, Role: turn.entry.Role}.Need(auth.Admin, privileged)
			}
			return nil
		}
		return oneTask(r)(ctx, turn)
	}
	return p
}

// privilegeOf names what processes have that only an admin may ask, if anything.
func privilegeOf(processes []*job.Process) string {
	for _, p := range processes {
		// An export writes the keys of its target whatever ONLY BASE TABLES says.
		uses := func(t *model.Table) bool { return p.UsesTable(t) || t == p.Interface.Target.Table }
		switch {
		case p.Filter != nil || p.Matches != nil || p.SessionSQL != nil || p.TransactionSQL != nil:
			return "the SQL in [" + p.Name + "]"
		case p.AttachmentDirectory != "" && reachesAttachments(p.Interface, uses):
			return usingAttachments
		}
	}
	return ""
}

// withoutPasswords masks the parameters that must not be stored. Most jobs have them only
// for a header that eim does not need.
func withoutPasswords(params []string, outline *ifb.Plan) ([]string, error) {
	params = slices.Clone(params)
	for i, param := range params {
		name, _, _ := strings.Cut(param, "=")
		variable := strings.ToUpper(strings.TrimPrefix(name, "$"))
		if !slices.Contains(outline.Secrets, variable) {
			continue
		}
		if slices.ContainsFunc(outline.Substitutions, func(s ifb.Substitution) bool { return strings.EqualFold(s.Name, variable) }) {
			return nil, invalidf("the job uses $%s, which looks like a password, and the queue stores none; run it with `eim run`", variable)
		}
		params[i] = name + "=***"
	}
	return params, nil
}

// MostSpread is the number of tasks into which a range of batches can be spread.
const MostSpread = 1000

// Spread submits an IFB job of one process as one task for each of its batches that holds
// rows. Any worker may take any of them, in any order. If it fails midway, it returns the
// tasks that it did submit.
func (q *Queue) Spread(ctx context.Context, user auth.User, work Work) ([]Task, error) {
	e, p, err := q.admit(ctx, user, work)
	if err != nil {
		return nil, err
	}
	if len(p.processes) != 1 || p.processes[0].Type == job.Export || p.processes[0].Selection != job.SelectExact {
		return nil, invalidf("only an IFB job of one process that reads staged rows can be spread")
	}
	process := p.processes[0]
	var numbers []int64
	err = store.In(ctx, q.db, store.Snapshot, func(tx store.Tx) error {
		numbers, err = batch.Numbers(ctx, tx, process.Interface, process.Batches)
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(numbers) == 0 || len(numbers) > MostSpread {
		return nil, invalidf("%d of the batches %s of %s hold rows, and from 1 to %d can be spread",
			len(numbers), job.Ranges(process.Batches), process.Interface.Name, MostSpread)
	}
	var ids []int64
	for _, number := range numbers {
		part := e
		part.Work = e.Work.clone()
		part.Work.Run.Batch = strconv.FormatInt(number, 10)
		part.Command += " --batch " + part.Work.Run.Batch
		var id int64
		if id, err = q.enqueue(ctx, part); err != nil {
			break
		}
		ids = append(ids, id)
	}
	tasks := make([]Task, len(ids))
	for i, id := range ids {
		var failure error
		tasks[i], failure = q.Task(ctx, id)
		err = errors.Join(err, failure)
	}
	return tasks, err
}
