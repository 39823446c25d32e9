// Package workload changes a CRM database at random, for the tests of what follows its
// transaction log: imports, deletes, merges and undos at once, in every logging mode.
package workload

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"

	"golang.org/x/sync/errgroup"

	"eim"
)

// Organizations names those that accounts are in. Prepare adds them.
var Organizations = []string{"North", "South"}

const (
	// Few accounts, so that tasks meet.
	accounts = 12
	workers  = 3
)

// Prepare adds the organizations and a first lot of accounts.
func Prepare(ctx context.Context, db *eim.DB, seed uint64) error {
	source := file(append([]string{"BU_NAME"}, Organizations...))
	if _, err := db.Import(ctx, eim.ImportRequest{Table: "organizations", Source: source}, eim.TaskOptions{}); err != nil {
		return err
	}
	w := worker{db: db, random: rand.New(rand.NewPCG(seed, workers))}
	_, err := db.Import(ctx, eim.ImportRequest{Table: "accounts", Source: file(w.accountRows(3 * accounts))}, eim.TaskOptions{})
	return err
}

// Run has several workers each run some tasks, and calls follow over and over until they are
// done. Each run on a database needs its own seed, which should be small.
func Run(ctx context.Context, db *eim.DB, seed uint64, tasks int, follow func() error) error {
	var all errgroup.Group
	ended := make(chan struct{}, workers*tasks)
	for n := range uint64(workers) {
		w := worker{db: db, random: rand.New(rand.NewPCG(seed, n)), batch: int64(seed*workers+n) * int64(tasks)}
		all.Go(func() (err error) {
			for i := 0; err == nil && i < tasks; i++ {
				err = w.step(ctx)
				ended <- struct{}{}
			}
			return err
		})
	}
	var failure error
	go func() {
		failure = all.Wait()
		close(ended)
	}()
	var err error
	for range ended {
		if err == nil {
			err = follow()
		}
	}
	return errors.Join(failure, err)
}

type worker struct {
	db     *eim.DB
	random *rand.Rand
	batch  int64
	// last is the worker's latest task to change something, which it may undo.
	last int64
}

func (w *worker) pick(choices ...string) string { return choices[w.random.IntN(len(choices))] }

func (w *worker) step(ctx context.Context) error {
	a, b := w.random.IntN(accounts), w.random.IntN(accounts)
	switch kind := w.random.IntN(10); {
	case kind == 0:
		return w.run(ctx, "TYPE = DELETE\nDELETE EXACT = TRUE", "PARTY_UID", fmt.Sprint("P", a))
	case kind == 1:
		return w.run(ctx, "TYPE = MERGE", "ROW_ID,IF_ROW_MERGE_ID,PARTY_UID", fmt.Sprint("1,,P", a), fmt.Sprint("2,1,P", b))
	case kind < 4 && w.last > 0:
		return w.undo(ctx)
	}
	return w.run(ctx, "TYPE = IMPORT"+w.pick("", "\nCOMMIT OPERATIONS = 0", "\nCOMMIT OPERATIONS = 2"), w.accountRows(1+w.random.IntN(5))...)
}

// accountRows rename accounts, move them among organizations, statuses and parents, and change
// their addresses. Some rows fail.
func (w *worker) accountRows(count int) []string {
	rows := []string{"PARTY_UID,NAME,ACCNT_BU,CUST_STAT_CD,ADDR_NAME,CITY,ACC_PR_ADDR,PAR_ACCNT_NAME,PAR_ACCNT_BU"}
	// An account mostly has its usual name and organization, so that others can name it.
	named := func(n int) string {
		return fmt.Sprintf("Firm %d%s,%s", n, w.pick("", "", "", " Ltd"), w.pick(Organizations[n%2], Organizations[n%2], w.pick(Organizations...)))
	}
	for range count {
		n := w.random.IntN(accounts)
		rows = append(rows, strings.Join([]string{
			fmt.Sprint("P", n), named(n), w.pick("Active", "Active", "Inactive", ""),
			w.pick("Office", "Depot"), w.pick("Lyon", "Leeds", "Osaka", "Porto"), w.pick("Y", "", ""), w.pick(",", named(n/3)),
		}, ","))
	}
	return rows
}

// run stages some rows, and runs a process on them in some logging mode.
func (w *worker) run(ctx context.Context, process string, rows ...string) error {
	w.batch++
	if _, err := w.db.Load(ctx, eim.LoadRequest{Table: "accounts", Source: file(rows), LoadOptions: eim.LoadOptions{Batch: w.batch}}); err != nil {
		return err
	}
	job := fmt.Sprintf("[Siebel Interface Manager]\nPROCESS = Work\n%s\n[Work]\nTABLE = EIM_ACCOUNT\nBATCH = %d\n%s\n%s\n",
		w.pick("", "LOG TRANSACTIONS TO FILE = TRUE", "LOG TRANSACTIONS TO FILE = FALSE"), w.batch, process,
		w.pick("", "LOG TRANSACTIONS = TRUE", "SET BASED LOGGING = TRUE", "SET BASED LOGGING = FALSE"))
	report, err := w.db.Run(ctx, eim.RunRequest{File: "work.ifb", Reader: strings.NewReader(job)}, eim.TaskOptions{})
	if err != nil {
		return fmt.Errorf("%w, in:\n%s%s", err, job, strings.Join(rows, "\n"))
	}
	if len(report.Changes) > 0 {
		w.last = report.Task
	}
	return nil
}

func (w *worker) undo(ctx context.Context) error {
	_, err := w.db.Undo(ctx, eim.UndoRequest{Task: w.last}, eim.TaskOptions{})
	w.last = 0
	if _, blocked := errors.AsType[*eim.UndoBlocked](err); blocked {
		return nil
	}
	return err
}

func file(lines []string) eim.Source {
	return eim.Source{File: "rows.csv", Reader: strings.NewReader(strings.Join(lines, "\n"))}
}
