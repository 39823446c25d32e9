package schema

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"eim/internal/model"
	"eim/internal/store"
)

// Created lists the tables that eim created, which are none before Init.
func Created(ctx context.Context, tx store.Tx) ([]string, error) {
	s, err := readStateIfAny(ctx, tx)
	return namesOf(s.created), err
}

func namesOf(created []createdTable) (names []string) {
	for _, t := range created {
		names = append(names, t.Name)
	}
	return names
}

// Removable lists the tables that Remove would drop.
func Removable(ctx context.Context, db store.DB) (names []string, err error) {
	err = store.In(ctx, db, store.Snapshot, func(tx store.Tx) error {
		created, err := removable(ctx, tx)
		names = namesOf(created)
		return err
	})
	return names, err
}

func removable(ctx context.Context, tx store.Tx) ([]createdTable, error) {
	s, err := readStateIfAny(ctx, tx)
	created := s.created
	if at := slices.IndexFunc(created, func(t createdTable) bool { return t.Base }); at >= 0 {
		return nil, fmt.Errorf("eim created base tables here, such as %s, and never drops those; delete the whole database or schema if you no longer need its data", created[at].Name)
	}
	return created, err
}

// Remove drops every table that eim added beside an application's, and returns their names.
// What depends on those tables goes first, in the same transaction.
func Remove(ctx context.Context, db store.DB, first ...func(context.Context, store.Tx) (bool, error)) (dropped []string, err error) {
	err = exclusively(ctx, db, func(tx store.Tx) error {
		created, err := removable(ctx, tx)
		if err != nil {
			return err
		}
		for _, remove := range first {
			if _, err := remove(ctx, tx); err != nil {
				return err
			}
		}
		for _, t := range created {
			if _, err := tx.Exec(ctx, drop(tx, cmp.Or(t.Kind, "TABLE"), t.Name)); err != nil {
				return fmt.Errorf("cannot drop %s: %w", t.Name, err)
			}
		}
		dropped = namesOf(created)
		return nil
	})
	if err != nil {
		return nil, err
	}
	return dropped, nil
}

// drop serves tables and indexes, whose names both databases spell alike.
func drop(tx store.Tx, kind, name string) string {
	return "DROP " + kind + " IF EXISTS " + tx.Dialect().Table(&model.Table{Name: name})
}
