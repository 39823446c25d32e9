package feed

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"eim/internal/engine/exporter"
	"eim/internal/engine/scope"
	"eim/internal/fragment"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/tabular"
	"eim/internal/value"
)

// The columns that every file has, first and last.
const (
	idColumn      = "RowID"
	deletedColumn = "isDeleted"
)

// view is a category compiled against the model.
type view struct {
	name    string
	model   *model.Model
	request exporter.Request
	columns []tabular.Column
	sources []*source
	// shape sums up what the destination holds. When it changes, only a bulk load can follow.
	shape string
}

func compile(m *model.Model, e Engine, c Category) (*view, error) {
	v := &view{name: c.Name, model: m, request: exporter.Request{OneRow: true}}
	if err := v.choose(c); err != nil {
		return nil, fmt.Errorf("category %s: %w", c.Name, err)
	}
	v.sources = sourcesOf(m, v.request)
	v.shape = fmt.Sprintf("%q", append([]string{string(e.Format), v.request.Interface.Name, c.Filter}, v.header()...))
	return v, nil
}

func (v *view) choose(c Category) (err error) {
	if c.Table == "" {
		return errors.New("it names no table")
	}
	r := &v.request
	if r.Interface, err = v.model.Interface(c.Table); err != nil {
		return err
	}
	if len(v.target().ID) == 0 {
		return fmt.Errorf("%s has no primary key, so a change could not name its record", v.target().Name)
	}
	if strings.TrimSpace(c.Filter) != "" {
		if r.Matches, err = fragment.Condition(c.Filter, fragment.RecordScope(v.model, r.Interface)); err != nil {
			return fmt.Errorf("filter: %w", err)
		}
	}
	if r.Fields, err = chooseFields(r.Interface, c.Fields); err != nil {
		return err
	}
	return v.layOut()
}

func chooseFields(iface *model.Interface, names []string) ([]*model.Field, error) {
	if len(names) == 0 {
		return slices.DeleteFunc(slices.Clone(iface.Fields), func(f *model.Field) bool { return f.Mapping.Owner != nil }), nil
	}
	return iface.FieldsNamed(names)
}

// layOut lists a file's columns: the id, the fields, the system fields and the mark of a delete.
func (v *view) layOut() error {
	v.columns = []tabular.Column{{Name: idColumn}}
	for _, f := range v.request.Fields {
		v.columns = append(v.columns, tabular.Column{Name: f.Name, Type: f.Type})
	}
	system := v.target().System
	names := []string{"Created", "Created By", "Updated", "Updated By"}
	for i, c := range []*model.Column{system.Created, system.CreatedBy, system.Updated, system.UpdatedBy} {
		if c != nil {
			v.request.Extra = append(v.request.Extra, c)
			v.columns = append(v.columns, tabular.Column{Name: names[i], Type: c.Type})
		}
	}
	v.columns = append(v.columns, tabular.Column{Name: deletedColumn})
	for i, name := range v.header() {
		if slices.ContainsFunc(v.columns[:i], func(c tabular.Column) bool { return strings.EqualFold(c.Name, name) }) {
			return fmt.Errorf("its files would have two columns named %s; take one out of fields", name)
		}
	}
	return nil
}

func (v *view) target() *model.Table { return v.request.Interface.Target.Table }

func (v *view) header() (names []string) {
	for _, c := range v.columns {
		names = append(names, c.Name)
	}
	return names
}

// tables lists the base tables whose changes can touch a record.
func (v *view) tables() (tables []*model.Table) {
	for _, s := range v.sources {
		if !s.idle && !slices.Contains(tables, s.table) {
			tables = append(tables, s.table)
		}
	}
	return tables
}

// drifts reports a filter that a record can enter or leave without a change of its own.
func (v *view) drifts() bool {
	return v.request.Matches != nil && !fragment.IsSelfContained(v.request.Matches)
}

// read streams the file rows of the records in the filter: those among ids or, for nil, all.
func (v *view) read(ctx context.Context, tx store.Tx, ids []value.Row, each func(key, value.Row) error) error {
	r := v.request
	r.IDs = ids
	row := make(value.Row, len(v.columns))
	row[len(row)-1] = "N"
	_, err := exporter.Read(ctx, tx, v.model, r, func(id, fields value.Row) error {
		k := keyOf(v.target().ID, id)
		row[0] = k.rowID()
		copy(row[1:], fields)
		return each(k, row)
	})
	return err
}

// scan streams the keys of the records in the filter, in order.
func (v *view) scan(ctx context.Context, tx store.Tx, each func(key) error) error {
	t := v.target()
	where := scope.Where(tx.Dialect(), v.request.Interface, v.request.Matches)
	return tx.Select(ctx, store.Select{Table: t, Columns: t.ID, Where: where, OrderBy: t.ID}, func(id value.Row) error {
		return each(keyOf(t.ID, id))
	})
}

// deletion is the file row that takes a record out of the destination.
func (v *view) deletion(k key) value.Row {
	row := make(value.Row, len(v.columns))
	row[0], row[len(row)-1] = k.rowID(), "Y"
	return row
}
