package feed

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// columnTypes spells the types of columns, by TABLE.COLUMN. A change of type can change every
// value of a column, and the log holds nothing of it.
type columnTypes map[string]string

// reads lists the columns that a category's rows and filter depend on.
func (v *view) reads() (columns []*model.Column) {
	for _, s := range v.sources {
		columns = append(columns, s.watched...)
	}
	return columns
}

func (v *view) types() columnTypes {
	types := columnTypes{}
	for _, c := range v.reads() {
		switch c.Type.Kind {
		case value.KindText:
			// More room leaves the values as they are.
			types[c.String()] = c.Type.Kind.String()
		case value.KindOther:
			types[c.String()] = c.Native
		default:
			types[c.String()] = c.Type.String()
		}
	}
	return types
}

// checkSame returns txnlog.ErrNeedsBulk if a column's type is no longer the one that was sent.
func (sent columnTypes) checkSame(now columnTypes) error {
	for _, name := range slices.Sorted(maps.Keys(sent)) {
		if current, read := now[name]; read && current != sent[name] {
			return fmt.Errorf("%w: the type of %s has changed from %s to %s", txnlog.ErrNeedsBulk, name, sent[name], current)
		}
	}
	return nil
}

// checkModel fails if the database has other types than the model, by which the files are written.
func (v *view) checkModel(ctx context.Context, tx store.Tx) error {
	return schema.CheckTypes(ctx, tx, v.reads())
}
