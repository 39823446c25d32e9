package remote

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/txnlog"
	"eim/internal/value"
)

// outbox holds the DX files that wait for one copy. Any of them can be made again from the log.
type outbox struct {
	folder, database, extract string
	// limited says that a file suits only the position that it follows, as it goes by what the copy held there.
	limited bool
}

func (s *Source) outbox(ctx context.Context, tx store.Tx, n *node) (outbox, error) {
	folder, database, err := s.Docking.Folder(ctx, tx)
	return outbox{filepath.Join(folder, "remote", n.Name, "outbox"), database, n.Extract, n.Organization != ""}, err
}

// span is the positions that a file holds.
type span struct{ first, last txnlog.Position }

const spanFormat = "%012d-%012d.dx"

func (o outbox) path(s span) string {
	return filepath.Join(o.folder, fmt.Sprintf(spanFormat, s.first, s.last))
}

func (o outbox) spans() (all []span, err error) {
	files, err := os.ReadDir(o.folder)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for _, file := range files {
		var s span
		if _, err := fmt.Sscanf(file.Name(), spanFormat, &s.first, &s.last); err == nil && filepath.Base(o.path(s)) == file.Name() {
			all = append(all, s)
		}
	}
	return all, nil
}

// fits reports whether a file that follows one position can be applied to a copy at another.
func (o outbox) fits(after, at txnlog.Position) bool { return after == at || after < at && !o.limited }

// waiting lists the files that take a copy on from a position, and where they leave it.
func (o outbox) waiting(at txnlog.Position) (paths []string, end txnlog.Position, err error) {
	all, err := o.spans()
	for _, s := range all {
		if o.fits(s.first-1, at) && s.last > at {
			paths, at = append(paths, o.path(s)), s.last
		}
	}
	return paths, at, err
}

// clear removes the files that a copy at a position has no more use for.
func (o outbox) clear(at txnlog.Position) error {
	all, err := o.spans()
	for _, s := range all {
		if err == nil && s.last <= at {
			err = os.RemoveAll(o.path(s))
		}
	}
	return err
}

// add writes the file that leads from one position to a later one, and returns its path.
func (o outbox) add(after, through txnlog.Position, fill func(sink) error) (path string, err error) {
	if after >= through {
		return "", nil
	}
	path = o.path(span{after + 1, through})
	file, err := txnlog.CreateFile(path, txnlog.Header{Database: o.database, Extract: o.extract, After: after, Through: through})
	if err != nil {
		return "", err
	}
	defer file.Discard()
	err = fill(func(code txnlog.Code, columns []*model.Column, rows []value.Row) error {
		return file.Write(txnlog.NewEntry(code, columns, rows))
	})
	if err != nil {
		return "", err
	}
	return path, file.Commit()
}

// deliver applies the files that wait for a copy.
func (o outbox) deliver(m *model.Model, r *replica, to sink) error {
	paths, _, err := o.waiting(r.state.Position)
	for _, path := range paths {
		if err := o.apply(m, r, path, to); err != nil {
			return fmt.Errorf("%w; if you remove the file, the next sync does without it", err)
		}
	}
	return err
}
