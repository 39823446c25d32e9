package lookup_test

import (
	"context"
	"fmt"
	"testing"

	"eim/internal/engine/lookup"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// colours is a table too large to copy, which notes the keys that it is asked for.
type colours struct {
	byID  map[value.Value]value.Value
	asked []value.Row
}

func (*colours) Estimate(context.Context, *model.Table) (int64, error) { return 1 << 30, nil }

func (c *colours) Select(_ context.Context, q store.Select, each store.Each) error {
	c.asked = append(c.asked, q.Keys...)
	for _, key := range q.Keys {
		if colour, found := c.byID[key[0]]; found {
			if err := each(value.Row{key[0], colour}); err != nil {
				return err
			}
		}
	}
	return nil
}

func TestProbesAreRememberedUnlessFreshOrForgotten(t *testing.T) {
	text := value.Type{Kind: value.KindText}
	table := model.NewTable("colours", 1, &model.Column{Name: "id", Type: text}, &model.Column{Name: "colour", Type: text})
	var finder lookup.Finder
	finder.Table(table).Slots(table.Columns)
	index, db := finder.Table(table).Index(table.ID), &colours{byID: map[value.Value]value.Value{"a": "red"}}
	find := func(fresh bool, want string, keys ...value.Row) {
		t.Helper()
		db.asked = nil
		matches, err := index.Find(t.Context(), lookup.Session{Reader: db, Fresh: fresh}, keys)
		if got := fmt.Sprint(matches, " from ", db.asked); err != nil || got != want {
			t.Errorf("got %s and %v, want %s", got, err, want)
		}
	}
	a, b, c := value.Row{"a"}, value.Row{"b"}, value.Row{"c"}
	find(false, "[[[a red]] [] [] [[a red]]] from [[a] [b]]", a, b, nil, a)
	db.byID = map[value.Value]value.Value{"a": "pink", "b": "blue", "c": "cyan"}
	find(false, "[[] [[c cyan]] [[a red]]] from [[c]]", b, c, a)
	find(true, "[[[a pink]] [[b blue]]] from [[a] [b]]", a, b)
	finder.Forget()
	find(false, "[[[b blue]]] from [[b]]", b)
}
