package server_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"sync"
	"testing"

	"eim"
	"eim/internal/auth"
	"eim/internal/console"
	"eim/internal/dbtest"
	"eim/internal/queue"
	"eim/internal/server"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

const maxUpload = 64 << 10

// site is a server on a new database, with a token for each role.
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
	db := must(eim.Open(t.Context(), location, eim.Options{}))
	t.Cleanup(func() { db.Close() })
	q := must(queue.Open(t.Context(), db, queue.Options{Files: t.TempDir()}))
	t.Cleanup(func() { q.Close() })
	// The site has all the routes that `eim serve` has.
	s := &site{Server: server.New(q, server.Options{MaxUpload: maxUpload}), t: t, db: db, tokens: map[auth.Role]string{}}
	console.Mount(s.Server)
	listening := httptest.NewServer(s.Server)
	t.Cleanup(listening.Close)
	s.url = listening.URL
	for _, role := range auth.Roles() {
		s.tokens[role] = must(s.Keeper.Issue(t.Context(), auth.Token, auth.User{Name: "the " + string(role), Role: role}, 0))
	}
	return s
}

func (s *site) startWorker() {
	ctx, stop := context.WithCancel(context.Background())
	var worker sync.WaitGroup
	worker.Go(func() {
		if err := s.Queue.Work(ctx, queue.WorkerOptions{Ended: s.Metrics.Ended}); err != nil {
			s.t.Error(err)
		}
	})
	s.t.Cleanup(func() { stop(); worker.Wait() })
}

type answer struct {
	status int
	header http.Header
	body   string
}

// send makes a request such as "GET /healthz". The headers are names and values in turn.
func (s *site) send(role auth.Role, route string, body io.Reader, headers ...string) answer {
	method, path, _ := strings.Cut(route, " ")
	request := must(http.NewRequestWithContext(s.t.Context(), method, s.url+path, body))
	if role != server.Anyone {
		request.Header.Set("Authorization", "Bearer "+s.tokens[role])
	}
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response := must(http.DefaultTransport.RoundTrip(request))
	defer response.Body.Close()
	return answer{response.StatusCode, response.Header, string(must(io.ReadAll(response.Body)))}
}

// call sends a request to the API as `curl -d` does, and wants a status and some words in its answer.
func (s *site) call(role auth.Role, route, body string, status int, words ...string) string {
	s.t.Helper()
	got := s.send(role, strings.Replace(route, " ", " /api/v1", 1), strings.NewReader(body), "Content-Type", "application/x-www-form-urlencoded")
	for _, word := range words {
		if !strings.Contains(got.body, word) {
			s.t.Errorf("%s %s: the answer lacks %q: %s", route, body, word, got.body)
		}
	}
	if got.status != status {
		s.t.Fatalf("%s %s: got %d, want %d: %s", route, body, got.status, status, got.body)
	}
	return got.body
}

func decode[T any](text string) T {
	var v T
	return *must(&v, json.Unmarshal([]byte(text), &v))
}

func (s *site) upload(name, content string) string {
	s.t.Helper()
	return decode[queue.File](s.call(auth.Operator, "POST /uploads?name="+name, content, http.StatusCreated)).ID
}

// run submits work, waits for its end, and wants some words in the report.
func (s *site) run(role auth.Role, work string, words ...string) queue.Task {
	s.t.Helper()
	return decode[queue.Task](s.call(role, "POST /tasks?wait=120", work, http.StatusAccepted, words...))
}
