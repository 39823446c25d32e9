package batch_test

import (
	"bytes"
	"os"
	"slices"
	"strings"
	"testing"

	"eim/internal/batch"
	"eim/internal/dbtest"
	"eim/internal/fragment"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/tabular"
	"eim/internal/value"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

// staging is a transaction on a database that has the CRM model.
type staging struct {
	*testing.T
	tx    store.Tx
	iface *model.Interface
}

// TestStaging shares one database of each kind, and rolls back each case.
func TestStaging(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		db, err := connect.Open(t.Context(), location, connect.Options{Create: true})
		must(t, err)
		t.Cleanup(func() { must(t, db.Close()) })
		_, err = schema.Init(t.Context(), db, nil, batch.Tables)
		must(t, err)
		for name, test := range map[string]func(staging){
			"rows staged with SQL":        stagedWithSQL,
			"filter":                      filterSeesDefaults,
			"bad values stay as typed":    badValuesStayAsTyped,
			"columns that a file lacked":  lackedColumnsAreUnset,
			"outcomes replace stale ones": outcomesReplaceStaleOnes,
			"a file stages its failures":  fileStagesFailures,
			"load":                        loadFillsBatches,
			"load with ids":               loadKeepsIDs,
			"rebatch":                     rebatchMovesFailures,
			"stager":                      stagerContinuesIDs,
			"template":                    templateHasChoices,
		} {
			t.Run(name, func(t *testing.T) {
				tx, err := db.Begin(t.Context(), store.Write)
				must(t, err)
				defer func() { must(t, tx.Rollback(t.Context())) }()
				test(staging{t, tx, accounts(t)})
			})
		}
		t.Run("a refused load keeps nothing", func(t *testing.T) {
			f := open(t, "", "NAME\nA\nB\n", options{})
			_, err := batch.Load(t.Context(), db, f, batch.LoadOptions{Batch: 2})
			must(t, err)
			_, err = batch.Load(t.Context(), db, f, batch.LoadOptions{Batch: 1, BatchSize: 1})
			refused(t, err, "batch 2 of EIM_ACCOUNT already holds rows")
			must(t, store.In(t.Context(), db, store.Snapshot, func(tx store.Tx) error {
				staging{t, tx, accounts(t)}.holds("IF_ROW_BATCH_NUM, NAME", "2|A", "2|B")
				return nil
			}))
		})
	})
}

func (s staging) exec(sql string) {
	s.Helper()
	_, err := s.tx.Exec(s.Context(), sql)
	must(s, err)
}

func (s staging) holds(columns string, want ...string) {
	s.Helper()
	var got []string
	_, err := s.tx.Query(s.Context(), store.Query{SQL: "SELECT " + columns + " FROM EIM_ACCOUNT ORDER BY IF_ROW_BATCH_NUM, ROW_ID"}, func(row value.Row) error {
		var cells []string
		for _, v := range row {
			cells = append(cells, v.String())
		}
		got = append(got, strings.Join(cells, "|"))
		return nil
	})
	must(s, err)
	same(s.T, got, want)
}

func (s staging) load(text string, o batch.LoadOptions) batch.LoadSummary {
	s.Helper()
	summary, err := batch.LoadIn(s.Context(), s.tx, open(s, "", text, options{}), o)
	must(s, err)
	return summary
}

func (s staging) batch(p job.Process) *batch.Staged {
	s.Helper()
	p.Interface = s.iface
	b, err := batch.FromTable(s.Context(), s.tx, &p, 1)
	must(s, err)
	s.Cleanup(func() { must(s, b.Close()) })
	return b
}

func (s staging) read(statuses string, numbers ...int64) string {
	s.Helper()
	chosen, err := batch.ParseStatuses(statuses)
	must(s, err)
	var out bytes.Buffer
	summary, err := batch.ReadStaged(s.Context(), s.tx, s.iface, "", &out, batch.ReadOptions{Batches: numbers, Statuses: chosen})
	must(s, err)
	same(s.T, summary.Rows, strings.Count(out.String(), "\n")-1)
	return out.String()
}

