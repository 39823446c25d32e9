package eim_test

import (
	"slices"
	"strings"
	"testing"

	"eim"
	"eim/internal/dbtest"
)

func TestPeekPicksATableAndSuggestsColumns(t *testing.T) {
	db := importFailing(t, dbtest.SQLite(t), "Name\nAcme\n").db
	for _, c := range []struct{ file, header, table, nearest string }{
		{"Accounts 2025.csv", "Account Name,Phone,Employees,Status,Zip,Shoe size", "EIM_ACCOUNT", "NAME,MAIN_PH_NUM,EMP_COUNT,CUST_STAT_CD,ZIPCODE,"},
		{"contacts.csv", "First Name,Last Name,Email", "EIM_CONTACT", "CON_FST_NAME,CON_LAST_NAME,CON_EMAIL_ADDR"},
		{"sheet.csv", "Opty Name,Prod Name", "EIM_OPTY", ","},
	} {
		p, err := db.Peek(t.Context(), "", eim.Source{File: c.file, Reader: strings.NewReader(c.header + "\n")})
		if err != nil {
			t.Fatal(err)
		}
		var nearest []string
		for _, h := range p.Headers {
			nearest = append(nearest, h.Nearest)
		}
		if p.Table != c.table || !slices.Equal(nearest, strings.Split(c.nearest, ",")) {
			t.Errorf("%s: got %s with %q", c.file, p.Table, nearest)
		}
	}
}
