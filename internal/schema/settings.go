// Package schema keeps a database in step with its model: it creates and upgrades tables,
// stores the model beside them, and notices when the two have drifted apart.
package schema

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// FormatVersion is the version of all that eim stores in a database.
const FormatVersion = 1

// ErrNotInitialised reports a database that holds no model.
var ErrNotInitialised = errors.New("the database is not set up for eim; run `eim init` first")

// Settings holds one value for each name.
var Settings = model.NewTable("EIM__SETTING", 1,
	&model.Column{Name: "NAME", Type: value.Type{Size: 200}},
	&model.Column{Name: "VALUE"},
)

var errDamaged = fmt.Errorf("the settings in %s are damaged; restore that table from a backup", Settings.Name)

// The settings from which generated ids are made.
const (
	// IDPrefix tells this database's ids from those of any other.
	IDPrefix = "id_prefix"
	NextID   = "next_id"
)

const (
	formatSetting = "format"
	modelSetting  = "model"
	tablesSetting = "tables"
)

// Get returns a setting, or Null if it has none.
func Get(ctx context.Context, tx store.Tx, name string) (value.Value, error) {
	d := tx.Dialect()
	settings, err := read(ctx, tx, d.Column(Settings.ID[0])+" = "+d.Literal(value.Text(name), value.Type{}))
	return settings[name], err
}

// Set adds or replaces a setting.
func Set(ctx context.Context, tx store.Tx, name string, v value.Value) error {
	return store.Put(ctx, tx, Settings, value.Text(name), v)
}

// read returns the settings that meet a condition, or for "" all of them.
func read(ctx context.Context, tx store.Tx, where string) (map[string]value.Value, error) {
	q := store.Select{Table: Settings, Columns: Settings.Columns, Where: where}
	settings := map[string]value.Value{}
	err := tx.Select(ctx, q, func(row value.Row) error {
		settings[row[0].String()] = row[1]
		return nil
	})
	if errors.Is(err, store.ErrNoTable) {
		return nil, ErrNotInitialised
	}
	return settings, err
}

// state is what Init leaves in the settings.
type state struct {
	// files are all that the model was compiled from, so that it stays as the tables are
	// until the next Init, whichever eim reads it.
	files []storedFile
	// created lists the tables that eim created, oldest first.
	created []createdTable
	// settings holds all of them, as they were read.
	settings map[string]value.Value
}

type storedFile struct {
	Name string `json:"name"`
	Text []byte `json:"text"`
	User bool   `json:"user,omitempty"`
}

type createdTable struct {
	Name string `json:"name"`
	Base bool   `json:"base,omitempty"`
	// Kind is set for an Object.
	Kind string `json:"kind,omitempty"`
}

func readState(ctx context.Context, tx store.Tx) (state, error) {
	settings, err := read(ctx, tx, "")
	if err != nil {
		return state{}, err
	}
	if settings[formatSetting] == value.Null {
		return state{}, ErrNotInitialised
	}
	version, err := strconv.Atoi(settings[formatSetting].String())
	if version > FormatVersion {
		return state{}, fmt.Errorf("a newer eim set up this database, in format %d, and this one reads only format %d; upgrade eim", version, FormatVersion)
	}
	s := state{settings: settings}
	if errors.Join(err, json.Unmarshal([]byte(settings[modelSetting]), &s.files), json.Unmarshal([]byte(settings[tablesSetting]), &s.created)) != nil {
		return state{}, errDamaged
	}
	return s, nil
}

// readStateIfAny gives an empty state before Init.
func readStateIfAny(ctx context.Context, tx store.Tx) (state, error) {
	// A query of a missing table would end the transaction on PostgreSQL.
	found, err := tx.Tables(ctx, []*model.Table{Settings})
	if err != nil || len(found) == 0 {
		return state{}, err
	}
	return readState(ctx, tx)
}

func (s state) write(ctx context.Context, tx store.Tx) error {
	for name, setting := range map[string]any{formatSetting: FormatVersion, modelSetting: s.files, tablesSetting: s.created} {
		text, err := json.Marshal(setting)
		if err != nil {
			return err
		}
		if err := Set(ctx, tx, name, value.Value(text)); err != nil {
			return err
		}
	}
	return nil
}

func (s state) compile() (*model.Model, error) { return model.Compile(s.sources()...) }

func (s state) sources() []model.Source {
	sources := make([]model.Source, len(s.files))
	for i, f := range s.files {
		sources[i] = model.Source{Name: f.Name, Text: f.Text}
	}
	return sources
}

// Load returns the model that Init stored, which others may share. It also builds any indexes that a killed load had postponed.
func Load(ctx context.Context, db store.DB) (*model.Model, error) {
	var s state
	err := store.In(ctx, db, store.Snapshot, func(tx store.Tx) (err error) {
		s, err = readState(ctx, tx)
		return err
	})
	if err != nil {
		return nil, err
	}
	m, err := model.Shared(s.sources())
	if err != nil {
		return nil, err
	}
	if tables := postponed(s.settings, m.Tables); len(tables) > 0 {
		// A role that may only read can still do so, if more slowly.
		_ = rebuildAbandoned(ctx, db, tables)
	}
	return m, nil
}
