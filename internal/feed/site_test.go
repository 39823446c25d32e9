package feed_test

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"testing"

	"eim"
	"eim/internal/dbtest"
	"eim/internal/feed"
	"eim/internal/storage"
	"eim/internal/tabular"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

// site is a CRM database with logging on.
type site struct {
	*testing.T
	db *eim.DB
}

func newSite(t *testing.T, location string) site {
	t.Chdir(t.TempDir()) // DX files go under the current directory.
	s := site{T: t}
	_, err := eim.Init(t.Context(), location, eim.Options{}, eim.InitRequest{})
	s.must(err)
	s.db, err = eim.Open(t.Context(), location, eim.Options{})
	s.must(err)
	t.Cleanup(func() { s.db.Close() })
	_, err = s.db.SetPreference(t.Context(), "transaction-logging", "true")
	s.must(err)
	return s
}

func (s site) must(err error) {
	s.Helper()
	if err != nil {
		s.Fatal(err)
	}
}

func (s site) load(table string, lines ...string) {
	s.Helper()
	source := eim.Source{File: "rows.csv", Reader: strings.NewReader(strings.Join(lines, "\n"))}
	report, err := s.db.Import(s.Context(), eim.ImportRequest{Table: table, Source: source}, eim.TaskOptions{})
	s.must(err)
	if report.Attention() > 0 {
		s.Fatalf("some rows failed: %+v", report)
	}
}

func (s site) apply(engines ...eim.FeedEngine) {
	s.Helper()
	_, err := s.db.ApplyFeeds(s.Context(), eim.FeedConfig{Engines: engines})
	s.must(err)
}

func (s site) bulk(engine string) {
	s.Helper()
	_, err := s.db.BulkFeed(s.Context(), engine)
	s.must(err)
}

// try syncs one engine, and sync also requires that to succeed.
func (s site) try(engine string) eim.FeedOutcome {
	s.Helper()
	outcomes, err := s.db.SyncFeeds(s.Context(), engine)
	s.must(err)
	return outcomes[0]
}

func (s site) sync(engine string) *eim.FeedRun {
	s.Helper()
	o := s.try(engine)
	if o.Error != "" || o.Skipped != "" || len(o.Stale) > 0 {
		s.Fatalf("the sync did not succeed: %+v", o)
	}
	return o.Run
}

func (s site) status(engine string) eim.FeedStatus {
	s.Helper()
	all, err := s.db.Feeds(s.Context(), engine)
	s.must(err)
	return all[0]
}

// active is a category, and activeSQL what it must hold, worked out without the exporter.
var active = eim.FeedCategory{Name: "Accounts", Table: "accounts", Fields: []string{"NAME", "CITY", "PAR_ACCNT_NAME"}, Filter: "CUST_STAT_CD = 'Active'"}

const activeSQL = `SELECT a.ROW_ID, a.NAME, address.CITY, parent.NAME FROM S_ORG_EXT a
	LEFT JOIN S_ADDR_ORG address ON address.ROW_ID = a.PR_ADDR_ID LEFT JOIN S_ORG_EXT parent ON parent.ROW_ID = a.PAR_OU_ID
	WHERE a.CUST_STAT_CD = 'Active'`

func engine(name, url string) eim.FeedEngine {
	return eim.FeedEngine{Name: name, URL: url, BatchSize: 3, Categories: []eim.FeedCategory{active}}
}

// consumer follows a feed as a warehouse would: it applies each run once, when its manifest appears.
type consumer struct {
	site
	folder *storage.Folder
	// records holds the rows of each category by RowID.
	records map[string]map[string][]string
	applied map[string][]byte
}

func (s site) consumer(url string) *consumer {
	folder, err := storage.OpenFolder(url)
	s.must(err)
	return &consumer{s, folder, map[string]map[string][]string{}, map[string][]byte{}}
}

