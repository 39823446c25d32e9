//go:build unix

package faults

import (
	"bytes"
	"cmp"
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"eim/internal/cli"
	"eim/internal/dbtest"
	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/value"
)

var (
	long = flag.Bool("long", false, "try every moment of each fault, not a sample")
	seed = flag.Uint64("seed", 1, "chooses the moments")
)

func TestMain(m *testing.M) {
	status := dbtest.Main(m)
	_ = os.RemoveAll(binaryFolder)
	os.Exit(status)
}

// effort is how much of something a test does, without -long and with it.
func effort(quick, thorough int) int {
	if *long {
		return thorough
	}
	return quick
}

func random(t *testing.T) *rand.Rand {
	var name uint64
	for _, c := range t.Name() {
		name = 31*name + uint64(c)
	}
	return rand.New(rand.NewPCG(*seed, name))
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// hang is the time after which a command counts as stuck.
const hang = 3 * time.Minute

// world is a database, its remote copy and the current folder, which can all be put back.
type world struct {
	*testing.T
	db, remote string
	// via, if set, is how commands reach db.
	via   string
	saved string
	// open holds the test's own connections to PostgreSQL, which are slow to make.
	open map[string]store.DB
}

// newWorld moves to a new folder. A server, if given, gives the URL of a new database.
func newWorld(t *testing.T, server func(testing.TB) string) *world {
	t.Chdir(t.TempDir())
	if server == nil {
		return &world{T: t, db: "eim.db", remote: "copy.db"}
	}
	w := &world{T: t, db: server(t), remote: server(t), open: map[string]store.DB{}}
	// A copy's password is not stored.
	if start, rest, found := strings.Cut(w.remote, "@"); found && strings.Count(start, ":") == 2 {
		at := strings.LastIndex(start, ":")
		t.Setenv("PGPASSWORD", start[at+1:])
		w.remote = start[:at] + "@" + rest
	}
	return w
}

func onBoth(t *testing.T, test func(t *testing.T, server func(testing.TB) string)) {
	t.Run("sqlite", func(t *testing.T) { test(t, nil) })
	t.Run("postgres", func(t *testing.T) { test(t, dbtest.Postgres) })
}

func (w *world) onPostgres() bool { return strings.HasPrefix(w.db, "postgres") }

// source is the folder of this package.
var source, _ = os.Getwd()

func (w *world) init() { w.ok("init --model " + filepath.Join(source, "testdata", "model.yaml")) }

func (w *world) write(name, text string) { must(w.T, os.WriteFile(name, []byte(text), 0o600)) }

type result struct {
	status int
	output string
}

// eim runs a command in this process.
func (w *world) eim(ctx context.Context, command string) result {
	ctx, cancel := context.WithTimeout(ctx, hang)
	defer cancel()
	var stdout, stderr bytes.Buffer
	status := cli.Main(ctx, append([]string{"--db", cmp.Or(w.via, w.db)}, strings.Fields(command)...), strings.NewReader(""), &stdout, &stderr)
	if ctx.Err() == context.DeadlineExceeded {
		w.Errorf("eim %s hangs", command)
	}
	return result{status, stdout.String() + stderr.String()}
}

func (w *world) ok(commands ...string) {
	w.Helper()
	for _, command := range commands {
		if r := w.eim(w.Context(), command); r.status != 0 {
			w.Fatalf("eim %s exits with %d:\n%s", command, r.status, r.output)
		}
	}
}

// query returns the rows of some statements, each as one line, in order.
func (w *world) query(location string, statements ...string) (lines []string) {
	w.Helper()
	db := w.open[location]
	if db == nil {
		var err error
		db, err = connect.Open(w.Context(), location, connect.Options{})
		must(w.T, err)
		if w.onPostgres() {
			w.open[location] = db
			w.Cleanup(func() { db.Close() })
		} else {
			defer db.Close()
		}
	}
	mode := store.Write
	if strings.HasPrefix(statements[0], "SELECT") {
		mode = store.Snapshot
	}
	must(w.T, store.In(w.Context(), db, mode, func(tx store.Tx) (err error) {
		for i := 0; err == nil && i < len(statements); i++ {
			_, err = tx.Query(w.Context(), store.Query{SQL: statements[i]}, func(row value.Row) error {
				lines = append(lines, strings.Trim(fmt.Sprint(row), "[]"))
				return nil
			})
		}
		return err
	}))
	slices.Sort(lines)
	return lines
}

const eachTable = `DO $$ DECLARE t text; BEGIN
FOR t IN SELECT tablename FROM pg_tables WHERE schemaname = 'public' LOOP EXECUTE format('%s', t); END LOOP; END $$`

func (w *world) onServer(scripts ...string) {
	if w.onPostgres() {
		w.query(w.db, scripts...)
		w.query(w.remote, scripts...)
	}
}

func (w *world) save() {
	w.saved = filepath.Join(w.TempDir(), "saved")
	must(w.T, os.CopyFS(w.saved, os.DirFS(".")))
	w.onServer("CREATE SCHEMA saved", fmt.Sprintf(eachTable, "CREATE TABLE saved.%1$I AS TABLE public.%1$I"))
}

func (w *world) restore() {
	entries, err := os.ReadDir(".")
	must(w.T, err)
	for _, entry := range entries {
		must(w.T, os.RemoveAll(entry.Name()))
	}
	must(w.T, os.CopyFS(".", os.DirFS(w.saved)))
	w.onServer(fmt.Sprintf(eachTable, "DELETE FROM public.%1$I; INSERT INTO public.%1$I TABLE saved.%1$I"))
}

func (w *world) same(what string, got, want []string) {
	w.Helper()
	surplus := map[string]int{}
	for _, line := range got {
		surplus[line]++
	}
	for _, line := range want {
		surplus[line]--
	}
	var differences []string
	for line, count := range surplus {
		if count != 0 {
			differences = append(differences, fmt.Sprintf("%+d %s", count, line))
		}
	}
	if slices.Sort(differences); len(differences) > 0 {
		w.Fatalf("%s differ:\n%s", what, strings.Join(differences[:min(len(differences), 10)], "\n"))
	}
}
