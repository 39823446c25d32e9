package console

import (
	"cmp"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/a-h/templ"

	"eim"
	"eim/internal/model"
	"eim/internal/queue"
	"eim/internal/suggest"
	"eim/internal/tabular"
	"eim/internal/value"
)

func (v *visit) home() (templ.Component, error) {
	const recent = 5
	tasks, err := v.Queue.Tasks(v.ctx, recent, 0)
	saved, failure := v.savedMappings()
	return homePage(tasks, saved), cmp.Or(err, failure)
}

// leaveOut is the choice of no column for a header.
const leaveOut = "-"

// mappingForm is an upload on its way to a table.
type mappingForm struct {
	file    queue.File
	model   *eim.Model
	iface   *model.Interface
	headers []eim.PeekedHeader
	// request has what was chosen before, for this file or for the one that saved names.
	request eim.ImportRequest
	saved   *savedMapping
	// unreadable says why there are no headers.
	unreadable error
}

func (v *visit) readingOptions() eim.FileOptions {
	return eim.FileOptions{Sheet: v.text("sheet"), Encoding: v.text("encoding"), Delimiter: v.text("delimiter")}
}

func (v *visit) mapping() (templ.Component, error) {
	f := &mappingForm{model: v.db.Model()}
	f.request.Table, f.request.FileOptions = v.text("table"), v.readingOptions()
	if from := v.number("from"); from != 0 {
		t, err := v.Queue.Task(v.ctx, int64(from))
		if err != nil {
			return nil, err
		}
		if t.Work != nil && t.Work.Import != nil {
			f.request = *t.Work.Import
		}
	}
	err := v.peek(f)
	if err != nil || f.unreadable != nil || f.request.Map != nil {
		return mappingPage(f), err
	}
	if f.saved, err = v.likeliestMapping(f.request.Table, f.headers); f.saved != nil {
		r := f.saved.Request
		r.Sheet, r.Encoding, r.Delimiter = f.request.Sheet, f.request.Encoding, f.request.Delimiter
		f.request = r
		err = v.peek(f)
	}
	return mappingPage(f), err
}

func (v *visit) peek(f *mappingForm) (err error) {
	f.file, err = v.readUpload(func(name string, content io.Reader) error {
		o := eim.FileOptions{Sheet: f.request.Sheet, Encoding: f.request.Encoding, Delimiter: f.request.Delimiter}
		var p *eim.Peek
		if p, f.unreadable = v.db.Peek(v.ctx, f.request.Table, eim.Source{File: name, Reader: content, FileOptions: o}); p != nil {
			f.headers = p.Headers
			f.iface, f.unreadable = f.model.Interface(p.Table)
		}
		return nil
	})
	return err
}

func (f *mappingForm) table() string {
	if f.iface == nil {
		return f.request.Table
	}
	return f.iface.Name
}

func (f *mappingForm) isWorkbook() bool { return tabular.FormatOf(f.file.Name) == tabular.Excel }

// column is where a header goes: as chosen before, or else by its name. It is "" if that is open.
func (f *mappingForm) column(h eim.PeekedHeader) string {
	same := func(header string) bool { return suggest.Fold(header) == suggest.Fold(h.Header) }
	for _, rule := range f.request.Map {
		if at := strings.LastIndexByte(rule, '='); at > 0 && same(rule[:at]) && f.iface.Field(rule[at+1:]) != nil {
			return f.iface.Field(rule[at+1:]).Name
		}
	}
	switch {
	case h.Ignored || slices.ContainsFunc(f.request.Ignore, same):
		return leaveOut
	case len(h.Columns) > 0:
		return h.Columns[0]
	}
	return ""
}

// fieldGroup is the columns that fill one base table.
type fieldGroup struct {
	label  string
	fields []*model.Field
}

