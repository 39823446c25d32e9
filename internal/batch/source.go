package batch

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"maps"
	"slices"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// A source is the list of columns that a staged row's file had. Staging.Source holds its
// name, a digest, and this table the list. Two transactions may add the same source at once,
// so each takes its own COPY and neither waits for the other.
var (
	sourceName    = &model.Column{Name: "NAME", Type: value.Type{Size: 15}}
	sourceColumns = &model.Column{Name: "COLUMN_LIST"}
	sourceTable   = model.NewTable("EIM__SOURCE", 2, sourceName, &model.Column{Name: "COPY_ID"}, sourceColumns)
)

// Tables lists the tables that this package needs init to create.
var Tables = []*model.Table{sourceTable}

// sourceNamer names the sources of rows, within one transaction. Rows differ where they are Unset.
type sourceNamer struct {
	fields []*model.Field
	// names is keyed by the bytes of given.
	names map[string]value.Value
	given []byte
}

func (s *sourceNamer) name(ctx context.Context, tx store.Tx, row value.Row) (value.Value, error) {
	s.given = s.given[:0]
	for _, v := range row {
		s.given = append(s.given, value.Flag(v != value.Unset)[0])
	}
	if name, ok := s.names[string(s.given)]; ok {
		return name, nil
	}
	columns := []string{}
	for i, f := range s.fields {
		if row[i] != value.Unset {
			columns = append(columns, f.Name)
		}
	}
	name, err := saveSource(ctx, tx, columns)
	s.names[string(s.given)] = name
	return name, err
}

func saveSource(ctx context.Context, tx store.Tx, columns []string) (value.Value, error) {
	list, err := json.Marshal(columns)
	if err != nil {
		return value.Null, err
	}
	digest := sha256.Sum256(list)
	name := value.Value(base64.RawURLEncoding.EncodeToString(digest[:9]))
	if saved, err := loadSources(ctx, tx, []value.Value{name}); err != nil || len(saved) > 0 {
		return name, err
	}
	return name, tx.Insert(ctx, sourceTable.Columns, []value.Row{{name, value.Value(rand.Text()), value.Value(list)}})
}

func loadSources(ctx context.Context, tx store.Tx, names []value.Value) (map[value.Value][]string, error) {
	q := store.Select{Table: sourceTable, Columns: []*model.Column{sourceName, sourceColumns}, By: []*model.Column{sourceName}}
	for _, name := range names {
		q.Keys = append(q.Keys, value.Row{name})
	}
	sources := map[value.Value][]string{}
	if len(names) == 0 {
		return sources, nil
	}
	err := tx.Select(ctx, q, func(row value.Row) error {
		var columns []string
		err := json.Unmarshal([]byte(row[1]), &columns)
		sources[row[0]] = columns
		return err
	})
	return sources, err
}

// sourceFields gives, for each source, whether it had each of the interface table's fields. A
// source that is not saved had none, so that its empty columns erase nothing.
func sourceFields(ctx context.Context, tx store.Tx, iface *model.Interface, fields map[value.Value][]bool) error {
	saved, err := loadSources(ctx, tx, slices.Collect(maps.Keys(fields)))
	for name := range fields {
		fields[name] = make([]bool, len(iface.Fields))
		for i, f := range iface.Fields {
			fields[name][i] = slices.Contains(saved[name], f.Name)
		}
	}
	return err
}
