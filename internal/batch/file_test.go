package batch_test

import (
	"archive/zip"
	"bytes"
	"fmt"
	"io/fs"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/xuri/excelize/v2"

	"eim/internal/batch"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/value"
)

func accounts(t testing.TB) *model.Interface {
	t.Helper()
	iface, err := model.CRM().Interface("accounts")
	must(t, err)
	return iface
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func same[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func refused(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("got error %v\nwant one with %s", err, want)
	}
}

func open(t testing.TB, name, text string, o batch.FileOptions) *batch.File {
	t.Helper()
	f, err := batch.FromFile(t.Context(), accounts(t), name, strings.NewReader(text), o)
	must(t, err)
	t.Cleanup(func() { must(t, f.Close()) })
	return f
}

func positions(count int) []int32 {
	all := make([]int32, count)
	for i := range all {
		all[i] = int32(i)
	}
	return all
}

// show spells a batch: its fields, then a line for each row, with ~ for Unset and ! before a problem.
func show(t *testing.T, b batch.Batch) string {
	t.Helper()
	rows, err := b.Read(positions(b.Len()), nil)
	must(t, err)
	lines := []string{strings.Join(model.FieldNames(b.Fields()), "|")}
	for _, row := range rows {
		var cells []string
		for _, v := range row.Values {
			cells = append(cells, strings.NewReplacer(string(value.Unset), "~", string(value.Empty), `""`).Replace(string(v)))
		}
		line := strings.Join(cells, "|")
		for _, cell := range row.Invalid {
			line += " !" + cell.Problem.String()
		}
		if row.Filtered {
			line += " filtered"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, "\n")
}

type options = batch.FileOptions

func TestFromFile(t *testing.T) {
	for name, c := range map[string]struct {
		file, text string
		options    options
		want       string
	}{
		"headers in any spelling": {
			text: "name *,Emp Count,if_row_stat,T_ORG_EXT__RID\n Acme  , 12 ,IMPORTED,1-A\n",
			want: "NAME|EMP_COUNT\n Acme|12",
		},
		"a row of totals": {
			text: "NAME,EMP_COUNT\nA,1\nB,2\nGrand Total:,3\n",
			want: "NAME|EMP_COUNT\nA|1\nB|2\n" + `Grand Total:|3 !"Grand Total:,3" cannot be loaded: it holds the totals of the rows above; delete it`,
		},
		"an account called Total": {text: "NAME,EMP_COUNT\nA,1\nB,2\nTotal,4\n", want: "NAME|EMP_COUNT\nA|1\nB|2\nTotal|4"},
		"keep spaces":             {text: "NAME,EMP_COUNT\nAcme ,12 \n", options: options{KeepSpaces: true}, want: "NAME|EMP_COUNT\nAcme |12"},
		"a bad cell or line fails alone": {
			text: "NAME,EMP_COUNT\nA,12x\nB,1,2\nC,3\nD,4\n",
			want: "NAME|EMP_COUNT\n" + `A| !S_ORG_EXT: EMP_COUNT "12x" is not a whole number` + "\n" +
				`B|1 !"B,1,2" cannot be loaded: the header has 2 cells, but the line has 3` + "\nC|3\nD|4",
		},
		"shaping": {
			text: "account,id,sector,state,LOC\nAcme,7,x,on,Rome\nBolt,n/a,y,,\n",
			options: options{
				Map: []string{"account=NAME", "Account=url", "state=CUST_STAT_CD"}, Ignore: []string{"Sector"}, Null: []string{"n/a"},
				Set:     []string{"INTEGRATION_ID={{{id}}}", "LOC={LOC} site", "ACCNT_BU=West"},
				Replace: []string{"CUST_STAT_CD:on=Active", "CUST_STAT_CD:=Prospect", "URL:Bolt="},
			},
			want: "NAME|URL|CUST_STAT_CD|INTEGRATION_ID|LOC|ACCNT_BU\nAcme|Acme|Active|{7}|Rome site|West\nBolt||Prospect|||West",
		},
		"the last line settles the first": {
			text: "NAME;ANNUAL_REVN;CUST_SINCE_DT\nA;1.234;03.04.2024\nB;2,5;25.12.2024\n",
			want: "NAME|ANNUAL_REVN|CUST_SINCE_DT\nA|1234|2024-04-03\nB|2.5|2024-12-25",
		},
		"another column settles a doubt": {text: "EMP_COUNT;ANNUAL_REVN\n1.200;2,5\n", want: "EMP_COUNT|ANNUAL_REVN\n1200|2.5"},
		"machine spelling":               {text: "EMP_COUNT,ANNUAL_REVN\n\"1,200\",12.500\n", want: "EMP_COUNT|ANNUAL_REVN\n1200|12.5"},
		"flags settle a doubt": {
			text: "ANNUAL_REVN,CUST_SINCE_DT\n1.234,03/04/2024\n", options: options{Decimal: "comma", DateOrder: "MDY"},
			want: "ANNUAL_REVN|CUST_SINCE_DT\n1234|2024-03-04",
		},
		"JSON is exact, and its numbers have no country": {
			file: "in.jsonl", options: options{Decimal: "comma"},
			text: `{"NAME": "A ", "ANNUAL_REVN": 1.234, "LOC": ""}` + "\n" + `{"NAME": "B", "ANNUAL_REVN": "1.234"}`,
			want: "NAME|ANNUAL_REVN|LOC\nA |1.234|\nB|1234|~",
		},
	} {
		t.Run(name, func(t *testing.T) { same(t, show(t, open(t, c.file, c.text, c.options)), c.want) })
	}
}

func TestFromFileStops(t *testing.T) {
	for _, c := range []struct {
		text    string
		options options
		want    string
	}{
		{"NAME,EMP_CONT,sector\nA,1,x\n", options{}, `no column "EMP_CONT" (did you mean EMP_COUNT?), "sector"; for each, say where it goes, as in --map "EMP_CONT=EMP_COUNT"`},
		{"NAME,account\nA,B\n", options{Map: []string{"account=NAME"}}, `both the header "account" and the header "NAME" fill NAME`},
		{"NAME,LOC\nA,B\n", options{Set: []string{"LOC=x"}}, `both the header "LOC" and --set fill LOC`},
		{"NAME\nA\n", options{Ignore: []string{"NAMES"}}, `--ignore names the header "NAMES", which the file does not have; did you mean NAME?`},
		{"NAME\nA\n", options{Map: []string{"NAME=LOK"}}, `--map names the column "LOK"`},
		{"NAME\nA\n", options{Map: []string{"NAME"}}, "--map takes HEADER=COLUMN"},
		{"NAME\nA\n", options{Set: []string{"LOC={city}"}}, `--set names the header "city"`},
		{"NAME\nA\n", options{Set: []string{"LOC={NAME"}}, "a { without a }"},
		{"NAME\nA\n", options{Replace: []string{"LOC:a=b"}}, "--replace names LOC, which the file does not fill"},
		{"NAME\nA\n", options{Ignore: []string{"NAME"}}, "no header fills a column"},
		{"NAME\nA\n", options{DateOrder: "us"}, "--date-order is dmy, mdy or ymd"},
		{"NAME,CUST_SINCE_DT\nA,2024-01-01\nB,03/04/2024\n", options{}, `CUST_SINCE_DT has "03/04/2024" on line 3`},
		{"NAME,ANNUAL_REVN\nA,\"1,234\"\n", options{}, "--decimal point|comma"},
		{"NAME;ANNUAL_REVN\nA;1.234\n", options{}, "--decimal point|comma"},
		{"NAME,EMP_COUNT\nA,1.000\n", options{}, "--decimal point|comma"},
	} {
		_, err := batch.FromFile(t.Context(), accounts(t), "in.csv", strings.NewReader(c.text), c.options)
		refused(t, err, c.want)
	}
}

// workbook takes pairs of a cell and its text.
func workbook(t *testing.T, sheet string, cells ...string) string {
	t.Helper()
	book := excelize.NewFile()
	must(t, book.SetSheetName("Sheet1", sheet))
	for pair := range slices.Chunk(cells, 2) {
		must(t, book.SetCellStr(sheet, pair[0], pair[1]))
	}
	out, err := book.WriteToBuffer()
	must(t, err)
	return out.String()
}

func TestErrorCellFailsOnlyWhereItIsUsed(t *testing.T) {
	var book bytes.Buffer
	plain := workbook(t, "Sheet1", "A1", "NAME", "B1", "LOC", "A2", "A", "B2", "x")
	in, err := zip.NewReader(strings.NewReader(plain), int64(len(plain)))
	must(t, err)
	out := zip.NewWriter(&book)
	for _, part := range in.File {
		data, err := fs.ReadFile(in, part.Name)
		must(t, err)
		w, err := out.Create(part.Name)
		must(t, err)
		_, err = w.Write(regexp.MustCompile(`<c r="B2".*?</c>`).ReplaceAll(data, []byte(`<c r="B2" t="e"><v>#N/A</v></c>`)))
		must(t, err)
	}
	must(t, out.Close())

	same(t, show(t, open(t, "", book.String(), options{})), "NAME|LOC\n"+`A|#N/A !"A,#N/A" cannot be loaded: cell B2 holds the error #N/A`)
	same(t, show(t, open(t, "", book.String(), options{Null: []string{"#N/A"}})), "NAME|LOC\nA|")
	same(t, show(t, open(t, "", book.String(), options{Ignore: []string{"LOC"}})), "NAME\nA")
}

func TestMatchHeaders(t *testing.T) {
	matches, err := batch.MatchHeaders(accounts(t), []string{"name", "EMP_CONT", "x", "IF_ROW_LINE"}, options{Ignore: []string{"x"}})
	refused(t, err, "EMP_CONT")
	same(t, matches, []batch.Match{
		{Header: "name", Columns: []string{"NAME"}}, {Header: "EMP_CONT", Nearest: "EMP_COUNT"},
		{Header: "x", Ignored: true}, {Header: "IF_ROW_LINE", Ignored: true},
	})
}

func TestFingerprintCoversCellsAndOptions(t *testing.T) {
	first := open(t, "a.csv", "NAME\nA\n", options{}).Fingerprint()
	same(t, open(t, "b.csv", "NAME\r\nA\r\n", options{}).Fingerprint(), first)
	for _, f := range []*batch.File{
		open(t, "", "NAME\nB\n", options{}), open(t, "", "LOC\nA\n", options{}), open(t, "", "NAME\nA\n", options{Null: []string{"A"}}),
	} {
		if f.Fingerprint() == first {
			t.Errorf("%s has the same fingerprint", show(t, f))
		}
	}
}

func TestFromRowsKeepsEmptyTextOfAdoptedTables(t *testing.T) {
	m, err := model.Compile(model.Source{Name: "app.yaml", Text: []byte(adoptedModel)})
	must(t, err)
	iface, err := m.Interface("tag")
	must(t, err)
	fields := []*model.Field{iface.Field("name"), iface.Field("note"), iface.Field("weight")}
	f, err := batch.FromRows(t.Context(), iface, fields, func(yield func(value.Row, error) bool) {
		_ = yield(value.Row{"a ", value.Empty, "1.234"}, nil) && yield(value.Row{"b", value.Null, value.Unset}, nil)
	})
	must(t, err)
	same(t, show(t, f), "NAME|NOTE|WEIGHT\na |\"\"|1.234\nb||~")
	same(t, f.Label(1), "row 2")
}

const adoptedModel = `
version: 1
adopted: true
tables:
  tag:
    key: name
    columns: {name: text, note: text, weight: decimal}
`

// failing gives FOREIGN_KEY to the rows at these positions.
func failing(at ...int32) batch.Outcomes {
	return func(position int32) (job.Outcome, error) {
		for _, failed := range at {
			if position == failed {
				return job.Failed(job.Problem{Status: job.ForeignKey, Cause: "no match"}), nil
			}
		}
		return job.Outcome{Status: job.Imported, ID: value.Value(fmt.Sprint("1-", position))}, nil
	}
}

func rejects(t *testing.T, f *batch.File, name string, at ...int32) string {
	t.Helper()
	var out bytes.Buffer
	count, err := f.WriteRejects(name, &out, failing(at...))
	must(t, err)
	same(t, count, len(at))
	return out.String()
}

func TestRejectsImportAgain(t *testing.T) {
	o := options{Map: []string{"account=NAME"}, Ignore: []string{"sector"}}
	text := rejects(t, open(t, "", "account;sector\nA;x\nB ;y\nC;z;surplus\nD;w\n", o), "out.csv", 1, 2)
	same(t, text, "account;sector;IF_ROW_EXTRA;IF_ROW_LINE;IF_ROW_STAT;IF_ROW_MESSAGE\n"+
		"\"B \";y;;3;FOREIGN_KEY;no match\nC;z;surplus;4;FOREIGN_KEY;no match\n")

	again := open(t, "", text, o)
	rows, err := again.Read([]int32{0, 1}, nil)
	must(t, err)
	same(t, []int{len(rows[0].Invalid), len(rows[1].Invalid)}, []int{0, 1})
	same(t, rejects(t, again, "out.csv", 1), "account;sector;IF_ROW_EXTRA;IF_ROW_LINE;IF_ROW_STAT;IF_ROW_MESSAGE\nC;z;surplus;3;FOREIGN_KEY;no match\n")
	same(t, show(t, open(t, "", strings.Replace(text, "surplus", "", 1), o)), "NAME\nB\nC")
}

func TestRejectsAreReadAsTheirFileWas(t *testing.T) {
	for _, name := range []string{"out.csv", "out.tsv", "out.xlsx", "out.jsonl", "out.parquet"} {
		f := open(t, "", "ANNUAL_REVN,CUST_SINCE_DT\n1.234,03/04/2024\n\"2,5\",25/12/2024\n", options{})
		same(t, show(t, open(t, name, rejects(t, f, name, 0), options{})), "ANNUAL_REVN|CUST_SINCE_DT\n1234|2024-04-03")

		f = open(t, "in.jsonl", `{"ANNUAL_REVN": 1.234}`+"\n"+`{"ANNUAL_REVN": "2,5"}`, options{})
		same(t, show(t, open(t, name, rejects(t, f, name, 0), options{})), "ANNUAL_REVN\n1.234")
	}
	sheet := options{Sheet: "Q1 accounts"}
	same(t, show(t, open(t, "", rejects(t, open(t, "", workbook(t, sheet.Sheet, "A1", "NAME", "A2", "A"), sheet), "out.xlsx", 0), sheet)), "NAME\nA")
	o := options{Encoding: "windows-1252"}
	same(t, show(t, open(t, "", rejects(t, open(t, "", "NAME\nCaf\xe9\n", o), "out.csv", 0), o)), "NAME\nCafé")
}

func TestResultsCarryRecordIDs(t *testing.T) {
	for text, want := range map[string]string{
		"NAME\nA\nB\n":       "NAME,ROW_ID,IF_ROW_LINE,IF_ROW_STAT,IF_ROW_MESSAGE\nA,1-0,2,IMPORTED,\nB,,3,FOREIGN_KEY,no match\n",
		"ROW_ID,NAME\n7,A\n": "ROW_ID,NAME,BASE_ROW_ID,IF_ROW_LINE,IF_ROW_STAT,IF_ROW_MESSAGE\n7,A,1-0,2,IMPORTED,\n",
	} {
		var out bytes.Buffer
		_, err := open(t, "", text, options{}).WriteResults("out.csv", &out, failing(1))
		must(t, err)
		same(t, out.String(), want)
		open(t, "", out.String(), options{})
	}
}

func manyAccounts(count int) string {
	var b strings.Builder
	b.WriteString("PARTY_UID,NAME,LOC,ACCNT_BU,MAIN_PH_NUM,URL,CUST_STAT_CD,EMP_COUNT,ANNUAL_REVN,CUST_SINCE_DT,ADDR_NAME,ADDR,CITY,ACC_PR_ADDR,POSTN_NAME\n")
	for i := range count {
		fmt.Fprintf(&b, "P%07d,Account %[1]d,HQ,Default Organization,+1 555 %07[1]d,www.a%[1]d.example,Active,%[1]d,%[1]d.50,2020-03-%02d,Main,%[1]d High Street,Springfield,Y,Sales\n", i, i%28+1)
	}
	return b.String()
}

// BenchmarkFromFile does what an import does: it takes a file, and reads it twice.
func BenchmarkFromFile(b *testing.B) {
	text := manyAccounts(200_000)
	all := positions(200_000)
	b.ReportAllocs()
	for b.Loop() {
		f, err := batch.FromFile(b.Context(), accounts(b), "in.csv", strings.NewReader(text), options{})
		must(b, err)
		for at := 0; at < 2*len(all); at += 5000 {
			_, err := f.Read(all[at%len(all):][:5000], nil)
			must(b, err)
		}
		must(b, f.Close())
	}
}