// fieldGroups puts the table of the main record first.
func fieldGroups(iface *model.Interface) (groups []fieldGroup) {
	for i, m := range slices.Concat([]*model.Mapping{iface.Target}, iface.Mappings()) {
		fields := slices.DeleteFunc(slices.Clone(iface.Fields), func(f *model.Field) bool { return f.Mapping != m })
		if len(fields) > 0 && (i == 0 || m != iface.Target) {
			groups = append(groups, fieldGroup{cmp.Or(m.Table.Description, m.Table.Name), fields})
		}
	}
	return groups
}

func fieldLabel(f *model.Field) string {
	if f.Required {
		return f.Name + " (required)"
	}
	return f.Name
}

// referredTables lists those in which --create-missing could add a record.
func referredTables(iface *model.Interface) (names []string) {
	for _, m := range iface.Mappings() {
		for _, link := range m.Links {
			names = append(names, link.Table.Name)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (v *visit) importOptions() eim.ImportOptions {
	return eim.ImportOptions{
		InsertOnly: v.text("mode") == "insert", UpdateOnly: v.text("mode") == "update", WriteNulls: v.checked("write_nulls"),
		Key: splitList(v.text("key")), CreateMissing: v.r.Form["create_missing"],
	}
}

func modeOf(o eim.ImportOptions) string {
	switch {
	case o.InsertOnly:
		return "insert"
	case o.UpdateOnly:
		return "update"
	}
	return ""
}

func isUsual(o eim.ImportOptions) bool {
	return modeOf(o) == "" && !o.WriteNulls && len(o.Key)+len(o.CreateMissing) == 0
}

// startImport reads the whole file first, so that a question about it is asked in the form.
func (v *visit) startImport() (string, error) {
	r := eim.ImportRequest{Table: v.text("table"), ImportOptions: v.importOptions()}
	r.FileOptions, r.Atomic = v.readingOptions(), v.checked("atomic")
	r.DateOrder, r.Decimal = v.text("date_order"), v.text("decimal")
	headers, columns := v.r.Form["header"], v.r.Form["column"]
	if len(headers) != len(columns) || slices.Contains(columns, "") {
		return "", invalidf("Choose a column for each header, or leave it out.")
	}
	for i, header := range headers {
		switch first := slices.Index(columns, columns[i]); {
		case columns[i] == leaveOut:
			r.Ignore = append(r.Ignore, header)
		case first < i:
			return "", invalidf("Both “%s” and “%s” go to %s. Change one, or leave it out.", headers[first], header, columns[i])
		default:
			r.Map = append(r.Map, header+"="+columns[i])
		}
	}
	file, err := v.readUpload(func(name string, content io.Reader) error {
		return v.db.CheckFile(v.ctx, r.Table, eim.Source{File: name, Reader: content, FileOptions: r.FileOptions})
	})
	if err == nil && v.checked("save") {
		err = v.saveMapping(file.Name, headers, r)
	}
	if err != nil {
		return "", err
	}
	if r.File = file.ID; tabular.FormatOf(file.Name) == tabular.Excel {
		r.Rejects = "rejects.xlsx"
	}
	return v.submit(queue.Work{Import: &r, TaskOptions: eim.TaskOptions{DryRun: !v.checked("now")}})
}

var formatWords = map[string]string{
	"dmy": "Day first", "mdy": "Month first", "ymd": "Year first", "point": "Decimal point", "comma": "Decimal comma",
}

// answerField is the form's field that takes a reading's format.
func answerField(r value.Reading) string {
	if r.Format.DateOrder != "" {
		return "date_order"
	}
	return "decimal"
}

func answerLabel(r value.Reading) string {
	meaning := r.Value.String()
	if day, err := time.Parse(time.DateOnly, meaning[:min(len(meaning), len(time.DateOnly))]); err == nil {
		meaning = day.Format("2 January 2006")
	}
	return strings.TrimSuffix(formatWords[r.Format.String()]+": "+meaning, ": ")
}
