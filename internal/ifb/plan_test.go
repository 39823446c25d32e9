package ifb

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/text/encoding/unicode"

	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// describe lists what differs from the defaults in a process, but for its names.
func describe(p *job.Process) string {
	var parts []string
	var show func(v reflect.Value) string
	show = func(v reflect.Value) string {
		switch x := v.Interface().(type) {
		case *model.Table:
			return x.Name
		case *model.Field:
			return x.Name
		case *model.Primary:
			return x.Column.Name
		case fmt.Stringer:
			return x.String()
		case *bool:
			return fmt.Sprint(*x)
		case job.Range:
			return fmt.Sprint(x.First, "-", x.Last)
		}
		var items []string
		switch v.Kind() {
		case reflect.Slice:
			for _, item := range v.Seq2() {
				items = append(items, show(item))
			}
		case reflect.Map:
			for key, item := range v.Seq2() {
				items = append(items, show(key)+":"+show(item))
			}
			slices.Sort(items)
		case reflect.Struct:
			for field, item := range v.Fields() {
				if !item.IsZero() {
					items = append(items, field.Name+":"+show(item))
				}
			}
		default:
			return filepath.ToSlash(fmt.Sprint(v))
		}
		return strings.Join(items, ",")
	}
	for field, v := range reflect.ValueOf(*p).Fields() {
		if text := field.Name + "="; !v.IsZero() && !slices.Contains([]string{"Name", "Type", "Interface"}, field.Name) {
			parts = append(parts, text+show(v))
		}
	}
	return strings.Join(parts, " ")
}

func outline(plan *Plan) (text string) {
	for _, p := range plan.Processes {
		text += fmt.Sprintf("[%s] %s %s %s\n", p.Name, p.Type, p.Interface.Name, describe(p))
	}
	return text
}

const nightly = `[Import Parties] IMPORT EIM_ACCOUNT Batches=100-110,120-120 InShell=true IgnoreTables=S_PARTY_PER,S_ORG_REL AttachmentDirectory=input Logging=Enabled:false Defaults=ACCNT_BU:Default Organization Fixed=LOC:Zürich Filter=(IF_ROW_STAT <> “IMPORTED” AND ROW_ID IS NOT NULL) WriteNulls=true
[Import Parties] IMPORT EIM_CONTACT Batches=100-110,120-120 InShell=true IgnoreTables=S_PARTY_PER,S_ORG_REL AttachmentDirectory=input Logging=Enabled:false Filter=(IF_ROW_STAT <> “IMPORTED” AND ROW_ID IS NOT NULL) WriteNulls=true
[Delete Tests] DELETE EIM_ACCOUNT Batches=200-200 InShell=true Logging=Enabled:false Selection=1 Matches=(NAME LIKE 'Test %') MarkLostPrimary=true
[Export Accounts] EXPORT EIM_ACCOUNT Batches=300-300 InShell=true AttachmentDirectory=output Logging=Enabled:false Selection=1 Matches=(LAST_UPD > ‘2003-01-01’)
`

func sample() string { return string(must(os.ReadFile("testdata/nightly.ifb"))) }

func TestAFileAsPeopleSaveIt(t *testing.T) {
	text := sample()
	for name, saved := range map[string]string{
		"clean":           text,
		"CRLF":            strings.ReplaceAll(text, "\n", "\r\n"),
		"CR":              strings.ReplaceAll(text, "\n", "\r"),
		"BOM":             "\uFEFF" + text,
		"UTF-16":          must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)),
		"trailing blanks": strings.ReplaceAll(text, "\n", " \t\n"),
		"no last newline": strings.TrimSpace(text),
	} {
		f := must(Parse("nightly.ifb", []byte(saved)))
		if got := outline(must(f.Plan(model.CRM(), Options{}))); got != nightly {
			t.Errorf("%s gives\n%swant\n%s", name, got, nightly)
		}
		if got, want := must(f.Header(Options{})), (Header{Connect: "warehouse", TableOwner: "crm", UserName: "SADMIN"}); got != want {
			t.Errorf("%s has the header %v", name, got)
		}
	}
}

// file makes a job of one process, whose lines start at 7. A | stands for a line break.
func file(header, kind, lines string) *File {
	text := fmt.Sprintf("[Siebel Interface Manager]|PROCESS = P|[P]|TYPE = %s|TABLE = EIM_ACCOUNT|BATCH = 1|%s", kind, lines)
	if header != "" {
		text = strings.Replace(text, "[P]", header+"|[P]", 1)
	}
	return must(Parse("job.ifb", []byte(strings.ReplaceAll(text, "|", "\n"))))
}

