//go:build unix

package faults

import (
	"fmt"
	"strings"
)

// scenario is a command, with what must come before it.
type scenario struct {
	name    string
	before  []string
	command string
	status  int
}

func (s scenario) feeds() bool { return strings.HasPrefix(s.name, "feed") }

var changes = []string{"import EIM_COMPANY renames.csv --key CODE", "merge EIM_COMPANY merges.csv", "delete EIM_COMPANY gone.csv"}

var scenarios = []scenario{
	{"import in parts", []string{
		"load EIM_COMPANY new.csv --batch 1", "load EIM_COMPANY_UK renames.csv --batch 1", "load EIM_NOTE more-notes.csv --batch 1",
	}, "run parts.ifb", 3},
	{"import a file", nil, "import EIM_COMPANY renames.csv --key CODE --results results.csv", 0},
	{"delete by keys", nil, "delete EIM_COMPANY gone.csv", 0},
	{"delete by condition", nil, "delete EIM_COMPANY --where REVENUE<3", 0},
	{"merge", nil, "merge EIM_COMPANY merges.csv", 0},
	{"undo", changes[1:2], "undo 3", 0},
	{"feed sync", changes, "feed sync", 0},
	{"feed bulk", changes, "feed bulk lake", 0},
	{"remote sync", changes, "remote sync", 0},
}

// setUp comes before every scenario, and runs the tasks 1 and 2.
var setUp = []string{
	"pref set transaction-logging true", "import EIM_COMPANY old.csv", "import EIM_NOTE notes.csv",
	"feed apply feeds.yaml", "feed bulk lake",
}

// inputs makes the files of all scenarios, for size companies.
func inputs(size int) map[string]string {
	csv := func(header string, rows int, row func(i int) string) string {
		lines := []string{header}
		for i := range rows {
			lines = append(lines, row(i))
		}
		return strings.Join(lines, "\n") + "\n"
	}
	old := func(i int) string { return fmt.Sprint("Old ", i) }
	parent := func(i int) string {
		if i == 0 {
			return ""
		}
		return old(i / 2)
	}
	return map[string]string{
		"old.csv": csv("NAME,CODE,REVENUE,PARENT_NAME,SITE_NAME,SITE_CITY", size, func(i int) string {
			return fmt.Sprintf("%s,C%d,%d,%s,Office,City %[2]d", old(i), i, i%7, parent(i))
		}),
		"notes.csv": csv("COMPANY_NAME,BODY", size, func(i int) string { return old(i) + ",Called" }),
		// Children come before their parents, each company has two rows, and one row is wrong.
		"new.csv": csv("NAME,CODE,PARENT_NAME,SITE_NAME", 2*size, func(i int) string {
			n, above := size-i%size, old(0)
			if n > 1 {
				above = fmt.Sprint("New ", n/2)
			}
			return fmt.Sprintf("New %d,N%[1]d,%s,Site %d", n, above, i/size)
		}) + ",,,Nowhere\n",
		// Rows name their parents by the names that earlier rows take from them.
		"renames.csv": csv("CODE,NAME,PARENT_NAME,SITE_NAME", size/2, func(i int) string {
			return fmt.Sprintf("C%d,Renamed %[1]d,%s,Depot", size/2+i, old(max(0, size/2+i-3)))
		}),
		// Equal notes, far apart, are all wanted. One of each is there already.
		"more-notes.csv": csv("COMPANY_NAME,BODY", size, func(i int) string { return old(i%(size/4)) + ",Called" }),
		"gone.csv":       csv("NAME", size/4, func(i int) string { return old(2 * i) }),
		"merges.csv": csv("ROW_ID,IF_ROW_MERGE_ID,NAME", size/4, func(i int) string {
			return fmt.Sprintf("S%d,,%s\nL%[1]d,S%[1]d,%[3]s", i, old(2*i), old(2*i+1))
		}),
		"feeds.yaml": fmt.Sprintf(feeds, size/3),
		"parts.ifb":  fmt.Sprintf(parts, size/3),
	}
}

const feeds = `
engines:
  - name: lake
    url: lake
    batch_size: %d
    categories:
      - {name: Companies, table: EIM_COMPANY, fields: [NAME, PARENT_NAME]}
`

const parts = `
[Siebel Interface Manager]
PROCESS = All
LOG TRANSACTIONS TO FILE = TRUE
[All]
TYPE = SHELL
BATCH = 1
COMMIT OPERATIONS = %d
INCLUDE = Companies
INCLUDE = Renames
INCLUDE = Notes
[Companies]
TYPE = IMPORT
TABLE = EIM_COMPANY
[Renames]
TYPE = IMPORT
TABLE = EIM_COMPANY_UK
[Notes]
TYPE = IMPORT
TABLE = EIM_NOTE
`
