package tabular

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

// File is an output file that only its owner can read, and that appears whole or not at all.
type File struct {
	path string
	file *os.File
	// target is what Commit replaces. It is empty when file is the output itself.
	target string
	// borrowed says that file is a standard stream, which stays open.
	borrowed bool
	done     bool
	// unsent counts the bytes since the last startWriteback.
	unsent int
}

const writebackBytes = 1 << 20

// Create starts a file that Commit will put at path, in place of any that is there. It refuses
// to replace one of inputs, by whatever name. Devices and pipes are written directly.
func Create(path string, inputs ...string) (*File, error) {
	f := &File{path: path}
	existing, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		err = f.stage(path)
	case err != nil:
	case existing.IsDir():
		err = errors.New("it is a directory; name a file")
	case existing.Mode().IsRegular() && isAmong(existing, inputs):
		err = errors.New("it is this command's own input; choose another name")
	default:
		err = f.replace(existing)
	}
	if err != nil {
		return nil, f.failed(err)
	}
	return f, nil
}

func isAmong(file fs.FileInfo, paths []string) bool {
	for _, path := range paths {
		other, err := os.Stat(path)
		if path == "-" {
			other, err = os.Stdin.Stat()
		}
		if err == nil && os.SameFile(file, other) {
			return true
		}
	}
	return false
}

func (f *File) replace(existing fs.FileInfo) (err error) {
	// /dev/stdout may lead to a regular file, which the shell has open and may be appending to.
	for _, stream := range []*os.File{os.Stdout, os.Stderr} {
		if info, err := stream.Stat(); err == nil && os.SameFile(existing, info) {
			f.file, f.borrowed = stream, true
			return nil
		}
	}
	if !existing.Mode().IsRegular() {
		f.file, err = os.OpenFile(f.path, os.O_WRONLY, 0)
		return err
	}
	target, err := filepath.EvalSymlinks(f.path)
	if err != nil {
		return err
	}
	return f.stage(target)
}

func (f *File) stage(target string) (err error) {
	f.target = target
	f.file, err = os.CreateTemp(filepath.Dir(target), unfinished)
	return err
}

const unfinished = ".eim-*.tmp"

// IsUnfinished says whether a name in a directory is that of a File before its Commit.
func IsUnfinished(name string) bool {
	matched, _ := filepath.Match(unfinished, name)
	return matched
}

func (f *File) Write(data []byte) (int, error) {
	n, err := f.file.Write(data)
	if f.unsent += n; f.unsent >= writebackBytes && f.target != "" {
		startWriteback(f.file)
		f.unsent = 0
	}
	return n, f.failed(err)
}

// Commit makes the file durable and gives it its name.
func (f *File) Commit() error {
	if f.target == "" {
		return f.failed(f.close())
	}
	err := errors.Join(f.file.Sync(), f.close())
	if err == nil {
		err = os.Rename(f.file.Name(), f.target)
	}
	if err != nil {
		_ = os.Remove(f.file.Name())
		return f.failed(err)
	}
	SyncDirectory(filepath.Dir(f.target))
	return nil
}

// SyncDirectory makes a directory's names durable, where the system can. Its files are whole either way.
func SyncDirectory(path string) {
	if dir, err := os.Open(path); err == nil {
		_, _ = dir.Sync(), dir.Close()
	}
}

// Discard drops what was written. After Commit it does nothing, so it can be deferred.
func (f *File) Discard() {
	if f.done {
		return
	}
	if _ = f.close(); f.target != "" {
		_ = os.Remove(f.file.Name())
	}
}

func (f *File) close() error {
	if f.done = true; f.borrowed {
		return nil
	}
	return f.file.Close()
}

// failed words an error with the user's name for the file, not the temporary one.
func (f *File) failed(err error) error {
	if err == nil {
		return nil
	}
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		err = cause.Err
	}
	return fmt.Errorf("cannot write %s: %w", f.path, err)
}
