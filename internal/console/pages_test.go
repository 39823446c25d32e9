package console_test

import (
	"fmt"
	"html"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"eim"
	"eim/internal/auth"
	"eim/internal/batch"
	"eim/internal/dbtest"
)

var link = regexp.MustCompile(`(?:href|src)="([^"#][^"]*)"`)

// crawl follows every link that a role is shown, and wants no page to fail or to hold markup
// from a cell.
func (s *site) crawl(role auth.Role, start ...string) (pages string) {
	seen := map[string]bool{}
	for queue := start; len(queue) > 0; queue = queue[1:] {
		address := queue[0]
		// One workbook stands for all.
		if seen[address] || strings.HasSuffix(address, ".xlsx") && !strings.Contains(address, "EIM_ACCOUNT") {
			continue
		}
		if seen[address] = true; !strings.HasPrefix(address, "/") || strings.HasPrefix(address, "//") {
			s.t.Fatalf("a page uses %s, which is not on this server", address)
		}
		page := s.get(role, address)
		if !strings.HasPrefix(page, "<!doctype html>") {
			continue
		}
		if strings.Contains(page, "<img src=x") || strings.Contains(page, " style=") {
			s.t.Errorf("%s holds markup from a cell, or a style that the policy forbids", address)
		}
		for _, match := range link.FindAllStringSubmatch(page, -1) {
			queue = append(queue, html.UnescapeString(match[1]))
		}
		pages += page
	}
	return pages
}

func TestEveryPageKeepsTextAsTextAndViewersOnlyLook(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t)).withWorker()
	s.load(fmt.Sprintf("Name,Url\n%[1]s,a\n%[1]s.,%[1]s\n", markup))
	mapping := s.upload("/import", markup+".csv", fmt.Sprintf("%[1]s,Url,Status\n%[1]s,%[1]s,%[1]s\n", markup))
	form := url.Values{"table": {"accounts"}, "header": {markup, "Url", "Status"}, "column": {"NAME", "URL", "CUST_STAT_CD"}, "save": {"on"}}
	s.run(s.run(mapping, form)+"/run", nil)
	start := []string{"/", "/duplicates?table=accounts&by=NAME"}

	s.want(s.crawl(auth.Operator, append(start, mapping)...), html.EscapeString(markup), "Retry 1 row", "Preview the merge", "Time by step")
	pages := s.want(s.crawl(auth.Viewer, start...), "Rows that need attention", "Group 1", "What would change")
	for _, form := range regexp.MustCompile(`(?s)<form [^>]*method="post".*?</form>`).FindAllString(pages, -1) {
		if strings.Contains(form, "<button") && !strings.Contains(form, "/signout") {
			t.Errorf("a viewer is offered %s", form)
		}
	}
}

func TestMappingRefusals(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t))
	page := s.upload("/import", "a.csv", "Company;Town;Sales\nAcme;Lyon;1,234\n")
	form := func(columns ...string) url.Values {
		return url.Values{"table": {"accounts"}, "header": {"Company", "Town", "Sales"}, "column": columns}
	}
	s.refuse(page, form("NAME", "", "-"), "Choose a column")
	s.refuse(page, form("NAME", "NAME", "-"), "Both “Company” and “Town”")
	s.refuse(page, form("NAME", "CITY", "ANNUAL_REVN"), "Decimal point: 1234", "Decimal comma: 1.234")

	page = s.upload("/import", "old.csv", "Name\nCaf\xe9\n")
	s.get(auth.Operator, page, "That did not work", "encoding")
	s.get(auth.Operator, page+"?encoding=windows-1252", "Café")
}

func TestAQueuedTaskSaysWhyAndCanBeCancelled(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t))
	task := s.post("/model/accounts/export", nil)
	s.get(auth.Operator, task, "No worker is running", "data-live")
	s.get(auth.Operator, s.run(task+"/cancel", nil), "Cancelled", "Try again")
}

