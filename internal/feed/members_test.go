package feed

import (
	"math/rand/v2"
	"strings"
	"testing"
)

func TestAPageIsStoredWhole(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	var p page
	for range 2000 {
		p = p.with(key(strings.Repeat("a", random.IntN(40)) + []string{"a", "b", "%2C", "b,c"}[random.IntN(4)]))
	}
	stored := p.shortened()
	if string(lengthened(stored)) != string(p) {
		t.Error("the page came back changed")
	}
	if len(stored) > len(p)/2 {
		t.Errorf("%d bytes are stored as %d", len(p), len(stored))
	}
}
