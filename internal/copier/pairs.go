package copier

import (
	"slices"

	"eim/internal/engine/exporter"
	"eim/internal/model"
)

// addPair starts two loads that require each other, if nothing else holds them back. Each record
// of one goes first with one of its children, for the required reference to name. The children's
// load then finds all its parents, and the parents' load puts each reference right.
func (p *Plan) addPair(left []*load) bool {
	loading := func(t *model.Table) *load {
		if at := slices.IndexFunc(left, func(l *load) bool { return holds(l.iface, t) }); at >= 0 {
			return left[at]
		}
		return nil
	}
	for _, iface := range p.target.Interfaces {
		if !iface.Pair {
			continue
		}
		child := iface.Children[0]
		parents, children := loading(iface.Target.Table), loading(child.Table)
		if parents == nil || children == nil || slices.Contains(p.paired, child.Owner) {
			continue
		}
		var fields []*model.Field
		ready := true
		for _, m := range iface.Mappings() {
			fields = append(fields, exporter.FieldsOf(m, func(c *model.Column) bool {
				return p.takes(c) && (c.Reference == nil || c.Reference.Required() || c.InKey())
			})...)
			for _, link := range p.links(m) {
				if r := link.Reference; (r.Required() || r.Columns[0].InKey()) && loading(link.Table) != nil {
					ready = false
				}
			}
		}
		if !ready {
			continue
		}
		l := *parents
		l.iface, l.mappings = iface, iface.Mappings()
		flag := child.Primaries[0].Field
		p.passes = append(p.passes, pass{
			load: &l, taken: without(iface.Fields, without(iface.Fields, fields)), flag: flag, anyChild: children.whole(),
		})
		p.paired = append(p.paired, child.Owner)
		return true
	}
	return false
}
