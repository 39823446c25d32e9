package feed

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"eim/internal/store"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// Batch is one job of a planned run.
type Batch struct {
	Number   int    `json:"batch"`
	Category string `json:"category"`
	State    State  `json:"state"`
	Error    string `json:"error,omitempty"`
	// Files has the batch's file, unless all its records have left the filter since the plan.
	Files []File `json:"files,omitempty"`
}

// ErrReplaced reports a planned run whose place another run, or a new configuration, has taken.
// To try again is of no use.
var ErrReplaced = errors.New("the bulk load is no longer planned")

// Plan is the first step of a Bulk that runs as jobs. It splits the records of one snapshot into
// batches. ExportBatch takes those in any order and process, and Finish ends the run. Until then
// Sync leaves the engine alone; what changes meanwhile, the first Sync afterwards sends.
func (f Feeds) Plan(ctx context.Context, engine string, categories ...string) (r *Run, err error) {
	err = f.alone(ctx, engine, func(s *session) (err error) {
		var views []*view
		if r, views, err = s.beginBulk(ctx, categories); err != nil {
			return err
		}
		if err := s.plan(ctx, r, views); err != nil {
			return s.failBulk(ctx, r, err)
		}
		return nil
	})
	return r, err
}

func (s *session) plan(ctx context.Context, r *Run, views []*view) error {
	var batches []Batch
	var keys []page
	err := txnlog.View(ctx, s.DB, s.Model, func(log *txnlog.Snapshot) (err error) {
		for i := 0; err == nil && i < len(views); i++ {
			r.Categories[i].Position = log.Head
			count := 0
			err = views[i].scan(ctx, log.Tx, func(k key) error {
				if count%s.BatchSize == 0 {
					batches, keys = append(batches, Batch{Number: len(batches) + 1, Category: views[i].name, State: Queued}), append(keys, nil)
				}
				count++
				keys[len(keys)-1] = keys[len(keys)-1].with(k)
				return nil
			})
		}
		return err
	})
	if err != nil {
		return err
	}
	r.State, r.Batches = Queued, len(batches)
	return s.write(ctx, func(tx store.Tx) error {
		for i, b := range batches {
			if err := s.putBatch(ctx, tx, b, keys[i]); err != nil {
				return err
			}
		}
		return s.save(ctx, tx, r)
	})
}

// planned reports whether the engine's last run waits for its batches or its Finish.
func (e *stored) planned() bool { return e.last != nil && e.last.State == Queued }

// dropPlan gives up any planned run.
func (s *session) dropPlan(ctx context.Context, tx store.Tx) error {
	if !s.planned() {
		return nil
	}
	s.last.State, s.last.Ended, s.last.Error = Failed, now(), ErrReplaced.Error()
	return errors.Join(s.save(ctx, tx, s.last), remove(ctx, tx, batchTable, s.id()))
}

// putBatch keeps with a batch the keys that it is to export or, once it is completed, did.
func (e Engine) putBatch(ctx context.Context, tx store.Tx, b Batch, keys page) error {
	return put(ctx, tx, batchTable, value.Row{e.id(), value.Int(b.Number)}, b, value.Value(keys))
}

// eachBatch reads, in order, the batches whose id starts with some values.
func eachBatch(ctx context.Context, tx store.Tx, start value.Row, each func(Batch, page) error) error {
	q := store.Select{Table: batchTable, Columns: batchTable.Columns[2:], Where: startingWith(tx, batchTable, start...), OrderBy: batchTable.ID}
	return tx.Select(ctx, q, func(row value.Row) error {
		var b Batch
		if err := json.Unmarshal([]byte(row[0]), &b); err != nil {
			return err
		}
		return each(b, page(row[1]))
	})
}

// ExportBatch writes one batch of a planned run, unless that is done. It is safe to repeat.
func (f Feeds) ExportBatch(ctx context.Context, engine string, run int64, batch int) error {
	s, release, err := f.open(ctx, engine, strconv.Itoa(batch))
	if err != nil {
		return err
	}
	defer release()
	if !s.planned() || s.last.Number != run || batch < 1 || batch > s.last.Batches {
		return ErrReplaced
	}
	return s.exportBatch(ctx, batch)
}

