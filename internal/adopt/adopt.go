// Package adopt writes the model of an application's database. It reads the catalogue and a
// bounded sample of the rows, and changes nothing.
//
// The result is a model file like any other, with comments that say why each choice was made.
// A table that eim cannot work on is left out and named, and the rest do without it.
package adopt

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
)

// Key is a user key that the user chose for a table.
type Key struct {
	Table   string
	Columns []string
}

// ParseKey reads TABLE=COLUMN,COLUMN.
func ParseKey(text string) (Key, error) {
	name, list, _ := strings.Cut(text, "=")
	key := Key{Table: strings.TrimSpace(name)}
	for column := range strings.SplitSeq(list, ",") {
		key.Columns = append(key.Columns, strings.TrimSpace(column))
	}
	if key.Table == "" || slices.Contains(key.Columns, "") {
		return Key{}, fmt.Errorf("write the key %q as TABLE=COLUMN or TABLE=COLUMN,COLUMN", text)
	}
	return key, nil
}

// Result is the model of a database, and what its owner should know of it.
type Result struct {
	// Source is the model file, and Model what it compiles to.
	Source  model.Source `json:"-"`
	Model   *model.Model `json:"-"`
	Tables  []Table      `json:"tables"`
	Skipped []Skipped    `json:"skipped"`
	// Saved names the copy of the model file that this one replaced.
	Saved string `json:"saved,omitempty"`
}

// Table is an adopted table.
type Table struct {
	Name string `json:"name"`
	// Key lists the columns by which rows are matched.
	Key []string `json:"key"`
	// Surrogate is set when Key is a mere id, for want of a business key.
	Surrogate bool `json:"surrogate"`
	// Suggestions lists sets of columns that are unique in the data, and so could be the key.
	Suggestions [][]string `json:"suggestions,omitempty"`
	Warnings    []string   `json:"warnings,omitempty"`
}

// Skipped is a table that is left out of the model.
type Skipped struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// sourceName stands for the file in messages, until the user has given it a name.
const sourceName = "adopted.yaml"

// Read makes the model of a database. It leaves out the tables that eim itself added.
func Read(ctx context.Context, db store.DB, keys []Key) (*Result, error) {
	var tables []*table
	err := store.In(ctx, db, store.Snapshot, func(tx store.Tx) (err error) {
		if tables, err = readTables(ctx, tx); err != nil {
			return err
		}
		if err := giveKeys(tables, keys); err != nil {
			return err
		}
		stored, err := schema.Stored(ctx, tx)
		if err != nil {
			return err
		}
		keepKeys(tables, stored)
		for _, t := range tables {
			if t.Obstacle != "" {
				continue
			}
			if err := t.identify(ctx, tx); err != nil {
				return fmt.Errorf("%s: %w", t, err)
			}
		}
		return noteConstraints(ctx, tx, tables)
	})
	if err != nil {
		return nil, err
	}
	return compile(tables)
}

// readTables returns the tables of the chosen schema, and those that they refer to.
func readTables(ctx context.Context, tx store.Tx) ([]*table, error) {
	definitions, err := tx.Definitions(ctx)
	if err != nil {
		return nil, err
	}
	foreignKeys, err := tx.ForeignKeys(ctx)
	if err != nil {
		return nil, err
	}
	own, err := schema.Created(ctx, tx)
	if err != nil {
		return nil, err
	}
	var tables []*table
	byName := map[store.TableName]*table{}
	for _, d := range definitions {
		if !isOwn(d, append(own, store.CapturePrefix)) {
			byName[d.TableName] = newTable(d)
			tables = append(tables, byName[d.TableName])
		}
	}
	for _, key := range foreignKeys {
		if t := byName[key.From]; t != nil && t.Obstacle == "" {
			t.addReference(key, byName[key.Target])
		}
	}
	for _, t := range tables {
		if !t.Aside {
			t.drawInTargets()
		}
	}
	tables = slices.DeleteFunc(tables, func(t *table) bool { return t.Aside })
	return tables, readTriggers(ctx, tx, tables)
}

func noteConstraints(ctx context.Context, tx store.Tx, tables []*table) error {
	var usable []*model.Table
	for _, t := range tables {
		if t.usable() {
			usable = append(usable, t.Table())
		}
	}
	constraints, err := schema.Constraints(ctx, tx, usable)
	for _, t := range tables {
		t.constraints = constraints[t.String()]
	}
	return err
}

// isOwn knows the tables that eim keeps in other schemas by their looks.
func isOwn(d *store.Definition, created []string) bool {
	if d.Schema == "" {
		return slices.ContainsFunc(created, func(name string) bool { return strings.EqualFold(name, d.Name) })
	}
	return strings.HasPrefix(d.Name, "eim__") ||
		strings.HasPrefix(d.Name, "eim_") && len(d.Columns) > 0 && d.Columns[0].Name == "if_row_batch_num"
}

// compile writes the file, and again without any table that the model cannot hold.
func compile(tables []*table) (*Result, error) {
	for {
		if !slices.ContainsFunc(tables, (*table).usable) {
			return nil, nothingToAdopt(tables)
		}
		text, tableAt := write(tables)
		source := model.Source{Name: sourceName, Text: text}
		m, err := model.Compile(source)
		if err == nil {
			return summarise(tables, source, m), nil
		}
		mistake, ok := errors.AsType[*model.Error](err)
		if !ok || tableAt[mistake.Line] == nil {
			return nil, err
		}
		tableAt[mistake.Line].Obstacle = mistake.Problem
	}
}

func nothingToAdopt(tables []*table) error {
	if len(tables) == 0 {
		return errors.New("the database has no tables to adopt; check --db and --schema")
	}
	message := "no table can be adopted:"
	for _, t := range tables {
		message += fmt.Sprintf("\n  %s: %s", t, t.Obstacle)
	}
	return errors.New(message)
}

func summarise(tables []*table, source model.Source, m *model.Model) *Result {
	result := &Result{Source: source, Model: m, Skipped: []Skipped{}}
	undeclared := m.Undeclared()
	for _, t := range tables {
		if !t.usable() {
			result.Skipped = append(result.Skipped, Skipped{t.String(), t.Obstacle})
			continue
		}
		adopted := Table{
			Name: t.String(), Key: model.Names(m.Table(t.String()).Key), Surrogate: t.surrogate(),
			Suggestions: t.suggestions, Warnings: t.allWarnings(),
		}
		for _, c := range m.Table(adopted.Name).Columns {
			if target := undeclared[c]; target != nil {
				adopted.Warnings = append(adopted.Warnings, fmt.Sprintf(
					"%s seems to refer to %s, but has no foreign key; if so, give it `ref: %[2]s`, or deletes and merges will pass it over", c.Name, target.Name))
			}
		}
		for _, i := range m.Interfaces {
			if i.Pair && i.Target.Table.Name == adopted.Name {
				adopted.Warnings = append(adopted.Warnings,
					fmt.Sprintf("it and %s require each other; %s loads a new record of both at once", i.Children[0].Table.Name, i.Name))
			}
		}
		result.Tables = append(result.Tables, adopted)
	}
	return result
}
