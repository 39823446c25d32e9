package eim

import (
	"slices"

	"eim/internal/model"
	"eim/internal/value"
)

// TableSummary names an interface table and what it loads.
type TableSummary struct {
	Name        string   `json:"name"`
	Entities    []string `json:"entities,omitempty"`
	Description string   `json:"description,omitempty"`
	// Target is the base table of its main records.
	Target string `json:"target"`
	// RefersTo lists the other interface tables whose records its rows can name.
	RefersTo []string `json:"refers_to,omitempty"`
}

// TableDescription is all that someone who fills an interface table needs to know.
type TableDescription struct {
	TableSummary
	Destinations []BaseTable         `json:"destinations"`
	Columns      []ColumnDescription `json:"columns"`
}

// BaseTable is one of the tables that an interface table writes.
type BaseTable struct {
	Name string `json:"name"`
	// Child is false for the tables of the main record.
	Child bool     `json:"child"`
	Key   []string `json:"key,omitempty"`
	// KeyColumns are the interface columns that make up the key.
	KeyColumns []string `json:"key_columns,omitempty"`
}

// ColumnDescription is one column of an interface table.
type ColumnDescription struct {
	Name string `json:"name"`
	Type string `json:"type"`
	// Fills is the base column that it sets, and Finds the one by which it looks a record up for that.
	Fills       string `json:"fills"`
	Finds       string `json:"finds,omitempty"`
	Key         bool   `json:"key,omitempty"`
	Required    bool   `json:"required,omitempty"`
	PrimaryFlag bool   `json:"primary_flag,omitempty"`
	Default     string `json:"default,omitempty"`
	// Picklist names the list of values that bounds the column, unless Choices gives them.
	Picklist    string   `json:"picklist,omitempty"`
	Choices     []string `json:"choices,omitempty"`
	Description string   `json:"description,omitempty"`
}

// Tables lists a model's interface tables in load order.
func Tables(m *Model) []TableSummary {
	tables := make([]TableSummary, len(m.Interfaces))
	for i, iface := range m.Interfaces {
		tables[i] = summarize(m, iface)
	}
	return tables
}

func summarize(m *Model, iface *model.Interface) TableSummary {
	s := TableSummary{Name: iface.Name, Entities: iface.Entities, Description: iface.Description, Target: iface.Target.Table.Name}
	for _, mapping := range iface.Mappings() {
		for _, link := range mapping.Links {
			if other := m.InterfaceFor(link.Table); other != nil && other != iface && !slices.Contains(s.RefersTo, other.Name) {
				s.RefersTo = append(s.RefersTo, other.Name)
			}
		}
	}
	return s
}

// Describe describes an interface table, which may also go by its entity or base table.
func Describe(m *Model, table string) (TableDescription, error) {
	iface, err := m.Interface(table)
	if err != nil {
		return TableDescription{}, err
	}
	d := TableDescription{TableSummary: summarize(m, iface)}
	for _, mapping := range iface.Mappings() {
		d.Destinations = append(d.Destinations, BaseTable{
			Name: mapping.Table.Name, Child: mapping.Owner != nil,
			Key: model.Names(mapping.Table.Key), KeyColumns: model.FieldNames(keyFields(mapping)),
		})
	}
	for _, f := range iface.Fields {
		d.Columns = append(d.Columns, describeField(iface, f))
	}
	return d, nil
}

// keyFields lists the fields that spell a destination's user key.
func keyFields(mapping *model.Mapping) (fields []*model.Field) {
	for _, b := range mapping.Values {
		if b.Column.InKey() {
			fields = append(fields, b.Field)
		}
	}
	for _, link := range mapping.Links {
		if slices.ContainsFunc(link.Reference.Columns, (*model.Column).InKey) {
			fields = append(fields, link.Fields()...)
		}
	}
	return slices.DeleteFunc(fields, func(f *model.Field) bool { return f.Role == model.RoleID || f.Role == model.RoleConflict })
}

func describeField(iface *model.Interface, f *model.Field) ColumnDescription {
	c := ColumnDescription{
		Name: f.Name, Type: f.Type.String(), Fills: f.Base.String(), Required: f.Required, PrimaryFlag: f.Role == model.RolePrimary,
		Key: slices.Contains(iface.FindBy, f) || iface.FindBy == nil && slices.Contains(keyFields(iface.Target), f),
	}
	for _, link := range f.Mapping.Links {
		if link.ID == f || slices.Contains(link.Fields(), f) {
			c.Fills, c.Finds = link.Reference.Columns[0].String(), f.Base.String()
			return c
		}
	}
	if f.Role != model.RoleValue {
		return c
	}
	c.Description, c.Default = f.Base.Description, f.Base.Default.String()
	if v := f.Mapping.Defaults[f.Base]; v != value.Null {
		c.Default = v.String()
	}
	if list := f.Base.Picklist; list != nil {
		c.Picklist = list.Type
		for _, choice := range list.Values {
			c.Choices = append(c.Choices, choice.String())
		}
	}
	return c
}
