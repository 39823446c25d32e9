package console_test

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"

	"eim"
	"eim/internal/auth"
	"eim/internal/console"
	"eim/internal/dbtest"
	"eim/internal/queue"
	"eim/internal/server"
	"eim/internal/store"
	"eim/internal/value"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// site is a server with the console, on a new database.
type site struct {
	*server.Server
	t      *testing.T
	db     *eim.DB
	url    string
	tokens map[auth.Role]string
}

func newSite(t *testing.T, location string) *site {
	t.Helper()
	must(eim.Init(t.Context(), location, eim.Options{}, eim.InitRequest{}))
	db := must(eim.Open(t.Context(), location, eim.Options{Docking: t.TempDir()}))
	t.Cleanup(func() { db.Close() })
	q := must(queue.Open(t.Context(), db, queue.Options{Files: t.TempDir()}))
	t.Cleanup(func() { q.Close() })
	s := &site{Server: server.New(q, server.Options{}), t: t, db: db, tokens: map[auth.Role]string{}}
	console.Mount(s.Server)
	listening := httptest.NewServer(s.Server)
	t.Cleanup(listening.Close)
	s.url = listening.URL
	for _, role := range auth.Roles() {
		s.tokens[role] = must(s.Keeper.Issue(t.Context(), auth.Token, auth.User{Name: string(role), Role: role}, 0))
	}
	return s
}

func (s *site) withWorker() *site {
	ctx, stop := context.WithCancel(context.Background())
	var worker sync.WaitGroup
	worker.Go(func() {
		if err := s.Queue.Work(ctx, queue.WorkerOptions{}); err != nil {
			s.t.Error(err)
		}
	})
	s.t.Cleanup(func() { stop(); worker.Wait() })
	return s
}

// send returns the answer's body, or for an action that worked the next address.
func (s *site) send(role auth.Role, method, address, mediaType, body string, status int) string {
	s.t.Helper()
	request := must(http.NewRequestWithContext(s.t.Context(), method, s.url+address, strings.NewReader(body)))
	request.Header.Set("Authorization", "Bearer "+s.tokens[role])
	request.Header.Set("Content-Type", mediaType)
	response := must(http.DefaultTransport.RoundTrip(request))
	defer response.Body.Close()
	text := string(must(io.ReadAll(response.Body)))
	if response.StatusCode != status {
		s.t.Fatalf("%s %s: got %d, want %d: %s", method, address, response.StatusCode, status, text)
	}
	return response.Header.Get("Location") + text
}

func (s *site) want(text string, words ...string) string {
	s.t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			s.t.Fatalf("%q is not in %s", word, text)
		}
	}
	return text
}

func (s *site) get(role auth.Role, address string, words ...string) string {
	s.t.Helper()
	return s.want(s.send(role, http.MethodGet, address, "", "", http.StatusOK), words...)
}

const formType = "application/x-www-form-urlencoded"

func (s *site) post(address string, form url.Values) string {
	s.t.Helper()
	return s.send(auth.Operator, http.MethodPost, address, formType, form.Encode(), http.StatusNoContent)
}

func (s *site) refuse(address string, form url.Values, words ...string) {
	s.t.Helper()
	s.want(s.send(auth.Operator, http.MethodPost, address, formType, form.Encode(), http.StatusUnprocessableEntity), words...)
}

func (s *site) upload(page, name, content string) string {
	s.t.Helper()
	return s.send(auth.Operator, http.MethodPost, page+"?name="+url.QueryEscape(name), "text/csv", content, http.StatusNoContent)
}

// run posts a form that starts a task, and waits for its end.
func (s *site) run(address string, form url.Values) string {
	s.t.Helper()
	page := s.post(address, form)
	must(s.Queue.Wait(s.t.Context(), must(strconv.ParseInt(path.Base(page), 10, 64)), nil))
	return page
}

// load imports accounts as the command line does.
func (s *site) load(content string) {
	must(s.db.Import(s.t.Context(), eim.ImportRequest{Table: "accounts", Source: eim.Source{File: "seed.csv", Reader: strings.NewReader(content)}}, eim.TaskOptions{}))
}

// wantAccounts compares some columns of all accounts.
func (s *site) wantAccounts(columns string, want ...string) {
	s.t.Helper()
	var got []string
	sql := "SELECT " + columns + " FROM S_ORG_EXT WHERE INT_ORG_FLG = 'N' ORDER BY NAME"
	err := store.In(s.t.Context(), s.db.Backend().Store, store.Snapshot, func(tx store.Tx) error {
		_, err := tx.Query(s.t.Context(), store.Query{SQL: sql}, func(row value.Row) error {
			got = append(got, value.Join(row).String())
			return nil
		})
		return err
	})
	if err != nil || !slices.Equal(got, want) {
		s.t.Fatalf("the accounts are %q, want %q (%v)", got, want, err)
	}
}
