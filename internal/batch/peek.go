package batch

import (
	"errors"
	"io"
	"slices"

	"eim/internal/model"
	"eim/internal/tabular"
)

// Sample is the start of a file.
type Sample struct {
	Header []string
	// Cells has, for each header, the first few texts under it that differ.
	Cells [][]string
}

const (
	sampledRows  = 200
	sampledCells = 3
)

// Peek reads the start of a file that may be meant for any of these interface tables.
func Peek(ifaces []*model.Interface, name string, in io.Reader, o FileOptions) (Sample, error) {
	r, err := o.parse()
	if err != nil {
		return Sample{}, err
	}
	var tests []func(string) bool
	for _, iface := range ifaces {
		tests = append(tests, newMatcher(iface, r).known())
	}
	reader, err := tabular.Open(name, in, r.readOptions(func(header string) bool {
		return slices.ContainsFunc(tests, func(known func(string) bool) bool { return known(header) })
	}))
	if err != nil {
		return Sample{}, err
	}
	defer reader.Close()
	s := Sample{Header: reader.Header(), Cells: make([][]string, len(reader.Header()))}
	for range sampledRows {
		record, err := reader.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return s, err
		}
		for i, cell := range record.Cells[:min(len(record.Cells), len(s.Cells))] {
			if cell.Given() && len(s.Cells[i]) < sampledCells && !slices.Contains(s.Cells[i], cell.String()) {
				s.Cells[i] = append(s.Cells[i], cell.String())
			}
		}
	}
	return s, nil
}
