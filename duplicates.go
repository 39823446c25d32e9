package eim

import (
	"context"
	"fmt"
	"io"

	"eim/internal/engine/duplicates"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/tabular"
	"eim/internal/value"
)

// DuplicatesRequest looks for records that may be the same.
type DuplicatesRequest struct {
	// Table is an interface table, a base table or an entity name.
	Table string `json:"table" yaml:"table"`
	// By lists the columns that must all be alike, ignoring case, spacing, punctuation and
	// accents. A record in which one is blank joins no group.
	By []string `json:"by" yaml:"by"`
	// File, if set, receives every group in the form that a merge takes. With a Writer it only
	// shows the format.
	File   string    `json:"file,omitempty" yaml:"file"`
	Writer io.Writer `json:"-" yaml:"-"`
	// Limit is the number of groups to return. The counts and the file cover all.
	Limit int `json:"limit,omitempty" yaml:"limit"`
}

// Duplicates is a proposal for a merge.
type Duplicates struct {
	Table string `json:"table"`
	// Records counts those that were compared, and Losers those that the merge would remove.
	Records int `json:"records"`
	Groups  int `json:"groups"`
	Losers  int `json:"losers"`
	// Columns names each record's values: its user key, and the columns compared.
	Columns []string `json:"columns"`
	// First holds the first groups. Each starts with its survivor, the oldest record.
	First [][]DuplicateRecord `json:"first"`
}

// DuplicateRecord is one record of a group.
type DuplicateRecord struct {
	ID     string   `json:"id"`
	Values []string `json:"values"`
}

// Duplicates proposes groups of records to merge. It changes nothing.
func (db *DB) Duplicates(ctx context.Context, r DuplicatesRequest) (*Duplicates, error) {
	if len(r.By) == 0 {
		return nil, badOption("--by must name the columns to compare")
	}
	iface, err := db.model.Interface(r.Table)
	if err != nil {
		return nil, err
	}
	search := duplicates.Search{Interface: iface}
	if search.By, err = iface.FieldsNamed(r.By); err != nil {
		return nil, fmt.Errorf("--by: %w", err)
	}
	if r.File == "" && r.Writer == nil {
		r.Writer = io.Discard
	}
	out, err := db.createOutput(ctx, r.File, r.Writer)
	if err != nil {
		return nil, err
	}
	defer out.Discard()
	file, err := newMergeFile(r.File, out, search)
	if err != nil {
		return nil, err
	}
	found := &Duplicates{Table: iface.Name, Columns: model.FieldNames(search.Fields()), First: [][]DuplicateRecord{}}
	err = db.read(ctx, func(tx store.Tx) (err error) {
		found.Records, err = duplicates.Find(ctx, tx, db.model, search, func(group []duplicates.Record) error {
			found.add(group, r.Limit)
			return file.add(group)
		})
		return err
	})
	if err == nil {
		err = file.Close()
	}
	if err != nil {
		return nil, err
	}
	return found, out.Commit()
}

func (d *Duplicates) add(group []duplicates.Record, limit int) {
	d.Groups, d.Losers = d.Groups+1, d.Losers+len(group)-1
	if len(d.First) >= limit {
		return
	}
	records := make([]DuplicateRecord, len(group))
	for i, record := range group {
		records[i].ID = record.ID.String()
		for _, v := range record.Values {
			records[i].Values = append(records[i].Values, v.String())
		}
	}
	d.First = append(d.First, records)
}

// mergeFile numbers records, and points each loser at the number of its survivor.
type mergeFile struct {
	tabular.Writer
	rows int
}

func newMergeFile(name string, out io.Writer, search duplicates.Search) (*mergeFile, error) {
	staging := search.Interface.Staging
	columns := []tabular.Column{{Name: staging.RowID.Name}, {Name: staging.MergeID.Name}}
	for _, f := range search.Fields() {
		columns = append(columns, tabular.Column{Name: f.Name, Type: f.Type})
	}
	w, err := tabular.NewWriter(name, out, columns, tabular.WriteOptions{})
	return &mergeFile{Writer: w}, err
}

func (f *mergeFile) add(group []duplicates.Record) error {
	survivor := value.Null
	for i, record := range group {
		f.rows++
		number := value.Int(f.rows)
		if err := f.Write(append(value.Row{number, survivor}, record.Values...)); err != nil {
			return err
		}
		if i == 0 {
			survivor = number
		}
	}
	return nil
}
