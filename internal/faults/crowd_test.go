//go:build unix

package faults

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"eim/internal/cli"
	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/value"
)

// Eight tasks at once import, delete and merge a few companies. Beside them an application adds
// to the revenue of some that stay, which no task sets, and inserts companies that tasks do too.
func TestEightTasksBesideAnApplication(t *testing.T) {
	const workers, companies, lasting = 8, 16, 4
	onBoth(t, func(t *testing.T, server func(testing.TB) string) {
		w := newWorld(t, server)
		w.init()
		w.write("old.csv", inputs(companies)["old.csv"])
		w.ok("import EIM_COMPANY old.csv")
		w.query(w.db, "UPDATE COMPANY SET REVENUE = 0")
		w.write("parts.ifb", "[Siebel Interface Manager]\nPROCESS = P\n[P]\nTYPE = IMPORT\nTABLE = EIM_COMPANY\nBATCH = 1\nCOMMIT OPERATIONS = 3\n")

		var tasks, application sync.WaitGroup
		var ended atomic.Bool
		var increments int
		application.Go(func() { increments = w.application(&ended, companies, lasting) })
		rounds := effort(3, 40)
		for worker := range workers {
			random := rand.New(rand.NewPCG(*seed, uint64(worker)))
			passing := func() int { return lasting + random.IntN(companies-lasting) }
			tasks.Go(func() {
				for round := range rounds {
					batch := 1 + worker*rounds + round
					file := fmt.Sprint(batch, ".csv")
					rows, commands := "NAME,CODE,PARENT_NAME,SITE_NAME\n", []string{"import EIM_COMPANY " + file}
					for _, n := range random.Perm(companies)[:10] {
						rows += fmt.Sprintf("Old %d,C%[1]d-%d,Old %d,Site %d\n", n, batch, n/2%lasting, random.IntN(3))
					}
					switch (worker + round) % 5 {
					case 0:
						rows, commands = fmt.Sprintf("NAME\nOld %d\nOld %d\n", passing(), passing()), []string{"delete EIM_COMPANY " + file}
					case 1:
						rows = fmt.Sprintf("ROW_ID,IF_ROW_MERGE_ID,NAME\n1,,Old %d\n2,1,Old %d\n", random.IntN(companies), passing())
						commands = []string{"merge EIM_COMPANY " + file}
					case 2:
						rows, commands = fmt.Sprintf("COMPANY_NAME,BODY\nOld %d,Same\nOld 0,Shared\nOld 1,%d\n", passing(), batch), []string{"import EIM_NOTE " + file}
					case 3:
						commands = []string{fmt.Sprint("load EIM_COMPANY ", file, " --batch ", batch), fmt.Sprint("run parts.ifb --batch ", batch)}
					}
					w.write(file, rows)
					for _, command := range commands {
						r := w.eim(t.Context(), command)
						if r.status != 0 && r.status != 3 || strings.Contains(r.output, "SQL_ERROR") || strings.Contains(r.output, "NON_UNIQUE") {
							t.Errorf("eim %s exits with %d:\n%s", command, r.status, r.output)
						}
					}
				}
			})
		}
		tasks.Wait()
		ended.Store(true)
		application.Wait()

		w.ok("verify")
		w.same("the revenue and the application's additions", w.query(w.db, "SELECT CAST(sum(REVENUE) AS int) FROM COMPANY"), []string{fmt.Sprint(increments)})
		w.same("the duplicates", w.query(w.db, "SELECT NAME FROM COMPANY GROUP BY NAME HAVING count(*) > 1",
			"SELECT BODY FROM NOTE WHERE BODY <> 'Same' GROUP BY BODY HAVING count(*) > 1"), nil)
		t.Logf("%d tasks beside %d of the application's additions", workers*rounds, increments)
	})
}

// application writes until the tasks have ended, and returns how much it has added to revenues.
func (w *world) application(ended *atomic.Bool, companies, lasting int) (added int) {
	ctx, random := w.Context(), random(w.T)
	db, err := connect.Open(ctx, w.db, connect.Options{})
	if err != nil {
		w.Error(err)
		return 0
	}
	defer db.Close()
	for n := 0; !ended.Load(); n++ {
		name := func(below int) value.Value { return value.Value(fmt.Sprint("Old ", random.IntN(below))) }
		var rows int64
		// Two rows, in any order, invite deadlocks. The application may lose one, and goes on.
		err := store.In(ctx, db, store.Write, func(tx store.Tx) error {
			for range 2 {
				changed, err := tx.Exec(ctx, "UPDATE COMPANY SET REVENUE = REVENUE + 1, MODIFICATION_NUM = MODIFICATION_NUM + 1 WHERE NAME = $1", name(lasting))
				if rows += changed; err != nil {
					return err
				}
			}
			_, err := tx.Exec(ctx, "INSERT INTO COMPANY (ROW_ID, NAME) VALUES ($1, $2) ON CONFLICT DO NOTHING", value.Value(fmt.Sprint("app-", n)), name(companies))
			return err
		})
		if err == nil {
			added += int(rows)
		}
		time.Sleep(5 * time.Millisecond)
	}
	if added == 0 {
		w.Error("the application wrote nothing")
	}
	return added
}

func TestAWaitForAnApplicationIsTold(t *testing.T) {
	onBoth(t, func(t *testing.T, server func(testing.TB) string) {
		w, ctx := newWorld(t, server), t.Context()
		w.init()
		w.write("old.csv", "NAME\nOld 0\n")
		w.ok("import EIM_COMPANY old.csv")
		db, err := connect.Open(ctx, w.db, connect.Options{})
		must(t, err)
		defer db.Close()
		tx, err := db.Begin(ctx, store.Write)
		must(t, err)
		_, err = tx.Exec(ctx, "UPDATE COMPANY SET REVENUE = 1")
		must(t, err)

		patient, cancel := context.WithTimeout(ctx, time.Minute)
		defer cancel()
		notices, stderr := io.Pipe()
		status := make(chan int)
		go func() {
			exit := cli.Main(patient, []string{"--db", w.db, "delete", "EIM_COMPANY", "old.csv"}, strings.NewReader(""), io.Discard, stderr)
			stderr.Close()
			status <- exit
		}()
		notice, _ := bufio.NewReader(notices).ReadString('\n')
		notices.Close()
		must(t, tx.Commit(ctx))
		if exit := <-status; exit != 0 || !regexp.MustCompile(`^waiting for (connection \d+|another connection that is writing)`).MatchString(notice) {
			t.Errorf("the delete says %q, and exits with %d", notice, exit)
		}
	})
}
