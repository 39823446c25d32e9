package server_test

import (
	"bytes"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"testing"

	"eim/internal/auth"
	"eim/internal/dbtest"
	"eim/internal/server"
)

func TestEveryRouteWithEveryRole(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t))
	public := []string{"GET /healthz", "GET /signin", "POST /signin"}
	wildcard := regexp.MustCompile(`\{\w+(\.\.\.)?\}`)
	configuresFeeds := regexp.MustCompile(`^(PUT|POST|DELETE) (/api/v1)?/feeds(/\{name\})?$`)
	for _, route := range s.Routes() {
		switch open := slices.Contains(public, route.Pattern); {
		case open != (route.Role == server.Anyone):
			t.Errorf("%s takes the role %q", route.Pattern, route.Role)
		case route.Role == auth.Viewer && !strings.HasPrefix(route.Pattern, "GET ") && route.Pattern != "POST /signout":
			t.Errorf("a viewer may %s", route.Pattern)
		case route.Role != auth.Admin && (strings.Contains(route.Pattern, "/tokens") || strings.Contains(route.Pattern, "/schedules")):
			t.Errorf("%s is not kept for admins", route.Pattern)
		case route.Role != auth.Admin && configuresFeeds.MatchString(route.Pattern):
			t.Errorf("%s takes SQL and storage URLs, and is not kept for admins", route.Pattern)
		}
		request := wildcard.ReplaceAllString(strings.ReplaceAll(route.Pattern, "{$}", ""), "99")
		if got := s.send(server.Anyone, request, nil); (got.status == http.StatusUnauthorized) != (request != "GET /healthz") {
			t.Errorf("%s with no token: %d", request, got.status)
		}
		if route.Role == server.Anyone {
			continue
		}
		if got := s.send(server.Anyone, request, nil, "Authorization", "Bearer eim_wrong"); got.status != http.StatusUnauthorized {
			t.Errorf("%s with a wrong token: %d", request, got.status)
		}
		for _, role := range auth.Roles() {
			got, allowed := s.send(role, request, nil), auth.User{Role: role}.Is(route.Role)
			if got.status >= 500 || got.status == http.StatusUnauthorized || (got.status == http.StatusForbidden) == allowed {
				t.Errorf("%s as %s: %d %s", request, role, got.status, got.body)
			}
			if !strings.Contains(got.header.Get("Content-Security-Policy"), "default-src 'none'") {
				t.Errorf("%s has no content security policy", request)
			}
		}
		if got := s.send(auth.Admin, request, nil, "Sec-Fetch-Site", "cross-site"); !strings.HasPrefix(request, "GET ") && got.status != http.StatusForbidden {
			t.Errorf("%s from another site: %d", request, got.status)
		}
	}
	if got := s.send(server.Anyone, "GET /no/such/page", nil); got.status != http.StatusUnauthorized {
		t.Errorf("an unknown path with no token: %d", got.status)
	}
}

func TestSignIn(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t))
	if link := must(s.FirstLink(t.Context())); link != "" {
		t.Error("a link was made although an admin has a token")
	}
	must(s.Keeper.Revoke(t.Context(), "the admin"))
	link := "GET " + server.SignInLink("", must(s.FirstLink(t.Context())))
	cookie := must(http.ParseSetCookie(s.send(server.Anyone, link, nil).header.Get("Set-Cookie")))
	if !cookie.HttpOnly || cookie.SameSite != http.SameSiteLaxMode {
		t.Errorf("the cookie is %v", cookie)
	}
	session := []string{"Cookie", cookie.Name + "=" + cookie.Value}
	if got := s.send(server.Anyone, "GET /api/v1/user", nil, session...); !strings.Contains(got.body, `"role":"admin"`) {
		t.Errorf("the session belongs to %s", got.body)
	}
	if got := s.send(server.Anyone, link, nil, "Accept", "text/html"); got.status != http.StatusUnauthorized || !strings.Contains(got.body, "has been used") {
		t.Errorf("the link's second use: %d %s", got.status, got.body)
	}
	s.send(server.Anyone, "POST /signout", nil, session...)
	if got := s.send(server.Anyone, "GET /api/v1/user", nil, session...); got.status != http.StatusUnauthorized {
		t.Errorf("after signing out: %d", got.status)
	}
	form := strings.NewReader("token=" + s.tokens[auth.Viewer])
	if got := s.send(server.Anyone, "POST /signin", form, "Content-Type", "application/x-www-form-urlencoded"); got.status != http.StatusSeeOther {
		t.Errorf("signing in with a token: %d", got.status)
	}
}

