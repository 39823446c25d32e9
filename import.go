package eim

import (
	"context"
	"fmt"

	"eim/internal/job"
	"eim/internal/model"
)

// ImportRequest takes a file to the base tables in one step.
type ImportRequest struct {
	// Table is an interface table, a base table or an entity name.
	Table          string `json:"table" yaml:"table"`
	Source         `yaml:",inline"`
	OutcomeOptions `yaml:",inline"`
	ImportOptions  `yaml:",inline"`
}

// ImportOptions say how rows find their records, and what they may change.
type ImportOptions struct {
	// Key finds records by these columns instead of the user key, which can then change.
	Key []string `json:"key,omitempty" yaml:"key"`
	// CreateMissing lists the tables in which a reference or picklist value that matches
	// nothing is created.
	CreateMissing []string `json:"create_missing,omitempty" yaml:"create_missing"`
	// WriteNulls lets an empty cell clear its column, as NET CHANGE = FALSE does.
	WriteNulls bool `json:"write_nulls,omitempty" yaml:"write_nulls"`
	// InsertOnly changes no record that exists, and UpdateOnly adds no main record.
	InsertOnly bool `json:"insert_only,omitempty" yaml:"insert_only"`
	UpdateOnly bool `json:"update_only,omitempty" yaml:"update_only"`
	// Language is that of the file's multilingual picklist values.
	Language string `json:"language,omitempty" yaml:"language"`
	// AttachmentDirectory holds the files that attachment rows name.
	AttachmentDirectory string `json:"attachment_directory,omitempty" yaml:"attachment_directory"`
}

// Import runs one [ImportRequest] as a task.
func (db *DB) Import(ctx context.Context, r ImportRequest, o TaskOptions) (*Report, error) {
	return db.Do(ctx, o, r)
}

func (r ImportRequest) prepare(ctx context.Context, db *DB, w *work) error {
	p, err := r.process(db.model, r.Table)
	if err != nil {
		return err
	}
	return db.prepareFile(ctx, w, p, r.Source, r.OutcomeOptions, r.ImportOptions)
}

func (o ImportOptions) process(m *model.Model, table string) (*job.Process, error) {
	if o.InsertOnly && o.UpdateOnly {
		return nil, badOption("--insert-only and --update-only exclude each other")
	}
	iface, err := m.Interface(table)
	if err != nil {
		return nil, err
	}
	p := &job.Process{
		Name: "import", Type: job.Import, Interface: iface, WriteNulls: o.WriteNulls,
		Updates: job.Permission{Denied: o.InsertOnly}, Language: o.Language, AttachmentDirectory: o.AttachmentDirectory,
	}
	if o.UpdateOnly {
		p.Inserts.Tables = map[*model.Table]bool{}
		for _, main := range iface.Main {
			p.Inserts.Tables[main.Table] = false
		}
	}
	if p.FindBy, err = iface.FieldsNamed(o.Key); err != nil {
		return nil, fmt.Errorf("--key: %w", err)
	}
	for _, name := range o.CreateMissing {
		t, err := baseTable(m, name)
		if err != nil {
			return nil, fmt.Errorf("--create-missing: %w", err)
		}
		p.CreateMissing = append(p.CreateMissing, t)
	}
	return p, nil
}

// baseTable finds a base table by its own name, or by that of its interface table or entity.
func baseTable(m *model.Model, name string) (*model.Table, error) {
	if t := m.Table(name); t != nil {
		return t, nil
	}
	iface, err := m.Interface(name)
	if err != nil {
		return nil, err
	}
	return iface.Target.Table, nil
}
