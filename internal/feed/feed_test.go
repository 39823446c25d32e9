package feed_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sync/errgroup"

	"eim"
	"eim/internal/dbtest"
)

func TestPlannedRun(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s, ctx, lake := newSite(t, location), t.Context(), t.TempDir()
		lines := []string{"NAME,CUST_STAT_CD"}
		for n := range 11 {
			lines = append(lines, fmt.Sprintf("A%d,Active", n))
		}
		s.load("accounts", lines...)
		s.apply(engine("lake", lake))
		s.bulk("lake")
		s.load("accounts", "NAME,CUST_STAT_CD", "A0,Inactive")

		run, err := s.db.PlanFeed(ctx, "lake")
		s.must(err)
		if run.Batches != 4 || s.try("lake").Skipped == "" {
			t.Fatalf("got %+v, want 4 batches that hold back a sync", run)
		}
		s.must(s.db.ExportFeedBatch(ctx, "lake", run.Number, 1))
		if _, err := s.db.FinishFeed(ctx, "lake", run.Number); !errors.Is(err, eim.ErrFeedBatchesLeft) {
			t.Fatalf("an early finish gave %v", err)
		}
		s.load("accounts", "NAME,CUST_STAT_CD,CITY", "A1,Inactive,", "A2,Active,Lyon", "A5,Inactive,", "A10,Inactive,", "New,Active,")
		var jobs errgroup.Group
		for job := range 2 * run.Batches {
			jobs.Go(func() error { return s.db.ExportFeedBatch(ctx, "lake", run.Number, 1+job%run.Batches) })
		}
		s.must(jobs.Wait())
		for range 2 {
			_, err = s.db.FinishFeed(ctx, "lake", run.Number)
			s.must(err)
		}
		s.load("accounts", "NAME,CUST_STAT_CD", "A5,Active")
		s.sync("lake")
		c := s.consumer(lake)
		c.expect("Accounts", activeSQL)

		run, err = s.db.PlanFeed(ctx, "lake")
		s.must(err)
		s.must(s.db.ExportFeedBatch(ctx, "lake", run.Number, 2))
		if o := s.db.ResubmitFeed(ctx, "lake"); o.Run == nil || len(o.Run.Files) != run.Batches {
			t.Fatalf("resubmit gave %+v, want the rest of the batches", o)
		}

		run, err = s.db.PlanFeed(ctx, "lake")
		s.must(err)
		s.must(s.db.ExportFeedBatch(ctx, "lake", run.Number, 1))
		s.bulk("lake")
		if err := s.db.ExportFeedBatch(ctx, "lake", run.Number, 2); !errors.Is(err, eim.ErrFeedReplaced) {
			t.Errorf("a batch of a replaced run gave %v", err)
		}
		c.expect("Accounts", activeSQL)
	})
}

func TestNamesOverSeveralHops(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s, lake := newSite(t, location), t.TempDir()
		s.load("accounts", "PARTY_UID,NAME,LOC", "sales,Sales,HQ")
		s.load("positions", "POS_NAME,POS_ORG_NAME,POS_ORG_LOC", "Rep,Sales,HQ", "Aide,Sales,HQ")
		s.load("accounts", "NAME,POSTN_NAME,POSTN_DIVN,POSTN_LOC,ACC_PR_POSTN", "Acme,Aide,Sales,HQ,N", "Acme,Rep,Sales,HQ,Y", "Bolt,,,,")
		s.apply(eim.FeedEngine{Name: "lake", URL: lake, Format: "parquet", Categories: []eim.FeedCategory{
			{Name: "Teams", Table: "EIM_ACCOUNT", Fields: []string{"POSTN_NAME", "POSTN_DIVN"}, Filter: "LOC IS NULL"},
		}})
		s.bulk("lake")
		s.load("accounts", "PARTY_UID,URL", "sales,sales.example")
		if run := s.sync("lake"); run != nil {
			t.Errorf("a column that no field shows made the run %+v", run)
		}
		s.load("accounts", "PARTY_UID,NAME", "sales,Field Sales")
		if records, _ := s.sync("lake").Count(); records != 1 {
			t.Errorf("the division's new name sent %d records, want 1", records)
		}
		s.consumer(lake).expect("Teams", `SELECT a.ROW_ID, p.NAME, division.NAME FROM S_ORG_EXT a
			LEFT JOIN S_POSTN p ON p.ROW_ID = a.PR_POSTN_ID LEFT JOIN S_ORG_EXT division ON division.ROW_ID = p.OU_ID WHERE a.LOC IS NULL`)
	})
}

func TestFilterOnOtherRecords(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s, lake := newSite(t, location), t.TempDir()
		const filter = "PAR_OU_ID IN (SELECT p.ROW_ID FROM S_ORG_EXT p WHERE p.CUST_STAT_CD = 'Active')"
		s.load("accounts", "NAME,CUST_STAT_CD,PAR_ACCNT_NAME", "A,Active,", "B,Inactive,", "A1,,A", "B1,,B")
		s.apply(eim.FeedEngine{Name: "lake", URL: lake, Categories: []eim.FeedCategory{{Name: "Branches", Table: "accounts", Fields: []string{"NAME"}, Filter: filter}}})
		s.bulk("lake")
		s.load("accounts", "NAME,CUST_STAT_CD", "A,Inactive", "B,Active")
		s.sync("lake")
		s.consumer(lake).expect("Branches", "SELECT ROW_ID, NAME FROM S_ORG_EXT WHERE "+filter)
		if run := s.sync("lake"); run != nil {
			t.Errorf("a second sync made the run %+v", run)
		}
	})
}

