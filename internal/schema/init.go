package schema

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// Changes is what Init did. Columns and Indexes leave out those of new tables.
type Changes struct {
	// New is set when the database had not been set up before.
	New bool `json:"new"`
	// Model is set when the stored model was replaced by another.
	Model      bool     `json:"model"`
	Tables     []string `json:"tables,omitempty"`
	Columns    []string `json:"columns,omitempty"`
	Lengthened []string `json:"lengthened,omitempty"`
	Indexes    []string `json:"indexes,omitempty"`
	SeedRows   int      `json:"seed_rows"`
	// Dropped lists the indexes, and the empty interface tables and columns, that left the model.
	Dropped []string `json:"dropped,omitempty"`
}

// None reports whether the database was up to date already.
func (c Changes) None() bool { return reflect.ValueOf(c).IsZero() }

// Init makes the database hold the model of the user's files, and eim's own tables. Without
// files it keeps those that are stored. It does all of its work or none.
func Init(ctx context.Context, db store.DB, user []model.Source, own []*model.Table) (Changes, error) {
	var u upgrade
	err := exclusively(ctx, db, func(tx store.Tx) error {
		u.tx = tx
		return u.run(ctx, user, own)
	})
	if err != nil {
		return Changes{}, err
	}
	return u.changes, nil
}

func exclusively(ctx context.Context, db store.DB, work func(store.Tx) error) error {
	held, err := db.Lock(ctx, store.Locks{Write: []string{Settings.Name}}, nil)
	if err != nil {
		return err
	}
	defer held.Release()
	return store.In(ctx, held, store.Write, work)
}

// upgrade is one run of Init.
type upgrade struct {
	tx store.Tx
	state
	// old is the stored model, which is empty in a new database.
	old, model *model.Model
	oldTables  []*model.Table
	changes    Changes
}

func (u *upgrade) run(ctx context.Context, user []model.Source, own []*model.Table) error {
	if err := u.readModels(ctx, user); err != nil {
		return err
	}
	if err := compatible(u.old, u.model); err != nil {
		return err
	}
	if err := u.exec(ctx, "create the schema", u.tx.Dialect().CreateSchema()...); err != nil {
		return err
	}
	if err := u.retire(ctx); err != nil {
		return err
	}
	if err := u.build(ctx, own); err != nil {
		return err
	}
	found, err := Check(ctx, u.tx, u.model.Tables)
	if err == nil && len(user) > 0 {
		err = u.noteConstraints(ctx, found)
	}
	if err != nil {
		return err
	}
	if err := u.seed(ctx); err != nil || u.changes.None() {
		return err
	}
	if u.changes.New {
		if err := u.tx.Insert(ctx, Settings.Columns, []value.Row{{IDPrefix, newIDPrefix()}, {NextID, "1"}}); err != nil {
			return err
		}
	}
	return u.write(ctx, u.tx)
}

func (u *upgrade) readModels(ctx context.Context, user []model.Source) error {
	// A query of a missing table would end the transaction on PostgreSQL.
	found, err := u.tx.Tables(ctx, []*model.Table{Settings})
	if err != nil {
		return err
	}
	u.old, u.changes.New = &model.Model{}, len(found) == 0
	if !u.changes.New {
		if u.state, err = readState(ctx, u.tx); errors.Is(err, ErrNotInitialised) {
			return notOurs(Settings)
		} else if err != nil {
			return err
		}
		if u.old, err = u.compile(); err != nil {
			return fmt.Errorf("cannot read the stored model: %w", err)
		}
	}
	u.oldTables = managed(u.old)
	files, err := filesFor(user, u.files)
	if err != nil {
		return err
	}
	if reflect.DeepEqual(files, u.files) {
		u.model = u.old
		return nil
	}
	u.files, u.changes.Model = files, !u.changes.New
	u.model, err = u.compile()
	return err
}

// filesFor returns the user's files, or else those stored, after the built-in ones they need.
func filesFor(user []model.Source, stored []storedFile) ([]storedFile, error) {
	if len(user) == 0 {
		user = userFiles(stored)
	}
	sources, err := model.Sources(user...)
	files := make([]storedFile, len(sources))
	for i, source := range sources {
		files[i] = storedFile{Name: source.Name, Text: source.Text, User: i >= len(sources)-len(user)}
	}
	return files, err
}

