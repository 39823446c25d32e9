package postgres

import (
	"context"
	"errors"
	"fmt"
	"net"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"

	"eim/internal/store"
)

// SQLSTATE codes.
const (
	uniqueViolation = "23505"
	wrongPassword   = "28P01"
	noDatabase      = "3D000"
	noSchema        = "3F000"
	noPrivilege     = "42501"
	noTable         = "42P01"
	cancelled       = "57014"
)

var (
	// transientCodes start the codes of a lost connection, a serialization failure, a
	// deadlock, a lock timeout and a server that is shutting down or starting.
	transientCodes = []string{"08000", "08001", "08003", "08006", "08007", "40001", "40003", "40P01", "55P03", "57P0"}
	// busyCodes are those of a server, and of PgBouncer, that takes no more connections for now.
	busyCodes = []string{"53300", "08P01"}
	// refusalCodes start the codes of what one row can cause.
	refusalCodes = []string{
		"22", "23", "40002", "44", // bad data, and a broken constraint
		"54000",                // a value too large for its index or page
		"P0", "38", "09", "27", // a trigger's objection, in PL/pgSQL or another language
		"20", "21", "2F005", "54001", // a trigger that meets no CASE, finds several rows, returns nothing or never ends
	}

	deniedPattern = regexp.MustCompile(`^permission denied for (table|view|sequence|schema|database|function) (.+)$`)
)

// failure is a plain sentence that keeps its causes for errors.Is and errors.As.
type failure struct {
	message string
	causes  []error
}

func (f *failure) Error() string   { return f.message }
func (f *failure) Unwrap() []error { return f.causes }

func fail(message string, causes ...error) error { return &failure{message, causes} }

func transient(message string, cause error) error {
	return fail(store.ErrTransient.Error()+": "+message, store.ErrTransient, cause)
}

func hasCode(e *pgconn.PgError, starts []string) bool {
	return slices.ContainsFunc(starts, func(start string) bool { return strings.HasPrefix(e.Code, start) })
}

// explain turns the failure of a statement into one of the store's errors.
func (t *tx) explain(ctx context.Context, s statement, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	e, fromServer := errors.AsType[*pgconn.PgError](err)
	switch {
	case !fromServer && t.conn.IsClosed():
		return transient("the connection was lost", err)
	case !fromServer:
		return err
	case hasCode(e, transientCodes) || t.conn.IsClosed():
		return transient(e.Message, e)
	case s.writes && refuses(e):
		refusal := &store.Refusal{Table: e.TableName, Message: words(e), Duplicate: e.Code == uniqueViolation}
		if s.table != nil {
			refusal.Table = s.table.Name
		}
		return refusal
	case e.Code == noTable || e.Code == noSchema:
		return fail(e.Message, store.ErrNoTable, e)
	case e.Code == noPrivilege:
		return fail(e.Message+t.grant(s, e), e)
	case e.Code == cancelled:
		// It was not eim that cancelled, as ctx goes on.
		return fail(e.Message+"; if the role has a statement_timeout, lift it with ?options=-cstatement_timeout%3D0 in the database URL", e)
	case e.Hint != "":
		return fail(words(e)+" ("+strings.TrimSuffix(e.Hint, ".")+")", e)
	default:
		return fail(words(e), e)
	}
}

// refuses reports whether the server objects to the data. A trigger can raise any code, and
// row security shares its code with missing privileges, so those go by where they arose.
func refuses(e *pgconn.PgError) bool {
	return hasCode(e, refusalCodes) || e.Routine == "exec_stmt_raise" || e.Routine == "ExecWithCheckOptions"
}

func words(e *pgconn.PgError) string {
	if e.Detail == "" {
		return e.Message
	}
	return e.Message + ": " + strings.TrimSuffix(e.Detail, ".")
}

// grant names the statement that gives a missing privilege.
func (t *tx) grant(s statement, e *pgconn.PgError) string {
	denied := deniedPattern.FindStringSubmatch(e.Message)
	if denied == nil {
		return ""
	}
	kind, object, privilege := strings.ToUpper(denied[1]), quote(denied[2]), "USAGE"
	switch {
	case kind == "TABLE" || kind == "VIEW":
		kind, privilege = "TABLE", "SELECT, INSERT, UPDATE, DELETE"
		if s.table != nil && tableName(s.table) == denied[2] {
			object = t.db.dialect.Table(s.table)
		}
		if s.verb() == "SELECT" && !strings.Contains(s.sql, "FOR UPDATE") {
			privilege = "SELECT"
		}
	case kind == "SEQUENCE":
		privilege = "USAGE, UPDATE"
		if s.table != nil && s.table.Schema != "" {
			object = quote(s.table.Schema) + "." + object
		}
	case kind == "FUNCTION":
		privilege = "EXECUTE"
	case kind == "DATABASE":
		privilege = "CREATE"
	case kind == "SCHEMA" && s.verb() == "CREATE":
		privilege = "USAGE, CREATE"
	}
	return fmt.Sprintf("; ask its owner to run: GRANT %s ON %s %s TO %s", privilege, kind, object, quote(t.db.config.User))
}

// connectError says why the server could not be reached or entered.
func connectError(config *pgconn.Config, err error) error {
	server := "PostgreSQL at " + net.JoinHostPort(config.Host, strconv.Itoa(int(config.Port)))
	if e, ok := errors.AsType[*pgconn.PgError](err); ok {
		switch e.Code {
		case wrongPassword:
			return fail(fmt.Sprintf("%s did not accept the password of user %q; check both in the database URL", server, config.User), e)
		case noDatabase:
			return fail(fmt.Sprintf("%s says that %s; create it, or correct the database URL", server, e.Message), e)
		default:
			return fail(fmt.Sprintf("%s refused the connection: %s", server, e.Message), e)
		}
	}
	if _, ok := errors.AsType[*net.DNSError](err); ok {
		return fmt.Errorf("cannot find the host %q; check the database URL", config.Host)
	}
	// The driver reports each attempt on a line that ends with its cause.
	text := err.Error()
	cause := strings.TrimSpace(text[strings.LastIndex(text, ": ")+1:])
	return fmt.Errorf("cannot connect to %s (%s); check that it is running, and the database URL", server, cause)
}

// reconnectError is connectError for a server that has answered before, and may again.
func reconnectError(ctx context.Context, config *pgconn.Config, err error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	plain := connectError(config, err)
	if e, ok := errors.AsType[*pgconn.PgError](err); ok && !hasCode(e, transientCodes) && !hasCode(e, busyCodes) {
		return plain
	}
	return transient(plain.Error(), plain)
}
