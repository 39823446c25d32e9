// Package storage keeps files in a folder or in a bucket of S3, or of a service that speaks its
// protocol, such as OCI Object Storage. A file appears whole or not at all.
//
// A location is a path, a file:// URL, or
//
//	s3://BUCKET/FOLDER?endpoint=URL&region=NAME&ca=FILE&credentials=PREFIX
//
// Keys come from the environment alone, so a location is safe to store and to show.
package storage

import (
	"context"
	"fmt"
	"io"
	"io/fs"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// File is a file being written. Nobody sees it before Commit.
type File interface {
	io.Writer
	// Commit makes the file durable under its name, in place of any that is there.
	Commit() error
	// Discard drops what was written. After Commit it does nothing, so it can be deferred.
	Discard()
}

// Entry describes a stored file.
type Entry struct {
	// Name leads from the Folder to the file, with slashes.
	Name     string
	Size     int64
	Modified time.Time
}

// Backend is a directory or a bucket. It is given only names that stay inside its folder.
type Backend interface {
	Open(ctx context.Context, name string) (io.ReadCloser, error)
	Create(ctx context.Context, name string) (File, error)
	List(ctx context.Context, folder string) ([]Entry, error)
	Remove(ctx context.Context, name string) error
	RemoveFolder(ctx context.Context, folder string) error
}

// Folder holds files by name. Names have slashes on every system, and cannot lead outside it.
// It is safe for concurrent use.
type Folder struct{ files Backend }

type wrapperKey struct{}

// WithWrapper returns a context in which every Folder passes its backend through wrap, so that a
// test can make any of a command's calls fail.
func WithWrapper(ctx context.Context, wrap func(Backend) Backend) context.Context {
	return context.WithValue(ctx, wrapperKey{}, wrap)
}

func (f *Folder) backend(ctx context.Context) Backend {
	if wrap, ok := ctx.Value(wrapperKey{}).(func(Backend) Backend); ok {
		return wrap(f.files)
	}
	return f.files
}

// OpenFolder prepares to use the folder at a location, which need not exist yet.
func OpenFolder(text string) (*Folder, error) {
	at, err := parse(text)
	if err != nil {
		return nil, err
	}
	return at.folder()
}

// Open reads a file. The error for a missing one matches fs.ErrNotExist.
func (f *Folder) Open(ctx context.Context, name string) (io.ReadCloser, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	return f.backend(ctx).Open(ctx, name)
}

// Create starts a file, and makes the folders that lead to it. The context also governs Commit.
func (f *Folder) Create(ctx context.Context, name string) (File, error) {
	if err := checkName(name); err != nil {
		return nil, err
	}
	return f.backend(ctx).Create(ctx, name)
}

// Put stores all that content holds as a file.
func (f *Folder) Put(ctx context.Context, name string, content io.Reader) error {
	file, err := f.Create(ctx, name)
	if err != nil {
		return err
	}
	defer file.Discard()
	if _, err := io.Copy(file, content); err != nil {
		return err
	}
	return file.Commit()
}

// List returns the files at any depth under a subfolder, or under "" all of them, sorted by name.
func (f *Folder) List(ctx context.Context, folder string) ([]Entry, error) {
	if folder != "" {
		if err := checkName(folder); err != nil {
			return nil, err
		}
	}
	entries, err := f.backend(ctx).List(ctx, folder)
	slices.SortFunc(entries, func(a, b Entry) int { return strings.Compare(a.Name, b.Name) })
	return entries, err
}

// Delete removes a file. One that is not there is no error.
func (f *Folder) Delete(ctx context.Context, name string) error {
	if err := checkName(name); err != nil {
		return err
	}
	return f.backend(ctx).Remove(ctx, name)
}

// DeleteFolder removes a subfolder with all that it holds. One that is not there is no error.
func (f *Folder) DeleteFolder(ctx context.Context, folder string) error {
	if err := checkName(folder); err != nil {
		return err
	}
	return f.backend(ctx).RemoveFolder(ctx, folder)
}

func checkName(name string) error {
	if name == "." || !fs.ValidPath(name) || !filepath.IsLocal(name) || strings.ContainsAny(name, "\\\x00") {
		return fmt.Errorf("%q does not name a file inside the folder", name)
	}
	return nil
}

// Open reads the file at a location.
func Open(ctx context.Context, text string) (io.ReadCloser, error) {
	folder, name, err := openParent(text)
	if err != nil {
		return nil, err
	}
	return folder.Open(ctx, name)
}

// Create starts the file at a location.
func Create(ctx context.Context, text string) (File, error) {
	folder, name, err := openParent(text)
	if err != nil {
		return nil, err
	}
	return folder.Create(ctx, name)
}

func openParent(text string) (folder *Folder, name string, err error) {
	at, err := parse(text)
	if err != nil {
		return nil, "", err
	}
	if at.path, name = path.Split(at.path); name == "" {
		return nil, "", fmt.Errorf("%s is a folder; name a file", at)
	}
	folder, err = at.folder()
	return folder, name, err
}