// build creates or completes every table that is not the application's.
func (u *upgrade) build(ctx context.Context, own []*model.Table) error {
	own = slices.DeleteFunc(slices.Clone(own), func(t *model.Table) bool { return t == Settings })
	tables := slices.Concat([]*model.Table{Settings}, own, managed(u.model))
	found, err := u.tx.Tables(ctx, tables)
	if err != nil {
		return err
	}
	for i, t := range tables {
		ours := slices.ContainsFunc(u.created, func(c createdTable) bool { return strings.EqualFold(c.Name, t.Name) })
		switch info := found[t]; {
		case named(tables[:i], t.Name) != nil:
			err = fmt.Errorf("eim needs the name %s for a table of its own; rename that table in the model", t.Name)
		case info == nil:
			err = u.create(ctx, t)
		case ours:
			err = u.complete(ctx, t, info)
		default:
			err = notOurs(t)
		}
		if err != nil {
			return err
		}
		if !ours {
			u.created = append(u.created, createdTable{Name: t.Name, Base: slices.Contains(u.model.Tables, t)})
		}
	}
	return nil
}

func notOurs(t *model.Table) error {
	return fmt.Errorf("the database has a table %s that eim did not create; rename it, use another database or schema, or run `eim adopt` to work on existing tables", t.Name)
}

func (u *upgrade) create(ctx context.Context, t *model.Table) error {
	d := u.tx.Dialect()
	statements := []string{d.CreateTable(t)}
	for _, index := range t.AllIndexes() {
		statements = append(statements, d.CreateIndex(index))
	}
	u.changes.Tables = append(u.changes.Tables, t.Name)
	return u.exec(ctx, "create the table "+t.Name, statements...)
}

func (u *upgrade) complete(ctx context.Context, t *model.Table, info *store.TableInfo) error {
	for _, c := range t.Columns {
		if err := u.completeColumn(ctx, c, columnInfo(info, c) != nil); err != nil {
			return err
		}
	}
	for _, index := range t.AllIndexes() {
		if slices.ContainsFunc(info.Indexes, func(name string) bool { return strings.EqualFold(name, index.Name) }) {
			continue
		}
		if err := u.addIndex(ctx, index); err != nil {
			return err
		}
		u.changes.Indexes = append(u.changes.Indexes, index.Name)
	}
	return nil
}

func (u *upgrade) addIndex(ctx context.Context, index model.Index) error {
	purpose := "create the index " + index.Name
	if index.Unique {
		purpose = fmt.Sprintf("make %s unique in %s", strings.Join(model.Names(index.Columns), ", "), index.Columns[0].Table.Name)
	}
	return u.exec(ctx, purpose, u.tx.Dialect().CreateIndex(index))
}

func (u *upgrade) completeColumn(ctx context.Context, c *model.Column, exists bool) error {
	d := u.tx.Dialect()
	if exists {
		if was := counterpart(u.oldTables, c); was == nil || !longer(was.Type, c.Type) {
			return nil
		}
		u.changes.Lengthened = append(u.changes.Lengthened, c.String())
		return u.exec(ctx, "lengthen "+c.String(), d.Lengthen(c)...)
	}
	if c.Required && !c.Default.Given() && !c.Filled {
		if filled, err := u.holds(ctx, c.Table, ""); err != nil {
			return err
		} else if filled {
			return fmt.Errorf("the new column %s is required, but the table has rows; give it a default in the model, or make it optional", c)
		}
	}
	u.changes.Columns = append(u.changes.Columns, c.String())
	return u.exec(ctx, "add the column "+c.String(), d.AddColumn(c))
}

func (u *upgrade) exec(ctx context.Context, purpose string, statements ...string) error {
	for _, sql := range statements {
		if _, err := u.tx.Exec(ctx, sql); err != nil {
			return fmt.Errorf("cannot %s: %w", purpose, err)
		}
	}
	return nil
}

// holds reports whether any row of a table meets a condition, which may be empty.
func (u *upgrade) holds(ctx context.Context, t *model.Table, where string) (found bool, err error) {
	err = u.tx.Select(ctx, store.Select{Table: t, Computed: []string{"1"}, Where: where, Limit: 1}, func(value.Row) error {
		found = true
		return nil
	})
	return found, err
}

// newIDPrefix starts with a letter, so that no spreadsheet takes an id for a number or a date.
func newIDPrefix() value.Value {
	const cube = 36 * 36 * 36
	return value.Value(strings.ToUpper(strconv.FormatInt(10*cube+rand.Int64N(26*cube), 36)))
}
