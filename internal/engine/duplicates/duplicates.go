// Package duplicates proposes groups of records to merge. It reads the records twice: all of
// them to keep a hash of the compared values, and then those that share one.
package duplicates

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"

	"eim/internal/engine/exporter"
	"eim/internal/model"
	"eim/internal/spool"
	"eim/internal/value"
)

// Search says which records to compare, and by what.
type Search struct {
	Interface *model.Interface
	// By lists the fields that must all be alike. For a child's field, the primary child counts.
	By []*model.Field
}

// Fields lists what each record of a group holds: its user key, and then the rest of By.
func (s Search) Fields() []*model.Field {
	fields := exporter.FieldsOf(s.Interface.Target, func(c *model.Column) bool { return c.InKey() || c == c.Table.System.Conflict })
	fields = slices.DeleteFunc(fields, func(f *model.Field) bool { return f.Role == model.RoleID })
	var distinct []*model.Field
	for _, f := range slices.Concat(fields, s.By) {
		if !slices.Contains(distinct, f) {
			distinct = append(distinct, f)
		}
	}
	// What only tells equal keys apart is of least interest to a reader.
	last := func(f *model.Field) int {
		if f.Role == model.RoleConflict {
			return 1
		}
		return 0
	}
	slices.SortStableFunc(distinct, func(a, b *model.Field) int { return last(a) - last(b) })
	return distinct
}

// Record is one member of a group.
type Record struct {
	ID value.Value
	// Values are those of Search.Fields.
	Values  value.Row
	created value.Value
}

// candidate is a record that has all the compared values.
type candidate struct {
	hash xxh3.Uint128
	// id is its place in the spool, and so ascends with the ids.
	id spool.Ref
}

const (
	idMemory   = 32 << 20
	readAtOnce = 20_000
)

// Find passes on each group, with its oldest record first, and returns the number of records
// that it looked at.
func Find(ctx context.Context, from exporter.Source, m *model.Model, s Search, each func([]Record) error) (int, error) {
	if len(s.Interface.Target.Table.Key) == 0 {
		return 0, fmt.Errorf("%s has no user key, by which a merge could name its records", s.Interface.Target.Table.Name)
	}
	ids := spool.New(idMemory)
	defer ids.Close()
	var candidates []candidate
	var folded []byte
	summary, err := exporter.Read(ctx, from, m, exporter.Request{Interface: s.Interface, Fields: s.By, OneRow: true}, func(id, row value.Row) error {
		folded = folded[:0]
		for i, f := range s.By {
			text := row[i].String()
			if f.Type.Kind == value.KindText {
				text = fold(text)
			}
			if text == "" {
				return nil
			}
			folded = value.AppendRow(folded, value.Row{value.Value(text)})
		}
		place, err := ids.Append(id)
		candidates = append(candidates, candidate{xxh3.Hash128(folded), place})
		return err
	})
	for groups := alike(candidates); err == nil && len(groups) > 0; {
		count := 0
		for records := 0; count < len(groups) && records < readAtOnce; count++ {
			records += len(groups[count])
		}
		err, groups = s.describe(ctx, from, m, ids, groups[:count], each), groups[count:]
	}
	return summary.Records, err
}

// alike lists the candidates that share a hash, in the order of their ids.
func alike(candidates []candidate) (groups [][]candidate) {
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.hash.Hi, b.hash.Hi), cmp.Compare(a.hash.Lo, b.hash.Lo), cmp.Compare(a.id, b.id))
	})
	for len(candidates) > 0 {
		size := 1
		for size < len(candidates) && candidates[size].hash == candidates[0].hash {
			size++
		}
		if size > 1 {
			groups = append(groups, candidates[:size])
		}
		candidates = candidates[size:]
	}
	slices.SortFunc(groups, func(a, b []candidate) int { return cmp.Compare(a[0].id, b[0].id) })
	return groups
}

// describe reads the records of some groups.
func (s Search) describe(ctx context.Context, from exporter.Source, m *model.Model, ids *spool.Spool, groups [][]candidate, each func([]Record) error) error {
	target, members := s.Interface.Target.Table, slices.Concat(groups...)
	r := exporter.Request{Interface: s.Interface, Fields: s.Fields(), OneRow: true, IDs: value.Rows(len(members), len(target.ID))}
	if target.System.Created != nil {
		r.Extra = []*model.Column{target.System.Created}
	}
	places, records := make(map[string]int, len(members)), make([]Record, len(members))
	for i, member := range members {
		if err := ids.Read(member.id, r.IDs[i]); err != nil {
			return err
		}
		places[value.Key(r.IDs[i])] = i
	}
	_, err := exporter.Read(ctx, from, m, r, func(id, row value.Row) error {
		records[places[value.Key(id)]] = Record{value.Join(id), slices.Clone(row[:len(r.Fields)]), value.Join(row[len(r.Fields):])}
		return nil
	})
	for i := 0; err == nil && i < len(groups); i++ {
		group := records[:len(groups[i])]
		slices.SortStableFunc(group, func(a, b Record) int { return cmp.Compare(a.created, b.created) })
		err, records = each(group), records[len(group):]
	}
	return err
}
