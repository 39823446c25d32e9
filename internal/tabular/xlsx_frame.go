package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/xuri/excelize/v2"

	"eim/internal/value"
)

const (
	dataSheet = "Sheet1"
	dataPart  = "xl/worksheets/sheet1.xml"
	// choiceSheet holds the lists behind drop-downs: one written in place ends at 255 characters.
	choiceSheet = "Choices"
	// textFormat stops a spreadsheet from turning 007 into 7 as it is typed.
	textFormat = 49
)

// frame is a workbook with everything but its rows.
type frame struct {
	*excelize.File
	header, required, text int
}

func newFrame(columns []Column, o WriteOptions) (*bytes.Buffer, error) {
	f := frame{File: excelize.NewFile()}
	defer f.Close()
	err := errors.Join(f.addStyles(), f.SetDocProps(&excelize.DocProperties{Creator: "eim"}),
		f.SetPanes(dataSheet, &excelize.Panes{Freeze: true, YSplit: 1, TopLeftCell: "A2", ActivePane: "bottomLeft"}),
		f.SetSheetDimension(dataSheet, "")) // The number of rows is not known yet.
	for i := 0; i < len(columns) && err == nil; i++ {
		letter := columnLetters(i + 1)
		if o.Template {
			err = f.guide(letter, columns[i])
		}
		err = errors.Join(err, f.addHeader(letter, columns[i].Name, o.Template && columns[i].Required))
	}
	if o.Sheet != "" {
		err = errors.Join(err, f.SetSheetName(dataSheet, o.Sheet))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot make the workbook: %w", err)
	}
	return f.WriteToBuffer()
}

func (f *frame) addStyles() error {
	var errs [3]error
	f.header, errs[0] = f.NewStyle(&excelize.Style{Font: &excelize.Font{Bold: true}})
	f.required, errs[1] = f.NewStyle(&excelize.Style{
		Font: &excelize.Font{Bold: true, Underline: "single"},
		Fill: excelize.Fill{Type: "pattern", Pattern: 1, Color: []string{"FFE699"}},
	})
	f.text, errs[2] = f.NewStyle(&excelize.Style{NumFmt: textFormat})
	return errors.Join(errs[:]...)
}

func (f *frame) addHeader(letter, name string, required bool) error {
	cell, style := letter+"1", f.header
	if required {
		style = f.required
	}
	return errors.Join(f.SetCellStr(dataSheet, cell, name), f.SetCellStyle(dataSheet, cell, cell, style),
		f.SetColWidth(dataSheet, letter, letter, float64(min(max(len(name)+4, 14), 50))))
}

// guide gives a template's column its format, and the note and drop-down that show in its cells.
func (f *frame) guide(letter string, column Column) (err error) {
	if column.Type.Kind == value.KindText {
		err = f.SetColStyle(dataSheet, letter, f.text)
	}
	rule := excelize.NewDataValidation(true)
	rule.Sqref = fmt.Sprintf("%s2:%[1]s%d", letter, excelize.TotalRows)
	note := column.Note
	if column.Required {
		note = strings.TrimSpace("Required. " + note)
	}
	if note != "" {
		// Excel takes a longer title or note for damage.
		rule.SetInput(shorten(column.Name, 32), shorten(note, 255))
	}
	if len(column.Choices) > 0 {
		rule.SetSqrefDropList(fmt.Sprintf("%s!$%s$1:$%[2]s$%d", choiceSheet, letter, len(column.Choices)))
		err = errors.Join(err, f.addChoices(letter, column.Choices))
	} else if note == "" {
		return err
	}
	return errors.Join(err, f.AddDataValidation(dataSheet, rule))
}

func (f *frame) addChoices(letter string, choices []string) error {
	_, err := f.NewSheet(choiceSheet)
	return errors.Join(err, f.SetSheetCol(choiceSheet, letter+"1", &choices), f.SetSheetVisible(choiceSheet, false))
}

func shorten(text string, size int) string {
	if len(text) <= size {
		return text
	}
	return strings.ToValidUTF8(text[:size-1], "") + "…"
}

// columnLetters names a column, counted from 1, that is within MaxColumns.
func columnLetters(number int) string {
	letters, _ := excelize.ColumnNumberToName(number)
	return letters
}
