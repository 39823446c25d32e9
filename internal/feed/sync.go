package feed

import (
	"context"
	"errors"
	"fmt"

	"eim/internal/store"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// Outcome is what a Sync or Resubmit did for one engine.
type Outcome struct {
	Engine string `json:"engine"`
	// Skipped says why the engine was left alone, if it was.
	Skipped string `json:"skipped,omitempty"`
	// Run is nil when there was nothing to send.
	Run *Run `json:"run,omitempty"`
	// Stale lists the categories that the log cannot bring up to date. The others go on.
	Stale []Stale `json:"needs_bulk,omitempty"`
	Error string  `json:"error,omitempty"`
}

// Stale is a category that needs a new bulk load.
type Stale struct {
	Category string `json:"category"`
	Reason   string `json:"reason"`
}

func outcomeOf(engine string, work func(*Outcome) error) Outcome {
	o := Outcome{Engine: engine}
	o.Error = string(textOf(work(&o)))
	return o
}

// Sync exports what has changed for an engine, if it is active.
func (f Feeds) Sync(ctx context.Context, e Engine) Outcome {
	if !*e.Active {
		return Outcome{Engine: e.Name, Skipped: "it is inactive"}
	}
	return outcomeOf(e.Name, func(o *Outcome) error {
		return f.alone(ctx, e.Name, func(s *session) error { return s.sync(ctx, o) })
	})
}

func (s *session) sync(ctx context.Context, o *Outcome) error {
	switch {
	case !*s.Active:
		o.Skipped = "it is inactive"
		return nil
	case s.planned():
		o.Skipped = "a queued bulk load has batches left, which `eim feed resubmit` can also export"
		return nil
	}
	views, err := s.views()
	if err != nil {
		return err
	}
	inc := &increment{session: s, run: s.newRun(Incremental)}
	err = txnlog.View(ctx, s.DB, s.Model, func(log *txnlog.Snapshot) error {
		for _, v := range views {
			if err := inc.send(ctx, log, v); errors.Is(err, txnlog.ErrNeedsBulk) {
				o.Stale = append(o.Stale, Stale{v.name, err.Error()})
			} else if err != nil {
				return fmt.Errorf("category %s: %w", v.name, err)
			}
		}
		return nil
	})
	switch {
	case err != nil && inc.begun:
		s.abandon(ctx, inc.run)
		return err
	case err != nil || len(inc.sent) == 0:
		return err
	case !inc.begun:
		return s.write(ctx, func(tx store.Tx) (err error) {
			for i := 0; err == nil && i < len(inc.sent); i++ {
				err = s.advance(ctx, tx, inc.sent[i], false)
			}
			return err
		})
	}
	if err = s.commit(ctx, inc.run, inc.sent); err == nil {
		o.Run = inc.run
	}
	return err
}

// increment is an incremental run. It comes to exist with its first row.
type increment struct {
	*session
	run   *Run
	begun bool
	// sent lists the categories that have moved on.
	sent []sent
}

func (inc *increment) send(ctx context.Context, log *txnlog.Snapshot, v *view) error {
	if err := v.checkModel(ctx, log.Tx); err != nil {
		return err
	}
	cursor, err := inc.cursor(ctx, log, v)
	if err != nil {
		return err
	}
	touched, err := v.touched(ctx, log, cursor)
	if err == nil && v.drifts() {
		err = v.drifted(ctx, log.Tx, inc.members(v.name), touched)
	}
	if err != nil || cursor == log.Head && len(touched) == 0 {
		return err
	}
	c := sent{inc.holdings[fold(v.name)], log.Head, keySet{}}
	out := &series{files: &inc.run.Files, create: func() (*fileWriter, error) {
		if !inc.begun {
			if err := inc.clear(ctx, inc.run); err != nil {
				return nil, err
			}
			inc.begun = true
		}
		return inc.createFile(ctx, inc.run, v, 0)
	}}
	for numbers, keys := range touched.groups() {
		if err = inc.sendGroup(ctx, log.Tx, v, numbers, keys, &c, out); err != nil {
			break
		}
	}
	inc.sent = append(inc.sent, c)
	inc.run.Categories = append(inc.run.Categories, Covered{v.name, v.header(), log.Head})
	return out.close(err)
}

// sendGroup writes the touched records that are in the filter, and a delete for each other that is
// a member. The keys are all those of the pages with some numbers.
func (inc *increment) sendGroup(ctx context.Context, tx store.Tx, v *view, numbers []int, keys []key, c *sent, out *series) error {
	// joining says of each touched key whether it is in the filter and not known for a member.
	joining := make(map[key]bool, len(keys))
	for _, k := range keys {
		joining[k] = false
	}
	err := v.read(ctx, tx, rowsOf(keys), func(k key, row value.Row) error {
		joining[k] = true
		return out.add(row)
	})
	if err != nil {
		return err
	}
	staying := keySet{}
	err = inc.members(v.name).each(ctx, tx, numbers, func(n int, held page) error {
		kept := make(page, 0, len(held))
		for k := range held.keys() {
			if inFilter, touched := joining[k]; inFilter || !touched {
				kept = kept.with(k)
				delete(joining, k)
			} else if err := out.add(v.deletion(k)); err != nil {
				return err
			} else {
				c.Records--
			}
		}
		if staying[n] = kept; len(kept) < len(held) {
			c.pages[n] = kept
		}
		return nil
	})
	for _, k := range keys {
		if n := k.page(); joining[k] {
			staying.add(k)
			c.pages[n], c.Records = staying[n], c.Records+1
		}
	}
	return err
}

// Resubmit does again what failed for an engine: the rest of a planned run, or else a bulk load
// of the categories whose last one is unfinished, or else a Sync.
func (f Feeds) Resubmit(ctx context.Context, engine string) Outcome {
	return outcomeOf(engine, func(o *Outcome) error {
		return f.alone(ctx, engine, func(s *session) (err error) {
			o.Engine = s.Name
			var unfinished []string
			for _, c := range s.Categories {
				if s.holdings[fold(c.Name)].Unfinished {
					unfinished = append(unfinished, c.Name)
				}
			}
			switch {
			case s.planned():
				if err = s.resume(ctx); err == nil {
					o.Run = s.last
				}
			case len(unfinished) > 0:
				o.Run, err = s.bulk(ctx, unfinished)
			default:
				err = s.sync(ctx, o)
			}
			return err
		})
	})
}

func (s *session) resume(ctx context.Context) error {
	left, err := s.batchesLeft(ctx)
	for i := 0; err == nil && i < len(left); i++ {
		err = s.exportBatch(ctx, left[i].Number)
	}
	if err != nil {
		return err
	}
	return s.finish(ctx)
}