func TestChangedCategoryNeedsBulk(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s, lake := newSite(t, location), engine("lake", t.TempDir())
		lake.Categories = append(lake.Categories, eim.FeedCategory{Name: "All", Table: "accounts", Fields: []string{"NAME"}})
		s.load("accounts", "NAME,CUST_STAT_CD", "A,Active", "B,Inactive")
		s.apply(lake)
		s.bulk("lake")
		lake.Categories[1].Filter = "NAME > 'A'"
		s.apply(lake)
		s.load("accounts", "NAME,CUST_STAT_CD", "C,Active")
		if o := s.try("lake"); len(o.Stale) != 1 || o.Stale[0].Category != "All" || len(o.Run.Files) != 1 {
			t.Fatalf("got %+v, want All stale and Accounts sent", o)
		}
		_, err := s.db.BulkFeed(t.Context(), "lake", "All")
		s.must(err)
		c := s.consumer(lake.URL)
		c.expect("Accounts", activeSQL)
		c.expect("All", "SELECT ROW_ID, NAME FROM S_ORG_EXT WHERE NAME IN ('B', 'C')")

		// After a restore, the destination has runs that the database does not know.
		foreign := filepath.Join(lake.URL, "0000000004")
		s.must(os.CopyFS(foreign, os.DirFS(filepath.Join(lake.URL, "0000000003"))))
		s.load("accounts", "NAME,CUST_STAT_CD", "D,Active")
		if o := s.try("lake"); !strings.Contains(o.Error, "did not write") {
			t.Errorf("a sync onto another's run gave %+v", o)
		}
		run, err := s.db.BulkFeed(t.Context(), "lake")
		if _, kept := os.Stat(filepath.Join(foreign, "All_000001.csv")); err != nil || kept != nil || run.Number != 5 {
			t.Errorf("got %+v, %v, %v; want run 5, after the other", run, err, kept)
		}
	})
}

func TestWatch(t *testing.T) {
	s, lake := newSite(t, dbtest.SQLite(t)), t.TempDir()
	s.apply(engine("lake", lake))
	s.bulk("lake")
	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	var watching errgroup.Group
	idle := make(chan struct{}, 1)
	watching.Go(func() error {
		return s.db.WatchFeeds(ctx, "", 5*time.Millisecond, func(o eim.FeedOutcome) {
			if o.Run != nil {
				stop()
			} else if len(idle) == 0 {
				idle <- struct{}{}
			}
		})
	})
	<-idle
	s.load("accounts", "NAME,CUST_STAT_CD", "A,Active")
	s.must(watching.Wait())
	s.consumer(lake).expect("Accounts", activeSQL)
}

func TestRefusedConfigurations(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t))
	const good = `{engines: [{name: lake, url: "file:///srv/lake", categories: [{name: Accounts, table: EIM_ACCOUNT, fields: [NAME]}]}]}`
	for _, c := range []struct{ old, new, want string }{
		{good, "", "no engine is listed"},
		{"name: Accounts", "name: ../Accounts", "must start with a letter"},
		{"name: Accounts", "name: a/b", "must start with a letter"},
		{"name: lake,", "", "name is missing"},
		{"file:///srv/lake", "s3://id:hunter2@lake", "cannot hold a user"},
		{"name: lake,", "name: lake, secret_key: hunter2,", "secret_key"},
		{"name: lake,", "name: lake, format: xlsx,", "csv or parquet"},
		{"name: lake,", "name: lake, batch_size: -1,", "batch_size"},
		{"fields:", "feilds:", "feilds"},
		{"[NAME]", "[NAEM]", `no column "NAEM"; did you mean NAME?`},
		{"[NAME]", "[NAME, name]", "two columns named NAME"},
		{"EIM_ACCOUNT", "EIM_ACOUNT", "no table EIM_ACOUNT"},
		{"[NAME]", "[NAME], filter: STATUS = 1", "no column STATUS"},
		{"categories: [", "categories: [{name: accounts, table: contacts}, ", "two categories"},
		{"engines: [", "engines: [{name: pond, url: /srv/lake/pond, categories: [{name: C, table: contacts}]}, ", "share a folder"},
	} {
		config, err := eim.ReadFeedConfig(t.Context(), "feeds.yaml", strings.NewReader(strings.Replace(good, c.old, c.new, 1)))
		if err == nil {
			_, err = s.db.ApplyFeeds(t.Context(), config)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("with %q: got %v, want %q", c.new, err, c.want)
		}
	}
	if stored, err := s.db.Feeds(t.Context(), ""); err != nil || len(stored) > 0 {
		t.Errorf("refused files left %+v, %v", stored, err)
	}
}
