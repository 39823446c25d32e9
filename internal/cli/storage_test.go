package cli_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"eim/internal/cli"
	"eim/internal/storage/storagetest"
)

func TestFilesInStorage(t *testing.T) {
	server, dir := storagetest.Start(t, "uk-london-1"), t.TempDir()
	run := func(status int, want string, args ...string) {
		t.Helper()
		var out strings.Builder
		got := cli.Main(t.Context(), append(args, "--db", filepath.Join(dir, "eim.db")), strings.NewReader("NAME\nAcme\n"), &out, &out)
		if got != status || !strings.Contains(out.String(), want) || strings.Contains(out.String(), "hunter2") {
			t.Errorf("%q gave %d, want %d with %q:\n%s", args, got, status, want, out.String())
		}
	}
	run(0, "Set up", "init")
	run(0, "1 IMPORTED", "import", "accounts", "-")
	for _, name := range []string{"in/a.parquet", "a.csv.gz", "a.xlsx"} {
		run(0, "", "export", "accounts", "-o", server.URL(name))
		run(0, "1 DUP_RECORD_EXISTS", "import", "accounts", server.URL(name), "--results", server.URL("results.jsonl"))
	}
	run(1, "own input", "import", "accounts", server.URL("a.xlsx"), "--results", server.URL("a.xlsx"))
	run(1, "cannot read s3://lake/none.csv", "import", "accounts", server.URL("none.csv"))
	run(2, "cannot hold a user", "import", "accounts", "s3://id:hunter2@lake/a.csv")
	run(2, "cannot hold a user", "export", "accounts", "-o", "s3://id:hunter2@lake/a.csv")

	local := filepath.Join(dir, "a.csv")
	url := "file:///" + strings.TrimPrefix(filepath.ToSlash(local), "/")
	run(0, "", "export", "accounts", "-o", url)
	run(1, "own input", "import", "accounts", url, "--results", local)
	if text, err := os.ReadFile(local); err != nil || !strings.Contains(string(text), "Acme") {
		t.Errorf("the export to a file:// URL left %q, %v", text, err)
	}
}
