package resolve

import (
	"sync"

	"eim/internal/engine/lookup"
	"eim/internal/value"
)

// Overlay holds records under keys by which the database does not find them: new keys that
// are not written yet, or old keys that no longer are. It is safe for concurrent use.
type Overlay struct {
	// Below, if set, is searched too.
	Below *Overlay

	mu   sync.RWMutex
	rows map[overlayKey][]value.Row
}

type overlayKey struct {
	index *lookup.Index
	key   string
}

// Add lets index find row by the key that keyed has.
func (o *Overlay) Add(index *lookup.Index, keyed, row value.Row) {
	o.add(overlayKey{index, value.Key(index.AppendKey(nil, keyed))}, row)
}

func (o *Overlay) add(key overlayKey, rows ...value.Row) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.rows == nil {
		o.rows = map[overlayKey][]value.Row{}
	}
	o.rows[key] = append(o.rows[key], rows...)
}

// MoveTo empties the overlay into another. Nothing else may use o meanwhile.
func (o *Overlay) MoveTo(other *Overlay) {
	for key, rows := range o.rows {
		other.add(key, rows...)
	}
	o.Clear()
}

// Clear empties the overlay. Nothing else may use it meanwhile.
func (o *Overlay) Clear() { o.rows = nil }

// empty is for the overlays that one goroutine has to itself.
func (o *Overlay) empty() bool { return o == nil || len(o.rows) == 0 && o.Below.empty() }

// addTo returns matches with the overlay's rows for a key added.
func (o *Overlay) addTo(matches []value.Row, index *lookup.Index, key value.Row) []value.Row {
	if o == nil || key == nil {
		return matches
	}
	o.mu.RLock()
	defer o.mu.RUnlock()
	if len(o.rows) > 0 {
		for _, row := range o.rows[overlayKey{index, value.Key(key)}] {
			matches = withRow(index.Table, matches, row)
		}
	}
	return o.Below.addTo(matches, index, key)
}
