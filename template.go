package eim

import (
	"context"

	"eim/internal/batch"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/tabular"
)

// TemplateRequest asks for an empty file to fill in.
type TemplateRequest struct {
	Table       string `json:"table" yaml:"table"`
	Destination `yaml:",inline"`
}

// Template writes a file with an interface table's columns, and returns their names. In a
// workbook, required columns are marked and picklists are drop-downs.
func (db *DB) Template(ctx context.Context, r TemplateRequest) ([]string, error) {
	options, err := r.writeOptions()
	if err != nil {
		return nil, err
	}
	options.Template = true
	iface, err := db.model.Interface(r.Table)
	if err != nil {
		return nil, err
	}
	var columns []tabular.Column
	err = db.read(ctx, func(tx store.Tx) error {
		columns, err = batch.TemplateColumns(ctx, tx, db.model, iface)
		return err
	})
	if err != nil {
		return nil, err
	}
	out, err := db.createOutput(ctx, r.Output, r.Writer)
	if err != nil {
		return nil, err
	}
	defer out.Discard()
	file, err := tabular.NewWriter(r.Output, out, columns, options)
	if err == nil {
		err = file.Close()
	}
	if err != nil {
		return nil, err
	}
	return model.FieldNames(iface.Fields), out.Commit()
}
