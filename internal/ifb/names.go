package ifb

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/suggest"
	"eim/internal/value"
)

func baseTables(interfaces ...*model.Interface) (tables []*model.Table) {
	for _, iface := range interfaces {
		for _, mapping := range iface.Mappings() {
			if !slices.Contains(tables, mapping.Table) {
				tables = append(tables, mapping.Table)
			}
		}
	}
	return tables
}

func fills(iface *model.Interface, t *model.Table) bool { return slices.Contains(baseTables(iface), t) }

// meantFor lists the interface tables that an entry could be about. A name that belongs to
// another of them than the draft's own is passed over.
func (d *draft) meantFor(v given) []*model.Interface {
	if v.section == d.own {
		return d.tables
	}
	return d.model.Interfaces
}

// eachItem judges the items of a list one by one, so that every mistake is found.
func (d *draft) eachItem(v given, list string, take func(item string) error) error {
	items := splitList(list)
	if len(items) == 0 {
		return errors.New("the list is empty; fill it or remove the line")
	}
	for _, item := range items {
		if d.spend(len(item)); d.Interface == nil || d.stopped {
			break
		}
		if err := take(item); err != nil {
			d.refuse(v, item, err)
		}
	}
	return nil
}

func (d *draft) table(name string) (*model.Table, error) {
	if t := d.model.Table(name); t != nil {
		return t, nil
	}
	return nil, fmt.Errorf("there is no base table %.70s%s", name, suggest.Hint(name, d.model.TableNames()))
}

func (d *draft) onlyTables(v given) error {
	return d.eachItem(v, v.text, func(name string) error {
		t, err := d.table(name)
		if err != nil {
			return err
		}
		if !slices.Contains(baseTables(d.tables...), t) {
			return fmt.Errorf("%s is not a table of %s; `eim describe %[2]s` lists them", t.Name, d.Interface.Name)
		}
		d.OnlyTables = append(d.OnlyTables, t)
		return nil
	})
}

func (d *draft) ignoreTables(v given) error {
	return d.eachItem(v, v.text, func(name string) error {
		t, err := d.table(name)
		if err != nil {
			return err
		}
		if t == d.Interface.Target.Table && !d.Interface.KeyOnly {
			return fmt.Errorf("%s is the target of %s and cannot be ignored; UPDATE ROWS = %[1]s, FALSE leaves its rows alone", t.Name, d.Interface.Name)
		}
		d.IgnoreTables = append(d.IgnoreTables, t)
		return nil
	})
}

// columns resolves TABLE.COLUMN, or a bare name in every table that has it.
func (d *draft) columns(v given, name string) ([]*model.Column, error) {
	tables, prefix := baseTables(d.meantFor(v)...), ""
	if dot := strings.LastIndex(name, "."); dot >= 0 {
		t, err := d.table(name[:dot])
		if err != nil {
			return nil, err
		}
		tables, prefix, name = []*model.Table{t}, t.Name+".", name[dot+1:]
	}
	var columns []*model.Column
	var known []string
	for _, t := range tables {
		if c := t.Column(name); c != nil {
			columns = append(columns, c)
		}
		known = append(known, model.Names(t.Columns)...)
	}
	if columns != nil {
		return columns, nil
	}
	hint := suggest.Hint(name, known)
	if f := d.Interface.Field(name); f != nil && f.Role == model.RoleValue {
		hint = fmt.Sprintf("; did you mean %s?", f.Base)
	}
	return nil, fmt.Errorf("there is no base column %s%.70s%s", prefix, name, hint)
}

func (d *draft) onlyColumns(v given) error {
	return d.eachItem(v, v.text, func(name string) error {
		columns, err := d.columns(v, name)
		d.OnlyColumns = append(d.OnlyColumns, columns...)
		return err
	})
}

func (d *draft) ignoreColumns(v given) error {
	return d.eachItem(v, v.text, func(name string) error {
		columns, err := d.columns(v, name)
		for _, c := range columns {
			switch {
			case !fills(d.Interface, c.Table):
			case c.InKey():
				return fmt.Errorf("%s is part of a user key and cannot be ignored", c)
			case c.Required:
				return fmt.Errorf("%s is required and cannot be ignored", c)
			default:
				d.IgnoreColumns = append(d.IgnoreColumns, c)
			}
		}
		return err
	})
}

