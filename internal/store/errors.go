package store

import "errors"

var (
	// ErrStale reports a row that changed, or went, after it was read.
	ErrStale = errors.New("a row changed after it was read")
	// ErrTransient marks a failure that another try of the whole transaction may not meet: a
	// deadlock, a serialization failure, a busy database or a lost connection.
	ErrTransient = errors.New("the database interrupted the work")
	// ErrNoTable marks a statement that names a table that does not exist.
	ErrNoTable = errors.New("a table is missing")
)

// Refusal is the database's objection to the data in a write: a constraint, a trigger, or
// a value that does not fit.
type Refusal struct {
	// Table is the table that was being written.
	Table string
	// Message is the database's own words.
	Message string
	// Duplicate marks a unique violation, which a race can cause too.
	Duplicate bool
}

func (r *Refusal) Error() string { return r.Message }

// Recoverable reports whether err is a Refusal or ErrStale, after which a task goes on.
func Recoverable(err error) bool {
	_, refused := errors.AsType[*Refusal](err)
	return refused || errors.Is(err, ErrStale)
}
