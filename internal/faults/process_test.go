//go:build unix

package faults

import (
	"bytes"
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"eim/internal/dbtest"
)

var binaryFolder string

var binary = sync.OnceValues(func() (path string, err error) {
	if binaryFolder, err = os.MkdirTemp("", "eim-faults-"); err != nil {
		return "", err
	}
	path = filepath.Join(binaryFolder, "eim")
	build := exec.Command("go", "build", "-ldflags=-s -w", "-o", path, "eim/cmd/eim")
	build.Dir = source
	if out, err := build.CombinedOutput(); err != nil {
		return "", fmt.Errorf("%w: %s", err, out)
	}
	return path, nil
})

// spawn runs the real program after some shell commands, and calls meanwhile once it has started.
func (w *world) spawn(shell, command string, meanwhile func(*os.Process)) (r result, took time.Duration) {
	program, err := binary()
	must(w.T, err)
	ctx, cancel := context.WithTimeout(w.Context(), hang)
	defer cancel()
	cmd := exec.CommandContext(ctx, "sh", append([]string{"-c", shell + "\n" + `exec "$0" "$@"`, program, "--db", w.db}, strings.Fields(command)...)...)
	var output bytes.Buffer
	cmd.Stdout, cmd.Stderr = &output, &output
	started := time.Now()
	must(w.T, cmd.Start())
	if meanwhile != nil {
		meanwhile(cmd.Process)
	}
	_ = cmd.Wait() // The status tells.
	if ctx.Err() != nil || strings.Contains(output.String(), "goroutine ") {
		w.Fatalf("eim %s hangs or crashes:\n%s", command, &output)
	}
	return result{cmd.ProcessState.ExitCode(), output.String()}, time.Since(started)
}

func signalAfter(wait time.Duration, signal os.Signal) func(*os.Process) {
	return func(p *os.Process) {
		time.Sleep(wait)
		_ = p.Signal(signal) // It may have ended.
	}
}

func TestKillsAndCtrlC(t *testing.T) {
	onBoth(t, func(t *testing.T, server func(testing.TB) string) {
		eachScenario(t, sample(t, 1), server, effort(120, 480), func(tr *trial) {
			random := random(tr.T)
			tr.restore()
			_, idle := tr.spawn("", "--version", nil)
			_, whole := tr.spawn("", tr.command, nil)
			for signal, wanted := range map[syscall.Signal]int{syscall.SIGKILL: effort(2, 13), syscall.SIGINT: effort(1, 3)} {
				tr.part(signal.String(), func() {
					// Only those count that stop the command before it has done its work.
					for stopped, tries := 0, 0; stopped < wanted; tries++ {
						if tries == 20*wanted {
							tr.Fatalf("only %d of %d signals came in time", stopped, tries)
						}
						wait := min(idle, whole/2)
						wait += time.Duration(random.Int64N(int64(whole - wait)))
						if tr.try(fmt.Sprint(signal, " after ", wait), func() result {
							r, _ := tr.spawn("", tr.command, signalAfter(wait, signal))
							return r
						}) {
							stopped++
						} else {
							// The machine's speed varies.
							tr.restore()
							_, whole = tr.spawn("", tr.command, nil)
						}
					}
					tr.Logf("%s %d times", signal, wanted)
				})
			}
		})
	})
}

// A large first load does without plain indexes for a while.
func TestAKilledFirstLoadGetsItsIndexesBack(t *testing.T) {
	if !*long {
		t.Skip("needs -long")
	}
	const rows = 52_000
	onBoth(t, func(t *testing.T, server func(testing.TB) string) {
		for round := range 4 {
			w := newWorld(t, server)
			w.init()
			w.write("old.csv", inputs(rows)["old.csv"])
			catalogue := "SELECT name FROM sqlite_schema WHERE type = 'index'"
			if w.onPostgres() {
				catalogue = "SELECT indexname FROM pg_indexes WHERE schemaname = 'public'"
			}
			const command = "import EIM_COMPANY old.csv"
			all := w.query(w.db, catalogue)
			w.spawn("", command, func(p *os.Process) {
				for deadline := time.Now().Add(hang); len(w.query(w.db, catalogue)) == len(all) && time.Now().Before(deadline); {
					time.Sleep(10 * time.Millisecond)
				}
				signalAfter(time.Duration(round)*100*time.Millisecond, syscall.SIGKILL)(p)
			})
			t.Logf("killed with %s companies, and %d of %d indexes", w.query(w.db, "SELECT count(*) FROM COMPANY"), len(w.query(w.db, catalogue)), len(all))
			if round%2 == 0 {
				// Purge waits for what the server is still doing for the dead process.
				w.ok("purge", "tasks")
				w.same("the indexes after another command", w.query(w.db, catalogue), all)
			}
			w.ok(command)
			w.same("the indexes", w.query(w.db, catalogue), all)
			w.same("the counts", w.query(w.db, "SELECT count(*), count(PARENT_ID), count(PR_SITE_ID), (SELECT count(*) FROM SITE) FROM COMPANY"),
				[]string{fmt.Sprint(rows, rows-1, rows, rows)})
			w.ok("verify")
		}
	})
}

// A limit on the size of files stands in for a full disk, under SQLite and every output.
func TestAFullDisk(t *testing.T) {
	eachScenario(t, sample(t, 1), nil, 120, func(tr *trial) {
		stopped := 0
		for blocks, again := effort(100, 0), true; again; blocks += effort(1000, 8+blocks/2) {
			again = tr.try(fmt.Sprint("a limit of ", blocks, " blocks"), func() result {
				r, _ := tr.spawn(fmt.Sprint("ulimit -f ", blocks), tr.command, nil)
				return r
			})
			if again {
				stopped++
			}
		}
		if tr.Logf("%d limits stopped the command", stopped); stopped == 0 {
			tr.Fail()
		}
	})
}

func TestAFullDiskUnderTemporaryAndOutputFiles(t *testing.T) {
	// PostgreSQL, so that the limit does not reach the database.
	w := newWorld(t, dbtest.Postgres)
	w.init()
	w.write("old.csv", inputs(120)["old.csv"])
	w.write("long.csv", "COMPANY_NAME,BODY\n"+strings.Repeat("Old 1,"+strings.Repeat("x", 1<<20)+"\n", effort(0, 80)))
	w.write("out.csv", "kept")
	attempts := [][2]string{
		{"import EIM_COMPANY old.csv --results out.csv", "cannot write out.csv: file too large"},
		{"export EIM_COMPANY -o out.csv", "cannot write out.csv: file too large"},
		{"import EIM_NOTE long.csv", "cannot keep rows in a temporary file"},
	}
	for _, attempt := range attempts[:effort(2, 3)] {
		if r, _ := w.spawn("ulimit -f 1", attempt[0], nil); r.status != 1 || !strings.Contains(r.output, attempt[1]) {
			t.Errorf("eim %s exits with %d:\n%s", attempt[0], r.status, r.output)
		}
	}
	left, err := filepath.Glob(".eim*")
	must(t, err)
	w.same("the output, the files left and the notes", append(left, w.read("out.csv"), w.query(w.db, "SELECT count(*) FROM NOTE")[0]), []string{"kept", "0"})
	w.ok(attempts[0][0])
	if imported := strings.Count(w.read("out.csv"), "IMPORTED"); imported != 120 {
		t.Errorf("the same command tells of %d imported rows", imported)
	}
}
