package feed

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"hash"
	"path"

	"golang.org/x/sync/errgroup"

	"eim/internal/storage"
	"eim/internal/tabular"
	"eim/internal/value"
)

// File is one of a run's files.
type File struct {
	// Name is the file's within the run's folder.
	Name     string `json:"name"`
	Category string `json:"category"`
	// Records counts the rows whose isDeleted is N, and Deleted the rest.
	Records int    `json:"records"`
	Deleted int    `json:"deleted"`
	Bytes   int    `json:"bytes"`
	SHA256  string `json:"sha256"`
}

// fileName is Siebel's: the category, and then the batch or the time.
func (r *Run) fileName(category string, batch int) string {
	if r.Kind == Incremental {
		return fmt.Sprintf("%s_INCREMENTAL_%s.%s", category, r.Started.Format("20060102150405"), r.Format)
	}
	return fmt.Sprintf("%s_%06d.%s", category, batch, r.Format)
}

// fileWriter writes a file, and describes it.
type fileWriter struct {
	File
	out    storage.File
	digest hash.Hash
	rows   tabular.Writer
	// store commits out.
	store func() error
}

func (s *session) createFile(ctx context.Context, r *Run, v *view, batch int) (w *fileWriter, err error) {
	w = &fileWriter{File: File{Name: r.fileName(v.name, batch), Category: v.name}, digest: sha256.New()}
	if w.out, err = s.folder.Create(ctx, path.Join(r.Folder(), w.Name)); err != nil {
		return nil, err
	}
	if w.rows, err = tabular.NewWriter(w.Name, w, v.columns, tabular.WriteOptions{Format: r.Format, Raw: true}); err != nil {
		w.out.Discard()
		return nil, err
	}
	w.store = func() error { return s.held.Guard(ctx, w.out.Commit) }
	return w, nil
}

// Write takes the bytes that the rows become.
func (w *fileWriter) Write(data []byte) (int, error) {
	w.digest.Write(data)
	w.Bytes += len(data)
	return w.out.Write(data)
}

func (w *fileWriter) add(row value.Row) error {
	if row[len(row)-1] == "Y" {
		w.Deleted++
	} else {
		w.Records++
	}
	return w.rows.Write(row)
}

func (w *fileWriter) commit() (File, error) {
	defer w.out.Discard()
	if err := w.rows.Close(); err != nil {
		return File{}, err
	}
	w.SHA256 = hex.EncodeToString(w.digest.Sum(nil))
	return w.File, w.store()
}

// series writes a category's rows as files. It makes none for no rows.
type series struct {
	// create starts the next file.
	create func() (*fileWriter, error)
	// limit is the most rows in a file, or zero for no limit.
	limit int
	// files receives each file as it is committed.
	files *[]File
	open  *fileWriter
	// committing stores a full file while the next is written.
	committing errgroup.Group
}

func (s *series) add(row value.Row) (err error) {
	if s.open == nil {
		if s.open, err = s.create(); err != nil {
			return err
		}
	}
	if err := s.open.add(row); err != nil || s.open.Records+s.open.Deleted != s.limit {
		return err
	}
	return s.commit()
}

// commit starts to store the open file, once the one before it is stored.
func (s *series) commit() error {
	if err := s.committing.Wait(); err != nil {
		return err
	}
	w := s.open
	s.open = nil
	s.committing.Go(func() error {
		file, err := w.commit()
		if err == nil {
			*s.files = append(*s.files, file)
		}
		return err
	})
	return nil
}

// close commits the open file or, after a failure, discards it and returns that failure. Either
// way no file is still being stored afterwards.
func (s *series) close(failure error) error {
	if failure == nil && s.open != nil {
		failure = s.commit()
	}
	if s.open != nil {
		s.open.out.Discard()
	}
	return cmp.Or(failure, s.committing.Wait())
}
