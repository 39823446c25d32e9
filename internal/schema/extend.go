package schema

import (
	"context"
	"slices"

	"eim/internal/model"
	"eim/internal/store"
)

// Object is something that eim keeps in the database beside the tables of Init.
type Object struct {
	// Kind is TABLE, FUNCTION or TYPE.
	Kind string
	Name string
}

// Extend calls create to add or upgrade objects that only some users need, while no other
// process does. It notes them first, so that Remove drops them, in this order, even if
// create is cut short.
func Extend(ctx context.Context, db store.DB, objects []Object, create func() error) error {
	held, err := db.Lock(ctx, store.Locks{Write: []string{Settings.Name}}, nil)
	if err != nil {
		return err
	}
	defer held.Release()
	if err := store.In(ctx, held, store.Write, func(tx store.Tx) error { return note(ctx, tx, objects) }); err != nil {
		return err
	}
	return create()
}

func note(ctx context.Context, tx store.Tx, objects []Object) error {
	s, err := readState(ctx, tx)
	if err != nil {
		return err
	}
	before := len(s.created)
	for _, o := range objects {
		if slices.ContainsFunc(s.created, func(c createdTable) bool { return c.Name == o.Name }) {
			continue
		}
		table := &model.Table{Name: o.Name}
		if found, err := tx.Tables(ctx, []*model.Table{table}); err != nil {
			return err
		} else if len(found) > 0 {
			return notOurs(table)
		}
		s.created = append(s.created, createdTable{Name: o.Name, Kind: o.Kind})
	}
	if len(s.created) == before {
		return nil
	}
	return s.write(ctx, tx)
}
