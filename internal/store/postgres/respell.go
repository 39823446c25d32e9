package postgres

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

func (t *tx) Respell(ctx context.Context, c *model.Column, values []value.Value) ([]value.Value, error) {
	_, columns, err := t.layoutOf(ctx, []*model.Column{c})
	if err != nil {
		return nil, err
	}
	if size := columns[0].valueType().Size; columns[0].Base == "bpchar" {
		return t.respell(ctx, fmt.Sprintf("rpad(given, greatest(length(given), %d))", size), values)
	}
	d := &dataType{ID: columns[0].TypeID, Modifier: int64(columns[0].Modifier)}
	if err := t.describeType(ctx, d); err != nil {
		return nil, err
	}
	return t.respellAs(ctx, d, values)
}

// respellAs also judges each field, element or bound by its own type. The server rounds a field
// as it reads the whole, so nothing in SQL shows what was given.
func (t *tx) respellAs(ctx context.Context, d *dataType, values []value.Value) ([]value.Value, error) {
	spelt, err := t.respell(ctx, d.exactly(), values)
	if err != nil || !slices.ContainsFunc(d.Parts, (*dataType).loses) {
		return spelt, err
	}
	texts, owners := make([][]value.Value, len(d.Parts)), make([][]int, len(d.Parts))
	for owner, v := range values {
		if spelt[owner] == value.Null {
			continue
		}
		for i, text := range d.Shape.split(v.String()) {
			if at := i % len(d.Parts); text != value.Null {
				texts[at], owners[at] = append(texts[at], text), append(owners[at], owner)
			}
		}
	}
	for at, part := range d.Parts {
		if texts[at] == nil || !part.loses() {
			continue
		}
		kept, err := t.respellAs(ctx, part, texts[at])
		if err != nil {
			return nil, err
		}
		for i, text := range kept {
			if text == value.Null {
				spelt[owners[at][i]] = value.Null
			}
		}
	}
	return spelt, nil
}

// respell finds the values that the type refuses by halving the list, as the server stops at the first.
func (t *tx) respell(ctx context.Context, expression string, values []value.Value) ([]value.Value, error) {
	spelt := make([]value.Value, 0, len(values))
	s := statement{each: func(row value.Row) error {
		spelt = append(spelt, row[0])
		return nil
	}}
	s.sql = fmt.Sprintf("SELECT %s FROM unnest(%s) given", expression, s.addArray(len(values), func(i int) value.Value { return values[i] }))
	if _, err := t.script(ctx, "SAVEPOINT eim_spelling"); err != nil {
		return nil, err
	}
	_, err := t.run(ctx, s)
	// A type may raise any code. A cancelled statement says nothing of the values.
	if e, ok := errors.AsType[*pgconn.PgError](err); err != nil && (!ok || errors.Is(err, store.ErrTransient) || hasCode(e, []string{"5", noPrivilege})) {
		return nil, err
	}
	if _, failure := t.script(ctx, "ROLLBACK TO eim_spelling; RELEASE eim_spelling"); failure != nil || err == nil {
		return spelt, failure
	}
	if len(values) == 1 {
		return []value.Value{value.Null}, nil
	}
	first, err := t.respell(ctx, expression, values[:len(values)/2])
	if err != nil {
		return nil, err
	}
	second, err := t.respell(ctx, expression, values[len(values)/2:])
	return slices.Concat(first, second), err
}
