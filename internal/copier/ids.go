package copier

import (
	"fmt"
	"slices"

	"eim/internal/model"
)

// checkIDs refuses a column that the target takes for a plain value, although it holds the id of
// a record that has another id there. Copied as it is, it would name a stranger.
func (p *Plan) checkIDs(t *model.Table) error {
	for _, c := range t.Columns {
		if !p.takes(c) || c.Refers() || c.Computed {
			continue
		}
		parent, how := p.undeclared[c], "seems to refer"
		if declared := p.sourceParent(c); declared != nil {
			parent, how = declared, "refers in the source"
		}
		if parent != nil && parent.IDSource != model.IDSupplied {
			return fmt.Errorf("%[1]s %[2]s to %[3]s, whose records have other ids in the target, where it is no reference; "+
				"give it a foreign key or a `ref` in the target's model, keep the ids with --key %[3]s=%[4]s, or leave it out with --ignore %[5]s",
				c, how, parent.Name, parent.ID[0].Name, p.mirror.columns[c])
		}
	}
	return nil
}

// sourceParent returns the target's table to whose id the source's foreign keys say that a column refers.
func (p *Plan) sourceParent(c *model.Column) *model.Table {
	theirs := p.mirror.columns[c]
	for _, r := range theirs.Table.References {
		at, parent := slices.Index(r.Columns, theirs), p.target.Table(r.Target.Name)
		if at >= 0 && parent != nil && p.mirror.columns[parent.ID[0]] == r.To[at] {
			return parent
		}
	}
	return nil
}
