//go:build unix

package faults

import (
	"archive/zip"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"eim/internal/pgserver"
	"eim/internal/schema"
)

var makeStored = flag.Bool("make-stored", false, "store databases of the current format in testdata, unless it has them")

// Each archive is a folder as one format left it: a model file, a database or its dump, a remote
// copy, a feed and a DX file. It never changes, and every later release must open it.
func TestStoredDataOpens(t *testing.T) {
	for format := 1; format <= schema.FormatVersion; format++ {
		t.Run(fmt.Sprint("format ", format), func(t *testing.T) {
			onBoth(t, func(t *testing.T, server func(testing.TB) string) {
				tr := &trial{world: newWorld(t, server)}
				tr.unpack(format)
				lines := func(name string) []string { return strings.Split(tr.read(name), "\n") }
				tr.ok("init --model model.yaml", "verify")
				tr.says(0, "tasks", "merge EIM_COMPANY merges.csv")
				tr.says(0, "show 5", "3 DELETED")
				tr.says(0, "txn dump "+dxFile, "Renamed 7")
				tr.same("the stored data", tr.query(tr.db, data...), lines("after.txt"))

				tr.ok("remote sync", "feed sync")
				tr.same("the copy and its source", tr.query("copy.db", data...), lines("after.txt"))
				tr.expectFed()
				tr.ok("undo 5", "undo 4", "undo 3", "verify")
				tr.same("the data after the undos", tr.query(tr.db, data...), lines("before.txt"))
			})
		})
	}
}

func TestANewerFormatIsRefused(t *testing.T) {
	onBoth(t, func(t *testing.T, server func(testing.TB) string) {
		w := newWorld(t, server)
		w.unpack(1)
		w.write("newer.dx", strings.Replace(w.read(dxFile), "EIMDX\n\x00\x01", "EIMDX\n\x00\x63", 1))
		w.says(1, "txn dump newer.dx", "format 99.*upgrade eim")
		w.write("newer.yaml", strings.Replace(w.read("model.yaml"), "version: 1", "version: 99\nnovelty: true", 1))
		w.says(1, "init --model newer.yaml", "version 99.*upgrade eim")
		w.query(w.db, "UPDATE EIM__SETTING SET VALUE = '99' WHERE NAME = 'format'")
		for _, command := range []string{"init", "tasks", "undo 5"} {
			w.says(1, command, "format 99.*upgrade eim")
		}
	})
}

func (w *world) says(status int, command, pattern string) {
	w.Helper()
	if r := w.eim(w.Context(), command); r.status != status || !regexp.MustCompile(pattern).MatchString(r.output) {
		w.Fatalf("eim %s exits with %d, and says:\n%s", command, r.status, r.output)
	}
}

func (w *world) read(name string) string {
	text, err := os.ReadFile(name)
	must(w.T, err)
	return string(text)
}

const dxFile = "changes.dx"

func (w *world) archive(format int) string {
	kind := map[bool]string{false: "sqlite", true: "postgres"}[w.onPostgres()]
	return filepath.Join(source, "testdata", fmt.Sprintf("format%d-%s.zip", format, kind))
}

func (w *world) unpack(format int) {
	archive, err := zip.OpenReader(w.archive(format))
	must(w.T, err)
	defer archive.Close()
	must(w.T, os.CopyFS(".", archive))
	if w.onPostgres() {
		// A dump empties the search path, and a pooler would keep that.
		must(w.T, pgserver.Exec(w.Context(), w.db, w.read("dump.sql")+"\nRESET ALL"))
	}
}

func TestMakeStoredData(t *testing.T) {
	if !*makeStored {
		t.Skip("needs -make-stored")
	}
	onBoth(t, func(t *testing.T, server func(testing.TB) string) {
		w := newWorld(t, server)
		path := w.archive(schema.FormatVersion)
		if _, err := os.Stat(path); err == nil {
			t.Skip(path, "exists")
		}
		for name, text := range inputs(small) {
			w.write(name, text)
		}
		w.write("model.yaml", w.read(filepath.Join(source, "testdata", "model.yaml")))
		w.ok(slices.Concat([]string{"init --model model.yaml"}, setUp, []string{"remote add copy copy.db", "remote extract copy"})...)
		w.write("before.txt", strings.Join(w.query(w.db, data...), "\n"))
		w.ok(changes...)
		w.write("after.txt", strings.Join(w.query(w.db, data...), "\n"))
		w.keepDX()
		w.makePortable()
		if found, _ := exec.Command("grep", "-rl", filepath.Base(filepath.Dir(t.TempDir())), ".").Output(); len(found) > 0 {
			t.Fatalf("this machine's paths are left in:\n%s", found)
		}

		file, err := os.Create(path)
		must(t, err)
		archive := zip.NewWriter(file)
		must(t, archive.AddFS(os.DirFS(".")))
		must(t, archive.Close())
		must(t, file.Close())
	})
}

// keepDX copies the DX file of the first of the changes.
func (w *world) keepDX() {
	var all []string
	must(w.T, filepath.WalkDir(".", func(path string, _ os.DirEntry, err error) error {
		if filepath.Ext(path) == ".dx" {
			all = append(all, path)
		}
		return err
	}))
	w.write(dxFile, w.read(all[len(all)-len(changes)]))
}

// makePortable takes this folder and this user out of the database, and dumps it if it is no file.
func (w *world) makePortable() {
	folder, err := os.Getwd()
	must(w.T, err)
	user := w.query(w.db, "SELECT DISTINCT STARTED_BY FROM EIM__TASK")[0]
	w.query(w.db, "UPDATE EIM__TASK SET STARTED_BY = NULL, REPORT = replace(REPORT, '\""+user+"\"', '\"\"'), LOG = replace(LOG, '"+folder+"/', '')")
	for table, column := range map[string]string{"EIM__FEED": "DATA", "EIM__REMOTE": "DEFINITION", "S_DOCK_TXN_LOG": "LOG_DATA1"} {
		w.query(w.db, fmt.Sprintf("UPDATE %s SET %s = replace(%[2]s, '%s/', '')", table, column, folder))
	}
	if !w.onPostgres() {
		must(w.T, exec.Command("sqlite3", w.db, "VACUUM").Run())
		return
	}
	dump, err := exec.Command("pg_dump", "--inserts", "--no-owner", "--no-privileges", w.db).Output()
	must(w.T, err)
	w.write("dump.sql", regexp.MustCompile(`(?m)^(--|\\(un)?restrict).*\n`).ReplaceAllString(string(dump), ""))
}
