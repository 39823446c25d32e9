package queue

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/rivertype"
)

// mostTurns keeps a task that kills its workers, as by using up their memory, from killing
// them all for ever.
const mostTurns = 5

// rescuer gives abandoned tasks a new turn. River can only tell a dead worker from a slow
// one by a time limit on its job, and tasks have none, so heartbeats decide here.
//
// A mistake costs only time. The old worker stops when it sees that its turn is over, the
// new one waits for the task's locks until then, and a task that is over is never run again.
type rescuer struct {
	*worker
	// jobless holds the turns that had no job at the last sweep. One sweep proves nothing,
	// as an entry is written just before its job.
	jobless map[turn]bool
}

func (r *rescuer) sweep(ctx context.Context) error {
	open, err := r.entries.Lasting(ctx)
	if err != nil || len(open) == 0 {
		return err
	}
	jobs, err := r.unfinishedJobs(ctx)
	if err != nil {
		return err
	}
	workers, err := r.Workers(ctx)
	if err != nil {
		return err
	}
	before := r.jobless
	r.jobless = map[turn]bool{}
	for _, e := range open {
		switch job := jobs[e.turn()]; {
		case job == nil && !before[e.turn()]:
			r.jobless[e.turn()] = true
		case job == nil || abandoned(job, workers):
			err = errors.Join(err, r.rescue(ctx, e, job))
		}
	}
	return err
}

func abandoned(job *rivertype.JobRow, workers []Worker) bool {
	return job.State == rivertype.JobStateRunning && !lists(workers, job.AttemptedBy[len(job.AttemptedBy)-1])
}

func lists(workers []Worker, id string) bool {
	return slices.ContainsFunc(workers, func(w Worker) bool { return w.ID == id })
}

func (r *rescuer) unfinishedJobs(ctx context.Context) (map[turn]*rivertype.JobRow, error) {
	const page = 1000
	jobs := map[turn]*rivertype.JobRow{}
	params := river.NewJobListParams().Kinds(turn{}.Kind()).First(page).States(
		rivertype.JobStateAvailable, rivertype.JobStateRunning, rivertype.JobStateRetryable, rivertype.JobStateScheduled)
	for {
		list, err := r.client.JobList(ctx, params)
		if err != nil {
			return nil, err
		}
		for _, job := range list.Jobs {
			var t turn
			if err := json.Unmarshal(job.EncodedArgs, &t); err != nil {
				return nil, err
			}
			jobs[t] = job
		}
		if len(list.Jobs) < page {
			return jobs, nil
		}
		params = params.After(list.LastCursor)
	}
}

func (r *rescuer) rescue(ctx context.Context, e entry, job *rivertype.JobRow) error {
	if e.Turn+1 == mostTurns {
		return r.conclude(ctx, e, nil, fmt.Errorf("given up, as %d workers died while they ran it", mostTurns))
	}
	e, err := r.edit(ctx, e.turn(), func(e *entry) { e.Turn, e.Worker = e.Turn+1, "" })
	if errors.Is(err, errTurnOver) {
		return nil
	} else if err != nil {
		return err
	}
	r.log.Warn("a task has lost its worker, and is queued again", "task", e.Task)
	if _, err := r.client.Insert(ctx, e.turn(), &river.InsertOpts{Priority: rescuedPriority}); err != nil || job == nil {
		return err
	}
	_, err = r.client.JobCancel(ctx, job.ID)
	return err
}
