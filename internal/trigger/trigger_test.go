package trigger_test

import (
	"strings"
	"testing"

	"eim/internal/store"
	"eim/internal/trigger"
)

func TestSideEffect(t *testing.T) {
	for source, want := range map[string]string{
		"BEGIN NEW.slug := lower(NEW.title); RETURN NEW; END":                                  "",
		"AFTER UPDATE ON post BEGIN UPDATE post SET n = n + 1 WHERE id = NEW.id; END":          "",
		`BEGIN UPDATE "Post" SET n = 1 WHERE rowid = new.rowid; END`:                           "",
		"BEGIN RAISE 'cannot delete from post'; -- INSERT INTO log\nEND":                       "",
		"BEGIN SELECT n INTO NEW.n FROM author FOR UPDATE; END":                                "",
		"BEGIN UPDATE post SET pinned = 0 WHERE author = NEW.author; END":                      "other rows of post",
		"BEGIN UPDATE post SET n = n + 1 WHERE id = NEW.parent; END":                           "other rows of post",
		"BEGIN RAISE NOTICE '--'; DELETE FROM ONLY app.note WHERE post = OLD.id; END":          "note",
		"BEGIN INSERT OR IGNORE INTO [the log] VALUES (1); UPDATE author a SET n = 1; END":     "the log, author",
		"BEGIN INSERT INTO tally VALUES (1) ON CONFLICT (id) DO UPDATE SET n = 2; END":         "tally",
		"BEGIN EXECUTE format('INSERT INTO %I SELECT $1.*', TG_TABLE_NAME) USING NEW; END":     "whatever its EXECUTE names",
		"WITH gone AS (DELETE FROM a RETURNING *) MERGE INTO b USING gone ON true; TRUNCATE c": "a, b, c",
	} {
		effect := trigger.SideEffect(store.Trigger{Name: "t", Source: source}, store.TableName{Name: "post"}, []string{"id"})
		if got := strings.TrimPrefix(effect, "t on post writes to "); got != want {
			t.Errorf("%s: got %q, want %q", source, got, want)
		}
	}
}
