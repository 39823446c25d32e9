package feed_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"eim/internal/dbtest"
	"eim/internal/storage/storagetest"
)

func TestFailingEngineLeavesOthersAlone(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		s, good, bad := newSite(t, location), t.TempDir(), filepath.Join(t.TempDir(), "lake")
		s.load("accounts", "NAME,CUST_STAT_CD", "Acme,Active")
		s.apply(engine("bad", bad), engine("good", good))
		s.bulk("good")
		s.must(os.WriteFile(bad, nil, 0o600))
		if _, err := s.db.BulkFeed(t.Context(), "bad"); err == nil || !s.status("bad").Categories[0].Unfinished {
			t.Fatalf("a bulk load into a file gave %v and %+v", err, s.status("bad"))
		}
		s.must(os.Remove(bad))
		if o := s.db.ResubmitFeed(t.Context(), "bad"); o.Run == nil || o.Run.Kind != "bulk" {
			t.Fatalf("resubmit gave %+v", o)
		}

		s.must(os.Rename(bad, bad+".away"))
		s.must(os.WriteFile(bad, nil, 0o600))
		s.load("accounts", "NAME,CUST_STAT_CD", "Acme,Inactive", "Bolt,Active")
		for round := range 2 {
			outcomes, err := s.db.SyncFeeds(t.Context(), "")
			s.must(err)
			if outcomes[0].Error == "" || outcomes[1].Error != "" || (outcomes[1].Run != nil) != (round == 0) {
				t.Fatalf("round %d: %+v", round, outcomes)
			}
		}
		if status := s.status("bad"); status.Error == "" || status.Categories[0].Backlog == 0 {
			t.Errorf("the status hides the failure: %+v", status)
		}
		s.must(os.Remove(bad))
		s.must(os.Rename(bad+".away", bad))
		s.sync("bad")
		if status := s.status("bad"); status.Error != "" || status.Categories[0].Backlog != 0 || status.Categories[0].Records != 1 {
			t.Errorf("after a sync: %+v", status)
		}
		s.consumer(good).expect("Accounts", activeSQL)
		s.consumer(bad).expect("Accounts", activeSQL)
	})
}

// outage passes on some requests to a server, and then answers none. The first that it does not
// answer still takes effect, as when a process is killed in mid-request.
type outage struct {
	server http.Handler
	left   atomic.Int64
}

func (o *outage) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	left := o.left.Add(-1)
	if left >= 0 {
		o.server.ServeHTTP(w, r)
		return
	}
	if left == -1 {
		o.server.ServeHTTP(httptest.NewRecorder(), r)
	}
	w.WriteHeader(http.StatusForbidden)
}

// The store fails at each request of a run in turn. Before the next run the changes are taken
// back, so a run that was seen and then written anew would leave the consumer wrong.
func TestOutageAtEveryRequest(t *testing.T) {
	server := storagetest.Start(t, "uk-london-1")
	target, err := url.Parse(server.Endpoint)
	if err != nil {
		t.Fatal(err)
	}
	dbtest.Each(t, func(t *testing.T, location string) {
		const plenty = 1 << 30
		o := &outage{server: httputil.NewSingleHostReverseProxy(target)}
		proxy := httptest.NewServer(o)
		defer proxy.Close()
		s := newSite(t, location)
		c := s.consumer(server.URL(t.Name()))
		s.apply(engine("lake", strings.Replace(server.URL(t.Name()), server.Endpoint, proxy.URL, 1)))
		s.load("accounts", "NAME,CUST_STAT_CD", "A,Active", "B,Active", "C,Active", "D,Active")
		o.left.Store(plenty)
		s.bulk("lake")
		for kind, run := range map[string]func() bool{
			"sync": func() bool { return s.try("lake").Error == "" },
			"bulk": func() bool { _, err := s.db.BulkFeed(t.Context(), "lake"); return err == nil },
		} {
			for requests, done := 0, false; !done; requests++ {
				s.load("accounts", "NAME,CUST_STAT_CD", "A,Inactive", "E,Active")
				o.left.Store(int64(requests))
				if done = run(); done && requests < 3 {
					t.Fatalf("a %s succeeded with %d requests", kind, requests)
				}
				c.catchUp()
				s.load("accounts", "NAME,CUST_STAT_CD,CITY", "A,Active,", "E,Inactive,", fmt.Sprint("B,Active,", kind, requests))
				o.left.Store(plenty)
				s.sync("lake")
				c.expect("Accounts", activeSQL)
			}
		}
	})
}
