package storage

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"eim/internal/tabular"
)

// directory is a folder of the file system.
type directory string

func (d directory) path(name string) string {
	return filepath.Join(string(d), filepath.FromSlash(name))
}

func (d directory) Open(_ context.Context, name string) (io.ReadCloser, error) {
	return os.Open(d.path(name))
}

func (d directory) Create(_ context.Context, name string) (File, error) {
	if err := makeDirectory(filepath.Dir(d.path(name))); err != nil {
		return nil, err
	}
	return tabular.Create(d.path(name))
}

// makeDirectory also syncs the parent, so that a power cut cannot take a committed file with its folder.
func makeDirectory(path string) error {
	if err := os.MkdirAll(path, 0o700); err != nil {
		return err
	}
	tabular.SyncDirectory(filepath.Dir(path))
	return nil
}

func (d directory) List(_ context.Context, folder string) (entries []Entry, err error) {
	// The separator makes the walk enter a folder that is a symbolic link.
	err = filepath.WalkDir(d.path(folder)+string(filepath.Separator), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || tabular.IsUnfinished(entry.Name()) {
			return unlessMissing(err)
		}
		info, err := entry.Info()
		if err != nil {
			return unlessMissing(err)
		}
		name, err := filepath.Rel(string(d), path)
		entries = append(entries, Entry{Name: filepath.ToSlash(name), Size: info.Size(), Modified: info.ModTime()})
		return err
	})
	return entries, err
}

func (d directory) Remove(_ context.Context, name string) error {
	return unlessMissing(os.Remove(d.path(name)))
}

func (d directory) RemoveFolder(_ context.Context, folder string) error {
	return os.RemoveAll(d.path(folder))
}

func unlessMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}
