package batch

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"eim/internal/job"
	"eim/internal/store"
	"eim/internal/value"
)

const (
	// MaxNumber is the highest batch number that an IFB can name.
	MaxNumber = 999_999_999_999_999
	// loadChunk is the rows in one insert.
	loadChunk = 5000
)

// LoadOptions say where Load puts a file's rows.
type LoadOptions struct {
	// Batch is the first batch to fill.
	Batch int64 `json:"batch" yaml:"batch"`
	// BatchSize, when set, starts the next batch after this many rows.
	BatchSize int `json:"batch_size,omitempty" yaml:"batch_size"`
	// Append adds to a batch that already holds rows, and Overwrite deletes those first.
	Append    bool `json:"append,omitempty" yaml:"append"`
	Overwrite bool `json:"overwrite,omitempty" yaml:"overwrite"`
	// ErrorLimit, when set, ends the load with the row that makes this many rejected ones.
	// The rows up to there stay.
	ErrorLimit int `json:"error_limit,omitempty" yaml:"error_limit"`
}

// Filled is a batch that a load added rows to.
type Filled struct {
	Table string `json:"table"`
	Batch int64  `json:"batch"`
	Rows  int    `json:"rows"`
}

// LoadSummary says what a load did.
type LoadSummary struct {
	Batches []Filled `json:"batches"`
	// Requested is the rows of the file: those Applied, and those Unprocessed after the error limit.
	Requested   int `json:"requested"`
	Applied     int `json:"applied"`
	Unprocessed int `json:"unprocessed"`
	// Each applied row is Inserted sound or Rejected. A rejected row is staged too, as typed
	// and with its reason, and a run gives it INVALID_VALUE unless it is corrected first.
	Inserted int `json:"inserted"`
	Rejected int `json:"rejected"`
	// Deleted is the rows that Overwrite removed.
	Deleted int `json:"deleted"`
	// Stopped is set when the error limit was reached.
	Stopped bool `json:"stopped,omitempty"`
}

// Check reports options that no file could be loaded with.
func (o LoadOptions) Check() error {
	switch {
	case o.Batch < 0 || o.Batch > MaxNumber:
		return fmt.Errorf("--batch is a number of up to 15 digits, not %d", o.Batch)
	case o.BatchSize < 0:
		return fmt.Errorf("--batch-size is a number of rows, not %d", o.BatchSize)
	case o.Append && o.Overwrite:
		return errors.New("a load can append or overwrite, but not both")
	default:
		return nil
	}
}

// Load stages a file's rows as FOR_IMPORT, in one transaction.
func Load(ctx context.Context, db store.DB, f *File, o LoadOptions) (summary LoadSummary, err error) {
	err = store.In(ctx, db, store.Write, func(tx store.Tx) error {
		summary, err = LoadIn(ctx, tx, f, o)
		return err
	})
	if err != nil {
		return LoadSummary{}, err
	}
	return summary, nil
}

// LoadIn is Load within the caller's transaction, which must be rolled back after an error.
func LoadIn(ctx context.Context, tx store.Tx, f *File, o LoadOptions) (LoadSummary, error) {
	if err := o.Check(); err != nil {
		return LoadSummary{}, err
	}
	ids, err := f.ids()
	if err != nil {
		return LoadSummary{}, err
	}
	if ids.fault != nil {
		return LoadSummary{}, ids.fault
	}
	l := loader{tx: tx, file: f, ids: ids, options: o, summary: LoadSummary{Batches: []Filled{}, Requested: f.Len()}}
	size := min(cmp.Or(o.BatchSize, f.Len()), f.Len())
	for number := o.Batch; err == nil && !l.summary.Stopped && l.summary.Applied < f.Len(); number++ {
		err = l.fill(ctx, number, min(l.summary.Applied+size, f.Len()))
	}
	l.summary.Unprocessed = f.Len() - l.summary.Applied
	return l.summary, err
}

type loader struct {
	tx      store.Tx
	file    *File
	ids     *fileIDs
	options LoadOptions
	summary LoadSummary
}

// fill stages the rows that are left before position end.
func (l *loader) fill(ctx context.Context, number int64, end int) error {
	lastID, taken, err := l.prepare(ctx, number)
	if err != nil {
		return err
	}
	f, start := l.file, l.summary.Applied
	for l.summary.Applied < end && !l.summary.Stopped {
		positions := make([]int32, min(end-l.summary.Applied, loadChunk))
		for i := range positions {
			positions[i] = int32(l.summary.Applied + i)
		}
		// The job that runs the batch decides on trailing blanks, with TRIM SPACES.
		rows, err := f.read(positions, nil, true)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if taken[row.ID] {
				return fmt.Errorf("batch %d of %s already has ROW_ID %q, which is on %s; %s", number, f.iface.Name, row.ID, f.Label(row.Position), renumber)
			}
		}
		l.ids.assign(rows, lastID)
		outcomes := l.count(rows)
		if err := stage(ctx, l.tx, f.iface, f.fields, number, rows[:len(outcomes)], outcomes); err != nil {
			return err
		}
	}
	l.summary.Batches = append(l.summary.Batches, Filled{f.iface.Name, number, l.summary.Applied - start})
	return nil
}

// prepare makes sure that a batch may be filled. It returns the highest ROW_ID in it and, for
// a file with ROW_IDs of its own, all of them.
func (l *loader) prepare(ctx context.Context, number int64) (lastID int64, taken map[value.Value]bool, err error) {
	iface := l.file.iface
	if number > MaxNumber {
		return 0, nil, errors.New("the batch numbers would pass 15 digits; start from a lower --batch")
	}
	if l.options.Overwrite {
		deleted, err := Clear(ctx, l.tx, iface, number)
		l.summary.Deleted += int(deleted)
		return 0, nil, err
	}
	taken = map[value.Value]bool{}
	err = eachID(ctx, l.tx, iface, number, func(id value.Value) error {
		if !l.options.Append {
			return fmt.Errorf("batch %d of %s already holds rows; choose another --batch, or add to it with --append", number, iface.Name)
		}
		if lastID = max(lastID, idNumber(id)); l.file.id != nil {
			taken[value.Value(strings.Clone(string(id)))] = true
		}
		return nil
	})
	return lastID, taken, err
}

// count returns an outcome for each of rows up to the error limit.
func (l *loader) count(rows []Row) []job.Outcome {
	s := &l.summary
	outcomes := make([]job.Outcome, 0, len(rows))
	for _, row := range rows {
		o := job.Outcome{Status: job.ForImport}
		for _, cell := range row.Invalid {
			o.Problems = append(o.Problems, cell.Problem)
		}
		outcomes = append(outcomes, o)
		if s.Applied++; o.Problems == nil {
			s.Inserted++
		} else if s.Rejected++; s.Rejected == l.options.ErrorLimit {
			s.Stopped = true
			break
		}
	}
	return outcomes
}
