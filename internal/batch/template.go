package batch

import (
	"context"
	"fmt"
	"strings"

	"eim/internal/engine/lookup"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/tabular"
	"eim/internal/value"
)

// TemplateColumns describes an interface table's fields to someone who is to fill them in.
func TemplateColumns(ctx context.Context, tx store.Tx, m *model.Model, iface *model.Interface) ([]tabular.Column, error) {
	columns := make([]tabular.Column, len(iface.Fields))
	for i, f := range iface.Fields {
		choices, err := choices(ctx, tx, m, f)
		if err != nil {
			return nil, err
		}
		columns[i] = tabular.Column{Name: f.Name, Type: f.Type, Required: f.Required, Choices: choices, Note: note(f)}
	}
	return columns, nil
}

func note(f *model.Field) string {
	switch f.Role {
	case model.RolePrimary:
		return "Y makes this row's child the primary one, in " + f.Base.String()
	case model.RoleReference, model.RoleID:
		return fmt.Sprintf("Finds an existing record by %s; %s", f.Base, f.Type)
	default:
		return strings.TrimPrefix(fmt.Sprintf("%s. %s; %s", f.Base.Description, f.Base, f.Type), ". ")
	}
}

func choices(ctx context.Context, tx store.Tx, m *model.Model, f *model.Field) ([]string, error) {
	switch {
	case f.Type.Kind == value.KindFlag:
		return []string{"Y", "N"}, nil
	case f.Type.Kind == value.KindBoolean:
		return []string{"true", "false"}, nil
	case f.Base.Picklist == nil:
		return nil, nil
	}
	list, err := lookup.Picklist(ctx, tx, m, f.Base.Picklist, "")
	texts := make([]string, len(list))
	for i, choice := range list {
		texts[i] = choice.Display.String()
	}
	return texts, err
}
