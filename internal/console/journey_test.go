package console_test

import (
	"testing"

	"github.com/chromedp/chromedp/kb"

	"eim/internal/dbtest"
)

const markup = `<img src=x onerror=alert(1)>`

const spreadsheet = `Name,Cust Stat,Emp Count,Cust Since Dt,Remark
Alder Mills,Active,12,03/04/2024,
Basalt Cables,Actve,30,05/06/2024,
Cedar Dairies,Actve,41,,
Dune Foundry,Active,many,,` + markup + `
`

func TestUploadFixAndRetryInABrowser(t *testing.T) {
	s := newSite(t, dbtest.Postgres(t)).withWorker()
	s.load("Name,Emp Count\nAlder Mills,7\n")
	b := newBrowser(s)
	b.keys(kb.Tab)
	b.until(`document.activeElement.innerText === "Skip to the content"`)

	b.upload("accounts.csv", spreadsheet)
	b.see("Match the headers", "Basalt Cables", markup)
	b.press("Use CUST_STAT_CD")
	b.focus("#column-4", "")
	b.keys("Leave")
	b.press("Preview with a dry run")
	b.see("“03/04/2024”. What does it mean?", "Month first: 4 March 2024")
	b.press("Day first: 3 April 2024")

	b.see("This was a dry run")
	b.until(`document.querySelector("del").innerText === "7" && document.querySelector("del + ins").innerText === "12"`)
	s.wantAccounts("NAME, EMP_COUNT", "Alder Mills, 7")
	b.press("Import for real")
	b.see("3 rows of 4 had a problem")

	b.press("Review the rows")
	b.press("Use “Active”")
	b.see("Saved the change to 2 rows")
	b.press("All rows")
	b.focus("input", "EMP_COUNT of row 4")
	b.keys("lots" + kb.Enter)
	b.see("That did not work", `EMP_COUNT "lots"`)
	b.focus("input", "EMP_COUNT of row 4")
	b.keys("55" + kb.Enter)
	b.see("3 fixed so far")
	b.press("Retry 3 rows")
	b.see("Retry task 3", "No row needs attention")
	s.wantAccounts("NAME, CUST_STAT_CD, EMP_COUNT, CUST_SINCE_DT",
		"Alder Mills, Active, 12, 2024-04-03", "Basalt Cables, Active, 30, 2024-06-05", "Cedar Dairies, Active, 41, ", "Dune Foundry, Active, 55, ")

	b.press("Import")
	b.see("Saved mappings")
	b.upload("next-month.csv", spreadsheet)
	b.see("the mapping that was saved for accounts.csv")
	b.until(`document.querySelector("#column-1").value === "CUST_STAT_CD" && document.querySelector("#date_order").value === ""`)
}

func TestMergeAndUndoInABrowser(t *testing.T) {
	s := newSite(t, dbtest.SQLite(t)).withWorker()
	s.load("Name,Emp Count\nAlder Mills,1\nALDER MILLS.,2\nBasalt,3\nbasalt,4\n")
	b := newBrowser(s)
	b.press("Duplicates")
	b.press("EIM_ACCOUNT")
	b.press("Find duplicates")
	b.see("Group 2: 2 records", "ALDER MILLS.")
	b.focus("[name=keep-0]", "")
	b.keys(kb.ArrowRight)
	b.focus("[name=merge-1]", "")
	b.keys(" ")
	b.press("Preview the merge")
	b.press("Merge for real")
	b.see("No row needs attention")
	s.wantAccounts("NAME, EMP_COUNT", "ALDER MILLS., 2", "Basalt, 3", "basalt, 4")

	b.press("Undo…")
	b.press("Undo for real")
	b.see("Undo task 3", "No row needs attention")
	s.wantAccounts("NAME, EMP_COUNT", "ALDER MILLS., 2", "Alder Mills, 1", "Basalt, 3", "basalt, 4")
}
