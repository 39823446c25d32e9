package fragment_test

import (
	"os"
	"strings"
	"testing"

	"eim/internal/dbtest"
	"eim/internal/fragment"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/value"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func accountScope() fragment.Scope {
	scope := fragment.RecordScope(model.CRM(), must(model.CRM().Interface("EIM_ACCOUNT")))
	scope.QuotedStrings = true
	return scope
}

// database is one transaction on a database with the CRM tables.
type database struct {
	t  *testing.T
	tx store.Tx
}

func eachDatabase(t *testing.T, test func(t *testing.T, db database)) {
	dbtest.Each(t, func(t *testing.T, location string) {
		db := must(connect.Open(t.Context(), location, connect.Options{Create: true}))
		defer db.Close()
		must(schema.Init(t.Context(), db, nil, nil))
		tx := must(db.Begin(t.Context(), store.Write))
		defer tx.Rollback(t.Context()) //nolint:errcheck // The test is over.
		test(t, database{t, tx})
	})
}

// query returns the cells with commas between them and spaces between the rows.
func (db database) query(sql string) (string, error) {
	var rows []string
	err := store.Try(db.t.Context(), db.tx, func(tx store.Tx) error {
		_, err := tx.Query(db.t.Context(), store.Query{SQL: sql}, func(row value.Row) error {
			cells := make([]string, len(row))
			for i, v := range row {
				cells[i] = v.String()
			}
			rows = append(rows, strings.Join(cells, ","))
			return nil
		})
		return err
	})
	return strings.Join(rows, " "), err
}

func (db database) run(sql string) string {
	db.t.Helper()
	rows, err := db.query(sql)
	if err != nil {
		db.t.Errorf("%s: %v", sql, err)
	}
	return rows
}

func (db database) insert(t *model.Table, names string, rows ...value.Row) {
	var columns []*model.Column
	for name := range strings.FieldsSeq(names) {
		columns = append(columns, t.Column(name))
	}
	if err := db.tx.Insert(db.t.Context(), columns, rows); err != nil {
		db.t.Fatal(err)
	}
}

// selects checks the ids of the rows that each condition is true for.
func (db database) selects(scope fragment.Scope, cases map[string]string) {
	d, table := db.tx.Dialect(), scope.Tables[0]
	id := d.Column(table.Columns[0])
	for text, want := range cases {
		condition, err := fragment.Condition(text, scope)
		if err != nil {
			db.t.Errorf("%s: %v", text, err)
			continue
		}
		got := db.run("SELECT " + id + " FROM " + d.Table(table) + " WHERE length(" + id + ") = 1 AND " + condition.Render(d, nil) + " ORDER BY 1")
		if got != want {
			db.t.Errorf("%.200s selects %q, want %q", text, got, want)
		}
	}
}

