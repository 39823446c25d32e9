package importer_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"

	"eim"
	"eim/internal/batch"
	"eim/internal/dbtest"
	"eim/internal/engine/importer"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/task"
	"eim/internal/value"
)

var seeds = flag.Int("seeds", 12, "the number of random cases for each way to cut a batch")

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

// cuts are ways to cut a batch up, none of which may change the result.
var cuts = []struct {
	importer.Tuning
	commitRows int
}{
	{importer.Tuning{ChunkRows: 5000, WholeRows: 5000}, 0},
	{importer.Tuning{ChunkRows: 1, WholeRows: 5000}, 0},
	{importer.Tuning{ChunkRows: 2, WholeRows: 1}, 0},
	{importer.Tuning{ChunkRows: 3, WholeRows: 1, Lanes: 1}, 7},
	{importer.Tuning{ChunkRows: 2, WholeRows: 1}, 5},
}

func TestImportFollowsTheRulesHoweverItIsCut(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s := newSite(t, location)
		seen := map[job.Status]bool{}
		for seed := range uint64(*seeds) {
			for _, cut := range cuts {
				s.clear()
				random := rand.New(rand.NewPCG(seed, 1))
				var want accounts
				for round := range 3 {
					lines := randomLines(random)
					var statuses []job.Status
					want, statuses = importPlainly(want, lines)
					cut.ChunkBytes = 1 << 20
					got := s.importLines(cut.Tuning, cut.commitRows, lines)
					if diff := cmp.Diff(statuses, got) + cmp.Diff(want.lines(), s.accounts()); diff != "" {
						t.Fatalf("seed %d, round %d, %+v (-want +got):\n%s\n%s", seed, round, cut, diff, listLines(lines))
					}
					for _, status := range statuses {
						seen[status] = true
					}
				}
			}
		}
		if len(seen) != 7 {
			t.Errorf("the cases reach only %v", seen)
		}
	})
}

func listLines(lines []line) (text string) {
	for i, l := range lines {
		text += fmt.Sprintf("%d %q\n", i, l)
	}
	return text
}

// randomLines draws from few names, so that rows meet.
func randomLines(random *rand.Rand) []line {
	some := func(share float64, prefix string, kinds int) string {
		if random.Float64() >= share {
			return ""
		}
		return fmt.Sprint(prefix, random.IntN(kinds))
	}
	oneOf := func(texts ...string) string { return texts[random.IntN(len(texts))] }
	lines := make([]line, 1+random.IntN(24))
	for i := range lines {
		lines[i] = line{
			uid: some(0.5, "uid", 8), name: some(0.9, "name", 14), loc: some(0.1, "loc", 2), organization: some(0.05, "unknown", 1),
			url: some(0.3, "url", 2), status: oneOf("", "", "", "", "Active", "Active", "Inactive", "Activ"), parent: some(0.6, "name", 14),
			address: some(0.5, "address", 3), city: some(0.4, "city", 2), primary: oneOf("", "", "Y", "N"),
		}
	}
	return lines
}

// site is a database with the CRM model.
type site struct {
	*testing.T
	db    store.DB
	model *model.Model
}

func (s site) check(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func newSite(t *testing.T, location string) site {
	s := site{T: t}
	_, err := eim.Init(t.Context(), location, eim.Options{}, eim.InitRequest{})
	s.check(err)
	s.db, err = connect.Open(t.Context(), location, connect.Options{})
	s.check(err)
	t.Cleanup(func() { s.db.Close() })
	s.model, err = schema.Load(t.Context(), s.db)
	s.check(err)
	return s
}

func (s site) query(statements ...string) (lines []string) {
	s.check(store.In(s.Context(), s.db, store.Write, func(tx store.Tx) error {
		for _, sql := range statements {
			_, err := tx.Query(s.Context(), store.Query{SQL: sql}, func(row value.Row) error {
				lines = append(lines, fmt.Sprint(row))
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	}))
	slices.Sort(lines)
	return lines
}

func (s site) clear() {
	s.query("DELETE FROM S_PARTY WHERE ROW_ID NOT LIKE '0-%'", "DELETE FROM S_ORG_EXT WHERE ROW_ID NOT LIKE '0-%'",
		"DELETE FROM S_ORG_BU", "DELETE FROM S_ADDR_ORG")
}

// accounts joins so that a missing or stray party or organization row shows too.
func (s site) accounts() []string {
	return s.query(`
		SELECT nullif(p.PARTY_UID, p.ROW_ID), a.NAME, a.LOC, a.URL, a.CUST_STAT_CD, up.NAME, up.LOC, main.ADDR_NAME
		FROM S_PARTY p
		LEFT JOIN (S_ORG_EXT a JOIN S_ORG_BU b ON b.ORG_ID = a.ROW_ID) ON a.ROW_ID = p.ROW_ID AND a.PAR_ROW_ID = p.ROW_ID
		LEFT JOIN S_ORG_EXT up ON up.ROW_ID = a.PAR_OU_ID
		LEFT JOIN S_ADDR_ORG main ON main.ROW_ID = a.PR_ADDR_ID AND main.OU_ID = a.ROW_ID
		WHERE p.ROW_ID NOT LIKE '0-%'`,
		"SELECT a.NAME, a.LOC, ADDR_NAME, CITY FROM S_ADDR_ORG LEFT JOIN S_ORG_EXT a ON a.ROW_ID = OU_ID")
}

func (s site) importLines(tuning importer.Tuning, commitRows int, lines []line) (statuses []job.Status) {
	iface, err := s.model.Interface("EIM_ACCOUNT")
	s.check(err)
	var fields []*model.Field
	for _, name := range []string{"PARTY_UID", "NAME", "LOC", "ACCNT_BU", "URL", "CUST_STAT_CD", "PAR_ACCNT_NAME", "ADDR_NAME", "CITY", "ACC_PR_ADDR"} {
		fields = append(fields, iface.Field(name))
	}
	file, err := batch.FromRows(s.Context(), iface, fields, func(yield func(value.Row, error) bool) {
		for _, l := range lines {
			var row value.Row
			for _, text := range []string{l.uid, l.name, l.loc, l.organization, l.url, l.status, l.parent, l.address, l.city, l.primary} {
				row = append(row, value.Value(text))
			}
			if !yield(row, nil) {
				return
			}
		}
	})
	s.check(err)
	defer file.Close()
	p := &job.Process{Name: "import", Type: job.Import, Interface: iface, CommitRows: commitRows}
	_, err = task.Run(s.Context(), s.db, s.model, task.Spec{Reach: importer.Reach(s.model, p)}, func(ctx context.Context, t *task.Task) error {
		file.SetNumber(t.FileBatch(0))
		step, err := t.Step(ctx, p, t.FileBatch(0), file, tuning.Run)
		for position := int32(0); err == nil && int(position) < len(lines); position++ {
			var outcome job.Outcome
			outcome, err = step.Outcome(position)
			statuses = append(statuses, outcome.Status)
		}
		return err
	})
	s.check(err)
	return statuses
}
