package copier

import (
	"context"
	"maps"
	"slices"
	"strings"

	"eim/internal/engine/exporter"
	"eim/internal/model"
	"eim/internal/value"
)

// wanted holds the ids that rows have referred to, each once, by table.
type wanted struct {
	tables []*model.Table
	ids    map[*model.Table]map[string]value.Row
}

func (w *wanted) add(t *model.Table, id value.Row) {
	if w.ids[t] == nil {
		w.tables, w.ids[t] = append(w.tables, t), map[string]value.Row{}
	}
	if key := value.Key(id); w.ids[t][key] == nil {
		w.ids[t][strings.Clone(key)] = value.Own(id)
	}
}

// take removes one table's ids.
func (w *wanted) take() (*model.Table, []value.Row) {
	t := w.tables[0]
	ids := slices.SortedFunc(maps.Values(w.ids[t]), exporter.CompareRows)
	w.tables = w.tables[1:]
	delete(w.ids, t)
	return t, ids
}

// addParents follows references from the chosen records, and from those that they lead to,
// until none leads to a new record.
func (p *Plan) addParents(ctx context.Context) error {
	if len(p.Tables) == 0 {
		return nil
	}
	w := &wanted{ids: map[*model.Table]map[string]value.Row{}}
	for _, l := range p.loads {
		err := p.survey(ctx, l, exporter.Request{Matches: l.matches, Fields: l.fields}, w, func(id value.Row) {
			if !l.whole() {
				l.considered[strings.Clone(value.Key(id))] = true
			}
		})
		if err != nil {
			return err
		}
	}
	for len(w.tables) > 0 {
		t, ids := w.take()
		// A party may be an account, a person or a position. Each takes those within its reach.
		for _, iface := range p.usable {
			if !holds(iface, t) {
				continue
			}
			if err := p.addParentsTo(ctx, iface, ids, w); err != nil {
				return err
			}
		}
	}
	return nil
}

func (p *Plan) addParentsTo(ctx context.Context, iface *model.Interface, ids []value.Row, w *wanted) (err error) {
	l := p.loadOf(iface)
	if l == nil {
		if l, err = p.newLoad(iface, false); err != nil {
			return err
		}
	}
	var fresh []value.Row
	for _, id := range ids {
		if key := value.Key(id); !l.whole() && !l.considered[key] {
			fresh, l.considered[key] = append(fresh, id), true
		}
	}
	if fresh == nil {
		return nil
	}
	return p.survey(ctx, l, exporter.Request{IDs: fresh, Fields: mainFields(l.fields)}, w, func(id value.Row) {
		l.parents = append(l.parents, value.Own(id))
	})
}

func (p *Plan) loadOf(iface *model.Interface) *load {
	if at := slices.IndexFunc(p.loads, func(l *load) bool { return l.iface == iface }); at >= 0 {
		return p.loads[at]
	}
	return nil
}

// survey reads the references of some records, and adds what they name to w.
func (p *Plan) survey(ctx context.Context, l *load, r exporter.Request, w *wanted, found func(id value.Row)) error {
	r.Interface, r.Referred, r.OneRow = l.iface, w.add, true
	r.Fields = slices.DeleteFunc(slices.Clone(r.Fields), func(f *model.Field) bool { return f.Role == model.RoleValue })
	var details []value.Row
	_, err := exporter.Read(ctx, p.mirror, p.target, r, func(id, _ value.Row) error {
		if found(id); l.iface.KeyOnly {
			details = append(details, value.Own(id))
		}
		return nil
	})
	// A detail table needs its own main records.
	for _, id := range details {
		w.add(l.iface.Target.Table, id)
	}
	return err
}
