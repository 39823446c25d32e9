package remover

import (
	"encoding/binary"
	"slices"

	"eim/internal/engine/remover/plan"
	"eim/internal/model"
	"eim/internal/spool"
	"eim/internal/value"
)

// backlogMemory is the bytes of a backlog that stay in memory.
const backlogMemory = 32 << 20

// backlog keeps numbered lists of records until their turn, in little memory.
type backlog struct {
	spool *spool.Spool
	refs  []spool.Ref
	// kinds holds each pair of table and key once.
	kinds  []plan.Record
	buffer []byte
}

func newBacklog() *backlog { return &backlog{spool: spool.New(backlogMemory)} }

func (b *backlog) count() int { return len(b.refs) }

func (b *backlog) close() { _ = b.spool.Close() } // Only scratch data is at stake.

// A record is stored as its kind, its digest and its id.
const kindBytes, digestBytes = 2, 8

func (b *backlog) add(records ...plan.Record) error {
	b.buffer = b.buffer[:0]
	for _, r := range records {
		b.buffer = binary.LittleEndian.AppendUint16(b.buffer, b.kind(r.Table, r.Key))
		b.buffer = value.AppendRow(binary.LittleEndian.AppendUint64(b.buffer, r.Digest), r.ID)
	}
	ref, err := b.spool.Append(value.Row{value.Value(b.buffer)})
	b.refs = append(b.refs, ref)
	return err
}

func (b *backlog) kind(t *model.Table, key []*model.Column) uint16 {
	at := slices.IndexFunc(b.kinds, func(kind plan.Record) bool { return kind.Table == t && slices.Equal(kind.Key, key) })
	if at < 0 {
		at, b.kinds = len(b.kinds), append(b.kinds, plan.Record{Table: t, Key: key})
	}
	return uint16(at)
}

func (b *backlog) records(n int32) (records []plan.Record, err error) {
	var stored [1]value.Value
	err = b.spool.Read(b.refs[n], stored[:])
	for data := string(stored[0]); data != "" && err == nil; {
		r := b.kinds[binary.LittleEndian.Uint16([]byte(data[:kindBytes]))]
		r.Digest, r.ID = binary.LittleEndian.Uint64([]byte(data[kindBytes:][:digestBytes])), make(value.Row, len(r.Table.ID))
		data, err = value.DecodeRow(data[kindBytes+digestBytes:], r.ID)
		records = append(records, r)
	}
	return records, err
}
