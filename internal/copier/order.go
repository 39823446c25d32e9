package copier

import (
	"slices"

	"eim/internal/engine/exporter"
	"eim/internal/model"
)

// pass is one import of a load's records.
type pass struct {
	*load
	// taken lists the fields that it imports.
	taken []*model.Field
	// telling, unless nil, lists the fields of which a row must fill one to be worth importing.
	telling []*model.Field
	// flag is set in a pass of pairs, which takes each record with the child that the flag marks
	// or else, under anyChild, with its first.
	flag     *model.Field
	anyChild bool
}

// order puts each load after those that it refers to. Where loads refer to each other, one
// goes first without the references and children that must wait, and a second pass at the
// end brings those. A load's references to itself need no help: an import takes any order.
func (p *Plan) order() {
	var left []*load
	for _, iface := range p.target.Interfaces {
		if l := p.loadOf(iface); l != nil && (l.chosen || l.parents != nil) {
			left = append(left, l)
		}
	}
	var seconds []pass
	for len(left) > 0 {
		at := p.next(left)
		if at < 0 && p.addPair(left) {
			continue
		}
		at = max(at, 0)
		l := left[at]
		left = slices.Delete(left, at, at+1)
		first := pass{load: l, taken: l.fields}
		if waiting, _ := p.waiting(l, left); waiting != nil {
			first.taken = without(l.fields, waiting)
			seconds = append(seconds, pass{load: l, taken: without(l.fields, without(first.taken, keyFields(l.iface))), telling: waiting})
		}
		if l.iface.KeyOnly {
			first.telling = without(first.taken, mainFields(first.taken))
		}
		p.passes = append(p.passes, first)
	}
	p.passes = append(p.passes, seconds...)
}

// next returns the place of the first load that waits for no other or, failing that, of the
// first that can start without them, or else -1.
func (p *Plan) next(left []*load) int {
	best := -1
	for at, l := range left {
		waiting, blocked := p.waiting(l, left)
		if !blocked && waiting == nil {
			return at
		}
		if !blocked && best < 0 {
			best = at
		}
	}
	return best
}

// waiting lists the fields of a load that name records of other loads that are still to come.
// blocked is set if its main records cannot do without some of those; such fields are not listed.
func (p *Plan) waiting(l *load, left []*load) (fields []*model.Field, blocked bool) {
	coming := func(t *model.Table) bool {
		return slices.ContainsFunc(left, func(other *load) bool {
			return other != l && slices.ContainsFunc(other.mappings, func(m *model.Mapping) bool {
				return m.Table == t && (m.Owner != nil || !other.iface.KeyOnly)
			})
		})
	}
	blocked = l.iface.KeyOnly && coming(l.iface.Target.Table)
	// Without a user key, a second pass would not find the record again.
	keyless := len(l.iface.Target.Table.Key) == 0
	for _, m := range l.mappings {
		for _, link := range p.links(m) {
			switch r := link.Reference; {
			case !coming(link.Table) || slices.Contains(p.paired, r):
			case keyless || m.Owner == nil && (r.Required() || r.Columns[0].InKey()):
				blocked = true
			case m.Owner == nil:
				fields = append(fields, exporter.FieldsOf(m, func(c *model.Column) bool { return c == r.Columns[0] })...)
			default:
				fields = append(fields, without(exporter.FieldsOf(m, p.takes), mainFields(l.fields))...)
			}
		}
	}
	return without(fields, keyFields(l.iface)), blocked
}

// keyFields lists the fields that find a main record.
func keyFields(iface *model.Interface) (fields []*model.Field) {
	for _, m := range iface.Main {
		fields = append(fields, exporter.KeyFields(m)...)
	}
	return fields
}

func without(fields, unwanted []*model.Field) (kept []*model.Field) {
	for _, f := range fields {
		if !slices.Contains(unwanted, f) {
			kept = append(kept, f)
		}
	}
	return kept
}
