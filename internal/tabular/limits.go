package tabular

import (
	"errors"
	"fmt"
	"io"
)

// The limits on input. They lie well above real use, and keep a hostile file from taking all
// memory or disk.
const (
	MaxColumns = 16384
	MaxCell    = 32 << 20
	MaxLine    = 64 << 20
	// MaxUnpacked bounds what a compressed file may hold.
	MaxUnpacked = 64 << 30
	// MaxRatio bounds how many times its own size a compressed file may hold, once that is
	// more than MaxLine.
	MaxRatio = 500
	// MaxSharedStrings bounds the distinct texts of a workbook.
	MaxSharedStrings = 16 << 20
	// MaxStyles bounds the bytes of a workbook's styles, and of its other parts that are read whole.
	MaxStyles = 32 << 20
)

var (
	errManyColumns = fmt.Errorf("there are more than %d columns, which is the limit", MaxColumns)
	errLongCell    = fmt.Errorf("a cell is larger than the limit of %d MB", MaxCell>>20)
	errLongLine    = fmt.Errorf("the line is larger than the limit of %d MB", MaxLine>>20)
	errUnpacked    = fmt.Errorf("the file unpacks to more than %d times its size or %d GB, which is the limit; save it as plain CSV",
		MaxRatio, MaxUnpacked>>30)
)

// tooPacked reports whether compressed data is past the limits.
func tooPacked(packed, unpacked uint64) bool {
	return unpacked > MaxUnpacked || unpacked > MaxLine && unpacked/MaxRatio > packed
}

// meter counts the bytes read.
type meter struct {
	in   io.Reader
	size uint64
}

func (m *meter) Read(p []byte) (int, error) {
	n, err := m.in.Read(p)
	m.size += uint64(n)
	return n, err
}

// unpacker holds a gzip stream to the limits.
type unpacker struct {
	packed   *meter
	unpacked meter
}

func (u *unpacker) Read(p []byte) (int, error) {
	n, err := u.unpacked.Read(p)
	switch {
	case tooPacked(u.packed.size, u.unpacked.size):
		return 0, errUnpacked
	case err != nil && !errors.Is(err, io.EOF):
		return 0, errGzip
	}
	return n, err
}

// boundedReader holds rows to the limits in the formats that store a text once and repeat it
// by reference, where the size of the file says little about the size of its rows.
type boundedReader struct {
	Reader
	packed, unpacked uint64
}

func bounded(src *source, o ReadOptions, open func(*source, ReadOptions) (Reader, error)) (Reader, error) {
	r, err := open(src, o)
	if err != nil {
		return nil, err
	}
	return &boundedReader{Reader: r, packed: uint64(src.section.Size())}, nil
}

func (r *boundedReader) Next() (Record, error) {
	record, err := r.Reader.Next()
	var size uint64
	for _, cell := range record.Cells {
		size += uint64(len(cell)) + 1
	}
	switch r.unpacked += size; {
	case size > MaxLine:
		return Record{}, atLine(record.Line, errLongLine)
	case tooPacked(r.packed, r.unpacked):
		return Record{}, errUnpacked
	}
	return record, err
}