func TestOnlyAnAdminSuppliesSQLAndPaths(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t))
	file, folder := s.upload("a.csv", "NAME\nAcme\n"), t.TempDir()
	job := func(lines string, params ...string) string {
		text := "[Siebel Interface Manager]\nPROCESS = p\n[p]\nBATCH = 1\n" + lines + "\n"
		return fmt.Sprintf(`{"run": {"file": %q, "param": [%s]}}`, s.upload("job.ifb", text), strings.Join(params, ","))
	}
	const accounts = "TYPE = IMPORT\nTABLE = EIM_ACCOUNT\n"
	for _, work := range []string{
		fmt.Sprintf(`{"import": {"table": "accounts", "file": %q}}`, folder+"/a.csv"),
		`{"import": {"table": "accounts", "file": "a.csv"}}`,
		fmt.Sprintf(`{"import": {"table": "accounts", "file": %q}}`, "file://"+folder+"/a.csv"),
		fmt.Sprintf(`{"import": {"table": "accounts", "file": %q, "rejects": %q}}`, file, folder+"/r.csv"),
		fmt.Sprintf(`{"import": {"table": "accounts", "file": %q, "results": "../r.csv"}}`, file),
		fmt.Sprintf(`{"import": {"table": "accounts", "file": %q, "attachment_directory": %q}}`, file, folder),
		fmt.Sprintf(`{"import": {"table": "EIM_ACCNT_DTL", "file": %q}}`, file),
		`{"export": {"table": "accounts", "where": "NAME = 'a'"}}`,
		`{"delete": {"table": "accounts", "where": "1 = 1"}}`,
		fmt.Sprintf(`{"export": {"table": "accounts", "output": %q}}`, folder+"/out.csv"),
		job(accounts + "FILTER QUERY = (NAME = 'a')"),
		job(accounts+"FILTER QUERY = ($f)", `"f=NAME = 'a'"`),
		job(accounts + `SESSION SQL = "UPDATE EIM_ACCOUNT SET LOC = 'x'"`),
		job(accounts + `TRANSACTION SQL = "UPDATE EIM_ACCOUNT SET LOC = 'x'"`),
		job("TYPE = EXPORT\nTABLE = EIM_ACCOUNT\nEXPORT MATCHES = (NAME = 'a')"),
		job("TYPE = IMPORT\nTABLE = $t", `"t=EIM_ACCNT_DTL"`),
	} {
		s.call(auth.Operator, "POST /tasks", work, http.StatusForbidden, "takes the admin role")
		s.call(auth.Admin, "POST /tasks", work, http.StatusAccepted)
	}
	s.call(auth.Operator, "POST /tasks", job(accounts), http.StatusAccepted)
	s.call(auth.Operator, "POST /tasks", job("TYPE = IMPORT\nTABLE = EIM_ACCNT_DTL\nIGNORE BASE TABLES = S_ACCNT_ATT"), http.StatusAccepted)

	if report := s.call(auth.Operator, "POST /tasks", job(accounts, `"password=hunter2"`), http.StatusAccepted); strings.Contains(report, "hunter2") {
		t.Errorf("a password was stored: %s", report)
	}
	s.call(auth.Admin, "POST /tasks", job(accounts+`FIXED COLUMN = LOC, "$password"`, `"password=hunter2"`), http.StatusUnprocessableEntity, "looks like a password")
}