const insert = "INSERT INTO EIM_ACCOUNT (IF_ROW_BATCH_NUM, ROW_ID, IF_ROW_STAT, NAME, LOC, ANNUAL_REVN, ACTIVE_FLG) VALUES "

func stagedWithSQL(s staging) {
	s.exec(insert + `(1, '2', 'IMPORTED', 'B  ', '', 10.50, 'yes'), (1, 'a', 'x', 'D', NULL, NULL, NULL),
		(1, '10', 'x', 'A', NULL, NULL, 'maybe'), (1, 'B', 'x', 'C', NULL, NULL, NULL), (2, '1', 'x', 'other', 'x', NULL, NULL)`)
	b := s.batch(job.Process{})
	same(s.T, show(s.T, b), "NAME|LOC|ANNUAL_REVN|ACTIVE_FLG\n"+
		`A||| !S_ORG_EXT: ACTIVE_FLG "maybe" is not Y or N, yes or no, true or false, 1 or 0`+"\nB||10.5|Y\nC|||\nD|||")
	same(s.T, b.Label(0), "ROW_ID 10")
	same(s.T, strings.Split(show(s.T, s.batch(job.Process{KeepSpaces: true})), "\n")[2], "B  ||10.5|Y")
	same(s.T, len(s.batch(job.Process{WriteNulls: true}).Fields()), len(s.iface.Fields))

	if s.tx.Dialect().Product() == store.SQLite {
		s.exec("UPDATE EIM_ACCOUNT SET ANNUAL_REVN = 'much' WHERE ROW_ID = 'a'")
		same(s.T, strings.Split(show(s.T, s.batch(job.Process{})), "\n")[4], `D||| !S_ORG_EXT: ANNUAL_REVN "much" is not a number`)
	}
}

func filterSeesDefaults(s staging) {
	s.exec(insert + `(1, '1', 'NEW', 'A', '', 1, NULL), (1, '2', 'NEW', 'B', 'Rome', 1, NULL),
		(1, '3', 'OLD', 'C', NULL, 1, NULL), (1, '4', 'NEW', 'D', NULL, NULL, NULL), (1, '5', 'NEW', 'E', NULL, 2, 'N')`)
	filter, err := fragment.Condition("LOC = 'HQ' AND ACTIVE_FLG = 'Y' AND ANNUAL_REVN > 0 AND IF_ROW_STAT = 'NEW'",
		fragment.Scope{Model: model.CRM(), Tables: []*model.Table{s.iface.Staging.Table}})
	must(s, err)
	rows, err := s.batch(job.Process{
		Filter:   filter,
		Defaults: map[*model.Field]value.Value{s.iface.Field("LOC"): "HQ"},
		Fixed:    map[*model.Field]value.Value{s.iface.Field("ACTIVE_FLG"): "Y"},
	}).Read(positions(5), nil)
	must(s, err)
	for i, want := range []bool{false, true, true, true, false} {
		same(s.T, rows[i].Filtered, want)
	}
}

func badValuesStayAsTyped(s staging) {
	s.load("NAME,EMP_COUNT\nA ,12x\nB,1,2\nC,3\nD,4\n", batch.LoadOptions{Batch: 1})
	s.holds("NAME, EMP_COUNT, IF_ROW_RAW", `A ||{"EMP_COUNT":"12x"}`, `B|1|{"(line)":"B,1,2"}`, "C|3|", "D|4|")
	lines := strings.Split(show(s.T, s.batch(job.Process{})), "\n")
	same(s.T, lines[1], `A| !S_ORG_EXT: EMP_COUNT "12x" is not a whole number`)
	same(s.T, lines[2], `B|1 !"B,1,2" was not a sound line when it was staged; correct the row's columns and set IF_ROW_RAW to NULL`)

	again := strings.Split(show(s.T, open(s, "", s.read("all", 1), options{})), "\n")
	same(s.T, []string{again[1], again[3]}, []string{lines[1], "C|3"})
	same(s.T, strings.Contains(again[2], "empty IF_ROW_EXTRA"), true)

	s.exec("UPDATE EIM_ACCOUNT SET EMP_COUNT = 12 WHERE NAME = 'A '")
	s.exec("UPDATE EIM_ACCOUNT SET IF_ROW_RAW = NULL WHERE NAME = 'B'")
	same(s.T, show(s.T, s.batch(job.Process{})), "NAME|EMP_COUNT\nA|12\nB|1\nC|3\nD|4")
}

