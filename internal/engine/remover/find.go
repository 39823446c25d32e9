package remover

import (
	"context"
	"slices"

	"eim/internal/engine/lookup"
	"eim/internal/engine/remover/plan"
	"eim/internal/engine/resolve"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/task"
	"eim/internal/value"
)

// findRows is the number of rows that are resolved at once.
const findRows = 10_000

// finding is what one row names: records, or else the reasons why it cannot be used. A row that
// FILTER QUERY leaves out has neither.
type finding struct {
	*resolve.Row
	records  []plan.Record
	problems []job.Problem
}

func (f *finding) failure() job.Outcome {
	if f.problems == nil {
		return job.Outcome{Status: job.ImportRejected}
	}
	return job.Failed(f.problems...)
}

// finder finds the records that a batch names.
type finder struct {
	resolve.Session
	children bool
	excluded []*lookup.Index
	// steady holds, for each key, its columns that only others can change.
	steady map[*resolve.Key][]*model.Column
}

// find gives the findings of all rows, some at a time.
func (r *run) find(ctx context.Context, each func([]finding) error) error {
	defer r.Time("finding records")()
	resolver, err := resolve.New(r.Process, r.Batch.Fields())
	if err != nil {
		return task.Final(err)
	}
	defer resolver.Finder.Forget()
	total := r.Batch.Len()
	f := &finder{children: childrenOnly(r.Process), steady: map[*resolve.Key][]*model.Column{}}
	f.Session = resolve.Session{Resolver: resolver, Speller: r.tx, Lookup: lookup.Session{Reader: r.tx, Parts: max(1, float64(total)/findRows)}}
	for _, t := range r.Process.Interface.Excludes {
		f.excluded = append(f.excluded, resolver.Finder.Table(t).Index(t.ID))
	}
	for first := 0; first < total; first += findRows {
		rows, err := resolver.Read(r.Batch, count(first, min(first+findRows, total)), nil)
		if err != nil {
			return err
		}
		findings, err := f.find(ctx, rows)
		if err != nil {
			return err
		}
		if err := each(findings); err != nil {
			return err
		}
	}
	return nil
}

func (f *finder) find(ctx context.Context, rows []resolve.Row) ([]finding, error) {
	if err := f.locate(ctx, rows); err != nil {
		return nil, err
	}
	excluded, err := f.exclusions(ctx, rows)
	if err != nil {
		return nil, err
	}
	findings := make([]finding, len(rows))
	for i := range rows {
		found := &findings[i]
		if found.Row, found.problems = &rows[i], rows[i].Problems; !found.Live() {
			continue
		}
		problem, err := f.mainProblem(ctx, found.Row, excluded[i])
		switch {
		case err != nil || problem != nil:
		case f.children:
			found.records, problem, err = f.childRecords(ctx, found.Row)
		default:
			found.records = []plan.Record{f.record(f.Target.Table, f.Keys[found.Found.By], found.Found.Matches[0])}
		}
		if err != nil {
			return nil, err
		}
		if problem != nil {
			found.problems = []job.Problem{*problem}
		}
	}
	return findings, nil
}

func (f *finder) locate(ctx context.Context, rows []resolve.Row) error {
	links := f.KeyLinks()
	if f.children {
		links = f.Links
	}
	if err := f.Follow(ctx, rows, links); err != nil {
		return err
	}
	if err := f.Locate(ctx, rows); err != nil || !f.children {
		return err
	}
	return f.LocateChildren(ctx, rows)
}

// exclusions returns, for each row, the table that puts its record out of reach, or nil.
func (f *finder) exclusions(ctx context.Context, rows []resolve.Row) ([]*model.Table, error) {
	ids, tables := make([]value.Row, len(rows)), make([]*model.Table, len(rows))
	for i := range rows {
		if len(rows[i].Found.Matches) == 1 {
			ids[i] = f.ID(&rows[i])
		}
	}
	for _, index := range f.excluded {
		matches, err := index.Find(ctx, f.Lookup, ids)
		if err != nil {
			return nil, err
		}
		for i, match := range matches {
			if len(match) > 0 {
				tables[i] = index.Table.Table
			}
		}
	}
	return tables, nil
}

// mainProblem says why a row names no one main record within reach, or returns nil.
func (f *finder) mainProblem(ctx context.Context, row *resolve.Row, excluded *model.Table) (*job.Problem, error) {
	if problem, err := f.KeyProblem(ctx, row); problem != nil || err != nil {
		return problem, err
	}
	found, target := &row.Found, f.Target.Table
	key := f.Keys[found.By]
	switch {
	case key.ByContent && !f.Target.NamedBy(row):
		return new(resolve.Empty(target, nil, "the row is empty, so it names no record")), nil
	case len(found.Matches) == 0:
		problem, err := f.NotFound(ctx, row, key, job.NoSuchRecord)
		return &problem, err
	case len(found.Matches) > 1:
		return new(f.Ambiguous(row, key, len(found.Matches))), nil
	case found.Exists() && found.Stored[f.Target.Index] == nil:
		return new(f.About(row, key, job.NoSuchRecord, "matches no row of "+target.Name)), nil
	case found.Taken != nil:
		return new(f.About(row, found.Taken, job.NonUniqueKeys, "names another record than the row's first key does")), nil
	case plan.IsSeed(target, f.ID(row)):
		return new(f.About(row, key, job.NotAllowed, "is seed data")), nil
	case excluded != nil:
		return new(f.About(row, key, job.NotAllowed, "is also in "+excluded.Name+", and so out of the reach of "+f.Process.Interface.Name)), nil
	}
	return nil, nil
}

// childRecords returns the children that a row names, if all of them are there.
func (f *finder) childRecords(ctx context.Context, row *resolve.Row) (records []plan.Record, problem *job.Problem, err error) {
	for n, d := range f.Children {
		switch matches := row.Children[n]; {
		case !d.NamedBy(row):
		case len(matches) == 1:
			records = append(records, f.record(d.Table, d.Key, matches[0]))
		case len(matches) > 1:
			return nil, new(f.Ambiguous(row, d.Key, len(matches))), nil
		case row.Found.Exists() && !d.ChildKey(make(value.Row, len(d.Key.Index.By)), row, row.Found.Stored):
			problem, err = f.Wanting(ctx, row, d.Key)
			return nil, problem, err
		default:
			return nil, new(f.About(row, d.Key, job.NoSuchRecord, "matches no row of "+d.Table.Name+" under this record")), nil
		}
	}
	if records == nil {
		problem = &job.Problem{Status: job.RequiredColumns, Cause: "the row names no child to delete"}
	}
	return records, problem, nil
}

// record describes the row that a key found.
func (f *finder) record(t *model.Table, key *resolve.Key, match value.Row) plan.Record {
	rows := key.Index.Table
	columns, known := f.steady[key]
	if !known {
		columns = steady(key.Index.By)
		f.steady[key] = columns
	}
	var buffer [4]value.Value
	held := buffer[:0]
	for _, c := range columns {
		held = append(held, match[rows.Slot(c)])
	}
	return plan.NewRecord(t, rows.ID(match), columns, held)
}

// steady keeps the columns that a delete or merge does not change on its way.
func steady(columns []*model.Column) []*model.Column {
	return slices.DeleteFunc(slices.Clone(columns), func(c *model.Column) bool {
		return c.Reference != nil || c.Volatile || c.Computed || c.System && c != c.Table.System.Created && !slices.Contains(c.Table.ID, c)
	})
}
