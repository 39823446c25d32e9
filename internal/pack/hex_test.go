package pack_test

import (
	"encoding/hex"
	"math/rand/v2"
	"testing"

	"eim/internal/pack"
)

func TestTheSpellingOfABinaryValuePacksToItsOwnSize(t *testing.T) {
	file := make([]byte, 1<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(file)
	if size := len(pack.Compress(hex.AppendEncode(nil, file))); size > len(file)*21/20 {
		t.Errorf("%d bytes take %d", len(file), size)
	}
}
