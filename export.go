package eim

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"

	"eim/internal/engine/exporter"
	"eim/internal/fragment"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/schema"
	"eim/internal/store"
	"eim/internal/tabular"
	"eim/internal/task"
	"eim/internal/value"
)

// ExportRequest takes records to a file that an import takes back.
type ExportRequest struct {
	// Table is an interface table, a base table or an entity name.
	Table string `json:"table" yaml:"table"`
	// Output is a path, a storage URL or [Stdio]. With a Writer it only shows the format.
	Output string    `json:"output,omitempty" yaml:"output"`
	Writer io.Writer `json:"-" yaml:"-"`
	// Where is a condition on the columns of the main record.
	Where string `json:"where,omitempty" yaml:"where"`
	// Columns lists the columns to write, in order. The default is all.
	Columns []string `json:"columns,omitempty" yaml:"columns"`
	// OneRow gives each record one row, with its primary children only.
	OneRow bool `json:"one_row,omitempty" yaml:"one_row"`
	// Language is that of multilingual picklist values.
	Language string `json:"language,omitempty" yaml:"language"`
	// AttachmentDirectory gets the files that attachment rows name.
	AttachmentDirectory string `json:"attachment_directory,omitempty" yaml:"attachment_directory"`

	// Format is csv, xlsx, jsonl or parquet. The default is the one that Output shows, or csv.
	Format string `json:"format,omitempty" yaml:"format"`
	// Delimiter is one character, or "tab".
	Delimiter string `json:"delimiter,omitempty" yaml:"delimiter"`
	// Raw writes delimited text without guarding would-be formulas.
	Raw bool `json:"raw,omitempty" yaml:"raw"`
}

// ExportReport counts what an export wrote. A record with several children has several rows.
type ExportReport struct {
	Table    string         `json:"table"`
	Records  int            `json:"records"`
	Rows     int            `json:"rows"`
	Statuses map[Status]int `json:"statuses"`
	// Files counts the attachments that went to the AttachmentDirectory.
	Files    int      `json:"files,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

// Export writes a file from one snapshot. It is no task, so it needs only the right to read.
// events, which may be nil, hears of progress.
func (db *DB) Export(ctx context.Context, r ExportRequest, events func(Event)) (*ExportReport, error) {
	w := &work{events: events}
	defer w.close()
	e, err := r.start(ctx, db, w)
	if err != nil {
		return nil, err
	}
	report, err := e.write(ctx, db.store)
	if err != nil {
		return nil, err
	}
	return report, e.out.Commit()
}

// prepare makes the export a step of a task, which sees what the steps before it did. A dry
// run counts the rows and keeps no file.
func (r ExportRequest) prepare(ctx context.Context, db *DB, w *work) error {
	e, err := r.start(ctx, db, w)
	if err != nil {
		return err
	}
	w.command, w.key = "export "+e.process.Interface.Name+" "+inputName(r.Output), digest(job.Export, r)
	w.run = func(ctx context.Context, t *task.Task) error {
		if t.DryRun {
			e.out, e.request.DryRun = stream{io.Discard}, true
		}
		return e.runIn(ctx, t, r.Writer != nil)
	}
	return nil
}

// runIn writes the file as a step. A resumed task keeps the file that it wrote before, as later
// steps may have changed the records, but a stream has to be filled again.
func (e *fileExport) runIn(ctx context.Context, t *task.Task, streamed bool) error {
	// The step may be tried more than once, and the file only once.
	var failure error
	write := sync.OnceValue(func() (report *ExportReport) {
		if report, failure = e.write(ctx, t.DB); failure != nil {
			return nil
		}
		for _, warning := range report.Warnings {
			t.Warn("%s", warning)
		}
		failure = e.out.Commit()
		return report
	})
	_, err := t.Step(ctx, e.process, 0, nil, func(ctx context.Context, s *task.Step) error {
		report := write()
		if failure != nil {
			return nil //nolint:nilerr // It is returned below, where it causes no second try.
		}
		return s.In(ctx, func(tx store.Tx) error { return s.Complete(ctx, tx, report.Statuses) })
	})
	if err == nil && streamed {
		write()
	}
	return errors.Join(failure, err)
}

// fileExport is an export that has been checked, and has its file.
type fileExport struct {
	model   *model.Model
	process *job.Process
	request exporter.Request
	name    string
	options tabular.WriteOptions
	out     output
}

func (r ExportRequest) start(ctx context.Context, db *DB, w *work) (e *fileExport, err error) {
	e = &fileExport{model: db.model, name: r.Output, options: tabular.WriteOptions{Raw: r.Raw, Delimiter: r.Delimiter}}
	if e.options.Format, err = tabular.ParseFormat(r.Format); err != nil {
		return nil, &OptionError{err}
	}
	if e.process, err = r.process(db.model); err != nil {
		return nil, err
	}
	e.request = exporter.RequestOf(e.process)
	e.request.OneRow = r.OneRow
	if len(r.Columns) > 0 {
		if e.request.Fields, err = distinctFields(e.process.Interface, r.Columns); err != nil {
			return nil, fmt.Errorf("--columns: %w", err)
		}
	}
	if w.events != nil {
		e.request.Progress = func(done, total int) { w.events(Event{Activity: "export", Done: done, Total: total}) }
	}
	if e.out, err = db.createOutput(ctx, r.Output, r.Writer); err != nil {
		return nil, err
	}
	w.onClose(e.out.Discard)
	return e, nil
}

func (r ExportRequest) process(m *model.Model) (*job.Process, error) {
	iface, err := m.Interface(r.Table)
	if err != nil {
		return nil, err
	}
	p := &job.Process{Name: "export", Type: job.Export, Interface: iface, Selection: job.SelectAll, Language: r.Language}
	p.AttachmentDirectory = r.AttachmentDirectory
	if r.Where != "" {
		p.Selection = job.SelectMatches
		if p.Matches, err = fragment.Condition(r.Where, fragment.RecordScope(m, iface)); err != nil {
			return nil, fmt.Errorf("--where: %w", err)
		}
	}
	return p, nil
}

func distinctFields(iface *model.Interface, names []string) ([]*model.Field, error) {
	fields, err := iface.FieldsNamed(names)
	for i, f := range fields {
		if slices.Contains(fields[:i], f) {
			return nil, fmt.Errorf("%s is named twice", f.Name)
		}
	}
	return fields, err
}

func (e *fileExport) write(ctx context.Context, db store.DB) (*ExportReport, error) {
	iface := e.process.Interface
	columns := make([]tabular.Column, len(e.request.Fields))
	for i, f := range e.request.Fields {
		columns[i] = tabular.Column{Name: f.Name, Type: f.Type}
	}
	var summary exporter.Summary
	err := store.In(ctx, db, store.Snapshot, func(tx store.Tx) error {
		// A column that was added since would be left out without a word.
		if _, err := schema.Check(ctx, tx, exporter.Tables(iface)); err != nil {
			return err
		}
		file, err := tabular.NewWriter(inputName(e.name), e.out, columns, e.options)
		if err != nil {
			return err
		}
		summary, err = exporter.Read(ctx, tx, e.model, e.request, func(_, row value.Row) error { return file.Write(row) })
		if err != nil {
			return err
		}
		return file.Close()
	})
	if err != nil {
		return nil, err
	}
	return &ExportReport{
		Table: iface.Name, Records: summary.Records, Rows: summary.Rows, Statuses: summary.Statuses(),
		Files: summary.Files.Written, Warnings: summary.Warnings(),
	}, nil
}
