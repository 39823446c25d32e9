package resolve

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"eim/internal/engine/lookup"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/suggest"
	"eim/internal/value"
)

// KeyProblem says why a live row's key names no single record that could exist: it lacks a
// part, a reference in it found nothing, or it is ambiguous. It returns nil otherwise, also
// when the record is simply not there.
func (s *Session) KeyProblem(ctx context.Context, row *Row) (*job.Problem, error) {
	found := &row.Found
	if found.By < 0 {
		key := s.Target.Key
		if !key.finds {
			key = s.Keys[slices.IndexFunc(s.Keys, func(k *Key) bool { return k.finds })]
		}
		return s.Wanting(ctx, row, key)
	}
	key := s.Keys[found.By]
	if !found.Whole(found.By) {
		return s.Wanting(ctx, row, key)
	}
	if len(found.Matches) > 1 && !key.ByContent {
		problem := s.Ambiguous(row, key, len(found.Matches))
		return &problem, nil
	}
	return nil, nil
}

// Wanting says what a key of a destination lacks.
func (s *Session) Wanting(ctx context.Context, row *Row, key *Key) (*job.Problem, error) {
	table := key.Destination.Table
	p := key.build(make(value.Row, len(key.parts)), row, row.Refs, nil)
	if p != nil && p.link != nil && row.Refs[p.link.Place] != nil {
		problem, err := s.LinkProblem(ctx, row, table, p.link, row.Refs[p.link.Place])
		return &problem, err
	}
	fields := key.fields
	if p != nil {
		fields = fieldsFor(&key.Destination.Bindings, p.column)
	}
	problem := Empty(table, fields, "is empty, but is part of the key")
	return &problem, nil
}

// Required is the problem of a required column that a row leaves empty.
func Required(m *model.Mapping, c *model.Column) job.Problem {
	problem := Empty(c.Table, fieldsFor(&m.Bindings, c), "is empty, but is required")
	if problem.Column == "" {
		problem.Column = c.Name
	}
	return problem
}

// Empty is the problem of fields that must hold something. It names the first.
func Empty(table *model.Table, fields []*model.Field, cause string) job.Problem {
	problem := job.Problem{Status: job.RequiredColumns, Table: table.Name, Cause: cause}
	if len(fields) > 0 {
		problem.Column = fields[0].Name
	}
	return problem
}

// About starts a problem with the columns and values that a row gives for a key.
func (r *Resolver) About(row *Row, key *Key, status job.Status, cause string) job.Problem {
	return r.about(row, key.fields, job.Problem{Status: status, Table: key.Index.Table.Table.Name, Cause: cause})
}

// AboutLink starts a problem with the columns and values that a row gives for a reference.
func (r *Resolver) AboutLink(row *Row, l *Link, status job.Status, cause string) job.Problem {
	return r.about(row, linkFields(l.Link), job.Problem{Status: status, Table: l.Reference.Table.Name, Cause: cause})
}

func (r *Resolver) about(row *Row, fields []*model.Field, problem job.Problem) job.Problem {
	var names, values []string
	for _, f := range fields {
		if cell := slices.Index(r.fields, f); cell >= 0 && row.Cells[cell].Given() && !slices.Contains(names, f.Name) {
			names, values = append(names, f.Name), append(values, row.Cells[cell].String())
		}
	}
	problem.Column, problem.Value = strings.Join(names, ", "), strings.Join(values, ", ")
	return problem
}

// Ambiguous is the problem of a key that matches several rows.
func (r *Resolver) Ambiguous(row *Row, key *Key, matches int) job.Problem {
	problem := r.About(row, key, job.Ambiguous, "matches several rows of "+key.Index.Table.Table.Name)
	problem.Detail = fmt.Sprintf("%d of them", matches)
	return problem
}

// NotFound is the problem of a key that matches nothing, with the nearest that would.
func (s *Session) NotFound(ctx context.Context, row *Row, key *Key, status job.Status) (job.Problem, error) {
	problem := s.About(row, key, status, "matches no row of "+key.Index.Table.Table.Name)
	var err error
	problem.Nearest, err = s.advisers.of(key).nearest(ctx, s.Lookup.Reader, row)
	return problem, err
}

