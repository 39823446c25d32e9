package eim

import "fmt"

// OptionError reports a request that is wrong whatever the database and the files hold.
// Nothing has been written.
type OptionError struct{ Err error }

func (e *OptionError) Error() string { return e.Err.Error() }
func (e *OptionError) Unwrap() error { return e.Err }

func badOption(format string, args ...any) error {
	return &OptionError{fmt.Errorf(format, args...)}
}