func (c *consumer) read(name string) []byte {
	file, err := c.folder.Open(c.Context(), name)
	c.must(err)
	defer file.Close()
	data, err := io.ReadAll(file)
	c.must(err)
	return data
}

// catchUp applies the new runs, and returns the files that no manifest lists.
func (c *consumer) catchUp() (unlisted []string) {
	c.Helper()
	entries, err := c.folder.List(c.Context(), "")
	c.must(err)
	listed := map[string]bool{}
	for _, entry := range entries {
		if path.Base(entry.Name) != "manifest.json" {
			continue
		}
		text := c.read(entry.Name)
		var m feed.Manifest
		c.must(json.Unmarshal(text, &m))
		before, known := c.applied[entry.Name]
		if known && !bytes.Equal(before, text) {
			c.Fatalf("%s changed after it was read", entry.Name)
		}
		if !known && m.Number != int64(len(c.applied)+1) {
			c.Fatalf("run %d follows run %d", m.Number, len(c.applied))
		}
		listed[entry.Name], c.applied[entry.Name] = true, text
		for _, f := range m.Files {
			if listed[path.Join(m.Folder(), f.Name)] = true; !known {
				c.applyFile(m.Folder(), f)
			}
		}
	}
	for _, entry := range entries {
		if !listed[entry.Name] {
			unlisted = append(unlisted, entry.Name)
		}
	}
	return unlisted
}

func (c *consumer) applyFile(folder string, f feed.File) {
	data := c.read(path.Join(folder, f.Name))
	if fmt.Sprintf("%x", sha256.Sum256(data)) != f.SHA256 || len(data) != f.Bytes {
		c.Fatalf("%s/%s is not what its manifest says", folder, f.Name)
	}
	if c.records[f.Category] == nil {
		c.records[f.Category] = map[string][]string{}
	}
	records := c.records[f.Category]
	for _, row := range c.rowsOf(f.Name, data) {
		switch {
		case row[len(row)-1] == "N":
			records[row[0]], f.Records = row, f.Records-1
		case records[row[0]] == nil || strings.Join(row[1:], "") != "Y":
			c.Fatalf("%s/%s gives away a record that it never held, or more than its id: %q", folder, f.Name, row)
		default:
			delete(records, row[0])
			f.Deleted--
		}
	}
	if f.Records != 0 || f.Deleted != 0 {
		c.Fatalf("the manifest miscounts %s/%s", folder, f.Name)
	}
}

func (c *consumer) rowsOf(name string, data []byte) (rows [][]string) {
	r, err := tabular.Open(name, bytes.NewReader(data), tabular.ReadOptions{Raw: true, Delimiter: ","})
	c.must(err)
	defer r.Close()
	for {
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			return rows
		}
		c.must(err)
		row := make([]string, len(record.Cells))
		for i, cell := range record.Cells {
			row[i] = cell.String()
		}
		rows = append(rows, row)
	}
}

// expect catches up, and compares a category with a query for the id and the first fields.
func (c *consumer) expect(category, query string) {
	c.Helper()
	if unlisted := c.catchUp(); len(unlisted) > 0 {
		c.Errorf("no manifest lists %q", unlisted)
	}
	var want, got []string
	width := 0
	_, err := c.db.SQL(c.Context(), eim.SQLRequest{
		Statement: query,
		Header:    func(names []string) error { width = len(names); return nil },
		Row: func(cells []*string) error {
			row := make([]string, len(cells))
			for i, cell := range cells {
				if cell != nil {
					row[i] = *cell
				}
			}
			want = append(want, strings.Join(row, "|"))
			return nil
		},
	})
	c.must(err)
	for row := range maps.Values(c.records[category]) {
		got = append(got, strings.Join(row[:width], "|"))
	}
	slices.Sort(want)
	if slices.Sort(got); !slices.Equal(got, want) {
		c.Fatalf("the feed of %s has\n%s\nand the database\n%s", category, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
