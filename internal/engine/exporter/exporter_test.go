package exporter_test

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"eim"
	"eim/internal/dbtest"
	"eim/internal/engine/exporter"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/store/connect"
	"eim/internal/value"
)

func TestMain(m *testing.M) { os.Exit(dbtest.Main(m)) }

// accounts fill more than one chunk.
const accounts = 4500

var columns = strings.Split("PARTY_UID,NAME,ACCNT_BU,PAR_ACCNT_NAME,PAR_ACCNT_BU,CITY,ACC_PR_ADDR,REL_ACCNT_NAME,REL_ACCNT_BU", ",")

// randomAccounts returns rows as an export lays them out.
func randomAccounts() (lines []string) {
	random := rand.New(rand.NewPCG(1, 2))
	key := func(n int) string { return fmt.Sprintf("Account %d,Region %d", n, n%3) }
	for n := range accounts {
		parent := ","
		if n > 0 && random.IntN(3) == 0 {
			parent = key(random.IntN(n))
		}
		addresses, partners, hasPrimary := random.IntN(4), random.IntN(3), random.IntN(2) == 0
		for i := range max(1, addresses, partners) {
			address, partner := ",", ","
			if i == 0 && addresses > 0 && hasPrimary {
				address = "Capital,Y"
			} else if i < addresses {
				address = fmt.Sprintf("City %d,N", i)
			}
			if i < partners {
				partner = key((n + 7*i + 1000) % accounts)
			}
			lines = append(lines, fmt.Sprintf("U%d,%s,%s,%s,%s", n, key(n), parent, address, partner))
		}
	}
	return lines
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, location string) *eim.DB {
	t.Helper()
	_, err := eim.Init(t.Context(), location, eim.Options{}, eim.InitRequest{})
	check(t, err)
	db, err := eim.Open(t.Context(), location, eim.Options{})
	check(t, err)
	t.Cleanup(func() { db.Close() })
	load(t, db, "organizations", "BU_NAME\nRegion 0\nRegion 1\nRegion 2\n")
	return db
}

func load(t *testing.T, db *eim.DB, table, text string) *eim.Report {
	t.Helper()
	r := eim.ImportRequest{Table: table, Source: eim.Source{File: "rows.csv", Reader: strings.NewReader(text)}}
	report, err := db.Import(t.Context(), r, eim.TaskOptions{})
	check(t, err)
	if report.Attention() > 0 {
		t.Fatalf("the import gave %v: %v", report.Statuses, report.Steps[0].Causes)
	}
	return report
}

func export(t *testing.T, db *eim.DB, r eim.ExportRequest) string {
	t.Helper()
	var out bytes.Buffer
	r.Table, r.Writer = "accounts", &out
	_, err := db.Export(t.Context(), r, nil)
	check(t, err)
	return out.String()
}

func body(file string) []string { return strings.Split(strings.TrimSpace(file), "\n")[1:] }

func same(t *testing.T, what string, got, want []string) {
	t.Helper()
	got, want = slices.Sorted(slices.Values(got)), slices.Sorted(slices.Values(want))
	for i := range min(len(got), len(want)) {
		if got[i] != want[i] {
			t.Fatalf("%s: got %q, want %q", what, got[i], want[i])
		}
	}
	if len(got) != len(want) || len(got) == 0 {
		t.Fatalf("%s: got %d rows, want %d", what, len(got), len(want))
	}
}

// facts splits rows into what they say of each child, as children may pair up in any way.
func facts(lines []string) (all []string) {
	for _, line := range lines {
		cells := strings.Split(line, ",")
		all = append(all, fmt.Sprint(cells[:7]), fmt.Sprint(cells[:5], cells[7:]))
	}
	return all
}

func TestRandomAccounts(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		db, lines := open(t, location), randomAccounts()
		load(t, db, "accounts", strings.Join(columns, ",")+"\n"+strings.Join(lines, "\n"))
		all := body(export(t, db, eim.ExportRequest{Columns: columns}))
		same(t, "all records", facts(all), facts(lines))

		// Records that lie close together are read by ranges, and others by their keys.
		for _, pattern := range []string{"U2%", "U44%", "U%44"} {
			matches := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "%", `\d*`) + ",")
			want := slices.DeleteFunc(slices.Clone(all), func(line string) bool { return !matches.MatchString(line) })
			same(t, pattern, body(export(t, db, eim.ExportRequest{Columns: columns, Where: "PARTY_UID LIKE '" + pattern + "'"})), want)
		}

		whole := export(t, db, eim.ExportRequest{})
		if report := load(t, db, "accounts", whole); len(report.Changes) > 0 {
			t.Errorf("importing the export changed %v", report.Changes)
		}
		empty := open(t, dbtest.SQLite(t))
		load(t, empty, "accounts", whole)
		same(t, "an empty database", facts(body(export(t, empty, eim.ExportRequest{Columns: columns}))), facts(lines))
	})
}

func TestChosenIDs(t *testing.T) {
	dbtest.Each(t, func(t *testing.T, location string) {
		db := open(t, location)
		load(t, db, "accounts", "NAME,CITY,ACC_PR_ADDR\nAcme,Lyon,\nAcme,Oslo,Y\nBolt,Pune,\n")
		iface, err := db.Model().Interface("accounts")
		check(t, err)
		s, err := connect.Open(t.Context(), location, connect.Options{})
		check(t, err)
		defer s.Close()
		tx, err := s.Begin(t.Context(), store.Snapshot)
		check(t, err)
		defer tx.Rollback(t.Context()) //nolint:errcheck // It has written nothing.

		r := exporter.Request{
			Interface: iface, OneRow: true, Fields: []*model.Field{iface.Field("NAME"), iface.Field("CITY")},
			Extra: []*model.Column{iface.Target.Table.System.Version, iface.Main[0].Table.Column("PARTY_TYPE_CD")},
		}
		read := func(ids []value.Row) (found []value.Row, rows []string) {
			r.IDs = ids
			_, err := exporter.Read(t.Context(), tx, db.Model(), r, func(id, row value.Row) error {
				found, rows = append(found, slices.Clone(id)), append(rows, value.Join(row).String())
				return nil
			})
			check(t, err)
			return found, rows
		}
		ids, rows := read(nil)
		same(t, "all", rows, []string{"Acme, Oslo, 0, Organization", "Bolt, Pune, 0, Organization"})
		_, rows = read([]value.Row{ids[1], {"0-R9NH"}, {"gone"}})
		same(t, "one account, an organization and a missing id", rows, []string{"Bolt, Pune, 0, Organization"})
		if _, rows = read([]value.Row{}); rows != nil {
			t.Errorf("no ids gave %q", rows)
		}

		r.IDs = nil
		full := errors.New("the disk is full")
		if _, err := exporter.Read(t.Context(), tx, db.Model(), r, func(_, _ value.Row) error { return full }); !errors.Is(err, full) {
			t.Errorf("a failing writer gave %v", err)
		}
	})
}
