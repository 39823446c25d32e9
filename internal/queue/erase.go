package queue

import (
	"context"
	"errors"
	"maps"
	"slices"

	"eim"
	"eim/internal/serverdb"
	"eim/internal/storage"
)

// Erase removes what the queue keeps of the erased tasks: their requests, the files that
// they made, and their uploads, unless a task still waits to read one. It creates no queue
// where there is none.
func Erase(ctx context.Context, db *eim.DB, purged *eim.Purged) error {
	shared, err := serverdb.Find(ctx, db.Backend().Store, db.Backend().Location)
	if shared == nil {
		return err
	}
	defer shared.Close()
	r := recordsOf(shared)
	expired, err := r.entries.Expired(ctx)
	live, failure := r.entries.List(ctx)
	if err := errors.Join(err, failure); err != nil {
		return err
	}
	entries := map[int64]entry{}
	for _, e := range append(expired, live...) {
		entries[e.Task] = e
	}
	for _, id := range purged.ErasedTasks {
		e := entries[id]
		if !e.Closed {
			continue
		}
		files := slices.Collect(maps.Values(e.Inputs))
		for _, f := range e.Outputs {
			files = append(files, storedFile{File: f, Folder: e.Folder})
		}
		if err := r.removeFiles(ctx, files); err != nil {
			return err
		}
		if err := r.entries.Delete(ctx, key(id)); err != nil {
			return err
		}
	}
	kept, err := shared.Scrub(ctx)
	purged.WALKept = purged.WALKept || kept
	return err
}

// cleanUp removes what has expired.
func (r records) cleanUp(ctx context.Context) error {
	expired, err := r.files.Expired(ctx)
	if err != nil {
		return err
	}
	return errors.Join(r.removeFiles(ctx, expired), r.entries.Prune(ctx), r.workers.Prune(ctx))
}

// removeFiles spares the uploads that a task still waits to read.
func (r records) removeFiles(ctx context.Context, files []storedFile) error {
	open, err := r.entries.Lasting(ctx)
	if err != nil {
		return err
	}
	awaited := map[string]storedFile{}
	for _, e := range open {
		maps.Copy(awaited, e.Inputs)
	}
	for _, f := range files {
		if _, spared := awaited[f.ID]; !spared {
			err = errors.Join(err, r.removeFile(ctx, f))
		}
	}
	return err
}

func (r records) removeFile(ctx context.Context, f storedFile) error {
	folder, err := storage.OpenFolder(f.Folder)
	if err == nil {
		err = folder.Delete(ctx, f.key())
	}
	if err != nil {
		return err
	}
	return r.files.Delete(ctx, f.ID)
}
