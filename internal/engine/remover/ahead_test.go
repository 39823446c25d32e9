package remover_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"eim"
	"eim/internal/dbtest"
)

const tangled = 12

var accountTables = []string{"s_party", "s_org_ext", "s_org_rel", "s_addr_org"}

// tangle makes accounts that share rows with a few others.
func (a *application) tangle(random *rand.Rand) {
	var sql []string
	for _, table := range accountTables {
		sql = append(sql, "DELETE FROM "+table+" WHERE row_id LIKE 'a%'")
	}
	for id := range tangled {
		parent := "NULL"
		if id > 0 && random.IntN(3) == 0 {
			parent = fmt.Sprintf("'a%d'", random.IntN(id))
		}
		sql = append(sql,
			fmt.Sprintf("INSERT INTO s_party (row_id, party_uid, party_type_cd) VALUES ('a%d', 'a%[1]d', 'Organization')", id),
			fmt.Sprintf("INSERT INTO s_org_ext (row_id, par_row_id, name, par_ou_id, pr_addr_id) VALUES ('a%d', 'a%[1]d', 'a%[1]d', %s, 'a%[1]d')", id, parent),
			fmt.Sprintf("INSERT INTO s_addr_org (row_id, ou_id, addr_name) VALUES ('a%d', 'a%[1]d', 'Office')", id))
		if random.IntN(2) == 0 {
			sql = append(sql, fmt.Sprintf("INSERT INTO s_org_rel (row_id, ou_id, prtnr_ou_id) VALUES ('a%d', 'a%[1]d', 'a%d')", id, random.IntN(tangled/3)))
		}
	}
	a.exec(sql...)
}

// On eim's own tables each small chunk is planned while the one before it is written.
func TestPlansMadeAheadMissNoWrite(t *testing.T) {
	var all []string
	for _, table := range accountTables {
		all = append(all, "SELECT * FROM "+table+" ORDER BY row_id")
	}
	same := []string{
		"SELECT row_id, pr_addr_id FROM s_org_ext ORDER BY 1", "SELECT row_id, ou_id, conflict_id FROM s_addr_org ORDER BY 1",
		"SELECT ou_id, prtnr_ou_id FROM s_org_rel ORDER BY 1, 2",
		"SELECT count(*) FROM s_org_ext WHERE par_ou_id NOT IN (SELECT row_id FROM s_org_ext)",
	}
	dbtest.Each(t, func(t *testing.T, location string) {
		a := adopt(t, location)
		// The database mostly refuses a stale plan, and the second try, which has savepoints, mends it.
		atFirstTry := func(r *eim.Report) {
			entry, err := a.Task(t.Context(), r.Task)
			must(t, err)
			if !strings.Contains(entry.Log, "DELETE FROM S_PARTY") || strings.Contains(entry.Log, "SAVEPOINT") {
				t.Fatalf("task %d did not succeed at the first try:\n%s", r.Task, entry.Log)
			}
		}
		for seed := range uint64(8) {
			random := rand.New(rand.NewPCG(seed, 2))
			a.tangle(random)
			lines := []string{"ROW_ID,IF_ROW_MERGE_ID,NAME"}
			for row, id := range random.Perm(tangled) {
				lines = append(lines, fmt.Sprintf("%d,%s,a%d", row, []string{"", fmt.Sprint(row - 1)}[row%2], id))
			}
			request := func() eim.Request {
				if seed%4 == 0 {
					options := eim.DeleteOptions{CascadeOptional: seed%8 == 0}
					return eim.DeleteRequest{Table: "accounts", Source: file(lines[:tangled*2/3]...), DeleteOptions: options}
				}
				return eim.MergeRequest{Table: "accounts", Source: file(lines...)}
			}
			a.inEveryChunkSize(request, all, same, atFirstTry)
		}
		// The first chunk gives a link the key that the second gives another.
		a.exec("DELETE FROM s_org_rel", "UPDATE s_org_ext SET par_ou_id = NULL",
			"INSERT INTO s_org_rel (row_id, ou_id, prtnr_ou_id) VALUES ('a1', 'a1', 'a4'), ('a2', 'a0', 'a5')")
		a.inEveryChunkSize(func() eim.Request {
			return eim.MergeRequest{Table: "accounts", Source: file("ROW_ID,IF_ROW_MERGE_ID,NAME", "0,,a0", "1,0,a1", "2,,a2", "3,2,a3", "4,,a4", "5,4,a5")}
		}, all, same, atFirstTry)
	})
}
