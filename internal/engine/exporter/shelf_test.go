package exporter

import (
	"errors"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"

	"eim/internal/value"
)

func TestShelfKeepsOrderBeyondItsMemory(t *testing.T) {
	filler := value.Value(strings.Repeat("x", 1<<20))
	const early, all = shelfMemory>>20 + 10, shelfMemory>>20 + 31
	s := newShelf(2)
	defer s.close()
	add := func(from, to int) (err error) {
		for n := from; n < to && err == nil; n++ {
			err = s.add(value.Row{value.Int(n), filler})
		}
		return err
	}
	if err := add(0, early); err != nil || s.overflow.Size() == 0 {
		t.Fatalf("%d bytes overflowed: %v", s.overflow.Size(), err)
	}
	var adding errgroup.Group
	adding.Go(func() error { return errors.Join(add(early, all), s.end()) })
	next := 0
	err := s.each(func(rows []value.Row) error {
		for _, row := range rows {
			if row[0] != value.Int(next) || row[1] != filler {
				t.Errorf("row %d came as %s, with %d bytes", next, row[0], len(row[1]))
			}
			next++
		}
		return nil
	})
	if err = errors.Join(err, adding.Wait()); err != nil || next != all {
		t.Errorf("%d of %d rows came: %v", next, all, err)
	}
}
