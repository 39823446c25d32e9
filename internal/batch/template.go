package batch

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/tabular"
	"eim/internal/value"
)

// TemplateColumns describes an interface table's fields to someone who is to fill them in.
func TemplateColumns(ctx context.Context, tx store.Tx, m *model.Model, iface *model.Interface) ([]tabular.Column, error) {
	columns := make([]tabular.Column, len(iface.Fields))
	for i, f := range iface.Fields {
		choices, err := choices(ctx, tx, m.Lists, f)
		if err != nil {
			return nil, err
		}
		columns[i] = tabular.Column{Name: f.Name, Type: f.Type, Required: f.Required, Choices: choices, Note: note(f)}
	}
	return columns, nil
}

func note(f *model.Field) string {
	switch {
	case f.Role == model.RolePrimary:
		return "Y makes this row's child the primary one, in " + f.Base.String()
	case f.Role == model.RoleReference || f.Role == model.RoleID:
		return fmt.Sprintf("Finds an existing record by %s; %s", f.Base, f.Type)
	default:
		return strings.TrimPrefix(fmt.Sprintf("%s. %s; %s", f.Base.Description, f.Base, f.Type), ". ")
	}
}

func choices(ctx context.Context, tx store.Tx, lists *model.Lists, f *model.Field) (choices []string, err error) {
	picklist := f.Base.Picklist
	switch {
	case f.Type.Kind == value.KindFlag:
		return []string{"Y", "N"}, nil
	case f.Type.Kind == value.KindBoolean:
		return []string{"true", "false"}, nil
	case picklist == nil:
		return nil, nil
	case picklist.Type == "":
		for _, v := range picklist.Values {
			choices = append(choices, v.String())
		}
		return choices, nil
	}
	q := store.Select{Table: lists.Table, Columns: []*model.Column{lists.Value, lists.Active, lists.Language}, By: []*model.Column{lists.Type}, Keys: []value.Row{{value.Value(picklist.Type)}}}
	err = tx.Select(ctx, q, func(row value.Row) error {
		if row[1] != "N" && (!picklist.Multilingual || row[2].String() == lists.DefaultLanguage) {
			choices = append(choices, row[0].String())
		}
		return nil
	})
	slices.Sort(choices)
	return slices.Compact(choices), err
}
