package batch

import (
	"errors"
	"io"
	"slices"

	"eim/internal/tabular"
	"eim/internal/value"
)

// parcel is some lines of a file, on their way from the goroutine that reads them to the one
// that takes them in.
type parcel struct {
	lines []tabular.Record
	cells value.Row
}

// parcelBytes keeps a parcel within a processor's cache.
const parcelBytes = 256 << 10

// fill reads until the parcel is full, or next fails.
func (p *parcel) fill(next func() (tabular.Record, error)) error {
	p.lines, p.cells = p.lines[:0], p.cells[:0]
	for size := 0; size < parcelBytes; {
		line, err := next()
		if err != nil {
			return err
		}
		start := len(p.cells)
		p.cells = append(p.cells, line.Cells...)
		line.Cells, line.Typed = slices.Clip(p.cells[start:]), slices.Clone(line.Typed)
		p.lines = append(p.lines, line)
		for _, cell := range line.Cells {
			size += 16 + len(cell)
		}
		size += 64
	}
	return nil
}

// relay passes every line to take, which works on one parcel while the next is read.
func relay(next func() (tabular.Record, error), take func(tabular.Record) error) error {
	const parcels = 4
	full, empty, taken := make(chan *parcel, parcels), make(chan *parcel, parcels), make(chan error, 1)
	for range parcels {
		empty <- &parcel{}
	}
	go func() {
		defer close(taken)
		defer close(empty)
		for p := range full {
			for _, line := range p.lines {
				if err := take(line); err != nil {
					taken <- err
					return
				}
			}
			empty <- p
		}
	}()
	var err error
	for p := range empty {
		err = p.fill(next)
		if full <- p; err != nil {
			break
		}
	}
	close(full)
	if failure := <-taken; failure != nil || errors.Is(err, io.EOF) {
		return failure
	}
	return err
}