func TestParametersSetTheProcess(t *testing.T) {
	options := Options{
		Params:       map[string]string{"Who": "O'Brien", "lines": "a\nTYPE = DELETE"},
		Now:          time.Date(2024, 3, 31, 12, 0, 0, 0, time.UTC),
		ExtraColumns: func(*model.Table) []store.ColumnInfo { return []store.ColumnInfo{{Name: "my_note"}} },
	}
	for _, c := range []struct{ header, kind, lines, want string }{
		{"", "import", "ONLY BASE TABLE = S_PARTY,s_org_ext", "OnlyTables=S_PARTY,S_ORG_EXT"},
		{"", "IMPORT", `ONLY BASE COLUMNS= S_ORG_EXT.NAME, \|EMP_COUNT, \|;URL|TRIM SPACES = FALSE`, "OnlyColumns=S_ORG_EXT.NAME,S_ORG_EXT.EMP_COUNT KeepSpaces=true"},
		{"", "IMPORT", "IGNORE BASE COLUMNS = S_ORG_EXT.URL", "IgnoreColumns=S_ORG_EXT.URL"},
		{"", "IMPORT", "UPDATE ROWS = S_CONTACT, TRUE|UPDATE ROWS = FALSE", "Updates=Denied:true,Tables:S_CONTACT:true"},
		{"INSERT ROWS = S_ORG_BU, TRUE", "IMPORT", "INSERT ROWS = FALSE", "Inserts=Denied:true"},
		{"INSERT ROWS = EIM_CONTACT, FALSE", "IMPORT", "", ""},
		{"", "IMPORT", "SKIP BU_ID DEFAULT = TRUE|USING SYNONYMS = FALSE", "SkipReferenceDefaults=true NoSynonyms=true"},
		{"", "IMPORT", "COMMIT OPERATIONS = 100|ROLLBACK ON ERROR = TRUE", "CommitRows=100 RollbackOnError=true"},
		{"LOG TRANSACTIONS TO FILE = FALSE", "MERGE", "SET BASED LOGGING = TRUE", "Logging=ToFile:false,SetBased:true"},
		{"", "IMPORT", `DEFAULT_COLUMN = LOC, Head Office, 2nd|FIXED_COLUMN = EMP_COUNT, "007"`, "Defaults=LOC:Head Office, 2nd Fixed=EMP_COUNT:7"},
		{`FIXED COLUMN = LOC, "a"`, "IMPORT", `FIXED COLUMN = LOC, "$lines costs $5 or $$US"`, "Fixed=LOC:a\nTYPE = DELETE costs $5 or $US"},
		{"", "IMPORT", "MISC SQL = EXPR_S_ORG_EXT_PR_ADDR_ID, EXPR_SIS_S_ORG_EXT_PR_BL_PER_ID", "ImplicitPrimaries=PR_ADDR_ID:false,PR_BL_PER_ID:false"},
		{"", "IMPORT", "MISC SQL = IMPR_ S_ORG_EXT_PR_ADDR_ID|MISC SQL = EXPR_S_ORG_EXT_PR_ADDR_ID", "ImplicitPrimaries=PR_ADDR_ID:true"},
		{"MISC SQL = IMPR_S_ORG_EXT_PR_ADDR_ID", "IMPORT", "MISC SQL = EXPR_S_ORG_EXT_PR_ADDR_ID", "ImplicitPrimaries=PR_ADDR_ID:false"},
		{"", "IMPORT", `ATTACHMENT DIRECTORY = X:\files\|NET CHANGE = FALSE`, `AttachmentDirectory=` + filepath.ToSlash(`X:\files`) + ` WriteNulls=true`},
		{"$ROOT_DIR = /srv|$Language = DEU", "IMPORT", "", "Language=DEU AttachmentDirectory=/srv/input"},
		{"", "IMPORT", `SESSION SQL = "UPDATE EIM_ACCOUNT SET CUST_SINCE_DT = SYSDATE WHERE LOC = '$who'”`, "SessionSQL=UPDATE EIM_ACCOUNT SET CUST_SINCE_DT = SYSDATE WHERE LOC = 'O''Brien'"},
		{"", "IMPORT", "SESSIONSQL = alter session set sql_trace = true|TRANSACTION SQL = SET work_mem = '1GB'", "TransactionSQL=SET work_mem = '1GB'"},
		{"$who = nobody|$mine = MY_NOTE = '$who'", "IMPORT", `FILTER QUERY = ($mine AND CUST_SINCE_DT < '$CURRENT_DATETIME')`, "Filter=(MY_NOTE = 'O''Brien' AND CUST_SINCE_DT < '2024-03-31 12:00:00')"},
		{"NET CHANGE = FALSE|FILTER QUERY = (LOC = 'x')", "MERGE", "UPDATE ROWS = S_ADDR_PER, FALSE", "Updates=Tables:S_ADDR_PER:false"},
		{"", "EXPORT", "EXPORT ALL ROWS = TRUE|EXPORT MATCHES = (LOC = 'x')|CLEAR INTERFACE TABLES = FALSE", "Selection=2 KeepInterfaceRows=true"},
		{"EXPORT ALL ROWS = TRUE", "EXPORT", "EXPORT MATCHES = S_PARTY, (PARTY_UID = 'x')", "Selection=1 Matches=(PARTY_UID = 'x')"},
		{"", "DELETE", "ONLY BASE TABLES = S_ADDR_ORG|DELETE EXACT=TRUE", "OnlyTables=S_ADDR_ORG KeepInterfaceRows=true"},
		{"DELETE EXACT = TRUE", "DELETE", "DELETE EXACT = FALSE|DELETE ALL ROWS = TRUE|CASCADE DELETE ONLY = TRUE|DELETE ROWS = S_ADDR_PER, FALSE", "Deletes=Tables:S_ADDR_PER:false Selection=2 CascadeOptional=true"},
	} {
		plan, err := file(c.header, c.kind, c.lines).Plan(model.CRM(), options)
		if err != nil {
			t.Errorf("%s: %v", c.lines, err)
			continue
		}
		usual := strings.NewReplacer("Batches=1-1", "", " AttachmentDirectory=input", "", " AttachmentDirectory=output", "")
		if got := strings.TrimSpace(usual.Replace(describe(plan.Processes[0]))); got != c.want {
			t.Errorf("%s\n got %s\nwant %s", c.lines, got, c.want)
		}
	}
}

