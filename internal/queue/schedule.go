package queue

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/robfig/cron/v3"

	"eim/internal/auth"
	"eim/internal/serverdb"
	"eim/internal/store"
	"eim/internal/task"
)

// Schedule is work that recurs. A run is skipped while the one before it is not over, and
// of the runs that were missed while no worker ran, one is made up.
type Schedule struct {
	Name string `json:"name"`
	// When is a cron expression in UTC, such as "0 2 * * *", or "@every 15m".
	When  string    `json:"when"`
	Work  Work      `json:"work"`
	Owner auth.User `json:"owner"`
	Next  time.Time `json:"next"`
}

// recurrence is a schedule with the place for its files.
type recurrence struct {
	Schedule
	Folder string        `json:"folder"`
	Keep   time.Duration `json:"keep"`
}

var errNotDue = errors.New("another worker has submitted the run")

// Recur adds or replaces a schedule. Any worker submits its runs.
func (q *Queue) Recur(ctx context.Context, user auth.User, name, when string, work Work) (Schedule, error) {
	if ok, _ := regexp.MatchString(`^\w[\w.-]{0,63}$`, name); !ok {
		return Schedule{}, invalidf("a schedule's name is up to 64 letters, digits, dots, hyphens and underscores")
	}
	next, err := nextRun(when)
	if err != nil {
		return Schedule{}, err
	}
	e, _, err := q.admit(ctx, user, work)
	if err != nil {
		return Schedule{}, err
	}
	if len(e.Inputs) > 0 {
		return Schedule{}, invalidf("an upload expires, so it cannot be part of a schedule; name a path or a storage URL")
	}
	s := Schedule{name, when, e.Work, user, next}
	return s, q.schedules.Put(ctx, name, recurrence{s, e.Folder, e.Keep}, serverdb.Forever)
}

func nextRun(when string) (time.Time, error) {
	const advice = `write a cron expression such as "0 2 * * *", or "@every 15m"`
	// The parser panics on a time zone that nothing follows.
	if strings.Contains(when, "TZ=") && !strings.Contains(when, " ") {
		return time.Time{}, invalidf("%q is no schedule; %s", when, advice)
	}
	times, err := cron.ParseStandard(when)
	if err != nil {
		return time.Time{}, invalidf("%q is no schedule (%v); %s", when, err, advice)
	}
	next := times.Next(time.Now().UTC())
	if next.IsZero() {
		return next, invalidf("the time %q never comes", when)
	}
	return next.UTC(), nil
}

// Schedules lists the schedules by name.
func (q *Queue) Schedules(ctx context.Context) ([]Schedule, error) {
	stored, err := q.schedules.List(ctx)
	all := make([]Schedule, len(stored))
	for i, r := range stored {
		all[i] = r.Schedule
	}
	return all, err
}

// Unschedule removes a schedule. Its tasks stay.
func (q *Queue) Unschedule(ctx context.Context, name string) error {
	_, err := q.schedules.Take(ctx, name)
	if errors.Is(err, serverdb.ErrNotFound) {
		return fmt.Errorf("schedule %q: %w", name, ErrNotFound)
	}
	return err
}

func (q *Queue) submitDue(ctx context.Context) error {
	all, err := q.schedules.List(ctx)
	for _, r := range all {
		if time.Now().Before(r.Next) {
			continue
		}
		if failure := q.submitRun(ctx, r.Name); failure != nil && !errors.Is(failure, errNotDue) {
			err = errors.Join(err, fmt.Errorf("%s: %w", r.Name, failure))
		}
	}
	return err
}

func (q *Queue) submitRun(ctx context.Context, name string) error {
	r, err := q.schedules.Change(ctx, name, func(r *recurrence) (_ time.Duration, err error) {
		if time.Now().Before(r.Next) {
			return 0, errNotDue
		}
		r.Next, err = nextRun(r.When)
		return serverdb.Forever, err
	})
	if err != nil {
		return err
	}
	open, err := q.entries.Lasting(ctx)
	if err != nil || slices.ContainsFunc(open, func(e entry) bool { return e.Schedule == name }) {
		return err
	}
	e, _, err := q.admit(ctx, r.Owner, r.Work)
	if err != nil {
		return errors.Join(err, q.recordRefusal(ctx, r.Schedule, err))
	}
	e.Schedule, e.Folder, e.Keep = name, r.Folder, r.Keep
	_, err = q.enqueue(ctx, e)
	return err
}

// recordRefusal puts a run that could not be queued into the history, where its owner looks for it.
func (q *Queue) recordRefusal(ctx context.Context, s Schedule, refusal error) error {
	report := &task.Report{
		Command: "schedule " + s.Name, User: s.Owner.Name, State: task.Failed, Started: time.Now().UTC(),
		Error: fmt.Sprintf("the schedule %s could not start its work: %v", s.Name, refusal),
	}
	return q.write(ctx, func(tx store.Tx) (err error) {
		if report.Task, err = task.Reserve(ctx, tx, report.Command, report.User); err != nil {
			return err
		}
		return task.Conclude(ctx, tx, report)
	})
}
