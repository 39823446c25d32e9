package store

import (
	"context"
	"fmt"
	"strings"

	"eim/internal/model"
	"eim/internal/value"
)

// Put adds a whole row to one of eim's own tables, whose columns start with the id, in place of
// any row with that id.
func Put(ctx context.Context, tx Tx, t *model.Table, row ...value.Value) error {
	var settings []string
	for _, c := range t.Columns[len(t.ID):] {
		settings = append(settings, fmt.Sprintf("%[1]s = excluded.%[1]s", tx.Dialect().Column(c)))
	}
	return insertOr(ctx, tx, t, row, "UPDATE SET "+strings.Join(settings, ", "))
}

// PutNew is Put, but keeps any row with that id.
func PutNew(ctx context.Context, tx Tx, t *model.Table, row ...value.Value) error {
	return insertOr(ctx, tx, t, row, "NOTHING")
}

func insertOr(ctx context.Context, tx Tx, t *model.Table, row value.Row, onConflict string) error {
	d := tx.Dialect()
	names, parameters := make([]string, len(t.Columns)), make([]string, len(t.Columns))
	for i, c := range t.Columns {
		names[i], parameters[i] = d.Column(c), fmt.Sprintf("$%d", i+1)
	}
	_, err := tx.Exec(ctx, fmt.Sprintf("INSERT INTO %s (%s) VALUES (%s) ON CONFLICT (%s) DO %s", d.Table(t),
		strings.Join(names, ", "), strings.Join(parameters, ", "), strings.Join(names[:len(t.ID)], ", "), onConflict), row...)
	return err
}