func (s *session) exportBatch(ctx context.Context, number int) error {
	var b Batch
	var keys page
	err := s.read(ctx, func(tx store.Tx) error {
		return eachBatch(ctx, tx, value.Row{s.id(), value.Int(number)}, func(found Batch, planned page) error {
			b, keys = found, planned
			return nil
		})
	})
	if err != nil || b.State == Completed {
		return err
	}
	written, failure := s.writeBatch(ctx, &b, keys)
	if b.State, b.Error = Failed, string(textOf(failure)); failure == nil {
		b.State, keys = Completed, written
	}
	return errors.Join(failure, s.write(ctx, func(tx store.Tx) error { return s.putBatch(ctx, tx, b, keys) }))
}

func (s *session) writeBatch(ctx context.Context, b *Batch, keys page) (written page, err error) {
	views, err := s.views(b.Category)
	if err = errors.Join(err, s.connect()); err != nil {
		return nil, err
	}
	r, v := s.last, views[0]
	out := &series{files: &b.Files, create: func() (*fileWriter, error) { return s.createFile(ctx, r, v, b.Number) }}
	err = s.read(ctx, func(tx store.Tx) error {
		for some := range slices.Chunk(slices.Collect(keys.keys()), groupKeys) {
			err := v.read(ctx, tx, rowsOf(some), func(k key, row value.Row) error {
				written = written.with(k)
				return out.add(row)
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	if err = out.close(err); err == nil && len(b.Files) == 0 {
		// An earlier try may have had rows to write.
		err = s.held.Guard(ctx, func() error { return s.folder.Delete(ctx, r.Folder()+"/"+r.fileName(v.name, b.Number)) })
	}
	return written, err
}

// ErrBatchesLeft is why Finish cannot end a run yet.
var ErrBatchesLeft = errors.New("not all batches are exported")

// Finish ends a planned run whose batches are all exported. It is safe to repeat, and to call
// after each batch.
func (f Feeds) Finish(ctx context.Context, engine string, run int64) (r *Run, err error) {
	early := false
	err = f.alone(ctx, engine, func(s *session) error {
		if r = s.last; r != nil && r.Number == run && s.planned() {
			left, err := s.batchesLeft(ctx)
			if early = len(left) > 0; early || err != nil {
				return err
			}
			return s.finish(ctx)
		}
		return s.read(ctx, func(tx store.Tx) error {
			found, err := selectData[*Run](ctx, tx, runTable, startingWith(tx, runTable, s.id(), value.Int(run)))
			if r = nil; len(found) > 0 {
				r = found[0]
			}
			return err
		})
	})
	switch {
	case err != nil:
		return nil, err
	case early:
		return nil, ErrBatchesLeft
	case r == nil || r.Kind != Bulk || r.State != Completed:
		return nil, ErrReplaced
	}
	return r, nil
}

func (e Engine) listBatches(ctx context.Context, tx store.Tx) ([]Batch, error) {
	return selectData[Batch](ctx, tx, batchTable, startingWith(tx, batchTable, e.id()))
}

func (s *session) batchesLeft(ctx context.Context) (left []Batch, err error) {
	err = s.read(ctx, func(tx store.Tx) (err error) {
		left, err = s.listBatches(ctx, tx)
		return err
	})
	return slices.DeleteFunc(left, func(b Batch) bool { return b.State == Completed }), err
}

func (s *session) finish(ctx context.Context) error {
	r := s.last
	all := make([]sent, len(r.Categories))
	err := s.read(ctx, func(tx store.Tx) (err error) {
		for i := 0; err == nil && i < len(all); i++ {
			all[i], err = s.gather(ctx, tx, r, r.Categories[i])
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.commit(ctx, r, all)
}

// gather adds up the batches of a category, and follows them with its deletes.
func (s *session) gather(ctx context.Context, tx store.Tx, r *Run, c Covered) (sent, error) {
	views, err := s.views(c.Name)
	if err != nil {
		return sent{}, err
	}
	v := views[0]
	if !slices.Equal(v.header(), c.Columns) {
		return sent{}, fmt.Errorf("category %s %w: the model has changed since the plan", c.Name, txnlog.ErrNeedsBulk)
	}
	all := loaded(v, c.Position)
	err = eachBatch(ctx, tx, value.Row{s.id()}, func(b Batch, keys page) error {
		if b.Category == c.Name {
			r.Files = append(r.Files, b.Files...)
			for k := range keys.keys() {
				all.add(k)
			}
		}
		return nil
	})
	if err != nil {
		return sent{}, err
	}
	out := s.batches(ctx, r, v, r.Batches)
	return all, out.close(s.deleteFormer(ctx, tx, v, all.pages, out))
}
