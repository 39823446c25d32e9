package sqlite_test

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"eim/internal/store/storetest"
)

func TestTheLogIsCopiedWhileTheDatabaseStaysOpen(t *testing.T) {
	// More than starts a checkpoint in the background, and less than makes the writer run one.
	const size = 20 << 20
	path := filepath.Join(t.TempDir(), "test.db")
	f := storetest.NewFixture(t, opener(t, path))
	f.Exec("CREATE TABLE large AS SELECT zeroblob(20 << 20)")
	for deadline := time.Now().Add(time.Minute); time.Now().Before(deadline); time.Sleep(10 * time.Millisecond) {
		if info, err := os.Stat(path); err == nil && info.Size() >= size {
			return
		}
	}
	t.Error("the database file never got the pages")
}