// fieldValue reads COLUMN, "value" into values.
func (d *draft) fieldValue(v given, values *map[*model.Field]value.Value) error {
	name, text, found := strings.Cut(v.text, ",")
	name, text = unquote(strings.TrimSpace(name)), strings.TrimSpace(text)
	if !found || name == "" || text == "" {
		return errors.New(`write a column and a value, as in CURCY_CD, "USD"`)
	}
	if unquote(text) == text && strings.IndexAny(text, doubleQuotes) == 0 {
		return errors.New("the value must end at its closing quote")
	}
	if d.Interface == nil {
		return nil
	}
	f := d.Interface.Field(name)
	if f == nil {
		if slices.ContainsFunc(d.meantFor(v), func(i *model.Interface) bool { return i.Field(name) != nil }) {
			return nil
		}
		return fmt.Errorf("%s has no data column %.70s%s", d.Interface.Name, name, suggest.Hint(name, model.FieldNames(d.Interface.Fields)))
	}
	parsed, err := f.Type.Parse(value.Value(unquote(text)), value.Format{})
	if err != nil {
		return fmt.Errorf("for %s, %.70q %w", f.Name, unquote(text), err)
	}
	if *values == nil {
		*values = map[*model.Field]value.Value{}
	}
	(*values)[f] = parsed
	return nil
}

// primaries reads MISC SQL.
func (d *draft) primaries(v given) error {
	implicit := map[*model.Primary]bool{}
	err := d.eachItem(v, v.text, func(item string) error {
		wanted := strings.Replace(suggest.Fold(item), "PRSIS", "PR", 1)
		var known []string
		for _, t := range d.model.Tables {
			for _, primary := range t.Primaries {
				for _, prefix := range []string{"EXPR_", "IMPR_"} {
					name := prefix + t.Name + "_" + primary.Column.Name
					if known = append(known, name); suggest.Fold(name) == wanted {
						implicit[primary] = implicit[primary] || prefix == "IMPR_"
						return nil
					}
				}
			}
		}
		return fmt.Errorf("%.70s is not EXPR_ or IMPR_ with a primary's table and column%s", item, suggest.Hint(item, known))
	})
	for primary, on := range implicit {
		if d.ImplicitPrimaries == nil {
			d.ImplicitPrimaries, d.primariesAt = map[*model.Primary]bool{}, map[*model.Primary]int{}
		}
		d.ImplicitPrimaries[primary] = on || d.ImplicitPrimaries[primary] && d.primariesAt[primary] == v.level
		d.primariesAt[primary] = v.level
	}
	return err
}

// rule is one line of INSERT ROWS, UPDATE ROWS or DELETE ROWS.
type rule struct {
	level int
	reach reach
	// tables is empty in a rule for all.
	tables  []*model.Table
	allowed bool
}

type reach uint8

const (
	allTables reach = iota
	interfaceTable
	baseTable
)

func (d *draft) rule(v given, rules *[]rule) error {
	comma := strings.LastIndex(v.text, ",")
	allowed, err := parseBool(v.text[comma+1:])
	if err != nil {
		return fmt.Errorf("%w; write TRUE or FALSE, alone or after a table and a comma", err)
	}
	if comma < 0 {
		*rules = append(*rules, rule{v.level, allTables, nil, allowed})
		return nil
	}
	return d.eachItem(v, v.text[:comma], func(name string) error {
		t, err := d.table(name)
		if err == nil {
			*rules = append(*rules, rule{v.level, baseTable, []*model.Table{t}, allowed})
			return nil
		}
		iface, err := d.model.Interface(name)
		if err != nil {
			return err
		}
		if iface == d.Interface {
			*rules = append(*rules, rule{v.level, interfaceTable, baseTables(iface), allowed})
		} else if !slices.Contains(d.meantFor(v), iface) {
			return fmt.Errorf("[%s] works on %s, not %s", d.Name, d.Interface.Name, iface.Name)
		}
		return nil
	})
}

// permission lets an inner section beat an outer one and, within a section, the narrower rule.
func permission(rules []rule) (p job.Permission) {
	slices.SortStableFunc(rules, func(a, b rule) int { return cmp.Or(cmp.Compare(a.level, b.level), cmp.Compare(a.reach, b.reach)) })
	for _, r := range rules {
		if r.reach == allTables {
			p = job.Permission{Denied: !r.allowed}
		} else if p.Tables == nil {
			p.Tables = map[*model.Table]bool{}
		}
		for _, t := range r.tables {
			p.Tables[t] = r.allowed
		}
	}
	return p
}
