package remover_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"runtime/debug"
	"strings"
	"testing"
	"time"

	"eim"
	"eim/internal/dbtest"
	"eim/internal/engine/remover"
	"eim/internal/job"
	"eim/internal/store"
)

const people = 14

var (
	peopleSchema = []string{
		`CREATE TABLE person (id integer PRIMARY KEY, name text NOT NULL UNIQUE,
			boss_id integer REFERENCES person ON DELETE RESTRICT, friend_id integer REFERENCES person ON DELETE SET NULL)`,
		`CREATE TABLE follows (who_id integer NOT NULL REFERENCES person ON DELETE CASCADE,
			whom_id integer NOT NULL REFERENCES person ON DELETE CASCADE, PRIMARY KEY (who_id, whom_id))`,
		`CREATE TABLE remark (id integer PRIMARY KEY, who_id integer NOT NULL, whom_id integer NOT NULL,
			FOREIGN KEY (who_id, whom_id) REFERENCES follows ON DELETE CASCADE)`,
	}
	peopleRows = []string{"SELECT * FROM follows ORDER BY 1, 2", "SELECT * FROM remark ORDER BY 1", "SELECT * FROM person ORDER BY 1"}
)

// populate makes people whose bosses form a forest, and whose friends may form cycles.
func (a *application) populate(random *rand.Rand) {
	sql := []string{"UPDATE person SET boss_id = NULL", "DELETE FROM person"}
	for id := range people {
		boss := "NULL"
		if id > 0 && random.IntN(3) > 0 {
			boss = fmt.Sprint(random.IntN(id))
		}
		sql = append(sql, fmt.Sprintf("INSERT INTO person VALUES (%d, 'p%[1]d', %s, NULL)", id, boss))
	}
	for id := range people {
		whom := random.IntN(people / 3)
		sql = append(sql, fmt.Sprintf("UPDATE person SET friend_id = %d WHERE id = %d", random.IntN(people), id),
			fmt.Sprintf("INSERT INTO follows VALUES (%d, %d)", id, whom), fmt.Sprintf("INSERT INTO remark VALUES (%d, %[1]d, %d)", id, whom))
	}
	a.exec(sql...)
}

// inEveryChunkSize does a request in small chunks and in one. Both must give the same statuses and
// the same rows of some queries, and undo must restore all.
func (a *application) inEveryChunkSize(request func() eim.Request, all, same []string, check func(*eim.Report)) {
	a.t.Helper()
	before, results := a.query(all...), map[string]bool{}
	for _, units := range []int{2, 1000} {
		remover.SetChunkUnits(a.t, units)
		report := a.do(request())
		check(report)
		results[fmt.Sprintln(report.Statuses)+a.query(same...)] = true
		if len(report.Changes) > 0 {
			a.do(eim.UndoRequest{Task: report.Task})
		}
		if after := a.query(all...); after != before {
			a.t.Fatalf("undo left\n%s\ninstead of\n%s", after, before)
		}
	}
	if len(results) > 1 {
		a.t.Fatalf("from\n%s\nthe result depends on the size of a chunk:\n%v", before, results)
	}
}

func TestRandomDeletes(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		a := adopt(t, location, peopleSchema...)
		for seed := range uint64(12) {
			random := rand.New(rand.NewPCG(seed, 0))
			a.populate(random)
			lines := []string{"name"}
			for _, id := range random.Perm(people)[:1+random.IntN(people)] {
				lines = append(lines, fmt.Sprint("p", id))
			}
			options := eim.DeleteOptions{Cascade: seed%3 == 1, CascadeOptional: seed%6 == 1}
			request := func() eim.Request {
				return eim.DeleteRequest{Table: "person", Source: file(lines...), DeleteOptions: options}
			}
			a.inEveryChunkSize(request, peopleRows, peopleRows, func(r *eim.Report) {
				named := "name IN ('" + strings.Join(lines, "', '") + "')"
				// Those who stay are exactly those who are still somebody's boss.
				got := a.query("SELECT count(*), count(CASE WHEN id IN (SELECT boss_id FROM person) THEN 1 END) FROM person WHERE " + named)
				refused := r.Statuses[job.NotAllowed]
				if got != fmt.Sprintf("%d, %[1]d", refused) || refused+r.Statuses[job.Deleted] != len(lines)-1 {
					t.Fatalf("seed %d: the statuses are %v, and there stay %s", seed, r.Statuses, got)
				}
			})
		}
	})
}

