package queue

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"eim/internal/auth"
	"eim/internal/storage"
)

// uploadPrefix starts the id of a kept file, which no path does.
const uploadPrefix = "upload:"

// File is an upload, or a file that a task made.
type File struct {
	// ID stands for the file wherever Work names an input.
	ID   string `json:"id" example:"upload:x7kq2m4zjw5r3d6ynb2hfa4tcs"`
	Name string `json:"name"`
	Size int64  `json:"size"`
}

// storedFile is kept under its id alone, so that no user's text is part of a path.
type storedFile struct {
	File
	Folder string `json:"folder"`
	// Owner uploaded the file, and Job is set once it has been submitted as an IFB job.
	Owner string `json:"owner,omitempty"`
	Job   bool   `json:"job,omitempty"`
}

// allow keeps a job's file from other users. It may hold a password, and whoever can see
// the task can see the file's id.
func (f storedFile) allow(user auth.User) error {
	if !f.Job || f.Owner == user.Name {
		return nil
	}
	return user.Need(auth.Admin, "a job's file that somebody else uploaded, which may hold a password,")
}

func (f storedFile) key() string { return strings.TrimPrefix(f.ID, uploadPrefix) }

func (f storedFile) open(ctx context.Context) (io.ReadCloser, error) {
	folder, err := storage.OpenFolder(f.Folder)
	if err != nil {
		return nil, err
	}
	content, err := folder.Open(ctx, f.key())
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s is %w on this host; servers and workers on several hosts need --files with a folder or a bucket that all can reach", f.Name, ErrNotFound)
	}
	return content, err
}

// checkName accepts the name of a file without a folder.
func checkName(name string) error {
	const longest = 200
	forbidden := func(r rune) bool { return r == '/' || r == '\\' || r == utf8.RuneError || unicode.IsControl(r) }
	if strings.Trim(name, ".- ") == "" || len(name) > longest || strings.ContainsFunc(name, forbidden) {
		return invalidf("%q is no name for a file; give one such as accounts.csv, of up to %d bytes and without a folder", name, longest)
	}
	return nil
}

// newFile is a file that is being written.
type newFile struct {
	storedFile
	content storage.File
	keep    time.Duration
}

func (f *newFile) Write(data []byte) (int, error) {
	n, err := f.content.Write(data)
	f.Size += int64(n)
	return n, err
}

func createFile(ctx context.Context, location, name string, keep time.Duration) (*newFile, error) {
	folder, err := storage.OpenFolder(location)
	if err != nil {
		return nil, err
	}
	f := &newFile{storedFile: storedFile{File: File{ID: uploadPrefix + strings.ToLower(rand.Text()), Name: name}, Folder: location}, keep: keep}
	f.content, err = folder.Create(ctx, f.key())
	return f, err
}

// commit lists the file before it appears, so that a kill leaves none that nobody cleans up.
func (q *Queue) commit(ctx context.Context, f *newFile) error {
	if err := q.files.Put(ctx, f.ID, f.storedFile, f.keep); err != nil {
		return err
	}
	return f.content.Commit()
}

// Upload keeps all that content holds, as it arrives. The name shows the format.
func (q *Queue) Upload(ctx context.Context, user auth.User, name string, content io.Reader) (File, error) {
	if err := cmp.Or(user.Need(auth.Operator, "uploading"), checkName(name)); err != nil {
		return File{}, err
	}
	f, err := createFile(ctx, q.options.Files, name, q.options.Keep)
	if err != nil {
		return File{}, err
	}
	defer f.content.Discard()
	f.Owner = user.Name
	if _, err := io.CopyBuffer(f, content, make([]byte, 256<<10)); err != nil {
		return File{}, err
	}
	return f.File, q.commit(ctx, f)
}

// OpenFile reads an upload, or a file that a task made, if the user may.
func (q *Queue) OpenFile(ctx context.Context, user auth.User, id string) (File, io.ReadCloser, error) {
	f, err := q.files.Get(ctx, id)
	if err = cmp.Or(missingFile(id, err), f.allow(user)); err != nil {
		return File{}, nil, err
	}
	content, err := f.open(ctx)
	return f.File, content, err
}

// renew gives a file its whole life again, if the user may have it as an input.
func (q *Queue) renew(ctx context.Context, user auth.User, id string, asJob bool) (storedFile, error) {
	f, err := q.files.Change(ctx, id, func(f *storedFile) (time.Duration, error) {
		f.Job = f.Job || asJob
		return q.options.Keep, f.allow(user)
	})
	return f, missingFile(id, err)
}

func missingFile(id string, err error) error {
	if errors.Is(err, ErrNotFound) {
		return fmt.Errorf("the file %q is %w; it may have expired", id, err)
	}
	return err
}
