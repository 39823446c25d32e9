package importer

import (
	"encoding/binary"

	"eim/internal/spool"
	"eim/internal/value"
)

// need is a row's reference to a record that the batch may hold.
type need struct {
	of  identity
	row int32
	// found is set when the record was there before the batch.
	found bool
}

// needs lists those of a batch. They wait in a spool, as each row may have several, and in a
// reload none of them matters.
type needs struct {
	spool *spool.Spool
	// pending spells those that are not spooled yet.
	pending []byte
}

const (
	needsMemory = 4 << 20
	needSize    = 8 + 4
)

func (n *needs) add(one need) {
	row := uint32(one.row) << 1
	if one.found {
		row++
	}
	n.pending = binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint64(n.pending, uint64(one.of)), row)
}

func (n *needs) flush() error {
	_, err := n.spool.Append(value.Row{value.Value(n.pending)})
	n.pending = n.pending[:0]
	return err
}

// each visits those that have been flushed.
func (n *needs) each(use func(need)) error {
	stored := make(value.Row, 1)
	return n.spool.Each(stored, func(spool.Ref) {
		for data := []byte(stored[0]); len(data) > 0; data = data[needSize:] {
			row := binary.LittleEndian.Uint32(data[8:])
			use(need{identity(binary.LittleEndian.Uint64(data)), int32(row >> 1), row&1 == 1})
		}
	})
}