func lackedColumnsAreUnset(s staging) {
	s.load("NAME,LOC\nA,\n", batch.LoadOptions{Batch: 1})
	s.load("NAME,URL\nB,\nC,\n", batch.LoadOptions{Batch: 1, Append: true})
	s.exec("UPDATE EIM_ACCOUNT SET LOC = 'Rome' WHERE NAME = 'C'")
	same(s.T, show(s.T, s.batch(job.Process{WriteNulls: true})), "NAME|LOC|URL\nA||~\nB|~|\nC|Rome|")
}

func outcomesReplaceStaleOnes(s staging) {
	s.load("NAME\nA\nB\n", batch.LoadOptions{Batch: 1})
	const columns = "IF_ROW_STAT, IF_ROW_STAT_NUM, IF_ROW_MESSAGE, T_ORG_EXT__RID, T_ORG_EXT__EXS, T_ORG_EXT__UNQ, T_ORG_EXT__STA, T_DELETED_ROW_ID, T_MERGED_ROW_ID"
	marks := make([]job.Mark, len(s.iface.Mappings()))
	marks[s.iface.Target.Index] = job.Mark{Named: true, ID: "1-A", Existed: true}
	first := s.batch(job.Process{})
	must(s, first.Record(s.Context(), s.tx, []int32{1, 0}, []job.Outcome{
		job.Failed(job.Problem{Status: job.ForeignKey, Cause: "no match"}), {Status: job.Imported, ID: "1-A", Marks: marks},
	}))
	s.holds(columns, "IMPORTED|0||1-A|Y|Y|0||", "FOREIGN_KEY|401|no match||||||")

	second := s.batch(job.Process{})
	same(s.T, second.Fingerprint(), first.Fingerprint())
	must(s, second.Record(s.Context(), s.tx, []int32{0, 1}, []job.Outcome{
		{Status: job.Merged, ID: "1-A", SurvivorID: "1-B"}, {Status: job.MergedInto, ID: "1-B"},
	}))
	s.holds(columns, "MERGED|0||||||1-A|1-B", "MERGED_INTO|0|||||||")

	s.exec("UPDATE EIM_ACCOUNT SET NAME = 'Z' WHERE NAME = 'B'")
	same(s.T, s.batch(job.Process{}).Fingerprint() == first.Fingerprint(), false)
}

func fileStagesFailures(s staging) {
	outcomes := []job.Outcome{{Status: job.Imported}, {Status: job.PartiallyImported}, {Status: job.Ambiguous}, {Status: job.SQLError}}
	for number, o := range []options{{}, {KeepRows: true}} {
		f := open(s, "", "ROW_ID,IF_ROW_MERGE_ID,NAME\n5,,A\n7,5,B\n7,,C\n,,D\n", o)
		f.SetNumber(int64(number) + batch.MaxNumber)
		must(s, f.Record(s.Context(), s.tx, positions(4), outcomes))
	}
	s.holds("ROW_ID, IF_ROW_MERGE_ID, NAME", "0000000010||C", "0000000011||D", "7|5|B", "0000000010||C", "0000000011||D", "5||A", "7|5|B")
}

func loadFillsBatches(s staging) {
	same(s.T, s.load("NAME,EMP_COUNT\nA,1\nB,x\nC,3\nD,y\nE,5\n", batch.LoadOptions{Batch: 7, BatchSize: 3, ErrorLimit: 2}), batch.LoadSummary{
		Batches:   []batch.Filled{{Table: "EIM_ACCOUNT", Batch: 7, Rows: 3}, {Table: "EIM_ACCOUNT", Batch: 8, Rows: 1}},
		Requested: 5, Applied: 4, Inserted: 2, Rejected: 2, Unprocessed: 1, Stopped: true,
	})
	s.load("NAME\nF\n", batch.LoadOptions{Batch: 8, Append: true})
	same(s.T, s.load("NAME\nG\n", batch.LoadOptions{Batch: 7, Overwrite: true}).Deleted, 3)
	s.holds("IF_ROW_BATCH_NUM, ROW_ID, IF_ROW_STAT, NAME", "7|0000000001|FOR_IMPORT|G", "8|0000000004|FOR_IMPORT|D", "8|0000000005|FOR_IMPORT|F")

	numbers, err := batch.Numbers(s.Context(), s.tx, s.iface, []job.Range{{First: 8, Last: 8}, {First: 9, Last: 20}, {First: 0, Last: batch.MaxNumber}})
	must(s, err)
	same(s.T, numbers, []int64{8, 7})
}