func TestRandomMerges(t *testing.T) {
	const ownBosses = `WITH RECURSIVE above(id, boss_id) AS (SELECT id, boss_id FROM person
		UNION SELECT above.id, person.boss_id FROM above JOIN person ON person.id = above.boss_id)
		SELECT count(*) FROM above WHERE id = boss_id`
	dbtest.Each(t, func(t *testing.T, location string) {
		a := adopt(t, location, peopleSchema...)
		for seed := range uint64(12) {
			random := rand.New(rand.NewPCG(seed, 1))
			a.populate(random)
			lines, losers := []string{"ROW_ID,IF_ROW_MERGE_ID,name"}, 0
			for row, id := range random.Perm(people) {
				survivor := ""
				if row > 0 && random.IntN(2) == 0 {
					survivor, losers = fmt.Sprint(random.IntN(row)), losers+1
				}
				lines = append(lines, fmt.Sprintf("%d,%s,p%d", row, survivor, id))
			}
			request := func() eim.Request {
				return eim.MergeRequest{Table: "person", Source: file(lines...), MergeOptions: eim.MergeOptions{FillBlanks: seed%2 == 0}}
			}
			a.inEveryChunkSize(request, peopleRows, peopleRows[:2], func(r *eim.Report) {
				got := a.query("SELECT count(*) FROM person", "SELECT count(*) FROM remark", ownBosses)
				if want := fmt.Sprintf("%d\n%d\n0", people-losers, people); got != want || r.Statuses[job.Merged] != losers {
					t.Fatalf("seed %d: the statuses are %v; people, remarks and own bosses are %q, not %q", seed, r.Statuses, got, want)
				}
			})
		}
	})
}

const parentsAndChildren = 5000

func parentSchema(rule string) []string {
	numbers := func(last int) string {
		return fmt.Sprintf("WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d) ", last)
	}
	return []string{
		"CREATE TABLE parent (id integer PRIMARY KEY, name text NOT NULL UNIQUE)",
		"CREATE TABLE child (id integer PRIMARY KEY, parent_id integer NOT NULL REFERENCES parent ON DELETE " + rule + ")",
		numbers(2*parentsAndChildren) + "INSERT INTO parent SELECT i, 'p' || i FROM n",
		numbers(2*parentsAndChildren) + "INSERT INTO child SELECT i, i FROM n",
	}
}

func TestUnindexedReferenceIsNotScannedForEachRecord(t *testing.T) {
	a := adopt(t, dbtest.SQLite(t), parentSchema("CASCADE")...)
	// SQLite counts no scans, but makes none for a foreign key that has an index.
	const indexes = "SELECT count(*) FROM sqlite_schema WHERE type = 'index' AND tbl_name = 'child'"
	a.exec("CREATE TABLE seen (indexes integer)",
		"CREATE TRIGGER watch AFTER DELETE ON parent WHEN old.id = 1 BEGIN INSERT INTO seen "+indexes+"; END")
	a.do(eim.DeleteRequest{Table: "parent", DeleteOptions: eim.DeleteOptions{Where: fmt.Sprint("id <= ", parentsAndChildren)}})
	got := a.query("SELECT indexes FROM seen", "SELECT count(*) FROM child", indexes)
	if want := fmt.Sprintf("1\n%d\n0", parentsAndChildren); got != want {
		t.Errorf("indexes meanwhile, children and indexes left are %q, not %q", got, want)
	}
}

func TestLargeReferringTableIsNotScannedForEachAccount(t *testing.T) {
	const accounts, activities = 5000, 30_000
	a := adopt(t, dbtest.Postgres(t))
	a.exec(
		fmt.Sprintf("INSERT INTO s_party (row_id, party_uid, party_type_cd) SELECT i, i, 'Organization' FROM generate_series(1, %d) i", accounts),
		fmt.Sprintf("INSERT INTO s_org_ext (row_id, par_row_id, name) SELECT i, i, i FROM generate_series(1, %d) i", accounts),
		fmt.Sprintf(`INSERT INTO s_evt_act (row_id, activity_uid, target_ou_id)
			SELECT i, i, CASE WHEN i <= %d THEN i::text ELSE '0-R9NH' END FROM generate_series(1, %d) i`, accounts, activities),
		"CREATE TABLE seen (rows_read bigint)",
		`CREATE FUNCTION watch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN INSERT INTO seen SELECT sum(pg_stat_get_xact_tuples_returned(oid))
			FROM pg_class WHERE relname LIKE ''s_evt_act%''; RETURN NULL; END'`,
		"CREATE TRIGGER watch AFTER UPDATE ON s_evt_act EXECUTE FUNCTION watch()")
	report := a.do(eim.DeleteRequest{Table: "accounts", DeleteOptions: eim.DeleteOptions{All: true}})
	got := a.query(fmt.Sprintf("SELECT max(rows_read) BETWEEN 1 AND %d FROM seen", 2*activities), "SELECT count(*) - count(target_ou_id) FROM s_evt_act")
	if want := fmt.Sprint("true\n", accounts); got != want || report.Statuses[job.Deleted] != accounts {
		t.Errorf("the statuses are %v; few reads and cleared rows are %q, not %q", report.Statuses, got, want)
	}
}

