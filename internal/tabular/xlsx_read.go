package tabular

import (
	"fmt"
	"strconv"
	"strings"
)

type excelReader struct {
	layout
	sheet *sheet
	// pending is what is left of the sample.
	pending sample
}

func openExcel(src *source, o ReadOptions) (Reader, error) {
	book, err := openWorkbook(src)
	if err != nil {
		return nil, err
	}
	r, err := book.chooseSheet(o)
	if err == nil {
		r.layout, err = newLayout(r.pending, o)
		r.width = MaxColumns // Cells cannot shift in a sheet.
	}
	if err != nil {
		_ = book.texts.Close()
		return nil, err
	}
	return r, nil
}

func (b *workbook) chooseSheet(o ReadOptions) (*excelReader, error) {
	if o.Sheet == "" {
		return b.onlySheet(o.Known)
	}
	for _, entry := range b.sheets {
		if strings.EqualFold(strings.TrimSpace(entry.name), strings.TrimSpace(o.Sheet)) {
			return b.sampleSheet(entry)
		}
	}
	return nil, fmt.Errorf("there is no sheet %q; the sheets are %s", o.Sheet, sheetNames(b.sheets))
}

// onlySheet returns the one visible sheet that has rows or, of several, the one with a known header.
func (b *workbook) onlySheet(known func(string) bool) (*excelReader, error) {
	var used []sheetEntry
	var last, fitting *excelReader
	fits := 0
	for _, entry := range b.sheets {
		if entry.hidden {
			continue
		}
		r, err := b.sampleSheet(entry)
		if err != nil {
			return nil, err
		}
		if len(r.pending) == 0 {
			continue
		}
		used, last = append(used, entry), r
		if at, hits := r.pending.header(known); 2*hits >= count(r.pending[at].Cells, filled) {
			fitting, fits = r, fits+1
		}
	}
	switch {
	case len(used) == 0:
		return nil, errEmpty
	case len(used) == 1:
		return last, nil
	case fits == 1:
		return fitting, nil
	}
	return nil, fmt.Errorf("the workbook has the sheets %s; choose one with --sheet", sheetNames(used))
}

func (b *workbook) sampleSheet(entry sheetEntry) (*excelReader, error) {
	sheet, err := b.openSheet(entry)
	if err != nil {
		return nil, err
	}
	rows, err := takeSample(sheet.nextRow)
	width := rows.usualWidth()
	for i := range rows {
		widen(&rows[i], width)
	}
	return &excelReader{sheet: sheet, pending: rows}, err
}

func sheetNames(sheets []sheetEntry) string {
	names := make([]string, len(sheets))
	for i, sheet := range sheets {
		names[i] = strconv.Quote(sheet.name)
	}
	return strings.Join(names, ", ")
}

func (r *excelReader) Next() (record Record, err error) {
	for record.Line <= r.headerLine {
		if len(r.pending) > 0 {
			record, r.pending = r.pending[0], r.pending[1:]
		} else if record, err = r.sheet.nextRow(); err != nil {
			return record, err
		}
	}
	widen(&record, r.span())
	r.fit(&record)
	return record, nil
}

func (r *excelReader) Header() []string { return r.names }
func (r *excelReader) Traits() Traits   { return Traits{Format: Excel} }
func (r *excelReader) Close() error     { return r.sheet.book.texts.Close() }
