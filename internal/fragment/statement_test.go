package fragment_test

import (
	"strings"
	"testing"

	"eim/internal/fragment"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

func TestStatementsStageRows(t *testing.T) {
	scope := fragment.Scope{Model: model.CRM(), QuotedStrings: true, Extra: func(*model.Table) []store.ColumnInfo {
		return []store.ColumnInfo{{Name: "My Rank", Type: value.Type{Kind: value.KindInteger}}}
	}}
	eachDatabase(t, func(t *testing.T, db database) {
		db.run(`ALTER TABLE EIM_ACCOUNT ADD COLUMN "My Rank" integer`)
		for _, step := range [][2]string{
			{`CREATE TABLE IF NOT EXISTS legacy (title VARCHAR2(100) NOT NULL, since DATE, staff NUMBER(10))`},
			{`CREATE INDEX legacy_title ON legacy (title)`},
			{`INSERT INTO legacy VALUES ('Bolt', '2020-02-29', 3), ('Acme', NULL, 12);`},
			{`INSERT INTO SIEBEL.EIM_ACCOUNT (ROW_ID, IF_ROW_BATCH_NUM, IF_ROW_STAT, NAME, CUST_SINCE_DT, EMP_COUNT)
				SELECT ROW_NUMBER() OVER (ORDER BY title), 200, "FOR_IMPORT", title, since, staff FROM legacy`},
			{`insert into eim_account (row_id, if_row_batch_num, if_row_stat, name, cust_since_dt, annual_revn, loc)
				values (3, '201', 'FOR_IMPORT', 'Core', TO_DATE('01.05.2021', 'DD.MM.YYYY'), 123456789012345.1234567, '')`},
			{`SELECT ROW_ID, NAME, CUST_SINCE_DT, EMP_COUNT, ANNUAL_REVN FROM EIM_ACCOUNT WHERE LOC IS NULL ORDER BY ROW_ID`,
				"1,Acme,,12, 2,Bolt,2020-02-29,3, 3,Core,2021-05-01,,123456789012345.1234567"},
			{`UPDATE EIM_ACCOUNT a SET a.CUST_SINCE_DT = NVL(CUST_SINCE_DT + 1, SYSDATE), "My Rank" = EMP_COUNT * 2,
				LOC = (SELECT MIN(b.NAME) FROM S_BU b) || '!' WHERE IF_ROW_BATCH_NUM = 200`},
			{`SELECT a."My Rank", LOC, CUST_SINCE_DT FROM EIM_ACCOUNT a WHERE NAME = 'Bolt'`, "6,Default Organization!,2020-03-01"},
			{`SELECT NAME FROM EIM_ACCOUNT WHERE CUST_SINCE_DT BETWEEN CURRENT_DATE - 1 AND SYSDATE`, "Acme"},
			{`UPDATE EIM_ACCOUNT SET URL = l.title FROM legacy l WHERE l.staff = EMP_COUNT AND l.staff > 5`},
			{`WITH gone AS (SELECT title FROM legacy WHERE staff = 3) DELETE FROM EIM_ACCOUNT WHERE NAME IN (SELECT title FROM gone)`},
			{`SELECT NAME n, URL FROM EIM_ACCOUNT ORDER BY n DESC`, "Core, Acme,Acme"},
			{`ANALYZE EIM_ACCOUNT`},
			{`TRUNCATE TABLE EIM_ACCOUNT`},
			{`DROP TABLE legacy`},
			{`CREATE TABLE legacy AS SELECT COUNT(*) AS n FROM EIM_ACCOUNT`},
			{`SELECT l.* FROM legacy l`, "0"},
		} {
			statement, err := fragment.Statement(step[0], scope)
			if err != nil {
				t.Fatalf("%s: %v", step[0], err)
			}
			if got := db.run(statement.Render(db.tx.Dialect(), nil)); got != step[1] || fragment.IsSetting(statement) {
				t.Errorf("%s gives %q, want %q", step[0], got, step[1])
			}
		}
	})
}

func TestSettingsReachTheirOwnDatabase(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db database) {
		d := db.tx.Dialect()
		for _, text := range []string{"SET work_mem TO '77MB'", "PRAGMA cache_size = -7700", "ALTER SESSION SET SQL_TRACE = TRUE"} {
			statement := must(fragment.Statement(text, accountScope()))
			if idle := strings.HasPrefix(text, "ALTER"); fragment.IsIdle(statement) != idle || fragment.IsSetting(statement) == idle {
				t.Errorf("%s is taken for another kind of statement", text)
			}
			must(db.tx.Exec(t.Context(), statement.Render(d, nil)))
		}
		show, want := "SHOW work_mem", "77MB"
		if d.Product() == store.SQLite {
			show, want = "PRAGMA cache_size", "-7700"
		}
		if got := db.run(show); got != want {
			t.Errorf("%s gives %s, want %s", show, got, want)
		}
	})
}

