package importer

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync"

	"eim/internal/batch"
	"eim/internal/engine/resolve"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/spool"
	"eim/internal/store"
	"eim/internal/value"
)

// creator makes the records or picklist values that one reference or column names and the
// database lacks. It is an import of their keys, before the import that needs them.
type creator struct {
	*importer
	fields []*model.Field
	// missing returns the values of fields for what a row names in vain, or nil.
	missing func(*survey, *resolve.Row) value.Row
}

func (im *importer) addCreators() error {
	wanted, m := im.process.CreateMissing, im.step.Model
	for _, t := range im.tables {
		for _, l := range t.links {
			if slices.Contains(wanted, l.Table) {
				if err := im.addRecordCreator(l.Link); err != nil {
					return err
				}
			}
		}
		for _, s := range t.sources {
			if s.picklist != nil && s.picklist.list.Type != "" && slices.Contains(wanted, m.Lists.Table) {
				if err := im.addValueCreator(s); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (im *importer) addCreator(iface *model.Interface, fields []*model.Field, missing func(*survey, *resolve.Row) value.Row) error {
	p := im.process
	inner, err := newImporter(im.step, im.tuning, &job.Process{
		Name: p.Name, Type: job.Import, Interface: iface, Updates: job.Permission{Denied: true},
		SkipReferenceDefaults: p.SkipReferenceDefaults, NoSynonyms: p.NoSynonyms, Language: p.Language, CreateMissing: p.CreateMissing,
	}, fields)
	im.creators = append(im.creators, &creator{inner, fields, missing})
	return err
}

// mainMapping returns the interface table that makes a table's records, and its mapping of them.
func (im *importer) mainMapping(t *model.Table) (*model.Interface, *model.Mapping, error) {
	if iface := im.step.Model.InterfaceFor(t); iface != nil && iface.Target.Table == t {
		return iface, iface.Target, nil
	}
	return nil, nil, fmt.Errorf("--create-missing cannot make rows of %s, as no interface table loads them by themselves", t.Name)
}

func (im *importer) addRecordCreator(l *resolve.Link) error {
	iface, mapping, err := im.mainMapping(l.Table)
	if err != nil {
		return err
	}
	var fields []*model.Field
	var cells []int
	pairFields(&l.Bindings, &mapping.Bindings, func(from, to *model.Field) {
		if cell := im.resolver.Cell(from); cell >= 0 && to != nil && !slices.Contains(fields, to) {
			fields, cells = append(fields, to), append(cells, cell)
		}
	})
	if fields == nil {
		return nil
	}
	target := im.targetOf(l)
	return im.addCreator(iface, fields, func(s *survey, row *resolve.Row) value.Row {
		ref := row.Refs[l.Place]
		if ref == nil || !ref.Missing() {
			return nil
		}
		if target != nil && target.key >= 0 {
			if _, inBatch := s.holders.get(im.keyIdentity(target, ref.Key)); inBatch {
				return nil
			}
		}
		return resolve.Pick(row.Cells, cells)
	})
}

// pairFields finds the fields that fill the same columns in two bindings of one table.
func pairFields(from, to *model.Bindings, pair func(from, to *model.Field)) {
	for _, v := range from.Values {
		pair(v.Field, fieldOf(to, v.Column))
	}
	for _, link := range from.Links {
		if at := slices.IndexFunc(to.Links, func(l *model.Link) bool { return l.Reference == link.Reference }); at >= 0 {
			pair(link.ID, to.Links[at].ID)
			pairFields(&link.Bindings, &to.Links[at].Bindings, pair)
		}
	}
}

func fieldOf(b *model.Bindings, c *model.Column) *model.Field {
	if at := slices.IndexFunc(b.Values, func(v model.Binding) bool { return v.Column == c }); at >= 0 {
		return b.Values[at].Field
	}
	return nil
}

func (im *importer) addValueCreator(s source) error {
	lists := im.step.Model.Lists
	iface, mapping, err := im.mainMapping(lists.Table)
	if err != nil {
		return err
	}
	b := &mapping.Bindings
	fields := []*model.Field{fieldOf(b, lists.Type), fieldOf(b, lists.Value), fieldOf(b, lists.Language)}
	if slices.Contains(fields, nil) {
		return fmt.Errorf("--create-missing cannot make picklist values, as %s lacks their type, value or language", iface.Name)
	}
	language := value.Value(cmp.Or(im.process.Language, lists.DefaultLanguage))
	return im.addCreator(iface, fields, func(_ *survey, row *resolve.Row) value.Row {
		v := row.Cells[s.Cell]
		if _, listed := s.picklist.stored[v]; listed || !resolve.Filled(v) {
			return nil
		}
		return value.Row{value.Value(s.picklist.list.Type), v, language}
	})
}

func (im *importer) createMissing(ctx context.Context, conn *connection, s *survey) error {
	found := make([]missingKeys, len(im.creators))
	for i := range found {
		found[i] = missingKeys{spool: spool.New(missingMemory), first: map[identity]int{}}
		defer found[i].spool.Close()
	}
	var mu sync.Mutex
	err := im.eachBlock(ctx, conn, s.positions, im.resolver.Links, func(_ *resolve.Session, rows []resolve.Row) error {
		mu.Lock()
		defer mu.Unlock()
		for i := range rows {
			for n := 0; n < len(found) && rows[i].Live(); n++ {
				if err := found[n].add(rows[i].Position, im.creators[n].missing(s, &rows[i])); err != nil {
					return err
				}
			}
		}
		return nil
	})
	ids := im.ids.From(im.batch.Len() * im.idsPerRow())
	for i := 0; err == nil && i < len(found); i++ {
		c := im.creators[i]
		c.ids, ids = ids, ids.From(len(found[i].keys)*c.mostIDs())
		err = c.create(ctx, conn, &found[i])
	}
	return err
}

const missingMemory = 8 << 20

// missingKeys holds distinct keys, each with the first row that gave it.
type missingKeys struct {
	spool *spool.Spool
	keys  []missingKey
	first map[identity]int
}

type missingKey struct {
	ref      spool.Ref
	position int32
}

func (m *missingKeys) add(position int32, key value.Row) error {
	if key == nil {
		return nil
	}
	id := identityOf(key)
	if at, known := m.first[id]; known {
		m.keys[at].position = min(m.keys[at].position, position)
		return nil
	}
	ref, err := m.spool.Append(key)
	m.first[id], m.keys = len(m.keys), append(m.keys, missingKey{ref, position})
	return err
}

func (c *creator) create(ctx context.Context, conn *connection, m *missingKeys) error {
	if len(m.keys) == 0 {
		return nil
	}
	slices.SortFunc(m.keys, func(a, b missingKey) int { return cmp.Compare(a.position, b.position) })
	file, err := batch.FromRows(ctx, c.process.Interface, c.fields, func(yield func(value.Row, error) bool) {
		row := make(value.Row, len(c.fields))
		for _, key := range m.keys {
			err := m.spool.Read(key.ref, row)
			for i, v := range row {
				if v == value.Unset {
					row[i] = value.Null
				}
			}
			if !yield(row, err) {
				return
			}
		}
	})
	if err != nil {
		return err
	}
	defer file.Close()
	defer c.forget()
	var warn sync.Once
	c.batch, c.done, c.careful = file, func(int32) bool { return false }, true
	c.settle = func(_ context.Context, _ store.Tx, _ []int32, outcomes []job.Outcome) error {
		for _, o := range outcomes {
			if o.Status.NeedsAttention() && o.ID == value.Null {
				warn.Do(func() { c.step.Warn("--create-missing could not make every record: %s", o.Message()) })
			}
		}
		return nil
	}
	return c.runIn(ctx, conn)
}
