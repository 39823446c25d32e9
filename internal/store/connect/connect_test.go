package connect_test

import (
	"os"
	"strings"
	"testing"

	"eim/internal/dbtest"
	"eim/internal/store"
	"eim/internal/store/connect"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

func TestOpenPicksTheStore(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		want := store.PostgreSQL
		if strings.HasSuffix(t.Name(), "sqlite") {
			want = store.SQLite
		}
		db, err := connect.Open(t.Context(), strings.Replace(location, "postgres://", "postgresql://", 1), connect.Options{Create: true})
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		if got := db.Dialect().Product(); got != want {
			t.Errorf("opened %s, want %s", got, want)
		}
	})
}

func TestOtherLocationsNeverBecomeFiles(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, location := range []string{
		"", ":memory:", "mysql://ann:secret@db.invalid/shop", "sqlite://shop.db", "jdbc:postgresql://db.invalid/shop?password=secret",
		"postgres:/ann:secret@db.invalid/shop", "postgres:ann:secret@db.invalid", "host=db.invalid password=secret", "dbname = shop",
		"Server=db.invalid;Pwd=secret",
	} {
		_, err := connect.Open(t.Context(), location, connect.Options{Create: true})
		if err == nil || !strings.Contains(err.Error(), "give a postgres:// URL") || strings.Contains(err.Error(), "secret") {
			t.Errorf("%q: %v", location, err)
		}
	}
	if files, _ := os.ReadDir("."); len(files) > 0 {
		t.Errorf("left %v", files)
	}
}

func TestMask(t *testing.T) {
	for location, want := range map[string]string{
		"postgres://ann:secret@db:5432/shop":        "postgres://ann:xxxxx@db:5432/shop",
		"postgres://ann:s@e/c#r:et@db/shop":         "postgres://ann:xxxxx@db/shop",
		"postgres://ann:my password=1@db/shop":      "postgres://ann:xxxxx@db/shop",
		"postgres://ann@home:secret@db/shop":        "postgres://ann@home:xxxxx@db/shop",
		"postgres://db/shop?user=ann&password=s&et": "postgres://db/shop?user=ann&password=xxxxx",
		"postgres://db:5432/shop?password=s@cret":   "postgres://db:5432/shop?password=xxxxx",
		"host=db password = 'se cret'":              "host=db password =xxxxx",
		"postgres://ann@db:5432/shop":               "postgres://ann@db:5432/shop",
		"C:/data/a:b@c.db":                          "C:/data/a:b@c.db",
		"shop.db":                                   "shop.db",
	} {
		if got := connect.Mask(location); got != want {
			t.Errorf("Mask(%q) = %q, want %q", location, got, want)
		}
	}
}
