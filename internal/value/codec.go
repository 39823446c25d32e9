package value

import (
	"encoding/binary"
	"errors"
	"math/bits"
)

// ErrDamaged reports bytes that AppendRow did not write.
var ErrDamaged = errors.New("stored rows are damaged")

// AppendRow appends each value as its length in a varint and its bytes. Journals hold this
// encoding, so it is part of the storage format.
func AppendRow(buf []byte, row Row) []byte {
	for _, v := range row {
		if buf = binary.AppendUvarint(buf, uint64(len(v))); v != Null {
			buf = append(buf, v...)
		}
	}
	return buf
}

// RowSize is the number of bytes that AppendRow appends.
func RowSize(row Row) (size int) {
	for _, v := range row {
		size += len(v) + (bits.Len(uint(len(v))|1)+6)/7
	}
	return size
}

// DecodeRow fills row from the start of data, without copying, and returns the rest.
func DecodeRow(data string, row Row) (string, error) {
	at := 0
	for i := range row {
		size := 0
		for shift := 0; ; shift += 7 {
			if at == len(data) || shift > 28 {
				return "", ErrDamaged
			}
			b := data[at]
			at++
			size |= int(b&0x7f) << shift
			if b < 0x80 {
				break
			}
		}
		if size > len(data)-at {
			return "", ErrDamaged
		}
		row[i] = Value(data[at : at+size])
		at += size
	}
	return data[at:], nil
}
