package remover

import "testing"

// SetChunkUnits makes plans of this many units until the test ends.
func SetChunkUnits(t *testing.T, units int) {
	before := chunkUnits
	chunkUnits = units
	t.Cleanup(func() { chunkUnits = before })
}
