package model

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
)

// Index is an index that init creates.
type Index struct {
	Name    string
	Columns []*Column
	Unique  bool
	// NullsEqual makes a unique index take NULL as equal to NULL.
	NullsEqual bool
	// Sparse leaves out the rows in which the first column is NULL.
	Sparse bool
}

// longestName is the longest name that PostgreSQL keeps whole.
const longestName = 63

// AllIndexes lists the indexes of a table beside its primary key: the unique keys, and one
// for each reference that no other index starts with.
func (t *Table) AllIndexes() []Index {
	var indexes []Index
	if len(t.Key) > 0 {
		columns := slices.Clone(t.Key)
		if t.System.Conflict != nil {
			columns = append(columns, t.System.Conflict)
		}
		indexes = append(indexes, Index{Name: shorten(t.Name + "_U1"), Columns: columns, Unique: true, NullsEqual: true})
	}
	add := func(columns []*Column, unique bool, suffix string) {
		name := shorten(t.Name + "_" + strings.Join(Names(columns), "_") + suffix)
		indexes = append(indexes, Index{Name: name, Columns: columns, Unique: unique, Sparse: !columns[0].Required})
	}
	for _, columns := range t.Unique {
		add(columns, true, "_UQ")
	}
	for _, columns := range t.Indexes {
		add(columns, false, "_IX")
	}
	for _, r := range t.References {
		if !slices.ContainsFunc(indexes, func(i Index) bool { return i.Columns[0] == r.Columns[0] }) {
			add(r.Columns, false, "_IX")
		}
	}
	return indexes
}

// shorten keeps a derived name within longestName bytes, and apart from others.
func shorten(name string) string {
	if len(name) <= longestName {
		return name
	}
	suffix := fmt.Sprintf("_%08X", crc32.ChecksumIEEE([]byte(name)))
	return strings.ToValidUTF8(name[:longestName-len(suffix)], "") + suffix
}
