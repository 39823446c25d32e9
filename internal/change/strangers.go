package change

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// strangers are the foreign keys that the model does not know: those of a table that adopt left
// out, that the user took out of the file, or that came later. The database would follow them
// on a delete, and no journal would hold the rows that it took or cleared.
type strangers struct {
	mu   sync.Mutex
	read bool
	keys []store.ForeignKey
}

// protect refuses a delete that would reach a row through such a key.
func (s *strangers) protect(ctx context.Context, tx store.Tx, step *Step) error {
	table := step.Table()
	if !table.Adopted {
		return nil
	}
	keys, err := s.foreignKeys(ctx, tx)
	for _, key := range keys {
		if err == nil && key.Target.String() == table.Name && key.OnDelete != model.Restrict && !isModelled(key, table) {
			err = refuseIfReferred(ctx, tx, step, key)
		}
	}
	return err
}

func (s *strangers) foreignKeys(ctx context.Context, tx store.Tx) (keys []store.ForeignKey, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.read {
		s.keys, err = tx.ForeignKeys(ctx)
		s.read = err == nil
	}
	return s.keys, err
}

func isModelled(key store.ForeignKey, target *model.Table) bool {
	return slices.ContainsFunc(target.Referrers, func(r *model.Reference) bool {
		return r.Table.Name == key.From.String() && slices.Equal(model.Names(r.Columns), key.Columns) && slices.Equal(model.Names(r.To), key.To)
	})
}

func refuseIfReferred(ctx context.Context, tx store.Tx, step *Step, key store.ForeignKey) error {
	table, stranger := step.Table(), key.From.Table()
	var to []*model.Column
	for i, name := range key.To {
		c := table.Column(name)
		if c == nil {
			// SQLite lets a key name no column, and then refuses every delete itself.
			return nil
		}
		to = append(to, c)
		stranger.Columns = append(stranger.Columns, &model.Column{Table: stranger, Index: i, Name: key.Columns[i], Type: c.Type})
	}
	// The lock keeps new referrers away until the rows are gone.
	var going []value.Row
	err := tx.Select(ctx, store.Select{Table: table, Columns: to, By: step.Columns, Keys: step.Rows, ForUpdate: true}, func(row value.Row) error {
		if !slices.Contains(row, value.Null) {
			going = append(going, slices.Clone(row))
		}
		return nil
	})
	if err != nil {
		return err
	}
	return tx.Select(ctx, store.Select{Table: stranger, Columns: stranger.Columns, By: stranger.Columns, Keys: going}, func(row value.Row) error {
		return &store.Refusal{Table: table.Name, Message: fmt.Sprintf(
			"rows of %s refer to it through %s = %s, which the model lacks, so undo could not restore them; remove them first, or adopt that table",
			stranger.Name, strings.Join(key.Columns, ", "), value.Join(row))}
	})
}
