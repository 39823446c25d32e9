package copier

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"eim/internal/engine/exporter"
	"eim/internal/model"
	"eim/internal/value"
)

// checkKeys refuses records that the target's user key cannot tell apart. They would become
// one record there, with the children of both.
func (p *Plan) checkKeys(ctx context.Context, l *load) error {
	t := l.iface.Target.Table
	if !p.mirror.tables[t].Adopted || len(t.Key) == 0 || slices.Equal(t.Key, t.ID) || l.iface.KeyOnly {
		return nil
	}
	keys := pass{load: l, taken: without(l.fields, without(l.fields, exporter.KeyFields(l.iface.Target)))}
	seen := map[uint64]bool{}
	return p.read(ctx, keys, "", func(key value.Row) error {
		hash := value.Hash(0, key)
		if !seen[hash] {
			seen[hash] = true
			return nil
		}
		return fmt.Errorf("several records of the source's %s have %s = %q, and would become one in the target; "+
			"give its %s a key that tells them apart, or merge them first",
			p.mirror.tables[t].Name, strings.Join(model.FieldNames(keys.taken), ", "), value.Join(key).String(), t.Name)
	})
}