func TestRecordsWithManyDescendantsGoInParts(t *testing.T) {
	a := adopt(t, dbtest.SQLite(t), append(parentSchema("CASCADE"),
		"CREATE TABLE visit (id integer PRIMARY KEY, parent_id integer REFERENCES parent)",
		"INSERT INTO visit SELECT NULL, p.id FROM parent p, parent WHERE p.id <= 21")...)
	report := a.do(eim.DeleteRequest{Table: "parent", DeleteOptions: eim.DeleteOptions{Where: "id <= 30"}})
	if want := map[job.Status]int{job.Deleted: 9, job.NotAllowed: 21}; !maps.Equal(report.Statuses, want) {
		t.Errorf("the statuses are %v, not %v", report.Statuses, want)
	}
}

func TestOneRecordStaysWithinTheMemoryLimit(t *testing.T) {
	a := adopt(t, dbtest.SQLite(t), append(parentSchema("CASCADE"),
		"CREATE TABLE visit (id integer PRIMARY KEY, parent_id integer REFERENCES parent ON DELETE SET NULL)",
		"INSERT INTO visit SELECT NULL, 1 FROM parent p, parent WHERE p.id <= 20")...)
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(100 << 20))
	report := a.do(eim.DeleteRequest{Table: "parent", DeleteOptions: eim.DeleteOptions{Where: "id <= 2"}})
	if want := map[job.Status]int{job.Deleted: 1, job.NotAllowed: 1}; !maps.Equal(report.Statuses, want) {
		t.Errorf("the statuses are %v, not %v", report.Statuses, want)
	}
}

// A table with a binary column goes 200 rows at a time.
func TestCrowdOfChildrenGoesInSteps(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		binary := "blob"
		if strings.HasPrefix(location, "postgres") {
			binary = "bytea"
		}
		a := adopt(t, location, append(parentSchema("CASCADE"),
			"CREATE TABLE photo (id integer PRIMARY KEY, parent_id integer REFERENCES parent ON DELETE CASCADE, data "+binary+")",
			"CREATE INDEX photo_parent ON photo (parent_id)", "CREATE INDEX child_parent ON child (parent_id)",
			"INSERT INTO photo SELECT id, 1, NULL FROM parent WHERE id <= 3000", "ANALYZE")...)
		// Few parents have their children counted first, and many only once that proves needed.
		for _, where := range []string{"id <= 2", "id <= 600"} {
			report := a.do(eim.DeleteRequest{Table: "parent", DeleteOptions: eim.DeleteOptions{Where: where}})
			got := a.query("SELECT count(*) FROM photo", fmt.Sprintf("SELECT count(*) FROM eim__journal WHERE task = %d AND counts LIKE '%%photo%%'", report.Task))
			a.do(eim.UndoRequest{Task: report.Task})
			if got += "\n" + a.query("SELECT count(*) FROM photo"); got != "0\n15\n3000" {
				t.Errorf("where %s: photos left, their steps and photos after undo are %q", where, got)
			}
		}
	})
}

func TestRecordThatChangesMeanwhileIsLookedForAgain(t *testing.T) {
	a := adopt(t, dbtest.Postgres(t), parentSchema("RESTRICT")...)
	a.exec("DELETE FROM child")
	for id, c := range []struct {
		request eim.DeleteRequest
		want    map[job.Status]int
	}{
		{eim.DeleteRequest{Source: file("name", "p1", "p11")}, map[job.Status]int{job.Deleted: 1, job.NoSuchRecord: 1}},
		{eim.DeleteRequest{DeleteOptions: eim.DeleteOptions{Where: "name IN ('p2', 'p12')"}}, map[job.Status]int{job.Deleted: 1}},
	} {
		rename, err := a.own.Begin(t.Context(), store.Write)
		must(t, err)
		_, err = rename.Exec(t.Context(), fmt.Sprintf("UPDATE parent SET name = 'kept' || id WHERE id = %d", id+1))
		must(t, err)
		var report *eim.Report
		done := make(chan error, 1)
		go func() {
			var err error
			c.request.Table = "parent"
			report, err = a.Delete(t.Context(), c.request, eim.TaskOptions{})
			done <- err
		}()
		for len(done) == 0 && a.query("SELECT count(*) FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'transactionid'") == "0" {
			time.Sleep(10 * time.Millisecond)
		}
		must(t, rename.Commit(t.Context()))
		must(t, <-done)
		if kept := a.query(fmt.Sprint("SELECT count(*) FROM parent WHERE id = ", id+1)); kept != "1" || !maps.Equal(report.Statuses, c.want) {
			t.Errorf("%s kept %s renamed rows, with the statuses %v", report.Command, kept, report.Statuses)
		}
	}
}
