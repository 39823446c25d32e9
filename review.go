package eim

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"

	"eim/internal/engine/duplicates"
	"eim/internal/engine/exporter"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// ReviewRequest asks for one page of the groups that [DB.Duplicates] proposes.
type ReviewRequest struct {
	Table string
	By    []string
	// Skip and Limit count groups, and Widest bounds the records that come with each.
	Skip, Limit, Widest int
}

// Review holds whole records, for a person to choose survivors from.
type Review struct {
	// Columns names each record's values, with the user key and the compared columns first.
	Columns []string
	Groups  []ReviewGroup
	More    bool
}

// ReviewGroup has its oldest record first. Size counts those that are left out too.
type ReviewGroup struct {
	Records []DuplicateRecord
	Size    int
}

var errPageFull = errors.New("the page is full")

// ReviewDuplicates runs a [ReviewRequest]. It changes nothing.
func (db *DB) ReviewDuplicates(ctx context.Context, r ReviewRequest) (*Review, error) {
	search, err := db.duplicateSearch(r.Table, r.By)
	if err != nil {
		return nil, err
	}
	if len(r.By) == 0 || r.Widest < 2 {
		return nil, badOption("name the columns to compare, and allow two records or more to a group")
	}
	fields := search.Fields()
	for _, f := range search.Interface.Fields {
		if f.Role != model.RoleID && f.Role != model.RolePrimary && !slices.Contains(fields, f) {
			fields = append(fields, f)
		}
	}
	review := &Review{Columns: model.FieldNames(fields)}
	err = db.read(ctx, func(tx store.Tx) error {
		var groups [][]string
		_, err := duplicates.Find(ctx, tx, db.model, search, func(group []duplicates.Record) error {
			if r.Skip--; r.Skip >= 0 {
				return nil
			}
			if review.More = len(groups) == r.Limit; review.More {
				return errPageFull
			}
			var ids []string
			for _, record := range group[:min(len(group), r.Widest)] {
				ids = append(ids, record.ID.String())
			}
			groups, review.Groups = append(groups, ids), append(review.Groups, ReviewGroup{Size: len(group)})
			return nil
		})
		if err != nil && !errors.Is(err, errPageFull) {
			return err
		}
		records, err := db.recordsByID(ctx, tx, search.Interface, fields, slices.Concat(groups...))
		for i, ids := range groups {
			for _, id := range ids {
				record := DuplicateRecord{ID: id}
				for j, v := range records[id] {
					record.Values = append(record.Values, fields[j].Type.Normal(v).String())
				}
				review.Groups[i].Records = append(review.Groups[i].Records, record)
			}
		}
		return err
	})
	return review, err
}

func (db *DB) duplicateSearch(table string, by []string) (search duplicates.Search, err error) {
	if search.Interface, err = db.model.Interface(table); err != nil {
		return search, &OptionError{err}
	}
	if target := search.Interface.Target.Table; len(target.Key) == 0 {
		return search, badOption("%s has no user key, by which a merge could name its records", target.Name)
	}
	if search.By, err = search.Interface.FieldsNamed(by); err != nil {
		return search, &OptionError{err}
	}
	return search, nil
}

// recordsByID takes ids as a DuplicateRecord spells them. Each must be there, and only once.
func (db *DB) recordsByID(ctx context.Context, tx store.Tx, iface *model.Interface, fields []*model.Field, ids []string) (map[string]value.Row, error) {
	columns, records := iface.Target.Table.ID, map[string]value.Row{}
	r := exporter.Request{Interface: iface, Fields: fields, OneRow: true, IDs: value.Rows(len(ids), len(columns))}
	for i, id := range ids {
		if _, repeated := records[id]; repeated {
			return nil, badOption("the record %q is named twice", id)
		}
		records[id] = nil
		for j, part := range strings.SplitN(id, ", ", len(columns)) {
			var err error
			if r.IDs[i][j], err = columns[j].Type.Parse(value.Value(part), value.Format{}); err != nil {
				return nil, badOption("the id %q %w", id, err)
			}
		}
	}
	if len(ids) == 0 {
		return records, nil
	}
	_, err := exporter.Read(ctx, tx, db.model, r, func(id, row value.Row) error {
		records[value.Join(id).String()] = slices.Clone(row)
		return nil
	})
	if gone := slices.IndexFunc(ids, func(id string) bool { return records[id] == nil }); err == nil && gone >= 0 {
		return nil, badOption("%s has no record with the id %q any more", iface.Name, ids[gone])
	}
	return records, err
}

// WriteMergeFile writes the file that a [MergeRequest] takes. Each group lists the ids of its
// records, with the survivor first. The name shows the format.
func (db *DB) WriteMergeFile(ctx context.Context, table string, groups [][]string, name string, out io.Writer) error {
	search, err := db.duplicateSearch(table, nil)
	if err != nil {
		return err
	}
	var values map[string]value.Row
	err = db.read(ctx, func(tx store.Tx) error {
		values, err = db.recordsByID(ctx, tx, search.Interface, search.Fields(), slices.Concat(groups...))
		return err
	})
	if err != nil {
		return err
	}
	file, err := newMergeFile(name, out, search)
	if err != nil {
		return err
	}
	for _, ids := range groups {
		records := make([]duplicates.Record, len(ids))
		for i, id := range ids {
			records[i].Values = values[id]
		}
		if err := file.add(records); err != nil {
			return err
		}
	}
	return file.Close()
}
