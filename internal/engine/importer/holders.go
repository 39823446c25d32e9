package importer

import "math/bits"

// holders has, for each identity, one of the rows that have it. It takes half the memory of a
// map, which in a batch of millions would be the largest thing that the import holds.
type holders struct {
	// Each identity is at the first free place from the one that it scales to.
	identities []identity
	rows       []int32
	count      int
}

func newHolders(expected int) holders {
	size := expected*4/3 + 8
	return holders{identities: make([]identity, size), rows: make([]int32, size)}
}

// find returns the place that holds an identity, or would.
func (h *holders) find(id identity) int {
	scaled, _ := bits.Mul64(uint64(id), uint64(len(h.identities)))
	at := int(scaled)
	for h.identities[at] != id && h.identities[at] != nobody {
		if at++; at == len(h.identities) {
			at = 0
		}
	}
	return at
}

func (h *holders) get(id identity) (row int32, held bool) {
	at := h.find(id)
	return h.rows[at], h.identities[at] != nobody
}

// hold returns the holder of an identity, which is row if it had none.
func (h *holders) hold(id identity, row int32) int32 {
	if h.count*5 > len(h.identities)*4 {
		larger := newHolders(2 * h.count)
		for at, known := range h.identities {
			if known != nobody {
				larger.hold(known, h.rows[at])
			}
		}
		*h = larger
	}
	at := h.find(id)
	if h.identities[at] == nobody {
		h.identities[at], h.rows[at] = id, row
		h.count++
	}
	return h.rows[at]
}
