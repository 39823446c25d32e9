package eim

import (
	"context"
	"slices"

	"eim/internal/batch"
	"eim/internal/feed"
	"eim/internal/model"
	"eim/internal/remote"
	"eim/internal/schema"
	"eim/internal/store/connect"
	"eim/internal/task"
)

// ownTables lists the tables that eim keeps beside those of the model.
func ownTables() []*model.Table {
	return slices.Concat(
		task.Tables(),
		batch.Tables,
		remote.Tables(),
		feed.Tables(),
	)
}

// InitRequest says which model a database is to hold.
type InitRequest struct {
	// Model lists model files. Without any, a new database gets the built-in CRM model, and
	// one that is set up keeps its own.
	Model []string `json:"model,omitempty" yaml:"model"`
}

// InitReport is what [Init] changed.
type InitReport = schema.Changes

// Init creates or upgrades a database's tables, and a SQLite file if there is none. It is
// safe to repeat.
func Init(ctx context.Context, location string, o Options, r InitRequest) (InitReport, error) {
	sources, err := readModelFiles(ctx, r.Model)
	if err != nil {
		return InitReport{}, err
	}
	if len(sources) > 0 {
		// A mistake in a file must not leave an empty database behind.
		if _, err := compileModel(sources); err != nil {
			return InitReport{}, err
		}
	}
	db, err := connect.Open(ctx, location, connect.Options{Schema: o.Schema, Create: true})
	if err != nil {
		return InitReport{}, err
	}
	defer db.Close()
	return schema.Init(ctx, db, sources, ownTables())
}

// LoadModel compiles model files without a database. Without files it returns the built-in
// CRM model.
func LoadModel(ctx context.Context, files ...string) (*Model, error) {
	sources, err := readModelFiles(ctx, files)
	if err != nil {
		return nil, err
	}
	return compileModel(sources)
}

func compileModel(user []model.Source) (*Model, error) {
	sources, err := model.Sources(user...)
	if err != nil {
		return nil, err
	}
	return model.Compile(sources...)
}

const largestModelFile = 64 << 20

func readModelFiles(ctx context.Context, names []string) (sources []model.Source, err error) {
	for _, name := range names {
		text, err := readInput(ctx, name, nil, largestModelFile)
		if err != nil {
			return nil, err
		}
		sources = append(sources, model.Source{Name: inputName(name), Text: text})
	}
	return sources, nil
}
