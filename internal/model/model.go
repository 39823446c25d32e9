// Package model describes a database as data: tables, user keys, references, picklists,
// primaries, and the interface tables that are derived from them. It compiles model files,
// among them the built-in CRM model, into values that the engine reads and never changes.
package model

import (
	"cmp"
	"fmt"
	"slices"

	"eim/internal/suggest"
)

// Model is a compiled set of model files.
type Model struct {
	// Tables are the base tables.
	Tables []*Table
	// Interfaces are in load order: each comes after those that it refers to, where no
	// cycle prevents it.
	Interfaces []*Interface
	// Lists is nil in a model without lists of values.
	Lists *Lists
	// CRM reports whether the model includes the built-in one.
	CRM bool
}

// Table finds a base table by name, in any case. It returns nil when there is none.
func (m *Model) Table(name string) *Table {
	return byName(m.Tables, name, func(t *Table) string { return t.Name })
}

// TableNames lists the names of the base tables.
func (m *Model) TableNames() []string {
	return namesOf(m.Tables, func(t *Table) string { return t.Name })
}

// Interface finds an interface table by its own name, an entity name or a base table's
// name, in any case.
func (m *Model) Interface(name string) (*Interface, error) {
	// An application may have tables whose names differ only in case.
	if t := m.Table(name); t != nil && t.Adopted && t.Name == name && m.InterfaceFor(t) != nil {
		return m.InterfaceFor(t), nil
	}
	if i := byName(m.Interfaces, name, func(i *Interface) string { return i.Name }); i != nil {
		return i, nil
	}
	var known []string
	for _, i := range m.Interfaces {
		if slices.ContainsFunc(i.Entities, func(entity string) bool { return sameName(entity, name) }) {
			return i, nil
		}
		known = append(append(known, i.Name), i.Entities...)
	}
	table := cmp.Or(m.Table(name), m.inOtherSchema(name))
	if table == nil {
		return nil, fmt.Errorf("there is no table %s%s", name, suggest.Hint(name, append(known, m.TableNames()...)))
	}
	if i := m.InterfaceFor(table); i != nil {
		return i, nil
	}
	return nil, fmt.Errorf("no one interface table loads %s; `eim describe` lists the interface tables", table.Name)
}

// inOtherSchema finds a table by its name without the schema, if only one has that name.
func (m *Model) inOtherSchema(name string) *Table {
	alike := slices.DeleteFunc(slices.Clone(m.Tables), func(t *Table) bool { return !sameName(t.LocalName(), name) })
	if len(alike) != 1 {
		return nil
	}
	return alike[0]
}

// InterfaceFor returns the interface table that best loads a base table: one that targets
// it, or else one that has it as a child. It returns nil when there is none.
func (m *Model) InterfaceFor(table *Table) *Interface {
	var parent *Interface
	for _, i := range m.Interfaces {
		if i.Pair {
			continue
		}
		if i.Target.Table == table && !i.KeyOnly && !i.UpdateOnly {
			return i
		}
		if parent == nil && slices.ContainsFunc(i.Children, func(c *Mapping) bool { return c.Table == table }) {
			parent = i
		}
	}
	return parent
}

func sameName(a, b string) bool { return suggest.Fold(a) == suggest.Fold(b) }
