package sqlite_test

import (
	"fmt"
	"testing"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/store/storetest"
	"eim/internal/value"
)

func TestKeysThatACollationEquatesFindARowOnce(t *testing.T) {
	f := fixture(t, "CREATE TABLE person (email TEXT COLLATE NOCASE PRIMARY KEY)", "INSERT INTO person VALUES ('zoe')")
	person := model.NewTable("person", 1, &model.Column{Name: "email", Type: value.Type{Kind: value.KindText}})
	person.Adopted = true
	// The second count is more than one statement takes.
	for _, between := range []int{300, 33_000} {
		keys := []value.Row{{"Zoe"}}
		for i := range between {
			keys = append(keys, value.Row{value.Value(fmt.Sprint("other", i))})
		}
		q := store.Select{Table: person, Columns: person.Columns, By: person.ID, Keys: append(keys, value.Row{"zoe"})}
		var rows []value.Row
		f.Do(func(tx store.Tx) error { return tx.Select(f.Context(), q, storetest.Into(&rows)) })
		if len(rows) != 1 {
			t.Errorf("with %d keys between two spellings, found %v", between, rows)
		}
	}
}
