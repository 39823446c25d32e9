package spool_test

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"eim/internal/spool"
	"eim/internal/value"
)

func TestRowsComeBackFromMemoryAndFile(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, memory := range []int{0, 100 << 10, 64 << 20} {
		s, want := spool.New(memory), map[spool.Ref]value.Row{}
		defer s.Close()
		var refs []spool.Ref
		for i := range 5000 {
			row := value.Row{value.Value(rune('a' + i%26)), value.Value(strings.Repeat("x", random.IntN(1<<random.IntN(14))))}
			if i == 2500 {
				row[1] = value.Value(strings.Repeat("y", 3<<20))
			}
			ref, err := s.Append(row)
			if err != nil {
				t.Fatal(err)
			}
			refs, want[ref] = append(refs, ref), row
		}
		row, reader := make(value.Row, 2), s.Reader()
		for range 2 {
			for _, ref := range refs {
				if err := reader.Read(ref, row); err != nil || !slices.Equal(row, want[ref]) {
					t.Fatalf("with %d bytes of memory, row %d is wrong: %v", memory, ref, err)
				}
			}
			random.Shuffle(len(refs), func(i, j int) { refs[i], refs[j] = refs[j], refs[i] })
		}
		err := s.Each(row, func(ref spool.Ref) {
			if slices.Equal(row, want[ref]) {
				delete(want, ref)
			}
		})
		if err != nil || len(want) > 0 {
			t.Errorf("with %d bytes of memory, Each missed %d rows: %v", memory, len(want), err)
		}
	}
}