func TestAnInterfaceTableStandsForItsBaseTables(t *testing.T) {
	m := model.CRM()
	p := must(file("", "IMPORT", "INSERT ROWS = S_ADDR_ORG, TRUE|INSERT ROWS = EIM_ACCOUNT, FALSE").Plan(m, Options{})).Processes[0]
	for table, want := range map[string]bool{"S_PARTY": false, "S_ORG_EXT": false, "S_ORG_BU": false, "S_ADDR_ORG": true} {
		if p.Inserts.Allows(m.Table(table)) != want {
			t.Errorf("inserts into %s: want %t", table, want)
		}
	}
}

func TestEachTableTakesItsOwnMatches(t *testing.T) {
	plan := must(file("", "EXPORT", "TABLE = EIM_CONTACT|EXPORT MATCHES = S_CONTACT, (LAST_NAME = 'b')|EXPORT MATCHES = EIM_ACCOUNT, (NAME = 'a')").Plan(model.CRM(), Options{}))
	if got := fmt.Sprint(plan.Processes[0].Matches, plan.Processes[1].Matches); got != "(NAME = 'a') (LAST_NAME = 'b')" {
		t.Errorf("got %s", got)
	}
}

func TestTheCommandLineBeatsTheFile(t *testing.T) {
	f := must(Parse("nightly.ifb", []byte(sample())))
	plan := must(f.Plan(model.CRM(), Options{
		Process: "delete  tests", Batch: []job.Range{{First: 7, Last: 7}},
		Params: map[string]string{"PREFIX": "'Old%'", "TraceFlags": "3"},
	}))
	want := "[Delete Tests] DELETE EIM_ACCOUNT Batches=7-7 Logging=Enabled:false Selection=1 Matches=(NAME LIKE 'Old%') MarkLostPrimary=true\n"
	if got := outline(plan); got != want || plan.TraceFlags != 3 || !slices.Equal(plan.Substitutions, []Substitution{{41, "Prefix", "'Old%'"}}) {
		t.Errorf("got %s%+v", got, plan)
	}
}

