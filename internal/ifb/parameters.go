package ifb

import (
	"math"

	"eim/internal/job"
	"eim/internal/suggest"
)

// parameter is all that is known of one key. The reference in the docs is made from these.
type parameter struct {
	name      string
	spellings []string
	// types is nil for a parameter of every type of process.
	types []job.Type
	place place
	// standard is the default, in words.
	standard string
	meaning  string
	// idle says why the parameter has no effect here.
	idle string

	// repeats marks a parameter whose lines add up. Of the others, the innermost counts.
	repeats bool
	// narrows marks one that decides which rows are taken, so it is never passed over in its
	// own section.
	narrows bool
	// sql marks a value that is SQL, and statement one that may stand in quotes as a whole.
	sql, statement bool

	// flag applies TRUE or FALSE, and set any other value. Without either, the walk reads it.
	flag func(d *draft, v given, on bool)
	set  func(d *draft, v given) error
}

// place is a set of the kinds of section.
type place uint8

const (
	inHeader place = 1 << iota
	inShell
	inProcess
	anywhere = inHeader | inShell | inProcess
)

func (p place) String() string {
	return map[place]string{
		inHeader: "the header", inShell: "a shell", inProcess: "a process",
		inShell | inProcess: "a shell or process", anywhere: "any section",
	}[p]
}

// The parameters that the walk reads itself.
const (
	keyProcess    = "PROCESS"
	keyConnect    = "CONNECT"
	keyTableOwner = "TABLEOWNER"
	keyUserName   = "USER NAME"
	keyPassword   = "PASSWORD"
	keyType       = "TYPE"
	keyInclude    = "INCLUDE"
	keyTable      = "TABLE"
	keyBatch      = "BATCH"
)

var (
	imports = []job.Type{job.Import}
	exports = []job.Type{job.Export}
	deletes = []job.Type{job.Delete}
	writes  = []job.Type{job.Import, job.Delete, job.Merge}
)

func ignoreFlag(*draft, given, bool) {}

// ifOn returns the entry of a flag that is TRUE, or else nil.
func ifOn(v given, on bool) *given {
	if on {
		return &v
	}
	return nil
}