var accountConditions = map[string]string{
	`(NAME LIKE "HP%")`:                              "1",
	`NAME LIKE “hp%”`:                                "2",
	`name not like 'HP%'`:                            "2 3 4",
	`NAME ILIKE 'hp%'`:                               "1 2",
	`NAME LIKE 'H_ %'`:                               "1",
	`NAME LIKE '%*[x]?'`:                             "2",
	`NAME LIKE '%!%%' ESCAPE '!'`:                    "3",
	`NAME LIKE '%\%'`:                                "3",
	`NAME LIKE LOC || '%'`:                           "1 3",
	`NAME = ‘O’Brien Müller’`:                        "4",
	`NAME = N'O''Brien Müller'`:                      "4",
	`UPPER(NAME) LIKE '%MÜLLER'`:                     "4",
	`LOWER(NAME) = LOWER('HP INC')`:                  "1",
	`NAME < 'a'`:                                     "1 3 4",
	`NAME BETWEEN 'H' AND 'P'`:                       "1 4",
	`NVL(LOC, 'none') = 'none'`:                      "3",
	`LOC != 'HP' AND LOC ^= 'x'`:                     "2 4",
	`LOC IS DISTINCT FROM 'HP'`:                      "2 3 4",
	`NAME || '/' || LOC LIKE '%/'`:                   "3",
	`S_ORG_EXT.LOC IN ('HP', "1500")`:                "1 2",
	`LOC = 1500`:                                     "2",
	`LOC > 200`:                                      "2",
	`LOC = 0`:                                        "",
	`LOC IN (9.5, 1)`:                                "4",
	`EMP_COUNT = '7'`:                                "1",
	`EMP_COUNT / 2 = 3.5`:                            "1",
	`EMP_COUNT / 0 IS NULL`:                          "1 2 3 4",
	`1 - -EMP_COUNT * 2 = 15`:                        "1",
	`MOD(EMP_COUNT, 2) = 0`:                          "2 4",
	`EMP_COUNT * EMP_COUNT > 3e18`:                   "4",
	`EMP_COUNT LIKE '1%'`:                            "2",
	`ANNUAL_REVN > 1000`:                             "1 3 4",
	`ANNUAL_REVN < '20'`:                             "2",
	`ANNUAL_REVN + 0.2 = 0.3`:                        "2",
	`ANNUAL_REVN * 100 = 110004`:                     "1",
	`ANNUAL_REVN = 123456789012345.1234567`:          "3",
	`ANNUAL_REVN IN (123456789012345.1234568, 0.10)`: "2 4",
	`ANNUAL_REVN || '' = '1100.04'`:                  "1",
	`ROUND(ANNUAL_REVN, 1) = 1100`:                   "1",
	`CAST(LOC AS INTEGER) = 10`:                      "4",
	`TRUNC(ANNUAL_REVN) = 1100`:                      "1",
	`INT_ORG_FLG`:                                    "1",
	`INT_ORG_FLG = FALSE`:                            "2 3 4",
	`(LAST_UPD > ‘2004-07-15’ AND LAST_UPD < ‘2004-07-17’)`:                                                        "2",
	`LAST_UPD = DATE '2004-07-15'`:                                                                                 "1",
	`LAST_UPD <= '2004-07-15'`:                                                                                     "1",
	`LAST_UPD = '2004-07-16T10:30:00+02:00'`:                                                                       "2",
	`LAST_UPD IN ('2004-07-15', '2004-07-17')`:                                                                     "1 3",
	`TRUNC(LAST_UPD) = '2004-07-16'`:                                                                               "2",
	`TRUNC(LAST_UPD, 'MM') = '2004-07-01'`:                                                                         "1 2 3",
	`LAST_UPD = TO_DATE('7/16/2004 8:30 AM', 'MM/DD/YYYY HH:MI AM')`:                                               "2",
	`LAST_UPD = TO_DATE('15-jul-04', 'DD-MON-RR')`:                                                                 "1",
	`LAST_UPD = to_date('20040717', 'yyyymmdd hh24:mi:ss')`:                                                        "3",
	`CUST_SINCE_DT = TO_DATE('31-DEC-99', 'DD-MON-RR')`:                                                            "2",
	`CUST_SINCE_DT = LAST_UPD`:                                                                                     "1",
	`CUST_SINCE_DT + 1 = '2000-01-01'`:                                                                             "2",
	`LAST_UPD - 8.5/24 = '2004-07-16'`:                                                                             "2",
	`LAST_UPD - CUST_SINCE_DT > 365`:                                                                               "2",
	`LAST_UPD + INTERVAL '2' DAY = '2004-07-17'`:                                                                   "1",
	`NVL(CUST_SINCE_DT, SYSDATE) > SYSDATE - 7`:                                                                    "3 4",
	`LAST_UPD > TRUNC(SYSDATE) + 1`:                                                                                "4",
	`TO_CHAR(LAST_UPD, 'DD.MM.YYYY HH24:MI') = '16.07.2004 08:30'`:                                                 "2",
	`EXTRACT(YEAR FROM CUST_SINCE_DT) = 1999`:                                                                      "2",
	`SUBSTR(NAME, 0, 2) = 'HP' OR SUBSTR(NAME, -3, 2) = 'le'`:                                                      "1 4",
	`INSTR(NAME, 'p') = 2 OR LENGTH(TRIM(NAME)) = 14`:                                                              "2 4",
	`CASE WHEN LOC IS NULL THEN 0 ELSE EMP_COUNT END < 8`:                                                          "1 3",
	`CASE LOC WHEN 'HP' THEN 'a' ELSE 'b' END = 'a' /* it's one */`:                                                "1",
	`ROW_ID IN (SELECT PAR_OU_ID FROM S_ORG_EXT)`:                                                                  "1",
	`EXISTS (SELECT 1 FROM SIEBEL.S_ORG_EXT c WHERE c.PAR_OU_ID = S_ORG_EXT.ROW_ID)`:                               "1",
	`EMP_COUNT = (SELECT MIN(a.EMP_COUNT) FROM S_ORG_EXT a JOIN S_BU b ON b.ROW_ID = a.BU_ID)`:                     "1",
	`LAST_UPD IN (SELECT CUST_SINCE_DT FROM S_ORG_EXT)`:                                                            "1",
	`LOC IN (SELECT LOC FROM S_ORG_EXT GROUP BY LOC HAVING COUNT(*) = 1 MINUS SELECT 'HP' FROM DUAL)`:              "2 4",
	`ROW_ID = (SELECT ROW_ID FROM S_ORG_EXT WHERE LENGTH(ROW_ID) = 1 ORDER BY ANNUAL_REVN * 1, NAME DESC LIMIT 1)`: "2",
	`NAME IN (WITH w AS (SELECT NAME FROM wanted) SELECT w.NAME FROM w)`:                                           "1",
	strings.Repeat("EMP_COUNT = 3 OR ", 2000) + "EMP_COUNT = 7":                                                    "1",
}

