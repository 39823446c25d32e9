package copier

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"

	"eim/internal/batch"
	"eim/internal/engine"
	"eim/internal/engine/exporter"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/task"
	"eim/internal/value"
)

// Reach lists the target's tables that the copy may write or read.
func (p *Plan) Reach() (reach task.Reach) {
	for _, pass := range p.passes {
		reach = reach.Add(engine.Reach(p.target, pass.process()))
	}
	return reach
}

// process makes each record what it is in the source: NULLs are written, and another
// record's synonym is no match.
func (p pass) process() *job.Process {
	return &job.Process{Name: "copy", Type: job.Import, Interface: p.iface, WriteNulls: true, KeepSpaces: true, NoSynonyms: true}
}

// CheckTarget refuses a filled table that only a surrogate id would match, as the same id
// names different records in the two databases.
func (p *Plan) CheckTarget(ctx context.Context, target store.Tx) error {
	for _, pass := range p.passes {
		for _, m := range pass.mappings {
			t := m.Table
			if !matchedBySurrogate(t) || slices.Contains(p.MatchIDs, t) {
				continue
			}
			coming, err := p.mirror.Estimate(ctx, t)
			if err != nil {
				return err
			}
			there, err := target.Estimate(ctx, t)
			if err != nil {
				return err
			}
			if coming > 0 && there > 0 {
				return task.Final(fmt.Errorf("the target's %[1]s already has rows, and only the id %[2]s would match them, which may name other records there; "+
					"give the table a business key, as in --key %[1]s=COLUMN, or say with --key %[1]s=%[2]s that the ids agree", t.Name, t.ID[0].Name))
			}
		}
	}
	return nil
}

func matchedBySurrogate(t *model.Table) bool {
	if t.IDSource != model.IDSupplied || len(t.ID) != 1 && !t.ID[0].Filled || len(t.Key) > 0 && !slices.Equal(t.Key, t.ID) {
		return false
	}
	id := t.ID[0]
	return id.Reference == nil && (id.Type.Kind.IsNumber() || id.Type.Kind == value.KindUUID || id.Filled)
}

// Run does the copy in a task on the target.
func (p *Plan) Run(ctx context.Context, t *task.Task) error {
	// A task that is resumed has filled tables itself.
	if !t.Resuming() {
		if err := t.Read(ctx, func(tx store.Tx) error { return p.CheckTarget(ctx, tx) }); err != nil {
			return err
		}
	}
	for n, pass := range p.passes {
		if err := p.runPass(ctx, t, pass, t.FileBatch(n)); err != nil {
			return err
		}
	}
	for _, warning := range p.warnings {
		t.Warn("in the source, %s", warning)
	}
	return nil
}

func (p *Plan) runPass(ctx context.Context, t *task.Task, pass pass, number int64) (err error) {
	process := pass.process()
	if slices.ContainsFunc(pass.mappings, func(m *model.Mapping) bool { return m.Table.Attachment != nil }) {
		if process.AttachmentDirectory, err = os.MkdirTemp("", "eim-copy-"); err != nil {
			return err
		}
		defer os.RemoveAll(process.AttachmentDirectory)
	}
	rows, err := batch.FromRows(ctx, pass.iface, pass.taken, func(yield func(value.Row, error) bool) {
		err := p.read(ctx, pass, process.AttachmentDirectory, func(row value.Row) error {
			if !yield(row, nil) {
				return errStopped
			}
			return nil
		})
		if err != nil && !errors.Is(err, errStopped) {
			yield(nil, fmt.Errorf("cannot read the source: %w", err))
		}
	})
	if err != nil {
		return err
	}
	defer rows.Close()
	if rows.Len() == 0 {
		return nil
	}
	rows.SetNumber(number)
	_, err = engine.RunBatch(ctx, t, process, number, rows)
	return err
}

var errStopped = errors.New("no more rows are wanted")

// read exports the chosen records of a pass, and then the parents.
func (p *Plan) read(ctx context.Context, pass pass, attachments string, each store.Each) error {
	parentFields := mainFields(pass.taken)
	if pass.flag != nil {
		parentFields = pass.taken
	}
	var requests []exporter.Request
	if pass.chosen {
		requests = append(requests, exporter.Request{Matches: pass.matches, Fields: pass.taken})
	}
	if pass.parents != nil {
		requests = append(requests, exporter.Request{IDs: pass.parents, Fields: parentFields})
	}
	for _, r := range requests {
		r.Interface, r.AttachmentDirectory = pass.iface, attachments
		wide, places, telling := slices.Repeat(value.Row{value.Unset}, len(pass.taken)), placesIn(pass.taken, r.Fields), placesIn(pass.taken, pass.telling)
		var last value.Row
		summary, err := exporter.Read(ctx, p.mirror, p.target, r, func(id, row value.Row) error {
			for i, at := range places {
				wide[at] = row[i]
			}
			if pass.flag != nil {
				flag := &wide[slices.Index(pass.taken, pass.flag)]
				if slices.Equal(id, last) || *flag != "Y" && (*flag != "N" || !pass.anyChild) {
					return nil
				}
				// Without a flag, a record that is there already keeps the child that it names.
				last, *flag = slices.Clone(id), value.Unset
			}
			if pass.telling != nil && !slices.ContainsFunc(telling, func(at int) bool { return wide[at].Given() }) {
				return nil
			}
			return each(wide)
		})
		if err != nil {
			return err
		}
		p.warnings = append(p.warnings, summary.Warnings()...)
	}
	return nil
}

// placesIn returns the place in all of each of some fields that is there.
func placesIn(all, some []*model.Field) (places []int) {
	for _, f := range some {
		if at := slices.Index(all, f); at >= 0 {
			places = append(places, at)
		}
	}
	return places
}