func TestFindings(t *testing.T) {
	for _, c := range []struct{ kind, lines, want string }{
		{"IMPORT", "INSERT ROW = FALSE", `7: error: there is no parameter "INSERT ROW"; did you mean INSERT ROWS?`},
		{"IMPORT", "NET CHANGE", "7: error: this line is not KEY = value"},
		{"IMPORT", "NET CHANGE =", "7: error: NET CHANGE has no value"},
		{"IMPORT", "NET CHANGE = FALE", `7: error: NET CHANGE: "FALE" is neither TRUE nor FALSE`},
		{"IMPORT", "NET CHANGE = FALSE ; for now", "7: error: NET CHANGE: a comment needs a line of its own"},
		{"IMPORT", "BATCH = 2", "7: error: BATCH is also set on line 6"},
		{"IMPORT", "CONNECT = other", "7: error: CONNECT cannot stand here; it belongs in the header"},
		{"IMPORT", "INCLUDE = P", "7: error: INCLUDE cannot stand here"},
		{"IMPORT", "[p]|TYPE = SHELL|INCLUDE = P", "7: error: [p] is also on line 3"},
		{"IMPROT", "", "4: error: TYPE: \"IMPROT\" is not IMPORT, EXPORT, DELETE, MERGE or SHELL; did you mean IMPORT?"},
		{"IMPORT", "TABLE = EIM_CONTCT", "7: error: TABLE: there is no table EIM_CONTCT; did you mean EIM_CONTACT?"},
		{"IMPORT", "TABLE = S_ACCNT_POSTN", "7: error: TABLE: S_ACCNT_POSTN is a base table; did you mean EIM_ACCOUNT?"},
		{"IMPORT", `ONLY BASE TABLES = S_PARTY, \|S_ORG_EX`, "8: error: ONLY BASE TABLES: there is no base table S_ORG_EX; did you mean S_ORG_EXT?"},
		{"IMPORT", "ONLY BASE TABLES = S_POSTN", "7: error: ONLY BASE TABLES: S_POSTN is not a table of EIM_ACCOUNT"},
		{"IMPORT", "IGNORE BASE TABLES = S_ORG_EXT", "7: error: IGNORE BASE TABLES: S_ORG_EXT is the target"},
		{"IMPORT", "IGNORE BASE COLUMNS = S_ORG_EXT.LOC", "7: error: IGNORE BASE COLUMNS: S_ORG_EXT.LOC is part of a user key"},
		{"IMPORT", "IGNORE BASE COLUMNS = S_ORG_EXT.PAR_ROW_ID", "7: error: IGNORE BASE COLUMNS: S_ORG_EXT.PAR_ROW_ID is required"},
		{"IMPORT", "ONLY BASE COLUMNS = S_ORG_EXT.NAEM", "7: error: ONLY BASE COLUMNS: there is no base column S_ORG_EXT.NAEM; did you mean NAME?"},
		{"IMPORT", `DEFAULT COLUMN = ACCNT_BUU, "x"`, "7: error: DEFAULT COLUMN: EIM_ACCOUNT has no data column ACCNT_BUU; did you mean ACCNT_BU?"},
		{"IMPORT", `FIXED COLUMN = EMP_COUNT, "many"`, `7: error: FIXED COLUMN: for EMP_COUNT, "many" is not`},
		{"IMPORT", "INSERT ROWS = S_ORG_EXT", "7: error: INSERT ROWS: \"S_ORG_EXT\" is neither TRUE nor FALSE"},
		{"IMPORT", "INSERT ROWS = EIM_CONTACT, FALSE", "7: error: INSERT ROWS: [P] works on EIM_ACCOUNT, not EIM_CONTACT"},
		{"IMPORT", "MISC SQL = EXPR_S_ORG_EXT_PR_ADR_ID", "7: error: MISC SQL: EXPR_S_ORG_EXT_PR_ADR_ID is not EXPR_ or IMPR_ with a primary's table and column; did you mean EXPR_S_ORG_EXT_PR_ADDR_ID?"},
		{"IMPORT", "$Region = x|FILTER QUERY = (LOC = '$regoin')", "8: error: FILTER QUERY: $regoin is not defined; did you mean $Region?"},
		{"IMPORT", "$a = $b|$b = $a|COMMIT OPERATIONS = $a", "9: error: COMMIT OPERATIONS: $a refers to itself"},
		{"IMPORT", "$x = 'a') OR (1 = 1|FILTER QUERY = (LOC = $x)", "8: error: FILTER QUERY: at $x: its value is not whole SQL"},
		{"IMPORT", "SESSION SQL = DELETE FROM S_ORG_EXT", "7: error: SESSION SQL: S_ORG_EXT is a base table"},
		{"IMPORT", "DELETE EXACT = TRUE", "7: note: DELETE EXACT has no effect: it does not apply to TYPE = IMPORT"},
		{"IMPORT", "COMMIT EACH PASS = FALSE", "7: note: COMMIT EACH PASS has no effect: a row's base rows"},
		{"EXPORT", "", "3: error: [P] does not say what to export; add EXPORT ALL ROWS = TRUE or EXPORT MATCHES"},
		{"EXPORT", "EXPORT MATCHES = S_ADDR_ORG, (CITY = 'x')", "7: error: EXPORT MATCHES: EIM_ACCOUNT selects from S_ORG_EXT, not S_ADDR_ORG"},
		{"DELETE", "DELETE EXACT = FALSE", "3: error: [P] does not say what to delete"},
		{"DELETE", "DELETE MATCHES = (NAEM = 'x')", "7: error: DELETE MATCHES: there is no column NAEM"},
		{"DELETE", "DELETE MATCHES = (LOC = 'x')|DELETE MATCHES = (LOC = 'y')", "8: error: DELETE MATCHES: there is another on line 7"},
		{"DELETE", "DELETE EXACT = TRUE|DELETE ALL ROWS = TRUE", "8: error: [P] has both DELETE EXACT and DELETE ALL ROWS"},
		{"DELETE", "DELETE EXACT = TRUE|CLEAR INTERFACE TABLE = TRUE", "8: error: CLEAR INTERFACE TABLE = TRUE would remove"},
		{"DELETE", "DELETE EXACT = TRUE|FILTER QUERY = (LOC = 'x')", "8: error: FILTER QUERY does not apply to TYPE = DELETE"},
		{"IMPORT", "[A]|TYPE = SHELL|INCLUDE = B|[B]|TYPE = SHELL|INCLUDE = a", "12: error: INCLUDE makes a cycle: [A] includes [B] includes [A]"},
		{"IMPORT", "[Load All]|TYPE = SHELL|INCLUDE = Lod All", "9: error: INCLUDE: there is no section [Lod All]; did you mean Load All?"},
		{"IMPORT", "[Q]|TYPE = MERGE|TABLE = EIM_ACCOUNT", "7: error: [Q] has no BATCH"},
	} {
		findings := file("", c.kind, c.lines).Check(model.CRM(), Options{})
		if len(findings) != 1 || !strings.HasPrefix(findings[0].String(), "job.ifb:"+c.want) {
			t.Errorf("%s\n got %v\nwant %s", c.lines, findings, c.want)
		}
	}
}

