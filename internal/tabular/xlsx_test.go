package tabular

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/klauspost/compress/zip"
	"github.com/xuri/excelize/v2"

	"eim/internal/value"
)

// book returns a workbook whose Sheet1 has the header "name", after edit.
func book(t *testing.T, edit func(*excelize.File)) string {
	t.Helper()
	f := excelize.NewFile()
	must(t, f.SetCellStr("Sheet1", "A1", "name"))
	edit(f)
	data, err := f.WriteToBuffer()
	must(t, err)
	return data.String()
}

// withSheet replaces the markup of a workbook's first sheet.
func withSheet(t *testing.T, data, markup string) string {
	t.Helper()
	parts, err := zip.NewReader(strings.NewReader(data), int64(len(data)))
	must(t, err)
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, part := range parts.File {
		if part.Name != dataPart {
			must(t, w.Copy(part))
		}
	}
	sheet, err := w.Create(dataPart)
	must(t, err)
	_, err = io.WriteString(sheet, markup)
	must(t, err)
	must(t, w.Close())
	return out.String()
}

func TestSheetNumbers(t *testing.T) {
	for _, c := range []struct {
		stored, format string
		from1904       bool
		want           string
	}{
		{"0.30000000000000004", "General", false, "<0.3>"},
		{"1100.0399999999999", `#,##0.00 "days";[Red]0`, false, "<1100.04>"},
		{"1.5E-7", "0.00E+00", false, "<0.00000015>"},
		{"1.23456789012345E+17", "General", false, "<123456789012345000>"},
		{"9007199254740993", "0", false, "<9007199254740993>"},
		{"0.15", "0%", false, "<0.15>"},
		{"501", "00000", false, "00501"},
		{"1234567", `000\-00\-0000`, false, "001-23-4567"},
		{"45382", "dd/mm/yyyy", false, "<2024-03-31>"},
		{"43920", "[$-409]mmm\\-yy;@", true, "<2024-03-31>"},
		{"59", "d-m-yy", false, "<1900-02-28>"},
		{"45382.711805555555", "m/d/yy h:mm", false, "<2024-03-31 17:05:00>"},
		{"0.5", "h:mm AM/PM", false, "<12:00:00>"},
		{"1.5", "[h]:mm", false, "<36:00:00>"},
	} {
		data := book(t, func(f *excelize.File) {
			_, err := f.NewStyle(&excelize.Style{CustomNumFmt: &c.format})
			must(t, err)
			must(t, f.SetWorkbookProps(&excelize.WorkbookPropsOptions{Date1904: &c.from1904}))
		})
		data = withSheet(t, data, `<sheetData><row><c t="s"><v>0</v></c></row><row><c s="1"><v>`+c.stored+`</v></c></row></sheetData>`)
		expect(t, show("a.xlsx", data, people), "name / 2:"+c.want)
	}
}

func TestSheetCells(t *testing.T) {
	for cell, want := range map[string]string{
		`<c t="b"><v>1</v></c>`:                           "<true>",
		`<c><f>1+1</f><v>2</v></c>`:                       "<2>",
		`<c t="str"><f>A1</f><v>a &amp; b_x000D_</v></c>`: "a & b\r",
		`<c t="d"><v>2024-03-31T00:00:00</v></c>`:         "<2024-03-31>",
		`<x:c t = 'inlineStr'><x:is><x:r><x:t>a</x:t></x:r><x:r><x:t><![CDATA[<b>]]></x:t></x:r><x:rPh><x:t>c</x:t></x:rPh></x:is></x:c>`: "a<b>",
		`<c t="e"><f>1/0</f><v>#DIV/0!</v></c>`: "#DIV/0! (cell A7 holds the error #DIV/0!)",
		`<c><f>1+1</f><v/></c>`:                 "(cell A7 has a formula without a saved result",
		`<c t="s"><v>9</v></c>`:                 "line 7: the file is damaged",
	} {
		data := withSheet(t, book(t, func(*excelize.File) {}), `<sheetData><row><c t="s"><v>0</v></c></row><row/><row r="7">`+cell+`</row></sheetData>`)
		expectPart(t, show("a.xlsx", data, people), want)
	}
}