func loadKeepsIDs(s staging) {
	s.load("ROW_ID,NAME\nx,A\n", batch.LoadOptions{Batch: 1})
	s.holds("ROW_ID, NAME", "x|A")
	for text, want := range map[string]string{
		"ROW_ID,NAME\ny,A\ny,B\n": `ROW_ID "y" on line 3 is also on line 2`,
		"ROW_ID,NAME\nx,A\n":      `batch 1 of EIM_ACCOUNT already has ROW_ID "x"`,
	} {
		_, err := batch.LoadIn(s.Context(), s.tx, open(s, "", text, options{}), batch.LoadOptions{Batch: 1, Append: true})
		refused(s.T, err, want)
	}
}

func rebatchMovesFailures(s staging) {
	s.exec(insert + `(1, '1', 'IMPORTED', 'A', NULL, 10.50, NULL), (1, '2', 'PARTIALLY_IMPORTED', 'B', 'Rome', NULL, NULL),
		(1, '3', 'IMPORT_REJECTED', 'C', NULL, NULL, NULL)`)
	const header = "ROW_ID,IF_ROW_BATCH_NUM,IF_ROW_STAT,IF_ROW_MESSAGE,NAME,"
	same(s.T, s.read("ok", 1), header+"ANNUAL_REVN\n1,1,IMPORTED,,A,10.5\n3,1,IMPORT_REJECTED,,C,\n")

	moved, err := batch.Rebatch(s.Context(), s.tx, s.iface, 1, 2, nil)
	must(s, err)
	same(s.T, moved, 1)
	same(s.T, s.read("errors", 1, 2), header+"LOC\n2,2,PARTIALLY_IMPORTED,,B,Rome\n")

	_, err = batch.Rebatch(s.Context(), s.tx, s.iface, 1, 2, nil)
	refused(s.T, err, "batch 2 of EIM_ACCOUNT already holds rows")
	_, err = batch.Rebatch(s.Context(), s.tx, s.iface, 5, 6, nil)
	refused(s.T, err, "batch 5 of EIM_ACCOUNT has no rows")
	_, err = batch.ParseStatuses("imported,forein_key")
	refused(s.T, err, "did you mean FOREIGN_KEY?")
}

func stagerContinuesIDs(s staging) {
	s.load("NAME\nA\n", batch.LoadOptions{Batch: 1})
	stager, err := batch.NewStager(s.Context(), s.tx, s.iface, []*model.Field{s.iface.Field("NAME")}, 1)
	must(s, err)
	must(s, stager.Add(s.Context(), s.tx, []value.Row{{"B"}}, []job.Outcome{{Status: job.Exported, ID: "1-B"}}))
	s.holds("ROW_ID, NAME, IF_ROW_STAT, T_EXPORTED_ROW_ID", "0000000001|A|FOR_IMPORT|", "0000000002|B|EXPORTED|1-B")
}

func templateHasChoices(s staging) {
	columns, err := batch.TemplateColumns(s.Context(), s.tx, model.CRM(), s.iface)
	must(s, err)
	same(s.T, columns[s.iface.Field("NAME").Index].Required, true)
	same(s.T, columns[s.iface.Field("CUST_STAT_CD").Index].Choices, []string{"Active", "Inactive", "Prospect"})

	var out bytes.Buffer
	w, err := tabular.NewWriter("t.xlsx", &out, columns, tabular.WriteOptions{Template: true})
	must(s, err)
	must(s, w.Close())
	same(s.T, slices.Equal(open(s, "t.xlsx", out.String(), options{}).Fields(), s.iface.Fields), true)
}