func TestPlanJudgesOnlyWhatItReaches(t *testing.T) {
	f := file("", "IMPORT", "[Other]|TYPE = IMPORT|TABLE = EIM_NOTHING|BATCH = x|NONSENSE = 1")
	if _, err := f.Plan(model.CRM(), Options{}); err != nil {
		t.Error(err)
	}
	_, err := f.Plan(model.CRM(), Options{Process: "Other"})
	mistakes, _ := errors.AsType[Mistakes](err)
	if all := f.Check(model.CRM(), Options{}); len(mistakes) != 3 || !slices.Equal(all, mistakes) {
		t.Errorf("Plan found %v, and Check %v", mistakes, all)
	}
	if syntax := f.Check(nil, Options{}); !slices.Equal(syntax, mistakes[1:]) {
		t.Errorf("without a model, Check found %v", syntax)
	}
}

func TestCheckLetsASectionRelyOnItsShell(t *testing.T) {
	f := file("", "IMPORT", "[Inner]|TYPE = MERGE|TABLE = $table|[Outer]|TYPE = SHELL|$table = EIM_ACCOUNT|BATCH = 2|INCLUDE = Inner")
	if findings := f.Check(model.CRM(), Options{}); len(findings) > 0 {
		t.Error(findings)
	}
}

func TestPasswordsStayHidden(t *testing.T) {
	const header = "PASSWORD = $login|$copy = $PASSWORD"
	options := Options{Params: map[string]string{"login": "hunter2", "url": "postgres://me:hunter2@db/crm"}}
	for _, lines := range []string{
		"SESSION SQL = UPDATE EIM_ACCOUNT SET LOC = '$copy', NAME = '$login', URL = '$url'",
		"FILTER QUERY = (LOC = $copy)", "NET CHANGE = $PASSWORD", "ONLY BASE TABLES = $login", "TABLE = $url",
		"PASSWORD hunter2", "PASSWORD hunter2=", "PASSWORD = hunter2", "FIXED COLUMN = EMP_COUNT, $login",
	} {
		f := file(header, "IMPORT", lines)
		seen := fmt.Sprint(f.Check(model.CRM(), options))
		if plan, err := f.Plan(model.CRM(), options); err == nil {
			seen = fmt.Sprint(seen, plan.Substitutions, plan.Processes[0].SessionSQL)
		}
		if seen == "[]" || strings.Contains(strings.ToLower(seen), "hunter2") {
			t.Errorf("%s shows %s", lines, seen)
		}
	}
}