func TestSheetLayout(t *testing.T) {
	data := book(t, func(f *excelize.File) {
		must(t, f.SetSheetRow("Sheet1", "B3", &[]any{"name", nil, "city"}))
		must(t, f.SetSheetRow("Sheet1", "B5", &[]any{7}))
		must(t, f.SetSheetRow("Sheet1", "B6", &[]any{"Bo", nil, "Rome", "x"}))
	})
	expect(t, show("a.xlsx", data, people), "name|city / 5:<7>| / 6:|Bo||Rome|x (column 5 has a value but no header)")
}

func TestChoosingTheSheet(t *testing.T) {
	withSecond := func(header string) string {
		return book(t, func(f *excelize.File) {
			_, err := f.NewSheet("Other")
			must(t, err)
			must(t, f.SetCellStr("Other", "A1", header))
		})
	}
	expect(t, show("a.xlsx", withSecond("Read me"), people), "name")
	expect(t, show("a.xlsx", withSecond(""), ReadOptions{}), "name")
	expect(t, show("a.xlsx", withSecond("city"), ReadOptions{Sheet: "OTHER"}), "city")
	expect(t, show("a.xlsx", withSecond("city"), people), `a.xlsx: the workbook has the sheets "Sheet1", "Other"; choose one with --sheet`)
	expect(t, show("a.xlsx", withSecond("city"), ReadOptions{Sheet: "x"}), `a.xlsx: there is no sheet "x"; the sheets are "Sheet1", "Other"`)
}

func TestWorkbookRefusals(t *testing.T) {
	expectPart(t, show("a.xlsx", compoundMagic, people), "protected by a password")
	expectPart(t, show("a.xls", compoundMagic, people), "old .xls format")
	expectPart(t, show("a.xlsx", "name\nAnn", people), "is not an .xlsx workbook")
	expectPart(t, show("a.xlsx", "", people), "the file is empty")
	cut := withSheet(t, book(t, func(*excelize.File) {}), `<sheetData><row><c t="s"><v>0</v></c></row>`)
	expectPart(t, show("a.xlsx", cut, people), "damaged")
}

func TestRepeatedTextCountsAsUnpacked(t *testing.T) {
	data := book(t, func(f *excelize.File) { must(t, f.SetCellStr("Sheet1", "A2", strings.Repeat("x", 30000))) })
	rows := `<row><c t="s"><v>0</v></c></row>` + strings.Repeat(`<row><c t="s"><v>1</v></c></row>`, 3000)
	expectPart(t, show("a.xlsx", withSheet(t, data, "<sheetData>"+rows+"</sheetData>"), people), errUnpacked.Error())
}

func TestSheetLimitsRefuseRatherThanCut(t *testing.T) {
	w, err := NewWriter("a.xlsx", io.Discard, columnsOf("name"), WriteOptions{})
	must(t, err)
	must(t, w.Write(value.Row{value.Value(strings.Repeat("é", excelize.TotalCellChars))}))
	expectPart(t, fmt.Sprint(w.Write(value.Row{value.Value(strings.Repeat("😀", 16384))})), "name in row 3 is longer")
	for range excelize.TotalRows - 3 {
		if err := w.Write(value.Row{""}); err != nil {
			t.Fatal(err)
		}
	}
	expectPart(t, fmt.Sprint(w.Write(value.Row{""})), "at most 1048575 rows")
}

func TestTemplate(t *testing.T) {
	columns := []Column{{Name: "name", Required: true, Note: "As on invoices."}, {Name: "city"}}
	for i := range 500 {
		columns[1].Choices = append(columns[1].Choices, fmt.Sprint("City, ", i))
	}
	data := write(t, "a.xlsx", columns, WriteOptions{Template: true}, value.Row{"=1+1", "007"})
	expect(t, show("a.xlsx", data, ReadOptions{}), "name|city / 2:=1+1|007")

	f, err := excelize.OpenReader(strings.NewReader(data))
	must(t, err)
	rules, err := f.GetDataValidations(dataSheet)
	must(t, err)
	expect(t, *rules[0].Prompt, "Required. As on invoices.")
	expect(t, rules[1].Sqref+" "+rules[1].Formula1, "B2:B1048576 Choices!$B$1:$B$500")
	last, _ := f.GetCellValue(choiceSheet, "B500")
	text, _ := f.GetCellValue(dataSheet, "A2")
	formula, _ := f.GetCellFormula(dataSheet, "A2")
	expect(t, last+"|"+text+"|"+formula, "City, 499|=1+1|")
}