func TestConditionsMeanTheSameOnBothDatabases(t *testing.T) {
	eachDatabase(t, func(t *testing.T, db database) {
		scope := accountScope()
		db.insert(scope.Tables[0], "ROW_ID PAR_ROW_ID NAME LOC EMP_COUNT ANNUAL_REVN CUST_SINCE_DT LAST_UPD INT_ORG_FLG PAR_OU_ID",
			value.Row{"1", "1", "HP Inc", "HP", "7", "1100.04", "2004-07-15", "2004-07-15 00:00:00", "Y", ""},
			value.Row{"2", "2", "hp *[x]?", "1500", "10", "0.1", "1999-12-31", "2004-07-16 08:30:00", "N", "1"},
			value.Row{"3", "3", `50% \off`, "", "", "123456789012345.1234567", "", "2004-07-17 00:00:00", "N", ""},
			value.Row{"4", "4", "O'Brien Müller", "9.5", "2000000000", "123456789012345.1234568", "", "2999-01-01 00:00:00", "N", ""},
		)
		db.run("CREATE TABLE wanted AS SELECT 'HP Inc' AS name")
		db.selects(scope, accountConditions)

		mistyped := must(fragment.Condition("LOC IN (SELECT LOC FROM wanted)", scope))
		if rows, err := db.query("SELECT ROW_ID FROM S_ORG_EXT WHERE " + mistyped.Render(db.tx.Dialect(), nil)); err == nil {
			t.Errorf("a column that the subquery's table lacks selected %q", rows)
		}
	})
}

func TestConditionsOnAnAdoptedTable(t *testing.T) {
	eachDatabase(t, func(_ *testing.T, db database) {
		column := func(name string, kind value.Kind) *model.Column {
			return &model.Column{Name: name, Type: value.Type{Kind: kind}}
		}
		table := model.NewTable("Play List", 1, column("Id", value.KindText), column("order", value.KindInteger),
			column("IsOpen", value.KindBoolean), column("At", value.KindTimestampTZ), column("Key", value.KindUUID),
			&model.Column{Name: "Ratio", Type: value.Type{Kind: value.KindFloat, Size: 32}})
		table.Adopted = true
		db.run(db.tx.Dialect().CreateTable(table))
		db.insert(table, "Id order IsOpen At Key Ratio",
			value.Row{"1", "5", "true", "2024-03-31 23:30:00+00", "0a0a0a0a-0000-4000-8000-00000000000a", "0.1"},
			value.Row{"2", "6", "false", "2024-04-01 00:00:00.25+00", "", "2"},
		)
		db.selects(fragment.Scope{Model: &model.Model{Tables: []*model.Table{table}}, Tables: []*model.Table{table}}, map[string]string{
			`"order" = 5`:                   "1",
			`"Play List".ID = 2`:            "2",
			`isopen`:                        "1",
			`NOT ISOPEN`:                    "2",
			`IsOpen = 'Y'`:                  "1",
			`IsOpen = 0`:                    "2",
			`IsOpen IS NOT TRUE`:            "2",
			`at < '2024-04-01'`:             "1",
			`at > '2024-04-01'`:             "2",
			`at = '2024-04-01 01:30:00+02'`: "1",
			`at::date = '2024-03-31'`:       "1",
			`ratio = 0.1`:                   "1",
			`key = '0A0A0A0A-0000-4000-8000-00000000000A'`: "1",
			`key LIKE '0a%'`: "1",
			`"order" = (SELECT MAX(p."order") FROM "play list" p)`: "2",
		})
	})
}

func TestConditionListsAndRendersItsOwnColumns(t *testing.T) {
	scope := fragment.RecordScope(model.CRM(), must(model.CRM().Interface("EIM_CONTACT")))
	condition := must(fragment.Condition(
		"CON_LAST_NAME = 'a' AND party_uid = LAST_NAME AND ROW_ID IN (SELECT PAR_OU_ID FROM S_ORG_EXT WHERE LOC = FST_NAME)", scope))
	var names []string
	for _, c := range condition.Columns() {
		names = append(names, c.String())
	}
	if got, want := strings.Join(names, " "), "S_CONTACT.LAST_NAME S_PARTY.PARTY_UID S_CONTACT.ROW_ID S_CONTACT.FST_NAME"; got != want {
		t.Errorf("columns are %s, want %s", got, want)
	}
	eachDatabase(t, func(t *testing.T, db database) {
		d := db.tx.Dialect()
		fixed := func(c *model.Column) string { return d.Literal("a", c.Type) }
		if got := db.run("SELECT 1 WHERE " + must(fragment.Condition("LAST_NAME = 'a'", scope)).Render(d, fixed)); got != "1" {
			t.Errorf("the column's stand-in selected %q", got)
		}
	})
}

