package schema

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
)

// CheckTypes is Check for work that only reads some columns. It fails if the application has
// dropped one of them or changed its type, and lets any other change pass.
func CheckTypes(ctx context.Context, tx store.Tx, columns []*model.Column) error {
	var tables []*model.Table
	for _, c := range columns {
		if c.Table.Adopted && !slices.Contains(tables, c.Table) {
			tables = append(tables, c.Table)
		}
	}
	if len(tables) == 0 {
		return nil
	}
	found, err := tx.Tables(ctx, tables)
	if err != nil {
		return err
	}
	for _, c := range columns {
		difference := ""
		if info := found[c.Table]; info != nil {
			difference = typeDrift(c, columnInfo(info, c))
		} else if c.Table.Adopted {
			difference = fmt.Sprintf("the table %s is missing", c.Table.Name)
		}
		if difference != "" {
			return differs(difference, adoptAgain)
		}
	}
	return nil
}

// typeDrift says that a column is missing or has another type, if it is or has.
func typeDrift(c *model.Column, found *store.ColumnInfo) string {
	switch {
	case found == nil:
		return fmt.Sprintf("the column %s is missing", c)
	case c.Table.Adopted && c.Native != "" && !strings.EqualFold(c.Native, found.Native):
		return fmt.Sprintf("the type of %s is now %q, not %q", c, found.Native, c.Native)
	case !c.Table.Adopted && storedKind(c.Type) != storedKind(found.Type):
		return fmt.Sprintf("the type of %s is now %q, not %s", c, found.Native, c.Type)
	}
	return ""
}
