package bench

import (
	"context"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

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
	if len(queries)+len(s.outputs) == 0 {
		return nil
	}
	// Without statistics the queries could take far longer than the job.
	if err := s.SQL(ctx, "ANALYZE;"); err != nil {
		return err
	}
	db, err := connect.Open(ctx, s.Location, connect.Options{})
	if err != nil {
		return err
	}
	defer db.Close()
	for i, check := range slices.Concat(queries, s.outputs) {
		var got digest
		if i < len(queries) {
			got, err = digestOf(ctx, db, check)
		} else {
			got, err = digestOfFiles(filepath.Join(s.Dir, check))
		}
		switch {
		case err != nil:
			return err
		case got.rows == 0:
			return fmt.Errorf("this check finds no rows, so it proves nothing: %s", check)
		case i == len(*a):
			*a = append(*a, got)
		case got != (*a)[i]:
			return fmt.Errorf("its %d rows differ from the first side's %d in: %s", got.rows, (*a)[i].rows, check)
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

// writing is a step that leaves CSV files, by name or pattern, whose rows must be the same after every side.
func writing(name string, step Step) Step {
	return func(ctx context.Context, s *Site) error {
		s.outputs = append(s.outputs, name)
		return step(ctx, s)
	}
}

func digestOfFiles(pattern string) (all digest, err error) {
	paths, err := filepath.Glob(pattern)
	for _, path := range paths {
		d, err := digestOfFile(path)
		if err != nil {
			return all, err
		}
		all = digest{all.rows + d.rows, all.sum + d.sum}
	}
	return all, err
}

// digestOfFile leaves out the header. It removes the file, so that no side passes on another's.
func digestOfFile(path string) (d digest, err error) {
	file, err := os.Open(path)
	if err != nil {
		return d, err
	}
	defer os.Remove(path)
	defer file.Close()
	r := csv.NewReader(file)
	for _, err = r.Read(); err == nil; {
		var row []string
		if row, err = r.Read(); err == nil {
			d.rows++
			d.sum += xxh3.HashString(strings.Join(row, "\x00"))
		}
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return d, err
}
