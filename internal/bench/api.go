package bench

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"eim/internal/store"
)

// apiScenarios set the import through the API beside the command line. The API's time runs
// from starting the server, through signing in, the upload and the task, to the server's exit.
func apiScenarios() []Scenario {
	sides := []Side{{"eim serve", importThroughAPI}, {"eim import", eim("import", "accounts", "accounts.csv")}}
	empty := inTurn(eim("init"), company, accountFiles(account))
	return []Scenario{
		{"postgres-api", store.PostgreSQL, empty, sides, accountChecks},
		{"sqlite-api", store.SQLite, empty, sides, accountChecks},
	}
}

func importThroughAPI(ctx context.Context, s *Site) (err error) {
	var log strings.Builder
	server := exec.CommandContext(ctx, s.lab.Eim, "serve", "--json", "--listen", "127.0.0.1:0", "--files", "files")
	server.Dir, server.Env, server.Stderr = s.Dir, append(os.Environ(), "EIM_DB="+s.Location), &log
	out, err := server.StdoutPipe()
	if err == nil {
		err = server.Start()
	}
	if err != nil {
		return err
	}
	defer func() {
		if err = errors.Join(err, server.Process.Signal(os.Interrupt), server.Wait()); err != nil {
			err = fmt.Errorf("%w\n%s", err, &log)
			return
		}
		s.count(server.ProcessState)
	}()
	var serving struct {
		URL    string `json:"url"`
		SignIn string `json:"sign_in"`
	}
	if err := json.NewDecoder(out).Decode(&serving); err != nil {
		return err
	}
	client := apiClient{url: serving.URL}
	if err := client.signIn(ctx, serving.SignIn); err != nil {
		return err
	}
	return client.importAccounts(ctx, s)
}

type apiClient struct {
	url     string
	session *http.Cookie
}

func (c *apiClient) signIn(ctx context.Context, link string) error {
	response, err := c.send(ctx, http.MethodGet, link, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	c.session, err = http.ParseSetCookie(response.Header.Get("Set-Cookie"))
	return err
}

func (c *apiClient) importAccounts(ctx context.Context, s *Site) error {
	file, err := os.Open(filepath.Join(s.Dir, "accounts.csv"))
	if err != nil {
		return err
	}
	defer file.Close()
	var upload struct{ ID string }
	if err := c.post(ctx, "/uploads?name=accounts.csv", file, &upload); err != nil {
		return err
	}
	var task struct {
		State, Error string
		Statuses     map[string]int
	}
	work := fmt.Sprintf(`{"import": {"table": "accounts", "file": %q}}`, upload.ID)
	if err := c.post(ctx, "/tasks?wait=600", strings.NewReader(work), &task); err != nil {
		return err
	}
	if task.Statuses["IMPORTED"] != s.Rows {
		return fmt.Errorf("the task is %s with %v: %s", task.State, task.Statuses, cmp.Or(task.Error, "not every row was imported"))
	}
	return nil
}

func (c *apiClient) post(ctx context.Context, path string, body io.Reader, answer any) error {
	response, err := c.send(ctx, http.MethodPost, c.url+"/api/v1"+path, body)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return fmt.Errorf("POST %s: %s", path, response.Status)
	}
	return json.NewDecoder(response.Body).Decode(answer)
}

func (c *apiClient) send(ctx context.Context, method, url string, body io.Reader) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, body)
	if err != nil {
		return nil, err
	}
	if c.session != nil {
		request.AddCookie(c.session)
	}
	return http.DefaultTransport.RoundTrip(request)
}
