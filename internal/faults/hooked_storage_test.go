//go:build unix

package faults

import (
	"context"
	"io"

	"eim/internal/storage"
)

// inStorage starts the name of each call to storage.
const inStorage = "storage: "

type hookedStorage struct {
	files storage.Backend
	hook  hook
}

func (s hookedStorage) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	return before(s.hook, inStorage+"open "+name, func() (io.ReadCloser, error) { return s.files.Open(ctx, name) })
}

func (s hookedStorage) Create(ctx context.Context, name string) (storage.File, error) {
	file, err := before(s.hook, inStorage+"create "+name, func() (storage.File, error) { return s.files.Create(ctx, name) })
	if err != nil {
		return nil, err
	}
	return hookedFile{file, name, s.hook}, nil
}

func (s hookedStorage) List(ctx context.Context, folder string) ([]storage.Entry, error) {
	return before(s.hook, inStorage+"list "+folder, func() ([]storage.Entry, error) { return s.files.List(ctx, folder) })
}

func (s hookedStorage) Remove(ctx context.Context, name string) error {
	return s.hook.before(inStorage+"remove "+name, func() error { return s.files.Remove(ctx, name) })
}

func (s hookedStorage) RemoveFolder(ctx context.Context, folder string) error {
	return s.hook.before(inStorage+"remove "+folder, func() error { return s.files.RemoveFolder(ctx, folder) })
}

type hookedFile struct {
	storage.File
	name string
	hook hook
}

func (f hookedFile) Write(data []byte) (int, error) {
	return before(f.hook, inStorage+"write "+f.name, func() (int, error) { return f.File.Write(data) })
}

func (f hookedFile) Commit() error {
	if err := f.hook.before(inStorage+"commit "+f.name, f.File.Commit); err != nil {
		return err
	}
	return f.hook(inStorage + "a commit that succeeded, of " + f.name)
}
