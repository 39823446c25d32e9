package importer

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"eim/internal/spool"
)

func TestNeedsComeBackAsTheyWent(t *testing.T) {
	// Without memory, all but the first few go to the file.
	n := needs{spool: spool.New(0)}
	defer n.spool.Close()
	random := rand.New(rand.NewPCG(1, 1))
	want := []need{{math.MaxUint64, math.MaxInt32, true}, {1, 0, false}}
	for range 20_000 {
		want = append(want, need{identity(random.Uint64()), random.Int32(), random.IntN(2) == 0})
	}
	for block := range slices.Chunk(want, 700) {
		for _, one := range block {
			n.add(one)
		}
		// The second is a block of rows that need nothing.
		for range 2 {
			if err := n.flush(); err != nil {
				t.Fatal(err)
			}
		}
	}
	var got []need
	if err := n.each(func(one need) { got = append(got, one) }); err != nil || !slices.Equal(got, want) {
		t.Errorf("got %d needs and %v, want the %d that were added", len(got), err, len(want))
	}
}
