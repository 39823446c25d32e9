package importer

// foresee adds, to a row whose main record failed, the references that its children would fail
// on next. One run then shows all that must be mended.
func (p *planner) foresee(e *entry) {
	if !e.row.Live() {
		return
	}
	for _, t := range p.children {
		if t.destination == nil || !t.destination.NamedBy(e.row) {
			continue
		}
		for _, l := range t.links {
			// A record of the batch may be missing only because this row failed.
			if ref := e.row.Refs[l.Place]; ref != nil && ref.Row == nil && !l.Moving {
				problem, err := p.session.LinkProblem(p.ctx, e.row, t.model(), l.Link, ref)
				p.fail(err)
				e.add(problem, false)
			}
		}
	}
}