func refuses(t *testing.T, read func(string, fragment.Scope) (job.SQL, error), cases map[string]string) {
	for text, want := range cases {
		if _, err := read(text, accountScope()); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.80s: got %v, want %q", text, err, want)
		}
	}
}

var badConditions = map[string]string{
	``:                             "expected a value",
	`NAEM = 'x'`:                   "no column NAEM in S_ORG_EXT or S_PARTY; did you mean NAME?",
	`S_BU.NAME = 'x'`:              "with a subquery",
	`LOC = "NAME"`:                 "could be text or the column",
	`EXISTS (SELECT 1 FROM a.b.c)`: "has three parts",
	`NAME`:                         "not a condition",
	`NAME = 'x') OR (1 = 1`:        "expected the end",
	`(NAME = 'x'`:                  "expected )",
	`NAME = 'x'; DELETE FROM S_BU`: "only one",
	`NAME = 'x' -- AND LOC = 'y'`:  "comment",
	`NAME = 'x' /* AND LOC = 'y'`:  "not closed",
	`NAME = 'x`:                    "not closed",
	`NAME = 'x' UNION SELECT 1`:    "expected the end",
	`UPER(NAME) = 'X'`:             "did you mean UPPER?",
	`NVL(NAME) = 'X'`:              "cannot take 1",
	`EMP_COUNT = 'many'`:           `"many"`,
	`LAST_UPD > 20040715`:          "cannot be used as a date",
	`LAST_UPD > '03/04/2024'`:      "03/04/2024",
	`LAST_UPD > TO_DATE('31/02/2024', 'DD/MM/YYYY')`: "not a date in the format",
	`NAME LIKE 'x!' ESCAPE '!'`:                      "ends in its escape",
	`ROW_ID IN (SELECT OU_IDD FROM S_ADDR_ORG)`:      "did you mean OU_ID?",
	`ROW_ID IN (SELECT ROW_ID FROM S_BU, S_PARTY)`:   "several tables",
	strings.Repeat("(", 5000):                        "nested more than",
	strings.Repeat("NOT ", 5000):                     "nested more than",
	strings.Repeat("1 + ", 5000):                     "nested more than",
	strings.Repeat(" ", fragment.MaxBytes+1):         "longer than",
}

func TestBadConditions(t *testing.T) { refuses(t, fragment.Condition, badConditions) }

func TestDoubleQuotesNameAColumnOutsideAnIFB(t *testing.T) {
	scope := accountScope()
	scope.QuotedStrings = false
	if _, err := fragment.Condition(`NAME = "Acme"`, scope); err == nil || !strings.Contains(err.Error(), "single quotes") {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	for _, cases := range []map[string]string{accountConditions, badConditions, badStatements} {
		for text := range cases {
			f.Add(text[:min(len(text), 300)])
		}
	}
	db := must(connect.Open(f.Context(), dbtest.SQLite(f), connect.Options{Create: true}))
	f.Cleanup(func() { db.Close() })
	must(schema.Init(f.Context(), db, nil, nil))
	scope := accountScope()
	f.Fuzz(func(t *testing.T, text string) {
		if condition, err := fragment.Condition(text, scope); err == nil {
			query := store.Query{SQL: "SELECT 1 FROM S_ORG_EXT, S_PARTY, S_ORG_EXT_X WHERE " + condition.Render(db.Dialect(), nil)}
			err := store.In(t.Context(), db, store.Snapshot, func(tx store.Tx) error {
				_, err := tx.Query(t.Context(), query, func(value.Row) error { return nil })
				return err
			})
			if err != nil && (strings.Contains(err.Error(), "syntax error") || strings.Contains(err.Error(), "unrecognized token")) {
				t.Errorf("%q renders as %s: %v", text, query.SQL, err)
			}
		}
		for _, read := range []func(string, fragment.Scope) (job.SQL, error){fragment.Condition, fragment.Statement} {
			sql, err := read(text, scope)
			if err != nil {
				continue
			}
			code, rendered := "", sql.Render(db.Dialect(), nil)
			for i, part := range strings.Split(rendered, "'") {
				if i%2 == 0 {
					code += part + " "
				}
			}
			whole := strings.Count(code, "(") == strings.Count(code, ")") && !strings.Contains(code, ";") && !strings.Contains(code, "--")
			if !whole && !strings.Contains(rendered, "`") {
				t.Errorf("%q renders as %s", text, rendered)
			}
		}
	})
}
