package bench

import (
	"context"
	"errors"
	"path/filepath"

	"eim/internal/store"
)

const (
	syncedChanges = 100
	smallSource   = 1000
)

var logging = eim("pref", "set", "transaction-logging", "true")

// logScenarios time what the transaction log costs an import, and a small sync.
func logScenarios(name string, product store.Product) []Scenario {
	imported := eim("import", "accounts", "accounts.csv")
	empty := inTurn(eim("init"), company, accountFiles(account))
	// Both sides run the same two programs.
	sides := []Side{
		{"eim import, logging on", inTurn(logging, imported)},
		{"eim import, logging off", inTurn(eim("pref", "set", "transaction-logging", "false"), imported)},
	}
	return []Scenario{{name + "-logged-load", product, empty, sides, accountChecks}, syncScenario(name+"-remote-sync", product)}
}

// syncScenario has a second, small source beside the site's own. Each has a copy in SQLite.
func syncScenario(name string, product store.Product) Scenario {
	copyOf := func(s *Site, size string) *Site {
		return &Site{Product: store.SQLite, Location: filepath.Join(s.Dir, name+"-"+size+".db"), Dir: s.Dir, lab: s.lab}
	}
	changeAfterExtract := func(ctx context.Context, s *Site, size string) error {
		changed := func(n int) []string { return accountOf(n, true) }
		copied := copyOf(s, size)
		return errors.Join(
			s.WriteCSV("changes.csv", accountHeader, 0, syncedChanges, changed),
			inTurn(eim("init"), company, accountFiles(account), eim("import", "accounts", "accounts.csv"), logging,
				eim("remote", "add", "copy", copied.Location), eim("remote", "extract", "copy"), eim("import", "accounts", "changes.csv"))(ctx, s),
			copied.SQL(ctx, "CREATE TABLE extracted AS SELECT * FROM EIM__COPY"))
	}
	// Runs share the copy, so each first takes it back to its old position.
	sync := func(ctx context.Context, s *Site, size string) error {
		if err := copyOf(s, size).SQL(ctx, "UPDATE EIM__COPY SET STATE = (SELECT STATE FROM extracted)"); err != nil {
			return err
		}
		return s.Eim(ctx, "remote", "sync")
	}
	var small *Site
	return Scenario{
		Name: name, Product: product,
		Prepare: func(ctx context.Context, s *Site) (err error) {
			if small, err = s.lab.newSite(ctx, product, nil); err != nil {
				return err
			}
			dropLarge := s.drop
			small.Rows, s.drop = smallSource, func() error { return errors.Join(dropLarge(), small.drop()) }
			return errors.Join(changeAfterExtract(ctx, small, "small"), small.settle(ctx), changeAfterExtract(ctx, s, "large"))
		},
		Sides: []Side{
			{"eim remote sync", func(ctx context.Context, s *Site) error { return sync(ctx, s, "large") }},
			{"the same among 1,000 accounts", func(ctx context.Context, s *Site) error {
				defer func(own string) { s.Location = own }(s.Location)
				s.Location = small.Location
				return sync(ctx, s, "small")
			}},
		},
	}
}
