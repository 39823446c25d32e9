package schema

import (
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/value"
)

// compatible refuses a model that the tables of the old one cannot become without loss.
// What a model says of an application's tables may change freely.
func compatible(old, next *model.Model) error {
	for _, was := range old.Tables {
		switch now := named(next.Tables, was.Name); {
		case was.Adopted:
		case now == nil && old.CRM && !next.CRM:
			return fmt.Errorf("this database holds the CRM model, and the new model leaves out its table %s; add `extends: crm` to the model file, or use another database", was.Name)
		case now == nil || now.Adopted:
			return fmt.Errorf("the model leaves out the table %s, which eim created in this database; keep it in the model, or use another database", was.Name)
		default:
			if change := tableChange(was, now); change != "" {
				return fmt.Errorf("the model %s, which eim cannot do to an existing table; restore that part of the model, or copy the data to a new database", change)
			}
		}
	}
	return nil
}

// tableChange describes the first difference that cannot be applied, if there is one.
func tableChange(was, now *model.Table) string {
	if from, to := strings.Join(model.Names(was.Key), ", "), strings.Join(model.Names(now.Key), ", "); !strings.EqualFold(from, to) {
		return fmt.Sprintf("changes the user key of %s from (%s) to (%s)", was.Name, from, to)
	}
	for _, from := range was.Columns {
		switch to := counterpart([]*model.Table{now}, from); {
		case to == nil:
			return fmt.Sprintf("leaves out the column %s", from)
		case !keepsType(from, to):
			return fmt.Sprintf("changes the type of %s from %s to %s", from, from.Type, to.Type)
		case from.Required != to.Required:
			return fmt.Sprintf("changes whether %s is required", from)
		case from.Default != to.Default:
			return fmt.Sprintf("changes the default of %s from %q to %q", from, from.Default, to.Default)
		case !strings.EqualFold(target(from), target(to)) && from.Reference != nil:
			return fmt.Sprintf("changes what %s refers to", from)
		}
	}
	return ""
}

func target(c *model.Column) string {
	if c.Reference == nil {
		return ""
	}
	return c.Reference.Target.Name
}

func keepsType(from, to *model.Column) bool {
	return from.Type == to.Type || longer(from.Type, to.Type)
}

func longer(from, to value.Type) bool {
	return from.Kind == value.KindText && to.Kind == value.KindText && from.Size > 0 && (to.Size == 0 || to.Size > from.Size)
}

// managed lists the tables of a model that eim creates.
func managed(m *model.Model) []*model.Table {
	tables := slices.DeleteFunc(slices.Clone(m.Tables), func(t *model.Table) bool { return t.Adopted })
	for _, i := range m.Interfaces {
		tables = append(tables, i.Staging.Table)
	}
	return tables
}

// named compares names as the databases do, and not as loosely as Model.Table does.
func named(tables []*model.Table, name string) *model.Table {
	if at := slices.IndexFunc(tables, func(t *model.Table) bool { return strings.EqualFold(t.Name, name) }); at >= 0 {
		return tables[at]
	}
	return nil
}

// counterpart finds a column among the tables of another model.
func counterpart(tables []*model.Table, c *model.Column) *model.Column {
	if t := named(tables, c.Table.Name); t != nil {
		if at := slices.IndexFunc(t.Columns, func(other *model.Column) bool { return strings.EqualFold(other.Name, c.Name) }); at >= 0 {
			return t.Columns[at]
		}
	}
	return nil
}