func TestBadRequests(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t))
	for _, c := range []struct {
		route, body string
		status      int
		words       string
	}{
		{"POST /tasks", `{"import": `, 400, "JSON"},
		{"POST /tasks", `{}`, 422, "exactly one of import"},
		{"POST /tasks", `{"export": {"table": "accounts"}, "undo": {"task": 1}}`, 422, "exactly one"},
		{"POST /tasks", `{"export": {"table": "accounts", "wehre": "1 = 0"}}`, 422, "wehre"},
		{"POST /tasks", `{"export": {"table": "acounts"}}`, 422, "did you mean"},
		{"POST /tasks", `{"export": {"table": "accounts", "format": "docx"}}`, 422, "unknown format"},
		{"POST /tasks", `{"export": {"table": "accounts"}, "log_level": 9}`, 422, "from 0 to 5"},
		{"POST /tasks", `{"import": {"table": "accounts"}}`, 422, "name a file"},
		{"POST /tasks", `{"import": {"table": "accounts", "file": "-"}}`, 422, "name a file"},
		{"POST /tasks", `{"import": {"table": "accounts", "file": "upload:gone\u0000"}}`, 404, "may have expired"},
		{"POST /tasks", `{"run": {"file": "` + s.upload("job.ifb", "[Siebel Interface Manager]\nPORCESS = p\n") + `"}}`, 422, "job.ifb:2"},
		{"POST /tasks", strings.Repeat(" ", 1<<20+1), 413, "too large"},
		{"POST /tasks?dry_run=true", `{"export": {"table": "accounts"}}`, 422, "dry_run"},
		{"POST /tasks/7/undo", ``, 404, "no such task"},
		{"GET /tasks/seven", ``, 422, "integer"},
		{"POST /uploads", "NAME\n", 422, "name the file"},
		{"POST /uploads?name=../a.csv", "NAME\n", 422, "no name for a file"},
		{"POST /uploads?name=a.csv", strings.Repeat("a", maxUpload+1), 413, "64 KiB"},
		{"POST /uploads?name=a.csv", strings.Repeat("a", 2*maxUpload), 413, "64 KiB"},
		{"PUT /schedules/a", `{"when": "daily", "work": {"export": {"table": "accounts"}}}`, 422, "cron expression"},
		{"PUT /schedules/a", `{"when": "TZ=UTC", "work": {"export": {"table": "accounts"}}}`, 422, "cron expression"},
	} {
		s.call(auth.Admin, c.route, c.body, c.status, c.words)
	}
	s.call(auth.Viewer, "GET /tasks", "", http.StatusOK, "[]")

	for size, status := range map[int]int{maxUpload: http.StatusCreated, maxUpload + 1: http.StatusRequestEntityTooLarge} {
		var body bytes.Buffer
		form := multipart.NewWriter(&body)
		must(must(form.CreateFormFile("file", "a.csv")).Write(make([]byte, size)))
		form.Close()
		// A reader of unknown length makes the upload chunked.
		if got := s.send(auth.Operator, "POST /api/v1/uploads", io.MultiReader(&body), "Content-Type", form.FormDataContentType()); got.status != status {
			t.Errorf("a form with %d bytes: %d %s", size, got.status, got.body)
		}
	}
}

func TestTheBodyOfAGetIsNotRead(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t))
	var body bytes.Buffer
	form := multipart.NewWriter(&body)
	must(io.WriteString(must(form.CreateFormField("table")), "nowhere"))
	form.Close()
	if got := s.send(auth.Viewer, "GET /duplicates", &body, "Content-Type", form.FormDataContentType()); got.status != http.StatusOK {
		t.Errorf("the page read its table from the body: %d", got.status)
	}
}

func TestNoPageShowsAColleaguesJob(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t))
	const job = "[Siebel Interface Manager]\nPASSWORD = hunter2\nPROCESS = p\n[p]\nTYPE = IMPORT\nTABLE = EIM_ACCOUNT\nBATCH = 1\n"
	file := s.upload("job.ifb", job)
	s.call(auth.Operator, "POST /tasks", `{"run": {"file": "`+file+`"}}`, http.StatusAccepted)
	s.tokens[auth.Operator] = must(s.Keeper.Issue(t.Context(), auth.Token, auth.User{Name: "a colleague", Role: auth.Operator}, 0))
	if got := s.send(auth.Operator, "GET /import/"+file, nil); got.status != http.StatusForbidden || strings.Contains(got.body, "hunter2") {
		t.Errorf("the job's file, read as rows: %d", got.status)
	}
}
