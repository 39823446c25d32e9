package ifb

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"

	"eim/internal/model"
)

var update = flag.Bool("update", false, "rewrite the table of parameters in docs/ifb.md")

const page = "../../docs/ifb.md"

func referenceTable() string {
	table := "| Parameter | Types | Stands in | Default | Meaning |\n|---|---|---|---|---|\n"
	for _, p := range parameters {
		types := strings.ToLower(strings.ReplaceAll(strings.Trim(fmt.Sprint(p.types), "[]"), " ", ", "))
		meaning := cmp.Or(p.meaning, "No effect: "+p.idle)
		if p.spellings != nil {
			meaning += ". Also spelt " + strings.Join(p.spellings, ", ")
		}
		if p.repeats {
			meaning += ". May repeat"
		}
		table += fmt.Sprintf("| %s | %s | %s | %s | %s |\n", p.name, cmp.Or(types, "all"), p.place, p.standard, meaning)
	}
	return table
}

func TestThePageListsEveryParameter(t *testing.T) {
	text := string(must(os.ReadFile(page)))
	table := regexp.MustCompile(`\| Parameter \| Types .*\n(\|.*\n)*`)
	if *update {
		text = table.ReplaceAllLiteralString(text, referenceTable())
		if err := os.WriteFile(page, []byte(text), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if table.FindString(text) != referenceTable() {
		t.Error("the table is out of date; run go test ./internal/ifb -update")
	}
}

func TestThePagesExampleIsClean(t *testing.T) {
	example := regexp.MustCompile("(?s)```ini\n(.*?)```").FindSubmatch(must(os.ReadFile(page)))[1]
	if findings := must(Parse(page, example)).Check(model.CRM(), Options{}); len(findings) > 0 {
		t.Error(findings)
	}
}
