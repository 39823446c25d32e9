package feed

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/suggest"
	"eim/internal/value"
)

func text(name string) *model.Column { return &model.Column{Name: name} }

func integer(name string) *model.Column {
	return &model.Column{Name: name, Type: value.Type{Kind: value.KindInteger}}
}

// Every table's key starts with the engine's name in lower case. DATA is JSON.
var (
	engineTable  = model.NewTable("EIM__FEED", 1, text("ENGINE"), text("DATA"), text("ACTIVE"), text("ERROR"))
	holdingTable = model.NewTable("EIM__FEED_CATEGORY", 2, text("ENGINE"), text("CATEGORY"), text("DATA"))
	memberTable  = model.NewTable("EIM__FEED_MEMBER", 3, text("ENGINE"), text("CATEGORY"), integer("PAGE"), text("IDS"))
	runTable     = model.NewTable("EIM__FEED_RUN", 2, text("ENGINE"), integer("RUN"), text("DATA"))
	// batchTable holds the batches of an engine's planned run, until that is committed or replaced.
	batchTable = model.NewTable("EIM__FEED_BATCH", 2, text("ENGINE"), integer("BATCH"), text("DATA"), text("IDS"))
)

// Tables lists the tables that init must create for this package.
func Tables() []*model.Table {
	return []*model.Table{engineTable, holdingTable, memberTable, runTable, batchTable}
}

// fold is a name as the tables hold it.
func fold(name string) value.Value { return value.Value(strings.ToLower(name)) }

func textOf(err error) value.Value {
	if err == nil {
		return value.Null
	}
	return value.Value(strings.ToValidUTF8(err.Error(), "?"))
}

// put adds or replaces the row with an id. After the id come data, as JSON, and any more values.
func put[T any](ctx context.Context, tx store.Tx, t *model.Table, id value.Row, data T, more ...value.Value) error {
	encoded, err := json.Marshal(data)
	if err != nil {
		return err
	}
	return store.Put(ctx, tx, t, append(append(id, value.Value(encoded)), more...)...)
}

// remove deletes the rows whose id starts with some values.
func remove(ctx context.Context, tx store.Tx, t *model.Table, start ...value.Value) error {
	_, err := tx.Exec(ctx, "DELETE FROM "+tx.Dialect().Table(t)+" WHERE "+startingWith(tx, t, start...))
	return err
}

func startingWith(tx store.Tx, t *model.Table, start ...value.Value) string {
	conditions := make([]string, len(start))
	for i, v := range start {
		conditions[i] = tx.Dialect().Column(t.ID[i]) + " = " + tx.Dialect().Literal(v, t.ID[i].Type)
	}
	return strings.Join(conditions, " AND ")
}

// selectData decodes the DATA of the rows that meet a condition, in the order of their ids.
func selectData[T any](ctx context.Context, tx store.Tx, t *model.Table, where string) (all []T, err error) {
	q := store.Select{Table: t, Columns: []*model.Column{t.Column("DATA")}, Where: where, OrderBy: t.ID}
	err = tx.Select(ctx, q, func(row value.Row) error {
		all = append(all, *new(T))
		return json.Unmarshal([]byte(row[0]), &all[len(all)-1])
	})
	return all, err
}

// holding is what a destination holds of a category.
type holding struct {
	Category string `json:"category"`
	// Shape and Types are those of the view at the last bulk load.
	Shape   string      `json:"shape"`
	Types   columnTypes `json:"types"`
	Records int         `json:"records"`
	// Unfinished is set from the start of a bulk load until one succeeds.
	Unfinished bool `json:"unfinished"`
}

// stored is an engine as the database has it. Its Active is never nil.
type stored struct {
	Engine
	failure  value.Value
	holdings map[value.Value]holding
	// last is the run with the highest number, or nil.
	last *Run
}

func (e Engine) id() value.Value { return fold(e.Name) }

// set changes one column of an engine's row.
func (e Engine) set(ctx context.Context, tx store.Tx, column string, v value.Value) error {
	return tx.Update(ctx, store.Update{Columns: []*model.Column{engineTable.ID[0], engineTable.Column(column)}, Rows: []value.Row{{e.id(), v}}})
}

func (e Engine) hold(ctx context.Context, tx store.Tx, h holding) error {
	return put(ctx, tx, holdingTable, value.Row{e.id(), fold(h.Category)}, h)
}

// listEngines leaves out holdings and runs.
func listEngines(ctx context.Context, tx store.Tx) (all []*stored, err error) {
	err = tx.Select(ctx, store.Select{Table: engineTable, Columns: engineTable.Columns[1:], OrderBy: engineTable.ID}, func(row value.Row) error {
		e := &stored{failure: row[2]}
		err := json.Unmarshal([]byte(row[0]), &e.Engine)
		e.Active, all = new(row[1] == "Y"), append(all, e)
		return err
	})
	return all, err
}

func loadEngine(ctx context.Context, tx store.Tx, name string) (*stored, error) {
	all, err := listEngines(ctx, tx)
	if err != nil {
		return nil, err
	}
	var names []string
	for _, e := range all {
		if e.id() == fold(name) {
			return e, e.complete(ctx, tx)
		}
		names = append(names, e.Name)
	}
	if len(all) == 0 {
		return nil, fmt.Errorf("there is no engine %s; `eim feed apply` adds one", name)
	}
	return nil, fmt.Errorf("there is no engine %s%s", name, suggest.Hint(name, names))
}

// complete reads an engine's holdings and last run.
func (e *stored) complete(ctx context.Context, tx store.Tx) error {
	holdings, err := selectData[holding](ctx, tx, holdingTable, startingWith(tx, holdingTable, e.id()))
	if err != nil {
		return err
	}
	e.holdings = map[value.Value]holding{}
	for _, h := range holdings {
		e.holdings[fold(h.Category)] = h
	}
	runs, err := e.lastRuns(ctx, tx, 1)
	if len(runs) > 0 {
		e.last = runs[0]
	}
	return err
}

// lastRuns returns the runs that have the last count numbers, oldest first.
func (e Engine) lastRuns(ctx context.Context, tx store.Tx, count int) ([]*Run, error) {
	d := tx.Dialect()
	return selectData[*Run](ctx, tx, runTable, fmt.Sprintf("%[1]s AND %[2]s > (SELECT max(%[2]s) FROM %[3]s WHERE %[1]s) - %[4]d",
		startingWith(tx, runTable, e.id()), d.Column(runTable.ID[1]), d.Table(runTable), count))
}