// LinkProblem says why a reference, held by table, found no single record. It blames the
// innermost hop that failed.
func (s *Session) LinkProblem(ctx context.Context, row *Row, table *model.Table, l *Link, ref *Ref) (problem job.Problem, err error) {
	switch p := ref.wanting; {
	case ref.problem != nil:
		problem = *ref.problem
	case p != nil && p.link != nil && ref.Parts[p.link.Place] != nil:
		problem, err = s.LinkProblem(ctx, row, table, p.link, ref.Parts[p.link.Place])
	case p != nil:
		problem = s.AboutLink(row, l, job.ForeignKey, "matches no row of "+l.Table.Name)
		problem.Detail = Empty(table, fieldsFor(&l.Link.Bindings, p.column), "").Column + " is empty"
	case ref.byID:
		problem = s.AboutLink(row, l, job.ForeignKey, "is not the id of a row of "+l.Table.Name)
	case len(ref.matches) > 1:
		problem = s.Ambiguous(row, l.Key, len(ref.matches))
	default:
		problem, err = s.NotFound(ctx, row, l.Key, job.ForeignKey)
		if pair := l.Reference.Pair; pair != nil {
			problem.Detail = fmt.Sprintf("%s and %s require each other, so if both records are new, import them as one row of %s",
				l.Reference.Table.Name, l.Table.Name, strings.ToLower(pair.Entities[0]))
		}
	}
	if ref.problem == nil {
		ref.problem = new(problem)
	}
	problem.Table = table.Name
	return problem, err
}

// Suggestions come only from small tables, and stop when they have cost this much: they
// must not make a failing job slow.
const (
	mostCandidates  = 20_000
	mostComparisons = 1_000_000
)

type advisers struct{ byKey sync.Map }

// adviser suggests the record that a key which matches nothing was meant to name.
type adviser struct {
	mu         sync.Mutex
	parts      []part
	loaded     bool
	candidates suggest.Candidates
	count      int
	answers    map[string]string
}

func (all *advisers) of(key *Key) *adviser {
	known, ok := all.byKey.Load(key)
	if !ok {
		plain := slices.DeleteFunc(slices.Clone(key.parts), func(p part) bool {
			return p.column.Reference != nil || p.fallback != value.Null || p.column.Type.Kind != value.KindText
		})
		known, _ = all.byKey.LoadOrStore(key, &adviser{parts: plain, answers: map[string]string{}})
	}
	return known.(*adviser)
}

func (a *adviser) nearest(ctx context.Context, r lookup.Reader, row *Row) (string, error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	if len(a.parts) == 0 {
		return "", nil
	}
	if err := a.load(ctx, r); err != nil {
		return "", err
	}
	var given value.Row
	for _, p := range a.parts {
		if p.cell >= 0 {
			given = append(given, row.Cells[p.cell])
		}
	}
	want := spell(given)
	answer, known := a.answers[want]
	if !known && a.count > 0 && len(a.answers)*a.count < mostComparisons {
		if answer = a.candidates.Nearest(want); answer == want {
			answer = ""
		}
		a.answers[want] = answer
	}
	return answer, nil
}

func (a *adviser) load(ctx context.Context, r lookup.Reader) error {
	if a.loaded {
		return nil
	}
	a.loaded = true
	q := store.Select{Table: a.parts[0].column.Table, Limit: mostCandidates}
	if size, err := r.Estimate(ctx, q.Table); err != nil || size > mostCandidates {
		return err
	}
	for _, p := range a.parts {
		q.Columns = append(q.Columns, p.column)
	}
	var names []string
	err := r.Select(ctx, q, func(row value.Row) error {
		names = append(names, spell(row))
		return nil
	})
	slices.Sort(names)
	a.candidates, a.count = suggest.Among(names), len(names)
	return err
}

func spell(parts value.Row) string {
	return value.Join(slices.DeleteFunc(slices.Clone(parts), func(v value.Value) bool { return !v.Given() })).String()
}
