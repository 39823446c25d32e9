package attachment

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"

	"eim/internal/pack"
	"eim/internal/value"
)

// Output is the path of a directory that an export fills. It is made with its first file.
type Output string

// Save writes stored content under a name or, if something else has that name, in the folder of
// its digest. It reports which.
func (out Output) Save(name string, digest, content value.Value) (setAside bool, err error) {
	if !filepath.IsLocal(name) {
		return false, ErrOutside
	}
	if err := os.MkdirAll(string(out), 0o700); err != nil {
		return false, err
	}
	root, err := os.OpenRoot(string(out))
	if err != nil {
		return false, err
	}
	defer root.Close()
	there, err := scan(root, name, io.Discard)
	if err == nil && there.Digest == digest {
		return false, nil
	}
	if setAside = !errors.Is(err, ErrNotFound); setAside {
		name = aside(name, digest)
	}
	data, err := pack.Unpack(content)
	if err == nil {
		err = write(root, name, data)
	}
	if err != nil {
		return setAside, fmt.Errorf("cannot write %s: %w", filepath.Join(string(out), name), err)
	}
	return setAside, nil
}

// write makes a file appear whole or not at all.
func write(root *os.Root, path, data string) error {
	if err := root.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	unfinished := ".eim-" + rand.Text() + ".tmp"
	file, err := root.OpenFile(unfinished, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString(data)
	if err = errors.Join(err, file.Sync(), file.Close()); err == nil {
		err = root.Rename(unfinished, path)
	}
	if err != nil {
		_ = root.Remove(unfinished)
	}
	return err
}