func TestRefusals(t *testing.T) {
	const start = "[Siebel Interface Manager]\nPROCESS = S0\nBATCH = 1\n"
	chain := func(count int, format string) (text string) {
		for i := range count {
			text += fmt.Sprintf(format, i, i+1)
		}
		return text
	}
	merge := func(n int) string { return fmt.Sprintf("[S%d]\nTYPE = MERGE\nTABLE = EIM_ACCOUNT\n", n) }
	swelling := chain(9, "$v%d = "+strings.Repeat("$v%[2]d", 20)+"\n")
	for want, text := range map[string]string{
		"the file is empty":  "; nothing\n",
		"must start with":    "[Siebel Interface Manger]",
		"save it as UTF-8":   start + "; caf\xe9",
		"does not say what":  "[Siebel Interface Manager]\n" + merge(0),
		"CONNECT has no":     start + "$none =\nCONNECT = $none\n" + merge(0),
		"larger than 2 MB":   start + strings.Repeat(" ", MaxFileBytes),
		"5000 sections":      start + chain(MaxProcesses+1, "[S%d %d]\n"),
		"shells nest":        start + chain(60, "[S%d]\nTYPE = SHELL\nINCLUDE = S%d\n") + merge(60),
		"5000 processes":     start + chain(40, "[S%d]\nTYPE = SHELL\nINCLUDE = S%d\nINCLUDE = S%[2]d\n") + merge(40),
		"longer than 256 KB": start + swelling + "$v9 = some words\n" + merge(0) + "UPDATE ROWS = $v0",
		"larger than 16 MB":  start + swelling + "$v9 =\n" + merge(0) + "UPDATE ROWS = $v0",
		"too many mistakes":  start + strings.Repeat("?\n", 2*MaxFindings),
		"MAX_NEST_SUBST (1)": start + "$MAX_NEST_SUBST = 1\n$a = $b\n$b = TRUE\n" + merge(0) + "UPDATE ROWS = $a",
	} {
		f, err := Parse("job.ifb", []byte(text))
		if err == nil {
			_, err = f.Plan(model.CRM(), Options{})
		}
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %.200v, want %q", err, want)
		}
	}
}

// FuzzPlan holds that what passes Check also plans, and into processes that can run.
func FuzzPlan(f *testing.F) {
	f.Add(sample())
	f.Add("[Siebel Interface Manager]\nPROCESS=P\n[P]\nTYPE=IMPORT\nTABLE=accounts\nBATCH=1\nUPDATE ROWS=S_BU,FALSE\nSESSION SQL=\"DELETE x\"")
	f.Fuzz(func(t *testing.T, text string) {
		file, err := Parse("job.ifb", []byte(text))
		if err != nil {
			return
		}
		file.Check(nil, Options{})
		clean := !slices.ContainsFunc(file.Check(model.CRM(), Options{}), func(f Finding) bool { return f.Severity == Error })
		plan, err := file.Plan(model.CRM(), Options{})
		if err != nil {
			if clean {
				t.Errorf("Check missed %v", err)
			}
			return
		}
		if len(plan.Processes) == 0 {
			t.Error("the plan is empty")
		}
		for _, p := range plan.Processes {
			if p.Interface == nil || len(p.Batches) == 0 || (p.Selection == job.SelectMatches) != (p.Matches != nil) {
				t.Errorf("[%s] cannot run: %+v", p.Name, p)
			}
		}
	})
}
