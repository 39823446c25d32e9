package lookup

import (
	"cmp"
	"context"
	"slices"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// Choice is one value of a picklist: as people see it, and as its column stores it.
type Choice struct{ Display, Stored value.Value }

// Picklist reads the values that a bounded column accepts. A multilingual column accepts
// the active ones in a language, which may be left empty for the model's default.
func Picklist(ctx context.Context, r Reader, m *model.Model, list *model.Picklist, language string) ([]Choice, error) {
	var choices []Choice
	for _, v := range list.Values {
		choices = append(choices, Choice{v, v})
	}
	if list.Type == "" {
		return choices, nil
	}
	lists := m.Lists
	language = cmp.Or(language, lists.DefaultLanguage)
	err := r.Select(ctx, store.Select{
		Table: lists.Table, Columns: []*model.Column{lists.Value, lists.Code, lists.Language, lists.Active},
		By: []*model.Column{lists.Type}, Keys: []value.Row{{value.Value(list.Type)}},
	}, func(row value.Row) error {
		switch {
		case !list.Multilingual:
			choices = append(choices, Choice{row[0], row[0]})
		case row[2] == value.Value(language) && row[3] != "N":
			choices = append(choices, Choice{row[0], cmp.Or(row[1], row[0])})
		}
		return nil
	})
	slices.SortFunc(choices, func(a, b Choice) int {
		return cmp.Or(cmp.Compare(a.Display, b.Display), cmp.Compare(a.Stored, b.Stored))
	})
	return slices.Compact(choices), err
}
