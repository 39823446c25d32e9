package bench

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"eim/internal/store"
)

const (
	syncedChanges = 100
	smallSource   = 1000
	// copyFileName is a source's remote copy, in its folder.
	copyFileName = "copy.db"
)

// syncScenario sends 100 changed accounts to a feed and to a remote copy, from among ten times
// the rows and from among 1,000. The two sources are prepared once, and each run changes them anew.
func syncScenario(name string, product store.Product) Scenario {
	large, small := &source{}, &source{}
	return Scenario{
		Name: name + "-sync-100", Product: product,
		Prepare: func(ctx context.Context, s *Site) (err error) {
			if small.Site, err = s.lab.newSite(ctx, product, nil); err != nil {
				return err
			}
			dropLarge := s.drop
			s.drop = func() error { return errors.Join(dropLarge(), small.drop()) }
			large.Site, s.inPlace = s, true
			if err := small.fill(ctx, smallSource); err != nil {
				return err
			}
			return errors.Join(small.settle(ctx), large.fill(ctx, max(10*s.Rows, smallSource)))
		},
		Sides: []Side{
			{"eim feed sync, among ten times the rows", large.syncing("feed", fed)},
			{"eim feed sync, among 1,000", small.syncing("feed", fed)},
			{"eim remote sync, among ten times the rows", large.syncing("remote", copied)},
			{"eim remote sync, among 1,000", small.syncing("remote", copied)},
		},
	}
}

// source is a site with a feed and a remote copy.
type source struct {
	*Site
	// rounds counts the changes so far, and changed gives the feed's rows of the last one.
	rounds  int
	changed string
}

func (s *source) fill(ctx context.Context, rows int) (err error) {
	if s.Dir, err = os.MkdirTemp(s.Dir, ""); err != nil {
		return err
	}
	s.Rows = rows
	if err := s.WriteCSV("accounts.csv", accountHeader, 0, rows, account); err != nil {
		return err
	}
	return inTurn(eim("init"), company, eim("import", "accounts", "accounts.csv"), logging, feedFile, eim("feed", "apply", "feeds.yaml"),
		eim("feed", "bulk", "lake"), eim("remote", "add", "copy", copyFileName), eim("remote", "extract", "copy"))(ctx, s.Site)
}

// change leaves both readers with just 100 changed accounts to send, spread over the table.
func (s *source) change(ctx context.Context, _ *Site) error {
	if err := inTurn(eim("feed", "sync"), eim("remote", "sync"), removing("lake"))(ctx, s.Site); err != nil {
		return err
	}
	step, keys := s.Rows/syncedChanges, []string{}
	err := s.WriteCSV("changes.csv", accountHeader, 0, syncedChanges, func(n int) []string {
		row := accountOf(n*step+s.rounds%step, s.rounds/step%2 == 0)
		keys = append(keys, row[0])
		return row
	})
	s.rounds++
	s.changed = feedQuery + " AND account.row_id IN (SELECT row_id FROM s_party WHERE party_uid IN ('" + strings.Join(keys, "', '") + "'))"
	return errors.Join(err, s.Eim(ctx, "import", "accounts", "changes.csv"))
}

// syncing times one reader's sync, and fails unless the reader then has the changed rows.
func (s *source) syncing(reader string, received func(context.Context, *source) (digest, error)) Step {
	check := func(ctx context.Context, _ *Site) error {
		want, err := queried(ctx, s.Site, s.changed)
		if err != nil {
			return err
		}
		got, err := received(ctx, s)
		if err == nil && (got != want || want.rows != syncedChanges) {
			err = fmt.Errorf("the %d rows that arrived differ from the %d that changed", got.rows, want.rows)
		}
		return err
	}
	return func(ctx context.Context, timed *Site) error {
		s.spent = Cost{}
		err := inTurn(untimed(s.change), eim(reader, "sync"), untimed(check))(ctx, s.Site)
		timed.spent = s.spent
		return err
	}
}

func fed(_ context.Context, s *source) (digest, error) {
	return digestOfFiles(filepath.Join(s.Dir, "lake", "*", "*.csv"))
}

func copied(ctx context.Context, s *source) (digest, error) {
	return queried(ctx, &Site{Product: store.SQLite, Location: copyFileName, Dir: s.Dir, lab: s.lab}, s.changed)
}

func queried(ctx context.Context, s *Site, query string) (digest, error) {
	if err := queryToFile(query)(ctx, s); err != nil {
		return digest{}, err
	}
	return digestOfFile(filepath.Join(s.Dir, exportFile))
}
