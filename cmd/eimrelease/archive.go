package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"time"
)

type file struct {
	name string
	mode fs.FileMode
	// content is the target of a symbolic link.
	content []byte
}

// archive holds one folder. It names no owner and takes its time from the commit, so the same
// commit and Go give the same bytes.
type archive struct {
	folder string
	time   time.Time
	files  []file
}

func (a archive) tarGzip() ([]byte, error) {
	var out bytes.Buffer
	compressed := gzip.NewWriter(&out)
	w := tar.NewWriter(compressed)
	for _, f := range a.files {
		header := &tar.Header{Name: a.folder + "/" + f.name, Mode: int64(f.mode.Perm()), ModTime: a.time}
		if f.mode&fs.ModeSymlink != 0 {
			header.Typeflag, header.Linkname, f.content = tar.TypeSymlink, string(f.content), nil
		}
		header.Size = int64(len(f.content))
		if err := w.WriteHeader(header); err != nil {
			return nil, err
		}
		if _, err := w.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := errors.Join(w.Close(), compressed.Close())
	return out.Bytes(), err
}

func (a archive) zip() ([]byte, error) {
	var out bytes.Buffer
	w := zip.NewWriter(&out)
	for _, f := range a.files {
		header := &zip.FileHeader{Name: a.folder + "/" + f.name, Method: zip.Deflate, Modified: a.time}
		header.SetMode(f.mode)
		entry, err := w.CreateHeader(header)
		if err != nil {
			return nil, err
		}
		if _, err := entry.Write(f.content); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return out.Bytes(), err
}
