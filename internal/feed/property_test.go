package feed_test

import (
	"errors"
	"testing"

	"eim"
	"eim/internal/dbtest"
	"eim/internal/workload"
)

// Whatever tasks do, and whenever syncs and bulk loads fall among them, the replayed feed equals
// the filtered table.
func TestReplayedFeedEqualsTable(t *testing.T) {
	const northSQL = `SELECT a.ROW_ID, a.NAME, parent_bu.NAME, address.CITY FROM S_ORG_EXT a
		LEFT JOIN S_ORG_EXT parent ON parent.ROW_ID = a.PAR_OU_ID LEFT JOIN S_BU parent_bu ON parent_bu.ROW_ID = parent.BU_ID
		LEFT JOIN S_ADDR_ORG address ON address.ROW_ID = a.PR_ADDR_ID
		JOIN S_BU bu ON bu.ROW_ID = a.BU_ID WHERE bu.NAME = 'North' AND a.ROW_ID <> bu.ROW_ID`
	dbtest.Each(t, func(t *testing.T, location string) {
		s, ctx, lake := newSite(t, location), t.Context(), engine("lake", t.TempDir())
		lake.Categories = append(lake.Categories, eim.FeedCategory{
			Name: "North", Table: "accounts", Fields: []string{"NAME", "PAR_ACCNT_BU", "CITY"}, Filter: "BU_ID IN (SELECT ROW_ID FROM S_BU WHERE NAME = 'North')",
		})
		s.must(workload.Prepare(ctx, s.db, 1))
		s.apply(lake)
		s.bulk("lake")
		c, turn := s.consumer(lake.URL), 0
		for seed := range uint64(8) {
			s.must(workload.Run(ctx, s.db, seed, 4, func() (err error) {
				switch turn++; {
				case turn%29 == 0:
					_, err = s.db.BulkFeed(ctx, "lake", "Accounts")
				case turn%3 == 0:
					if o := s.try("lake"); o.Error != "" {
						err = errors.New(o.Error)
					}
				}
				return err
			}))
			s.sync("lake")
			c.expect("Accounts", activeSQL)
			c.expect("North", northSQL)
			if got, want := s.status("lake").Categories[0].Records, len(c.records["Accounts"]); got != want {
				t.Fatalf("the status counts %d records, and the feed has %d", got, want)
			}
		}
		if len(c.applied) < 10 || len(c.records["Accounts"]) == 0 {
			t.Errorf("%d runs that leave %d records prove little", len(c.applied), len(c.records["Accounts"]))
		}
	})
}
