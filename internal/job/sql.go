package job

import (
	"eim/internal/model"
	"eim/internal/store"
)

// SQL is a condition or statement from a user that has been checked, and that means the
// same on both databases.
type SQL interface {
	// Render spells it for one database. column gives the SQL for each column of the
	// condition's own tables; nil means the column's name, qualified by its table's.
	Render(d store.Dialect, column func(*model.Column) string) string
	// Columns lists the columns of its own tables that a condition reads.
	Columns() []*model.Column
	// String is the text as the user wrote it, with passwords masked.
	String() string
}
