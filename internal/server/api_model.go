package server

import (
	"context"

	"github.com/danielgtaylor/huma/v2"

	"eim"
	"eim/internal/auth"
)

func (a *api) addModel() {
	add(a, operation("list-tables", "GET /model", auth.Viewer, "List the interface tables, in load order"),
		func(ctx context.Context, _ *struct{}) ([]eim.TableSummary, error) {
			db, err := a.Queue.DB(ctx)
			if err != nil {
				return nil, err
			}
			return eim.Tables(db.Model()), nil
		})
	add(a, operation("describe-table", "GET /model/{table}", auth.Viewer, "Describe a table's columns and keys"),
		func(ctx context.Context, in *struct {
			Table string `path:"table"`
		}) (eim.TableDescription, error) {
			db, err := a.Queue.DB(ctx)
			if err != nil {
				return eim.TableDescription{}, err
			}
			description, err := eim.Describe(db.Model(), in.Table)
			if err != nil {
				return description, huma.Error404NotFound(err.Error())
			}
			return description, nil
		})
}
