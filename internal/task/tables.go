package task

import (
	"eim/internal/model"
	"eim/internal/txnlog"
	"eim/internal/value"
)

func column(name string, kind value.Kind) *model.Column {
	return &model.Column{Name: name, Type: value.Type{Kind: kind}}
}

var (
	tasks = indexed(model.NewTable("EIM__TASK", 1,
		column("ID", value.KindInteger),
		column("COMMAND", value.KindText),
		column("STATE", value.KindText),
		column("STARTED", value.KindTimestamp),
		column("ENDED", value.KindTimestamp),
		column("STARTED_BY", value.KindText),
		// RESUME_KEY is set while the same command would finish the task.
		column("RESUME_KEY", value.KindText),
		// UNDONE_BY is set while an undo of the task stands. UNDOES is set in an undo.
		column("UNDONE_BY", value.KindInteger),
		column("UNDOES", value.KindInteger),
		// KEPT_SINCE is when the task last began to write its journal, until that is purged.
		column("KEPT_SINCE", value.KindTimestamp),
		column("REPORT", value.KindText),
		column("LOG", value.KindText),
	), "RESUME_KEY", "KEPT_SINCE")

	// journal has a row for each change set. DATA is NULL once it cannot be undone.
	journal = model.NewTable("EIM__JOURNAL", 2,
		column("TASK", value.KindInteger),
		column("SEQ", value.KindInteger),
		column("STEP", value.KindText),
		column("COUNTS", value.KindText),
		column("DATA", value.KindBinary),
	)

	// checkpoints holds the outcomes that an unfinished task has committed.
	checkpoints = model.NewTable("EIM__CHECKPOINT", 3,
		column("TASK", value.KindInteger),
		column("STEP", value.KindText),
		column("POSITION", value.KindInteger),
		column("DATA", value.KindBinary),
	)
)

func indexed(t *model.Table, names ...string) *model.Table {
	for _, name := range names {
		t.Indexes = append(t.Indexes, columnsOf(t, name))
	}
	return t
}

// Tables lists the tables that init must create for this package.
func Tables() []*model.Table {
	return append([]*model.Table{tasks, journal, checkpoints}, txnlog.Tables()...)
}