func TestRowsArePagedAndARetryKeepsItsOptions(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t)).withWorker()
	s.load("Name,Emp Count\nA01,1\n")
	file := "Name,Emp Count\n"
	for i := range 30 {
		file += fmt.Sprintf("A%02d,tbd\n", i+1)
	}
	form := url.Values{"table": {"accounts"}, "header": {"Name", "Emp Count"}, "column": {"NAME", "EMP_COUNT"}, "mode": {"update"}, "now": {"1"}}
	task := s.run(s.upload("/import", "a.csv", file), form)
	if first := s.get(auth.Operator, task+"/rows", "A25", "after=0000000025"); strings.Contains(first, "A26") {
		t.Error("the first page goes on past its end")
	}
	if next := s.get(auth.Operator, task+"/rows?after=0000000025", "A26", "A30"); strings.Contains(next, "Next rows") {
		t.Error("the last page offers another")
	}
	s.get(auth.Viewer, task+"/rows.csv", "A30", "tbd")
	s.want(s.post(task+"/values?cause=1&value=1", url.Values{"now/0/EMP_COUNT": {"9"}}), "fixed=30")
	s.get(auth.Operator, s.run(task+"/retry", nil), "29 rows of 30 had a problem")
	s.wantAccounts("NAME, EMP_COUNT", "A01, 9")
	s.get(auth.Operator, task, "have been retried")
}

func TestALargeBatchShowsNoPartialCounts(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t))
	s.load("Name,Emp Count\n" + strings.Repeat("Acme,tbd\n", batch.MostTallied+5) + "Acme,last\n")
	page := s.get(auth.Operator, "/tasks/1/rows?cause=1", "20,006 rows of EIM_ACCOUNT", "Retry the rows", "20,005 rows at first", "1 row at first")
	if strings.Contains(page, ">Fixed<") {
		t.Error("a value that was not counted passes for fixed")
	}
}

func TestAMissingValueCanBeFilledInAllRows(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t)).withWorker()
	s.load("Loc,Emp Count\nLyon,1\nOsaka,2\n")
	s.get(auth.Operator, "/tasks/1/rows?cause=1", "(empty)", "NAME of row 2", "Options for the retry")
	s.want(s.post("/tasks/1/values?cause=1&value=1", url.Values{"now/0/NAME": {"Acme"}}), "fixed=2")
	s.run("/tasks/1/retry", nil)
	s.wantAccounts("NAME", "Acme", "Acme")
}

func TestAJobWithParameters(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t)).withWorker()
	rows := eim.Source{File: "a.csv", Reader: strings.NewReader("Name\nAcme\n")}
	must(s.db.Load(t.Context(), eim.LoadRequest{Table: "accounts", Source: rows, LoadOptions: eim.LoadOptions{Batch: 7}}))
	page := s.upload("/jobs", "job.ifb", `[Siebel Interface Manager]
PASSWORD = "open$sesame"
PROCESS = Accounts
[Accounts]
TYPE = IMPORT
TABLE = EIM_ACCOUNT
BATCH = 7
FIXED COLUMN = LOC, "$site"
`)
	if form := s.get(auth.Operator, page, `name="$site"`, `<option value="Accounts"`); strings.Contains(form, "sesame") {
		t.Error("the page shows part of a password")
	}
	s.refuse(page, nil, "job.ifb:8", "$site is not defined")
	s.get(auth.Viewer, s.run(page, url.Values{"variable": {"site"}, "$site": {"Lyon"}, "now": {"1"}}), "site=Lyon", "Accounts, batch 7")
	s.wantAccounts("NAME, LOC", "Acme, Lyon")
}

func TestFeeds(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t)).withWorker()
	s.load("Name\nAcme\n")
	config := fmt.Sprintf("engines: [{name: lake, url: %q, categories: [{name: Accounts, table: accounts}]}]", t.TempDir())
	s.send(auth.Admin, http.MethodPost, "/feeds", formType, url.Values{"config": {config}}.Encode(), http.StatusNoContent)
	s.get(auth.Operator, "/feeds", "Needs an export", `aria-checked="true"`, "Export All", "Resubmit")
	s.get(auth.Operator, s.run("/feeds/lake/run?action=bulk&category=Accounts", nil), "Back to the feeds")
	s.get(auth.Viewer, s.post("/feeds/lake/active", nil), "0000000001", `aria-checked="false"`)
}

func TestAnAllOrNothingImportIsRetriedWhole(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t)).withWorker()
	form := url.Values{"table": {"accounts"}, "header": {"Name", "Staff"}, "column": {"NAME", "EMP_COUNT"}, "atomic": {"on"}, "now": {"1"}}
	task := s.run(s.upload("/import", "a.csv", "Name,Staff\nAlder,1\nBasalt,x\n"), form)
	task = s.run(task+"/retry", nil)
	s.wantAccounts("NAME")
	s.get(auth.Operator, task, "Review the rows")
	s.post(task+"/cells", url.Values{"row": {"0000000002"}, "was/0/EMP_COUNT": {"x"}, "now/0/EMP_COUNT": {"2"}})
	s.run(task+"/retry", nil)
	s.wantAccounts("NAME, EMP_COUNT", "Alder, 1", "Basalt, 2")
}
