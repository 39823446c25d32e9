package feed

import (
	"iter"
	"net/url"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"eim/internal/engine/lookup"
	"eim/internal/model"
	"eim/internal/value"
)

// key spells an id, or another key, as one line of ASCII: its parts escaped as in a URL's path,
// with commas between.
type key string

func keyOf(columns []*model.Column, row value.Row) key {
	k := url.PathEscape(string(lookup.Canonical(columns[0], row[0])))
	for i := 1; i < len(columns); i++ {
		k += "," + url.PathEscape(string(lookup.Canonical(columns[i], row[i])))
	}
	return key(k)
}

func (k key) row() (row value.Row) {
	for part := range strings.SplitSeq(string(k), ",") {
		row = append(row, unescape(part))
	}
	return row
}

// rowID is the id as files show it. One of several parts stays escaped, so that it stays distinct.
func (k key) rowID() value.Value {
	if strings.Contains(string(k), ",") || !strings.Contains(string(k), "%") {
		return value.Value(k)
	}
	return unescape(string(k))
}

func unescape(part string) value.Value {
	text, _ := url.PathUnescape(part) // keyOf wrote it.
	return value.Value(text)
}

// page is a list of keys, each followed by a line break.
type page []byte

func (p page) with(k key) page { return append(append(p, k...), '\n') }

func (p page) keys() iter.Seq[key] {
	return func(yield func(key) bool) {
		for line := range strings.Lines(string(p)) {
			if !yield(key(line[:len(line)-1])) {
				return
			}
		}
	}
}

func (p page) distinct() []key { return slices.Compact(slices.Sorted(p.keys())) }

// without lists the keys of p that other lacks.
func (p page) without(other page) []key {
	if len(p) == 0 {
		return nil
	}
	others := other.distinct()
	return slices.DeleteFunc(p.distinct(), func(k key) bool {
		_, found := slices.BinarySearch(others, k)
		return found
	})
}

func rowsOf(keys []key) []value.Row {
	rows := make([]value.Row, len(keys))
	for i, k := range keys {
		rows[i] = k.row()
	}
	return rows
}

// pageCount is part of the stored format, as is the hash that picks a key's page.
const pageCount = 4096

func (k key) page() int { return int(xxh3.HashString(string(k)) % pageCount) }

// keySet holds millions of keys in little more than their own bytes. It has only the pages in use.
type keySet map[int]page

func (s keySet) add(k key) {
	// Spelt so, it searches the map once.
	n := k.page()
	s[n] = append(s[n], k+"\n"...)
}

// note is add for a key that may come many times. A full page drops its repeats before it grows.
func (s keySet) note(k key) {
	const worthSorting = 8 << 10
	n := k.page()
	if p := s[n]; len(p) > worthSorting && len(p)+len(k) >= cap(p) {
		s[n] = p[:0]
		for _, kept := range p.distinct() {
			s[n] = s[n].with(kept)
		}
		s[n] = slices.Grow(s[n], len(s[n]))
	}
	s.add(k)
}

// groupKeys is how many keys are worked on at a time.
const groupKeys = 20_000

// groups yields the distinct keys, some whole pages at a time, with the numbers of those pages.
func (s keySet) groups() iter.Seq2[[]int, []key] {
	return func(yield func([]int, []key) bool) {
		var numbers []int
		var keys []key
		for n := range pageCount {
			if len(s[n]) > 0 {
				numbers, keys = append(numbers, n), append(keys, s[n].distinct()...)
			}
			if len(keys) >= groupKeys || n == pageCount-1 && len(keys) > 0 {
				if !yield(numbers, keys) {
					return
				}
				numbers, keys = nil, nil
			}
		}
	}
}
