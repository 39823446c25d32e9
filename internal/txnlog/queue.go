package txnlog

import (
	"context"
	"encoding/json"
	"slices"

	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/value"
)

// queue takes what capture triggers see. It exists while they do. The rows are JSON objects
// that hold the LinkColumns as text.
var queue = model.NewTable("EIM__CAPTURE", 1,
	column("ID", value.KindInteger),
	column("ITEM_NAME", value.KindText),
	column("OLD_ROW", value.KindText),
	column("NEW_ROW", value.KindText),
)

const (
	capturingSetting = "txn_capturing"
	// capturedSetting holds the last TXN_ID of a captured write. Its lock keeps collectors in turn.
	capturedSetting = "txn_captured"
	queuedAtOnce    = 10_000
)

func hasQueue(ctx context.Context, tx store.Tx) (bool, error) {
	v, err := schema.Get(ctx, tx, capturingSetting)
	return v == "true", err
}

// captured is a row of the queue. With neither row, it is a TRUNCATE.
type captured struct {
	id            int64
	table         string
	before, after map[string]*string
}

func readQueue(ctx context.Context, tx store.Tx, after int64, limit int) (writes []captured, err error) {
	q := store.Select{Table: queue, Columns: queue.Columns, Where: compare(tx, queue.ID[0], ">", after), OrderBy: queue.ID, Limit: limit}
	err = tx.Select(ctx, q, func(row value.Row) error {
		w := captured{id: row[0].Int(), table: string(row[1])}
		for i, into := range []*map[string]*string{&w.before, &w.after} {
			if text := row[2+i]; text != value.Null {
				if err := json.Unmarshal([]byte(text), into); err != nil {
					return err
				}
			}
		}
		writes = append(writes, w)
		return nil
	})
	return writes, err
}

func dequeue(ctx context.Context, tx store.Tx, writes []captured) error {
	if len(writes) == 0 {
		return nil
	}
	ids := make([]value.Row, len(writes))
	for i, w := range writes {
		ids[i] = value.Row{value.Int(w.id)}
	}
	return tx.Delete(ctx, queue.ID, ids, nil)
}

// capturedRow returns some columns of a captured row, or nil if there is none.
func capturedRow(d store.Dialect, object map[string]*string, columns []*model.Column) value.Row {
	if object == nil {
		return nil
	}
	row := make(value.Row, len(columns))
	for i, c := range columns {
		if text := object[capturedName(d, c)]; text != nil {
			row[i] = value.Text(*text)
		}
		// JSON spells times its own way. SQLite finds a row only by the spelling that it holds.
		if d.Product() == store.PostgreSQL && c.Type.Kind.IsTime() {
			row[i] = c.Type.Normal(row[i])
		}
	}
	return row
}

// entriesOf turns captured writes into entries, and names the tables that were truncated.
func entriesOf(d store.Dialect, m *model.Model, writes []captured) (list []Entry, truncated []string) {
	type run struct {
		code    Code
		columns []*model.Column
		rows    []value.Row
		count   int
	}
	var runs []run
	links := map[*model.Table][]*model.Column{}
	for _, w := range writes {
		table := m.Table(w.table)
		if table == nil {
			continue
		}
		if links[table] == nil {
			links[table] = LinkColumns(table)
		}
		add := func(code Code, rows ...value.Row) {
			if last := len(runs) - 1; last < 0 || runs[last].code != code || runs[last].columns[0].Table != table {
				runs = append(runs, run{code: code, columns: links[table]})
			}
			last := &runs[len(runs)-1]
			last.rows, last.count = append(last.rows, rows...), last.count+1
		}
		before, after := capturedRow(d, w.before, links[table]), capturedRow(d, w.after, links[table])
		switch ids := len(table.ID); {
		case before == nil && after == nil:
			truncated = append(truncated, table.Name)
		case before != nil && after != nil && slices.Equal(before[:ids], after[:ids]):
			add(UpdateRow, before, after)
		default:
			if before != nil {
				add(DeleteRow, before)
			}
			if after != nil {
				add(InsertRow, after)
			}
		}
	}
	for _, r := range runs {
		e := NewEntry(r.code, r.columns, r.rows)
		e.Count, e.Written = r.count, e.IDs
		list = append(list, e)
	}
	return list, truncated
}

// collect moves the queue into the log. It takes whatever rows it can see, not those after
// some id, so it never passes over a transaction that commits late.
func collect(ctx context.Context, db store.DB, m *model.Model) error {
	var writes []captured
	err := store.In(ctx, db, store.Snapshot, func(tx store.Tx) error {
		capturing, err := hasQueue(ctx, tx)
		if capturing {
			writes, err = readQueue(ctx, tx, 0, 1)
		}
		return err
	})
	for more := len(writes) > 0; more && err == nil; {
		err = store.In(ctx, db, store.Write, func(tx store.Tx) (err error) {
			more, err = collectSome(ctx, tx, m)
			return err
		})
	}
	return err
}

func collectSome(ctx context.Context, tx store.Tx, m *model.Model) (more bool, err error) {
	reserve := func(count int64) (int64, error) { return schema.Advance(ctx, tx, capturedSetting, count) }
	if _, err := reserve(0); err != nil {
		return false, err
	}
	writes, err := readQueue(ctx, tx, 0, queuedAtOnce)
	if err != nil {
		return false, err
	}
	if err := dequeue(ctx, tx, writes); err != nil {
		return false, err
	}
	var p pending
	list, truncated := entriesOf(tx.Dialect(), m, writes)
	p.add(pending{unlogged: truncated})
	if len(list) > 0 {
		summary, err := storeSet(ctx, tx, list, false, reserve)
		if err != nil {
			return false, err
		}
		p.add(pending{logged: []Summary{summary}})
	}
	return len(writes) == queuedAtOnce, p.number(ctx, tx, "it was truncated")
}

// queued reads the captured writes that the snapshot sees but its log does not hold yet.
func (s *Snapshot) queued(ctx context.Context, each func([]Entry) error) error {
	more, err := hasQueue(ctx, s.Tx)
	for after := int64(0); more && err == nil; {
		var writes []captured
		if writes, err = readQueue(ctx, s.Tx, after, queuedAtOnce); len(writes) == 0 || err != nil {
			break
		}
		after = writes[len(writes)-1].id
		list, _ := entriesOf(s.Tx.Dialect(), s.Model, writes) // The next snapshot has a gap for a TRUNCATE.
		err = each(list)
	}
	return err
}
