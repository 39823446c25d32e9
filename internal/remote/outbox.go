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
type outbox struct{ folder, database string }

func (s *Source) outbox(ctx context.Context, tx store.Tx, n *node) (outbox, error) {
	folder, database, err := s.Docking.Folder(ctx, tx)
	return outbox{filepath.Join(folder, "remote", n.Name, "outbox"), database}, err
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

// waiting lists the files that take a copy on from a position, and where they leave it.
func (o outbox) waiting(at txnlog.Position) (paths []string, end txnlog.Position, err error) {
	all, err := o.spans()
	for _, s := range all {
		if s.first <= at+1 && s.last > at {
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

// route adds a file with what neither a copy at a position nor its outbox holds, if anything.
func (o outbox) route(ctx context.Context, s *txnlog.Snapshot, n *node, at txnlog.Position) (path string, err error) {
	if err := s.Check(ctx, at, s.Model.Tables); err != nil {
		return "", err
	}
	_, after, err := o.waiting(at)
	if err != nil || after >= s.Head {
		return "", err
	}
	path = o.path(span{after + 1, s.Head})
	file, err := txnlog.CreateFile(path, txnlog.Header{Database: o.database, Extract: n.Extract, After: after, Through: s.Head})
	if err != nil {
		return "", err
	}
	defer file.Discard()
	err = changed(ctx, s, after, func(t *model.Table, ids keys) error {
		return send(ctx, s.Tx, t, ids, nil, func(code txnlog.Code, columns []*model.Column, rows []value.Row) error {
			return file.Write(txnlog.NewEntry(code, columns, rows))
		})
	})
	if err != nil {
		return "", err
	}
	return path, file.Commit()
}

// Route fills the outbox of each whole copy that can be synced, without reaching the copy, and
// returns the new files. What a limited copy needs depends on what it holds, so Sync routes that.
func (s *Source) Route(ctx context.Context) (paths []string, err error) {
	err = txnlog.View(ctx, s.DB, s.Model, func(snapshot *txnlog.Snapshot) error {
		all, err := readNodes(ctx, snapshot.Tx)
		if err != nil {
			return err
		}
		for _, n := range all {
			if n.Organization != "" {
				continue
			}
			box, err := s.outbox(ctx, snapshot.Tx, n)
			if err != nil {
				return err
			}
			var path string
			at, err := s.cursor(ctx, snapshot.Tx, n)
			if err == nil {
				path, err = box.route(ctx, snapshot, n, at)
			}
			if err != nil && !errors.Is(err, txnlog.ErrNeedsBulk) {
				return err
			}
			if path != "" {
				paths = append(paths, path)
			}
		}
		return nil
	})
	return paths, err
}
