package attachment

import (
	"bytes"
	"errors"
	"io"
	"os"
	"path/filepath"

	"eim/internal/pack"
	"eim/internal/value"
)

// Input is the path of a directory that an import reads.
type Input string

// Find measures the file that a row names, without holding its content. The digest may be Null.
func (in Input) Find(name string, digest value.Value) (File, error) {
	if !filepath.IsLocal(name) {
		return File{}, ErrOutside
	}
	if digest != value.Null {
		if f, err := in.scan(aside(name, digest), io.Discard); !errors.Is(err, ErrNotFound) {
			return f, err
		}
	}
	f, err := in.scan(name, io.Discard)
	if err == nil && digest != value.Null && digest != f.Digest {
		// It may be another record's file of the same name.
		return File{}, ErrOther
	}
	return f, err
}

// Content returns a file, compressed, unless it is no longer the one that Find measured.
func (in Input) Content(f File) (content value.Value, same bool) {
	data := bytes.NewBuffer(make([]byte, 0, f.Size))
	if now, err := in.scan(f.Path, data); err != nil || now != f {
		return value.Null, false
	}
	return pack.Pack(data.Bytes()), true
}

func (in Input) scan(path string, content io.Writer) (File, error) {
	root, err := os.OpenRoot(string(in))
	if err != nil {
		return File{}, fault(err)
	}
	defer root.Close()
	return scan(root, path, content)
}
