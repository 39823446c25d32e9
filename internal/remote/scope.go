package remote

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/suggest"
	"eim/internal/value"
)

// findOrganization settles which row the copy is for, so that a new name does not lose it.
func (n *node) findOrganization(ctx context.Context, tx store.Tx, m *model.Model) error {
	table := m.Table(n.OrganizationTable)
	if n.OrganizationTable == "" {
		// Only the table of organizations gives each reference to it a second field, for its id.
		at := slices.IndexFunc(m.Tables, func(t *model.Table) bool { return t.IDSuffix[0] != "" })
		if at < 0 {
			return errors.New("the model has no organizations; name the table that holds them with --organization-table")
		}
		table = m.Tables[at]
	} else if table == nil {
		return fmt.Errorf("there is no table %q%s", n.OrganizationTable, suggest.Hint(n.OrganizationTable, m.TableNames()))
	}
	n.OrganizationTable = table.Name
	for _, by := range [][]*model.Column{table.Key, table.ID} {
		if len(by) == 0 {
			continue
		}
		name, err := by[0].Type.Parse(value.Value(n.Organization), value.Format{})
		if err != nil {
			continue
		}
		var found []value.Row
		err = tx.Select(ctx, store.Select{Table: table, Columns: table.ID, By: by[:1], Keys: []value.Row{{name}}}, func(row value.Row) error {
			found = append(found, slices.Clone(row))
			return nil
		})
		switch {
		case err != nil:
			return err
		case len(found) > 1:
			return fmt.Errorf("%d rows of %s are called %q; give the id of one", len(found), table.Name, n.Organization)
		case len(found) == 1:
			n.OrganizationID = found[0]
			return nil
		}
	}
	return fmt.Errorf("%s has no %q", table.Name, n.Organization)
}

// tie says that if a row belongs to the organization, so does each row whose to columns equal
// its from columns.
type tie struct{ from, to []*model.Column }

func down(r *model.Reference) tie { return tie{r.To, r.Columns} }
func up(r *model.Reference) tie   { return tie{r.Columns, r.To} }

// scope is what a model says of belonging to an organization.
type scope struct {
	organizations *model.Table
	// limited holds the tables whose rows belong to some organizations. All share the others.
	limited map[*model.Table]bool
	// into and outOf list the ties of each table.
	into, outOf map[*model.Table][]tie
}

func newScope(m *model.Model, organizations *model.Table) *scope {
	s := &scope{organizations, map[*model.Table]bool{}, map[*model.Table][]tie{}, map[*model.Table][]tie{}}
	s.limit(m, organizations)
	for _, t := range m.Tables {
		if !s.limited[t] {
			continue
		}
		ties := s.tiesFromParents(m, t)
		if t.Extends != nil {
			ties = append(ties, down(t.Extends))
		}
		for _, r := range t.Referrers {
			if isExtension(r) {
				ties = append(ties, up(r))
			}
		}
		// Nothing makes one organization part of another.
		if t != organizations {
			s.into[t] = ties
		}
		for _, tie := range s.into[t] {
			from := tie.from[0].Table
			s.outOf[from] = append(s.outOf[from], tie)
		}
	}
	return s
}

func (s *scope) limit(m *model.Model, t *model.Table) {
	// Picklists name their values without a reference, so everyone needs them.
	if s.limited[t] || m.Lists != nil && t == m.Lists.Table {
		return
	}
	s.limited[t] = true
	for _, r := range t.Referrers {
		if r.Primary == nil {
			s.limit(m, r.Table)
		}
	}
	if t.Extends != nil {
		s.limit(m, t.Extends.Target)
	}
}

// onlyShows reports whether a reference is part of the key of a child, which lets an
// organization see a record without owning it. Such rows stay when a record moves away.
func (s *scope) onlyShows(m *model.Model, r *model.Reference) bool {
	return r.Columns[0].InKey() && slices.ContainsFunc(r.Table.References, func(owner *model.Reference) bool {
		return owner != r && owner.Columns[0].InKey() && s.limited[owner.Target] && isOwner(m, owner)
	})
}

func isExtension(r *model.Reference) bool { return r == r.Table.Extends }

// tiesFromParents uses the strongest kind of reference that a table has to limited ones.
func (s *scope) tiesFromParents(m *model.Model, t *model.Table) (ties []tie) {
	partOfRecord := t.Extends != nil || slices.ContainsFunc(t.Referrers, isExtension)
	kinds := []func(*model.Reference) bool{
		func(r *model.Reference) bool {
			return r.Target == s.organizations && !s.onlyShows(m, r) || isOwner(m, r)
		},
		func(r *model.Reference) bool { return r.Required() && r.OnDelete == model.Cascade },
		(*model.Reference).Required,
		func(*model.Reference) bool { return !partOfRecord },
	}
	for i := 0; i < len(kinds) && len(ties) == 0; i++ {
		for _, r := range t.References {
			if s.limited[r.Target] && r.Target != t && r != t.Extends && r.Primary == nil && kinds[i](r) {
				ties = append(ties, down(r))
			}
		}
	}
	return ties
}

// isOwner reports whether a reference leads from a child to its main record.
func isOwner(m *model.Model, r *model.Reference) bool {
	return slices.ContainsFunc(m.Interfaces, func(i *model.Interface) bool {
		return slices.ContainsFunc(i.Children, func(child *model.Mapping) bool { return child.Owner == r })
	})
}

// needs reports whether a copy must hold a reference's target wherever it holds the reference.
func (s *scope) needs(r *model.Reference) bool {
	return s.limited[r.Target] && (r.Required() || r.Primary != nil)
}

// mayEmpty reports whether a reference is emptied unless its target belongs to the organization.
func (s *scope) mayEmpty(r *model.Reference) bool { return s.limited[r.Target] && !s.needs(r) }
