package eim

import (
	"context"
	"fmt"

	"eim/internal/job"
)

// MergeRequest merges the groups of a file. Each row names a record by its keys, and a loser's
// IF_ROW_MERGE_ID holds the ROW_ID of its survivor's row.
type MergeRequest struct {
	// Table is an interface table, a base table or an entity name.
	Table          string `json:"table" yaml:"table"`
	Source         `yaml:",inline"`
	OutcomeOptions `yaml:",inline"`
	MergeOptions   `yaml:",inline"`
}

// MergeOptions say how rows find their records, and what a survivor takes from its losers.
type MergeOptions struct {
	// Key finds records by these columns instead of the user key.
	Key []string `json:"key,omitempty" yaml:"key"`
	// FillBlanks gives a survivor's empty columns, but for its user key, the values of its losers.
	FillBlanks bool `json:"fill_blanks,omitempty" yaml:"fill_blanks"`
}

// Merge runs one [MergeRequest] as a task.
func (db *DB) Merge(ctx context.Context, r MergeRequest, o TaskOptions) (*Report, error) {
	return db.Do(ctx, o, r)
}

func (r MergeRequest) prepare(ctx context.Context, db *DB, w *work) error {
	p, err := removal(db.model, "merge", job.Merge, r.Table, r.Key)
	if err != nil {
		return err
	}
	if p.OnlyTables != nil {
		return fmt.Errorf("%s is a child table of %s, and only main records can be merged", r.Table, p.Interface.Name)
	}
	p.FillBlanks = r.FillBlanks
	return db.prepareFile(ctx, w, p, r.Source, r.OutcomeOptions, r.MergeOptions)
}
