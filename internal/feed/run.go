package feed

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"
	"time"

	"eim/internal/store"
	"eim/internal/tabular"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// Kind says how a run chose its records.
type Kind string

// The kinds of run.
const (
	Bulk        Kind = "bulk"
	Incremental Kind = "incremental"
)

// State is how far a run or a batch has come, in Siebel's words.
type State string

// The states. A run that was killed stays InProgress until the next takes its place.
const (
	Queued     State = "Queued"
	InProgress State = "In Progress"
	// Publishing is a run that lacks only its manifest.
	Publishing State = "Publishing"
	Completed  State = "Completed"
	Failed     State = "Error"
)

// Manifest is the last file of a run.
type Manifest struct {
	Version    int            `json:"version"`
	Engine     string         `json:"engine"`
	Number     int64          `json:"run"`
	Kind       Kind           `json:"kind"`
	Format     tabular.Format `json:"format"`
	Started    time.Time      `json:"started"`
	Categories []Covered      `json:"categories"`
	Files      []File         `json:"files"`
}

// Covered is a category that a run brings up to a position in the log.
type Covered struct {
	Name     string          `json:"name"`
	Columns  []string        `json:"columns"`
	Position txnlog.Position `json:"position"`
}

// Run is one export to an engine.
type Run struct {
	Manifest
	State State     `json:"state"`
	Ended time.Time `json:"ended,omitzero"`
	Error string    `json:"error,omitempty"`
	// Batches is the number of batches in a planned run, which count from 1.
	Batches int `json:"batches,omitempty"`
}

const (
	manifestVersion = 1
	manifestName    = "manifest.json"
	folderDigits    = 10
	// keptRuns bounds an engine's history in the database.
	keptRuns = 1000
)

// Folder is the name of the run's folder.
func (m *Manifest) Folder() string { return folderOf(m.Number) }

func folderOf(number int64) string { return fmt.Sprintf("%0*d", folderDigits, number) }

// Count adds up the rows of the run's files: those that hold a record, and those that delete one.
func (m *Manifest) Count() (records, deleted int) {
	for _, f := range m.Files {
		records, deleted = records+f.Records, deleted+f.Deleted
	}
	return records, deleted
}

func now() time.Time { return time.Now().UTC().Truncate(time.Second) }

// newRun takes the number after that of the last run to complete.
func (s *session) newRun(kind Kind) *Run {
	r := &Run{State: InProgress, Manifest: Manifest{
		Version: manifestVersion, Engine: s.Name, Number: 1, Kind: kind, Format: s.Format, Started: now(), Files: []File{},
	}}
	if s.last != nil {
		if r.Number = s.last.Number; s.last.State == Completed {
			r.Number++
		}
	}
	return r
}

var errForeignRun = errors.New("holds a run that this database did not write; if the database was restored, the engine needs a new bulk load")

// clear removes what an unfinished run has left in the folder of r.
func (s *session) clear(ctx context.Context, r *Run) error {
	manifest, err := s.folder.Open(ctx, path.Join(r.Folder(), manifestName))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return s.held.Guard(ctx, func() error { return s.folder.DeleteFolder(ctx, r.Folder()) })
	case err != nil:
		return err
	}
	manifest.Close()
	return fmt.Errorf("the folder %s %w", r.Folder(), errForeignRun)
}

// passOthers numbers r after every run that the destination holds, whoever wrote it.
func (s *session) passOthers(ctx context.Context, r *Run) error {
	entries, err := s.folder.List(ctx, "")
	for _, entry := range entries {
		folder, _, _ := strings.Cut(entry.Name, "/")
		if n, err := strconv.ParseInt(folder, 10, 64); err == nil && folder == folderOf(n) {
			r.Number = max(r.Number, n+1)
		}
	}
	return err
}

// save stores the engine's last run.
func (s *session) save(ctx context.Context, tx store.Tx, r *Run) error {
	if err := remove(ctx, tx, runTable, s.id(), value.Int(r.Number-keptRuns)); err != nil {
		return err
	}
	return put(ctx, tx, runTable, value.Row{s.id(), value.Int(r.Number)}, r)
}

// sent is what a run has made of one category in the destination.
type sent struct {
	holding
	position txnlog.Position
	// pages holds all members after a bulk load, and otherwise the pages that changed.
	pages keySet
}

func (s *session) advance(ctx context.Context, tx store.Tx, c sent, whole bool) error {
	if whole || len(c.pages) > 0 {
		if err := s.members(c.Category).update(ctx, tx, c.pages, whole); err != nil {
			return err
		}
		if err := s.hold(ctx, tx, c.holding); err != nil {
			return err
		}
	}
	return s.reader(c.Category).Advance(ctx, tx, c.position)
}

// commit moves the cursors past a run whose files are all stored, and then publishes it.
func (s *session) commit(ctx context.Context, r *Run, categories []sent) error {
	r.State = Publishing
	err := s.write(ctx, func(tx store.Tx) error {
		for _, c := range categories {
			if err := s.advance(ctx, tx, c, r.Kind == Bulk); err != nil {
				return err
			}
		}
		if err := remove(ctx, tx, batchTable, s.id()); err != nil {
			return err
		}
		return s.save(ctx, tx, r)
	})
	if err != nil {
		// The commit may have succeeded all the same, so the files must stay.
		return err
	}
	s.last = r
	return s.publish(ctx)
}

// publish writes the manifest of the last run, if it is committed and may lack one.
func (s *session) publish(ctx context.Context) error {
	r := s.last
	if r == nil || r.State != Publishing {
		return nil
	}
	manifest, err := json.MarshalIndent(r.Manifest, "", "  ")
	if err != nil {
		return err
	}
	if err := s.folder.Put(ctx, path.Join(r.Folder(), manifestName), bytes.NewReader(append(manifest, '\n'))); err != nil {
		return err
	}
	r.State, r.Ended = Completed, now()
	return s.write(ctx, func(tx store.Tx) error { return s.save(ctx, tx, r) })
}

// abandon takes back the files of a run that failed before its commit. The next run does the
// same, so it is no matter if the store is out of reach now.
func (s *session) abandon(ctx context.Context, r *Run) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer stop()
	_ = s.clear(ctx, r)
}
