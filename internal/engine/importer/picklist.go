package importer

import (
	"context"
	"slices"
	"sync"

	"eim/internal/engine/lookup"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/suggest"
	"eim/internal/value"
)

// picklist holds the values that a bounded column accepts.
type picklist struct {
	list *model.Picklist
	// stored maps what people type to what the column holds.
	stored     map[value.Value]value.Value
	candidates suggest.Candidates

	mu      sync.Mutex
	nearest map[value.Value]string
}

// mostSuggestions keeps a column that is wrong throughout from slowing the job.
const mostSuggestions = 1000

func (im *importer) picklistOf(c *model.Column) *picklist {
	if c.Picklist == nil {
		return nil
	}
	at := slices.IndexFunc(im.picklists, func(p *picklist) bool { return p.list == c.Picklist })
	if at < 0 {
		at, im.picklists = len(im.picklists), append(im.picklists, &picklist{list: c.Picklist})
	}
	return im.picklists[at]
}

func (im *importer) readPicklists(ctx context.Context, conn *connection) error {
	for _, p := range im.picklists {
		choices, err := lookup.Picklist(ctx, conn, im.step.Model, p.list, im.process.Language)
		if err != nil {
			return err
		}
		p.stored, p.nearest = make(map[value.Value]value.Value, len(choices)), map[value.Value]string{}
		names := make([]string, len(choices))
		for i, choice := range choices {
			p.stored[choice.Display], names[i] = choice.Stored, choice.Display.String()
		}
		p.candidates = suggest.Among(names)
	}
	return nil
}

// problem is that of a value that is not in the list.
func (p *picklist) problem(s *source, v value.Value) job.Problem {
	cause := "is not one of the column's values"
	if p.list.Type != "" {
		cause = "is not in the picklist " + p.list.Type
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	nearest, known := p.nearest[v]
	if !known && len(p.nearest) < mostSuggestions {
		nearest = p.candidates.Nearest(v.String())
		p.nearest[v] = nearest
	}
	return job.Problem{
		Status: job.PicklistValues, Table: s.Column.Table.Name, Column: s.Field.Name, Value: v.String(), Cause: cause, Nearest: nearest,
	}
}