var badStatements = map[string]string{
	`UPDATE S_ORG_EXT SET NAME = 'x'`:                  "base table",
	`DELETE "s_org_ext"`:                               "base table",
	`INSERT INTO public.S_BU (NAME) VALUES ('x')`:      "base table",
	`TRUNCATE S_PARTY`:                                 "base table",
	`DROP TABLE IF EXISTS S_PARTY`:                     "base table",
	`CREATE UNIQUE INDEX i ON S_PARTY (ROW_ID)`:        "base table",
	`WITH w AS (SELECT 1) DELETE FROM S_BU`:            "base table",
	`WITH w AS (DELETE FROM S_BU) SELECT 1`:            "expected SELECT",
	`WITH S_BU AS (SELECT 1) SELECT 1`:                 "cannot hide",
	`DELETE FROM eim__journal`:                         "belongs to eim",
	`UPDATE sqlite_schema SET sql = ''`:                "belongs to eim or to the database",
	`DROP TABLE EIM_ACCOUNT`:                           "interface table",
	`DROP TABLE mine, S_BU`:                            "expected the end",
	`TRUNCATE mine CASCADE`:                            "expected the end",
	`DELETE FROM ONLY S_BU`:                            "expected a name",
	`DELETE FROM mine; DELETE FROM S_BU`:               "expected the end",
	`CREATE TABLE mine (id TEXT REFERENCES S_BU)`:      "expected )",
	`CREATE VIEW v AS SELECT * FROM S_BU`:              "TABLE or INDEX",
	`SELECT * INTO mine FROM S_BU`:                     "expected FROM",
	`SELECT my_procedure()`:                            "not among the functions",
	`UPDATE EIM_ACCOUNT SET NAEM = 'x'`:                "did you mean NAME?",
	`INSERT INTO EIM_ACCOUNT (NAME) VALUES ('a', 'b')`: "2 values for 1",
	`SET search_path = other`:                          "cannot be set",
	`SET TRANSACTION READ ONLY`:                        "cannot be set",
	`PRAGMA writable_schema = ON`:                      "cannot be set",
	`COMMIT`:                                           "expected SELECT",
	`ROLLBACK`:                                         "expected SELECT",
	`CALL p()`:                                         "expected SELECT",
	`DO 'BEGIN END'`:                                   "expected SELECT",
	`COPY S_BU FROM STDIN`:                             "expected SELECT",
	`REPLACE INTO S_BU VALUES (1)`:                     "expected SELECT",
	`ATTACH 'other.db' AS other`:                       "expected SELECT",
	`ALTER TABLE S_BU RENAME TO mine`:                  "expected SELECT",
}

func TestBadStatements(t *testing.T) { refuses(t, fragment.Statement, badStatements) }

func TestStringMasksPasswords(t *testing.T) {
	if got := must(fragment.Statement("SET app.password = 'it''s secret'", accountScope())).String(); got != "SET app.password = ***" {
		t.Errorf("got %s", got)
	}
}
