// Package attachment moves files between a directory and the values that a table stores.
//
// A file lies in the directory under its own name. Where another file has that name, it lies in
// a folder named after its digest, which its row carries too. No name leads out of the directory.
package attachment

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"

	"eim/internal/value"
)

const (
	// MaxBytes is the size of the largest file. One file is in memory several times over
	// while it replaces another.
	MaxBytes = 16 << 20
	// Link is the source type of an attachment that has no file.
	Link value.Value = "URL"

	groupBytes   = 4 << 20
	folderDigits = 16
)

// The faults of a single file. Each completes a sentence that starts with its name.
var (
	ErrNotFound = errors.New("is not in the attachment directory")
	ErrOutside  = errors.New("leads out of the attachment directory")
	ErrTooLarge = fmt.Errorf("is larger than %d MB, the most that an attachment can be", MaxBytes>>20)
	ErrOther    = errors.New("is not the file that the row's digest stands for; empty that cell to take it as it is")
	errNoFile   = errors.New("is not a plain file")
)

// File is a file in a directory.
type File struct {
	// Path starts at the directory.
	Path string
	Size int64
	// Digest is the SHA-256 of the content, in hexadecimal.
	Digest value.Value
}

// Name joins a name and an extension, which may be empty.
func Name(name, extension value.Value) string {
	if extension.String() == "" {
		return name.String()
	}
	return name.String() + "." + extension.String()
}

// SizeOf reads a stored size, which is empty for a link.
func SizeOf(size value.Value) int64 {
	n, _ := strconv.ParseInt(string(size), 10, 64)
	return n
}

// Groups cuts rows into runs whose files fit in memory together.
func Groups[Row any](rows []Row, size func(Row) int64) (groups [][]Row) {
	start, total := 0, int64(0)
	for i, row := range rows {
		if total += size(row); total >= groupBytes || i == len(rows)-1 {
			groups, start, total = append(groups, rows[start:i+1]), i+1, 0
		}
	}
	return groups
}

// aside is the path of a file whose own name is taken.
func aside(name string, digest value.Value) string {
	return filepath.Join(string(digest[:min(len(digest), folderDigits)]), name)
}

// scan measures a file, and copies it to content.
func scan(root *os.Root, path string, content io.Writer) (File, error) {
	// Opening a pipe would wait for its writer.
	info, err := root.Stat(path)
	switch {
	case err != nil:
		return File{}, fault(err)
	case !info.Mode().IsRegular():
		return File{}, errNoFile
	case info.Size() > MaxBytes:
		return File{}, ErrTooLarge
	}
	file, err := root.Open(path)
	if err != nil {
		return File{}, fault(err)
	}
	defer file.Close()
	sum := sha256.New()
	size, err := io.Copy(io.MultiWriter(sum, content), io.LimitReader(file, info.Size()))
	return File{path, size, value.Value(hex.EncodeToString(sum.Sum(nil)))}, fault(err)
}

func fault(err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, fs.ErrNotExist):
		return ErrNotFound
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		err = failure.Err
	}
	return fmt.Errorf("cannot be read: %w", err)
}
