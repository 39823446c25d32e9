// Package txnlog is the transaction log: what tasks, and an application with capture triggers,
// have changed, in an order that readers can follow without missing anything.
//
// A task stores each change set in its own transaction, as it applies it. Only in the last
// moment before it commits does it take positions for them, from a counter that stays locked
// until the commit ends. So positions are in commit order, a snapshot sees exactly those up to
// the counter, and writers wait for each other no longer than a commit takes. A transaction
// that is not logged takes a position too, and leaves it as a gap on the tables that it wrote.
//
// Capture triggers must not make an application wait, or fail, on that counter. They add to a
// queue, which readers move into the log.
//
// To follow the log: Hold a Reader, load in bulk within View, and Advance to the snapshot's
// Head. From then on, within View: Cursor, Changes, and Advance to Head again.
package txnlog

import (
	"context"

	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/value"
)

// Position numbers the change sets of a database in commit order, from 1.
type Position int64

// Preference is the setting that switches logging on when it is "true".
const Preference = "transaction-logging"

// Settings that the log keeps for itself.
const (
	headSetting   = "txn_head"
	purgedSetting = "txn_purged"
	filedSetting  = "txn_filed"
)

func column(name string, kind value.Kind) *model.Column {
	return &model.Column{Name: name, Type: value.Type{Kind: kind}}
}

var (
	// entries is the log as people query it: an entry for each row, each set of rows or each file.
	entries = model.NewTable("S_DOCK_TXN_LOG", 1,
		column("TXN_ID", value.KindInteger),
		column("OPERATION", value.KindText),
		column("ITEM_NAME", value.KindText),
		column("TXN_ROW_ID", value.KindText),
		column("ROW_COUNT", value.KindInteger),
		column("LOG_DATA1", value.KindText),
	)

	// sets holds each change set, packed, under the TXN_ID of its first entry.
	sets = model.NewTable("S_DOCK_TXN_SET", 1,
		column("TXN_ID", value.KindInteger),
		column("DATA", value.KindBinary),
	)

	// commits gives each change set its position.
	commits = model.NewTable("EIM__TXN", 1,
		column("POSITION", value.KindInteger),
		column("SUMMARY", value.KindText),
	)

	// gaps holds, for each table, the last position at which it changed without being logged.
	gaps = model.NewTable("EIM__TXN_GAP", 1,
		column("ITEM_NAME", value.KindText),
		column("POSITION", value.KindInteger),
		column("CAUSE", value.KindText),
	)

	// readers holds the cursors. LOADED is N while a reader only keeps the log from a purge.
	readers = model.NewTable("S_DOCK_STATUS", 1,
		column("NAME", value.KindText),
		column("LAST_TXN_NUM", value.KindInteger),
		column("LOADED", value.KindFlag),
	)
)

// Tables lists the tables that init must create for this package.
func Tables() []*model.Table { return []*model.Table{entries, sets, commits, gaps, readers} }

// Enabled reports whether the preference is on.
func Enabled(ctx context.Context, tx store.Tx) (bool, error) {
	v, err := schema.Get(ctx, tx, Preference)
	return v == "true", err
}

func position(ctx context.Context, tx store.Tx, setting string) (Position, error) {
	v, err := schema.Get(ctx, tx, setting)
	return Position(v.Int()), err
}

// compare spells a condition on one of the log's integer columns.
func compare[N ~int64](tx store.Tx, c *model.Column, operator string, n N) string {
	return tx.Dialect().Column(c) + " " + operator + " " + string(value.Int(n))
}
