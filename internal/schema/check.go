package schema

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// Check describes tables as they are now, and fails if one is not what the model says.
func Check(ctx context.Context, tx store.Tx, tables []*model.Table) (map[*model.Table]*store.TableInfo, error) {
	found, err := tx.Tables(ctx, tables)
	if err != nil {
		return nil, err
	}
	for _, t := range tables {
		difference, remedy := drift(t, found[t])
		if t.Adopted {
			remedy = adoptAgain
		}
		if difference != "" {
			return nil, differs(difference, remedy)
		}
	}
	return found, nil
}

const adoptAgain = "run `eim adopt` again, or edit the model file, and then run `eim init --model FILE`"

func differs(difference, remedy string) error {
	return fmt.Errorf("the database differs from the model: %s; %s", difference, remedy)
}

// drift names a table's first difference, and what mends it in a table that eim created.
func drift(t *model.Table, info *store.TableInfo) (difference, remedy string) {
	const restore = "restore it, or run `eim init` to create it again, empty"
	if info == nil {
		return fmt.Sprintf("the table %s is missing", t.Name), restore
	}
	const revert = "change it back"
	for _, c := range t.Columns {
		found := columnInfo(info, c)
		switch difference := typeDrift(c, found); {
		case found == nil:
			return difference, restore
		case difference != "":
			return difference, revert
		case t.Adopted && c.Native != "" && contradiction(c, found) != "":
			return fmt.Sprintf("the column %s %s", c, contradiction(c, found)), revert
		}
	}
	// People may add what they like to an interface table.
	if isBase := t.Adopted || t.System.Created != nil; isBase {
		for _, found := range info.Columns {
			if !slices.ContainsFunc(t.Columns, func(c *model.Column) bool { return isNamed(c, found.Name) }) {
				return fmt.Sprintf("the column %s.%s was added outside the model", t.Name, found.Name),
					"add it to a model file and run `eim init --model FILE`, or drop it"
			}
		}
	}
	return "", ""
}

// contradiction says how the catalogue belies what the model has of an application's column.
// A model may ask for more than the database does.
func contradiction(c *model.Column, found *store.ColumnInfo) string {
	switch {
	case found.Required && !c.Required:
		return "is now NOT NULL"
	case found.Computed && !c.Computed:
		return "is now generated"
	case c.Computed && !found.Computed:
		return "is no longer generated"
	case slices.Contains(c.Table.ID, c):
	case !found.HasDefault() && c.Default != value.Null:
		return fmt.Sprintf("has no default in the database, not %q", c.Default.String())
	case found.HasDefault() && (!c.Filled || c.Default != value.Null) && (c.Default == value.Null || c.Default != found.Constant()):
		return "now has the default " + found.Default
	case found.Labels != nil && c.Picklist != nil && !slices.EqualFunc(found.Labels, c.Picklist.Values, func(label string, v value.Value) bool { return label == v.String() }):
		return "now takes the values " + strings.Join(found.Labels, ", ")
	}
	return ""
}

// storedKind is the kind that a catalogue can tell.
func storedKind(t value.Type) value.Kind {
	if t.Kind == value.KindFlag || t.Kind == value.KindOther {
		return value.KindText
	}
	return t.Kind
}

func isNamed(c *model.Column, name string) bool {
	return c.Name == name || !c.Table.Adopted && strings.EqualFold(c.Name, name)
}

func columnInfo(info *store.TableInfo, c *model.Column) *store.ColumnInfo {
	if at := slices.IndexFunc(info.Columns, func(found store.ColumnInfo) bool { return isNamed(c, found.Name) }); at >= 0 {
		return &info.Columns[at]
	}
	return nil
}
