package value

import (
	"reflect"
	"sync"
)

// Arena lends slices, and takes them all back at once for the next piece of work, which then
// runs in memory that the processor has at hand. It suits pieces that ask for much the same
// slices in the same order. A nil Arena leaves them to the collector.
type Arena struct {
	loans map[reflect.Type]interface{ reset() }
}

// loans are an arena's slices of one type, of which the first few are lent.
type loans[T any] struct {
	slices [][]T
	lent   int
}

func (l *loans[T]) reset() { l.lent = 0 }

// Make is like make, for a slice that lasts until the arena is given back.
func Make[T any](a *Arena, length int) []T {
	if a == nil || length == 0 {
		return make([]T, length)
	}
	l, known := a.loans[reflect.TypeFor[T]()].(*loans[T])
	if !known {
		l = new(loans[T])
		a.loans[reflect.TypeFor[T]()] = l
	}
	if l.lent == len(l.slices) {
		l.slices = append(l.slices, nil)
	}
	slice := &l.slices[l.lent]
	if l.lent++; len(*slice) < length {
		*slice = make([]T, length)
	} else {
		clear((*slice)[:length])
	}
	return (*slice)[:length:length]
}

// NewSlab is like the function of that name.
func (a *Arena) NewSlab(rows, width int) *Slab {
	s := NewSlab(rows, width)
	s.arena = a
	return s
}

// Arenas holds the arenas that are not in use. It is safe for concurrent use.
type Arenas struct {
	mu   sync.Mutex
	idle []*Arena
}

// Take returns an arena that has lent nothing.
func (all *Arenas) Take() *Arena {
	all.mu.Lock()
	defer all.mu.Unlock()
	last := len(all.idle) - 1
	if last < 0 {
		return &Arena{loans: map[reflect.Type]interface{ reset() }{}}
	}
	a := all.idle[last]
	all.idle = all.idle[:last]
	return a
}

// Give ends the life of every slice that an arena has lent. The values in them live on.
func (all *Arenas) Give(a *Arena) {
	for _, l := range a.loans {
		l.reset()
	}
	all.mu.Lock()
	defer all.mu.Unlock()
	all.idle = append(all.idle, a)
}
