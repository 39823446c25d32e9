package eim

import (
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"

	"eim/internal/batch"
	"eim/internal/engine"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/task"
)

// FileOptions say how to read a file and shape its cells.
type FileOptions = batch.FileOptions

// Source is a file of rows.
type Source struct {
	// File is a path, or [Stdio]. With a Reader it only names the input and shows its format.
	File        string    `json:"file,omitempty" yaml:"file"`
	Reader      io.Reader `json:"-" yaml:"-"`
	FileOptions `yaml:",inline"`
}

// read takes in the whole file, and keeps it until w is closed.
func (s Source) read(ctx context.Context, iface *model.Interface, w *work) (*batch.File, error) {
	if err := s.Check(); err != nil {
		return nil, &OptionError{err}
	}
	in, err := openInput(ctx, s.File, s.Reader)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	if w.events != nil {
		w.events(Event{Activity: "reading " + inputName(s.File)})
		defer w.events(Event{Activity: "preparing"})
	}
	file, err := batch.FromFile(ctx, iface, inputName(s.File), in, s.FileOptions)
	if err != nil {
		return nil, err
	}
	w.onClose(func() { file.Close() })
	w.rows = file.Len()
	return file, nil
}

// OutcomeOptions say what becomes of a file's rows when some fail.
type OutcomeOptions struct {
	// Rejects names a file for the rows that need attention, and Results one for every row
	// with its record's id. With a writer, the name only shows the format.
	Rejects       string    `json:"rejects,omitempty" yaml:"rejects"`
	Results       string    `json:"results,omitempty" yaml:"results"`
	RejectsWriter io.Writer `json:"-" yaml:"-"`
	ResultsWriter io.Writer `json:"-" yaml:"-"`
	// Atomic keeps nothing unless every row succeeds.
	Atomic bool `json:"atomic,omitempty" yaml:"atomic"`
	// MaxErrors, when set, fails the task once more rows than this need attention.
	MaxErrors *int `json:"max_errors,omitempty" yaml:"max_errors"`
}

// CheckOutcome finds the mistakes in the options alone.
func (o OutcomeOptions) CheckOutcome() error {
	if o.MaxErrors != nil && *o.MaxErrors < 0 {
		return badOption("--max-errors cannot be negative")
	}
	rejects, _ := filepath.Abs(o.Rejects)
	results, _ := filepath.Abs(o.Results)
	if o.Rejects != "" && rejects == results {
		return badOption("--rejects and --results name the same file")
	}
	return nil
}

// prepareFile makes w run a process on the rows of a file. settings is all else that decides
// what the process does, for the resume key.
func (db *DB) prepareFile(ctx context.Context, w *work, p *job.Process, source Source, o OutcomeOptions, settings any) error {
	if err := o.CheckOutcome(); err != nil {
		return err
	}
	p.Atomic, p.MaxErrors, p.KeepSpaces = o.Atomic, o.MaxErrors, source.KeepSpaces
	rejects, err := db.outcomeFile(ctx, w, o.Rejects, o.RejectsWriter, source.File)
	if err != nil {
		return err
	}
	results, err := db.outcomeFile(ctx, w, o.Results, o.ResultsWriter, source.File)
	if err != nil {
		return err
	}
	file, err := source.read(ctx, p.Interface, w)
	if err != nil {
		return err
	}
	w.command = p.Name + " " + p.Interface.Name + " " + inputName(source.File)
	w.key = digest(p.Type, p.Interface.Name, file.Fingerprint(), source.KeepRows, o.Atomic, settings)
	w.reach = engine.Reach(db.model, p)

	var settled *task.Step
	w.run = func(ctx context.Context, t *task.Task) error {
		number := t.FileBatch(w.place)
		file.SetNumber(number)
		step, err := engine.RunBatch(ctx, t, p, number, file)
		if err == nil || step.Report().Attention() > 0 {
			settled = step
		}
		return err
	}
	w.after = func() error {
		if settled == nil {
			return nil
		}
		return errors.Join(rejects(file.WriteRejects, settled), results(file.WriteResults, settled))
	}
	return nil
}

type outcomeWriter func(name string, out io.Writer, outcomes batch.Outcomes) (int, error)

// outcomeFile starts an optional file now, so that a bad path stops the task before it
// writes, and returns the function that fills it.
func (db *DB) outcomeFile(ctx context.Context, w *work, name string, given io.Writer, input string) (func(outcomeWriter, *task.Step) error, error) {
	if name == "" && given == nil {
		return func(outcomeWriter, *task.Step) error { return nil }, nil
	}
	if input == Stdio {
		input = os.Stdin.Name() // The shell may have opened the same file.
	}
	out, err := db.createOutput(ctx, name, given, input)
	if err != nil {
		return nil, err
	}
	w.onClose(out.Discard)
	return func(write outcomeWriter, step *task.Step) error {
		if _, err := write(name, out, step.Outcome); err != nil {
			return err
		}
		return out.Commit()
	}, nil
}
