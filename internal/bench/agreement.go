package bench

import (
	"context"
	"fmt"

	"github.com/zeebo/xxh3"

	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/value"
)

// digest sums up the rows of a query, whatever their order.
type digest struct {
	rows int
	sum  uint64
}

// agreement holds the digests of the first side, which the others must match.
type agreement []digest

func (a *agreement) check(ctx context.Context, s *Site, queries []string) error {
	// Without statistics the queries could take far longer than the job.
	if err := s.SQL(ctx, "ANALYZE;"); err != nil {
		return err
	}
	db, err := connect.Open(ctx, s.Location, connect.Options{})
	if err != nil {
		return err
	}
	defer db.Close()
	for i, sql := range queries {
		got, err := digestOf(ctx, db, sql)
		switch {
		case err != nil:
			return err
		case got.rows == 0:
			return fmt.Errorf("this check finds no rows, so it proves nothing: %s", sql)
		case i == len(*a):
			*a = append(*a, got)
		case got != (*a)[i]:
			return fmt.Errorf("its %d rows differ from the first side's %d in: %s", got.rows, (*a)[i].rows, sql)
		}
	}
	return nil
}

func digestOf(ctx context.Context, db store.DB, sql string) (d digest, err error) {
	var encoded []byte
	err = store.In(ctx, db, store.Snapshot, func(tx store.Tx) error {
		_, err := tx.Query(ctx, store.Query{SQL: sql}, func(row value.Row) error {
			encoded = value.AppendRow(encoded[:0], row)
			d.rows++
			d.sum += xxh3.Hash(encoded)
			return nil
		})
		return err
	})
	return d, err
}
