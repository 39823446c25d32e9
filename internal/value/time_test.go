package value

import (
	"math/rand/v2"
	"testing"
)

func TestQuickTimestampAgreesWithParse(t *testing.T) {
	random, timestamp, passed := rand.New(rand.NewPCG(1, 2)), Type{Kind: KindTimestamp}, 0
	for range 20_000 {
		text := []byte("2024-12-31 23:50:50.125")[:17+random.IntN(7)]
		for range random.IntN(3) {
			text[random.IntN(len(text))] = "0123456789 T+-.Z"[random.IntN(16)]
		}
		if v := Value(text); looksCanonical(v) {
			passed++
			if parsed, err := timestamp.Parse(v, Format{}); err == nil && parsed != v {
				t.Fatalf("%q passes, but its canonical spelling is %q", v, parsed)
			}
		}
	}
	if passed < 1000 {
		t.Errorf("only %d timestamps passed", passed)
	}
}