var parameters = []*parameter{
	{
		name: keyProcess, spellings: []string{"RUN PROCESS"}, place: inHeader,
		meaning: "The section to run, unless `--process` names one",
	},
	{
		name: keyConnect, place: inHeader,
		meaning: "A connection from your settings, unless `--db` or `EIM_DB` is given",
	},
	{name: keyTableOwner, place: inHeader, meaning: "The schema that goes with CONNECT"},
	{name: keyUserName, place: inHeader, meaning: "Who runs the job: `$CURRENT_USER`"},
	{name: keyPassword, place: inHeader, meaning: "Gives `$PASSWORD`. The connection has its own login"},
	{
		name: keyType, spellings: []string{"PROCESS TYPE"}, place: inShell | inProcess,
		meaning: "IMPORT, EXPORT, DELETE, MERGE or SHELL",
	},
	{
		name: keyInclude, types: []job.Type{shell}, place: inShell, repeats: true,
		meaning: "A section to run, in the order of these lines",
	},
	{
		name: keyTable, place: inProcess, repeats: true,
		meaning: "The interface table. Several make one process each",
	},
	{
		name: keyBatch, spellings: []string{"BATCH NUMBER"}, place: anywhere,
		meaning: "`100`, `100-120` or a list of both, unless `--batch` is given",
		set:     func(d *draft, v given) (err error) { d.Batches, err = ParseBatches(v.text); return err },
	},
	{
		name: "ONLY BASE TABLES", spellings: []string{"ONLY BASE TABLE"}, place: inProcess, repeats: true, standard: "all",
		meaning: "The base tables to work on. Keys still serve for look-up",
		set:     (*draft).onlyTables,
	},
	{
		name: "IGNORE BASE TABLES", spellings: []string{"IGNORE BASE TABLE"}, place: anywhere, repeats: true,
		meaning: "Base tables to leave out, never the target. It beats ONLY",
		set:     (*draft).ignoreTables,
	},
	{
		name: "ONLY BASE COLUMNS", spellings: []string{"ONLY BASE COLUMN"}, types: []job.Type{job.Import, job.Export}, place: inProcess, repeats: true, standard: "all",
		meaning: "The base columns to write or export, as `TABLE.COLUMN` or `COLUMN`",
		set:     (*draft).onlyColumns,
	},
	{
		name: "IGNORE BASE COLUMNS", spellings: []string{"IGNORE BASE COLUMN"}, types: []job.Type{job.Import, job.Export, job.Delete}, place: anywhere, repeats: true,
		meaning: "Base columns to leave out, never required or key columns. It beats ONLY",
		set:     (*draft).ignoreColumns,
	},
	{
		name: "INSERT ROWS", types: imports, place: anywhere, repeats: true, standard: "TRUE",
		meaning: "Whether rows may be inserted: `FALSE`, or `TABLE, FALSE`",
		set:     func(d *draft, v given) error { return d.rule(v, &d.inserts) },
	},
	{
		name: "UPDATE ROWS", types: writes, place: anywhere, repeats: true, standard: "TRUE",
		meaning: "Whether rows may be updated, written as INSERT ROWS",
		set:     func(d *draft, v given) error { return d.rule(v, &d.updates) },
	},
	{
		name: "DELETE ROWS", types: []job.Type{job.Delete, job.Merge}, place: anywhere, repeats: true, standard: "TRUE",
		meaning: "Whether rows may be deleted, written as INSERT ROWS",
		set:     func(d *draft, v given) error { return d.rule(v, &d.deletes) },
	},
	{
		name: "SKIP BU_ID DEFAULT", types: writes, place: anywhere, standard: "FALSE",
		meaning: "An empty organization does not mean the default one",
		flag:    func(d *draft, _ given, on bool) { d.SkipReferenceDefaults = on },
	},
	{
		name: "USING SYNONYMS", spellings: []string{"USE SYNONYMS"}, place: anywhere, standard: "TRUE",
		meaning: "An account's synonym matches as its name does",
		flag:    func(d *draft, _ given, on bool) { d.NoSynonyms = !on },
	},
	{
		name: "SESSION SQL", place: anywhere, sql: true, statement: true,
		meaning: "One statement to run before the process",
		set:     func(d *draft, v given) error { return d.statement(v, &d.SessionSQL) },
	},
	{
		name: "TRANSACTION SQL", place: anywhere, sql: true, statement: true,
		meaning: "One statement to run at the start of each transaction",
		set:     func(d *draft, v given) error { return d.statement(v, &d.TransactionSQL) },
	},
	{
		name: "ROLLBACK ON ERROR", place: anywhere, standard: "FALSE",
		meaning: "Undo the whole batch when the database refuses a row",
		flag:    func(d *draft, _ given, on bool) { d.RollbackOnError = on },
	},
	{
		name: "LOG TRANSACTIONS", spellings: []string{"DOCKING TRANSACTIONS"}, place: anywhere, standard: "the system preference",
		meaning: "Write the changes to the transaction log",
		flag:    func(d *draft, _ given, on bool) { d.Logging.Enabled = &on },
	},
	{
		name: "LOG TRANSACTIONS TO FILE", place: anywhere, standard: "TRUE",
		meaning: "Log to DX files, not only to the table",
		flag:    func(d *draft, _ given, on bool) { d.Logging.ToFile = &on },
	},
	{
		name: "SET BASED LOGGING", place: anywhere, standard: "by operation",
		meaning: "Log a set of rows in one entry. FALSE logs row by row",
		flag:    func(d *draft, _ given, on bool) { d.Logging.SetBased = &on },
	},
	{
		name: "COMMIT OPERATIONS", types: imports, place: anywhere, standard: "0",
		meaning: "The rows in each transaction. With 0, eim chooses",
		set: func(d *draft, v given) (err error) {
			d.CommitRows, err = parseCount(v.text, math.MaxInt32)
			return err
		},
	},
	{
		name: "FILTER QUERY", types: imports, place: anywhere, narrows: true, sql: true,
		meaning: "A condition on the interface table. Other rows get IMPORT_REJECTED",
		set:     (*draft).filter,
	},
	{
		name: "DEFAULT COLUMN", spellings: []string{"DEFAULT COLUMNS"}, types: imports, place: anywhere, repeats: true, narrows: true,
		meaning: "`COLUMN, \"value\"` fills an interface column where it is empty",
		set:     func(d *draft, v given) error { return d.fieldValue(v, &d.Defaults) },
	},
	{
		name: "FIXED COLUMN", spellings: []string{"FIXED COLUMNS"}, types: imports, place: anywhere, repeats: true, narrows: true,
		meaning: "`COLUMN, \"value\"` overrides an interface column",
		set:     func(d *draft, v given) error { return d.fieldValue(v, &d.Fixed) },
	},
	{
		name: "NET CHANGE", types: imports, place: anywhere, standard: "TRUE",
		meaning: "An empty value leaves a column as it is. FALSE writes NULL",
		flag:    func(d *draft, _ given, on bool) { d.WriteNulls = !on },
	},
	{
		name: "TRIM SPACES", types: imports, place: anywhere, standard: "TRUE",
		meaning: "Remove trailing spaces",
		flag:    func(d *draft, _ given, on bool) { d.KeepSpaces = !on },
	},
	{
		name: "MISC SQL", types: imports, place: anywhere, repeats: true,
		meaning: "`EXPR_table_column` sets a primary only by its flag; `IMPR_table_column` also without one",
		set:     (*draft).primaries,
	},
	{
		name: "ATTACHMENT DIRECTORY", types: []job.Type{job.Import, job.Export}, place: anywhere, standard: "`input` or `output` under ROOT_DIR",
		meaning: "Where attachments are read or written. A relative path starts at the working directory",
		set:     func(d *draft, v given) error { d.AttachmentDirectory = v.text; return nil },
	},
	{
		name: "EXPORT ALL ROWS", types: exports, place: anywhere, standard: "FALSE",
		meaning: "Export every record. It beats EXPORT MATCHES in the same section",
		flag:    func(d *draft, v given, on bool) { d.allRows = ifOn(v, on) },
	},
	{
		name: "EXPORT MATCHES", types: exports, place: anywhere, repeats: true, narrows: true, sql: true,
		meaning: "`TABLE, (condition)` on the main record. The table may be left out",
		set:     (*draft).match,
	},
	{
		name: "CLEAR INTERFACE TABLE", spellings: []string{"CLEAR INTERFACE TABLES"}, types: []job.Type{job.Export, job.Delete}, place: anywhere,
		standard: "TRUE, but FALSE with DELETE EXACT",
		meaning:  "Remove the batch's rows from the interface table first",
		flag:     func(d *draft, v given, on bool) { d.clear, d.KeepInterfaceRows = ifOn(v, on), !on },
	},
	{
		name: "DELETE EXACT", types: deletes, place: anywhere, standard: "FALSE",
		meaning: "Delete the records whose user keys are in the batch",
		flag:    func(d *draft, v given, on bool) { d.exact = ifOn(v, on) },
	},
	{
		name: "DELETE MATCHES", types: deletes, place: anywhere, repeats: true, narrows: true, sql: true,
		meaning: "Delete by a condition, written as EXPORT MATCHES",
		set:     (*draft).match,
	},
	{
		name: "DELETE ALL ROWS", types: deletes, place: anywhere, standard: "FALSE",
		meaning: "Delete every record but seed data",
		flag:    func(d *draft, v given, on bool) { d.allRows = ifOn(v, on) },
	},
	{
		name: "CASCADE DELETE ONLY", types: deletes, place: anywhere, standard: "FALSE",
		meaning: "Delete the rows with an optional reference too, instead of clearing it",
		flag:    func(d *draft, _ given, on bool) { d.CascadeOptional = on },
	},
	{
		name: "DELETE SKIP PRIMARY", types: deletes, place: anywhere, standard: "TRUE",
		meaning: "A deleted primary leaves NULL. FALSE leaves `No Match Row Id`",
		flag:    func(d *draft, _ given, on bool) { d.MarkLostPrimary = !on },
	},
	{name: "COMMIT EACH PASS", place: anywhere, flag: ignoreFlag, idle: "a row's base rows and status always commit together"},
	{name: "COMMIT EACH TABLE", place: anywhere, flag: ignoreFlag, idle: "a row's base rows and status always commit together"},
	{name: "USE INDEX HINTS", place: anywhere, flag: ignoreFlag, idle: "eim sends the database no hints"},
	{name: "USE ESSENTIAL INDEX HINTS", place: anywhere, flag: ignoreFlag, idle: "eim sends the database no hints"},
	{name: "UPDATE STATISTICS", place: anywhere, flag: ignoreFlag, idle: "it is for DB2"},
	{name: "PRIMARY KEYS ONLY", place: anywhere, flag: ignoreFlag, idle: "Siebel gives it no meaning and advises removing it"},
}

// parameterNamed matches any spelling, whatever its case, spaces and underscores. It returns
// nil when there is none.
func parameterNamed(key string) *parameter { return bySpelling[suggest.Fold(key)] }

var bySpelling = func() map[string]*parameter {
	index := map[string]*parameter{}
	for _, p := range parameters {
		for _, spelling := range append([]string{p.name}, p.spellings...) {
			index[suggest.Fold(spelling)] = p
		}
	}
	return index
}()

func parameterNames() []string {
	names := make([]string, len(parameters))
	for i, p := range parameters {
		names[i] = p.name
	}
	return names
}
