package txnlog

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"os"
	"path/filepath"
	"time"

	"eim/internal/pack"
	"eim/internal/tabular"
	"eim/internal/value"
)

// A DX file is laid out as docs/transaction-log.md describes.
const (
	dxMagic   = "EIMDX\n"
	dxVersion = 1
	// dxStart is the length of the magic and the version.
	dxStart = len(dxMagic) + 2
)

// Header says whose changes a DX file holds, and which.
type Header struct {
	// Database is the id prefix of the source.
	Database string `json:"database"`
	// Extract names the extract that a remote copy's file belongs to.
	Extract string   `json:"extract,omitempty"`
	After   Position `json:"after"`
	Through Position `json:"through"`
}

// FileWriter writes a DX file that only its owner can read, and that appears whole or not at all.
type FileWriter struct {
	file *tabular.File
	out  *bufio.Writer
	sum  hash.Hash
}

// CreateFile starts a DX file, and makes its folder.
func CreateFile(path string, h Header) (*FileWriter, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, fmt.Errorf("cannot write %s: %w", path, err)
	}
	file, err := tabular.Create(path)
	if err != nil {
		return nil, err
	}
	w := &FileWriter{file: file, sum: sha256.New()}
	w.out = bufio.NewWriter(io.MultiWriter(file, w.sum))
	_, _ = w.out.Write(binary.BigEndian.AppendUint16([]byte(dxMagic), dxVersion)) // Flush reports any failure.
	if err := w.json(h); err != nil {
		file.Discard()
		return nil, err
	}
	return w, nil
}

func (w *FileWriter) record(data []byte) error {
	_, _ = w.out.Write(binary.BigEndian.AppendUint64(nil, uint64(len(data)))) // The next write reports any failure.
	_, err := w.out.Write(data)
	return err
}

func (w *FileWriter) json(v any) error {
	text, err := json.Marshal(v)
	if err != nil {
		return err
	}
	return w.record(text)
}

func (w *FileWriter) block(summary Summary, frame []byte) error {
	if err := w.json(summary); err != nil {
		return err
	}
	return w.record(frame)
}

// Write adds an entry that belongs to no one position.
func (w *FileWriter) Write(e Entry) error {
	summary := Summary{Time: time.Now().UTC().Truncate(time.Second), Counts: []Count{{e.Code, e.Table, e.Count}}}
	return w.block(summary, pack.Compress(encode([]Entry{e})))
}

// Commit ends the file and gives it its name.
func (w *FileWriter) Commit() error {
	if err := w.out.Flush(); err != nil {
		return err
	}
	if _, err := w.file.Write(w.sum.Sum(nil)); err != nil {
		return err
	}
	return w.file.Commit()
}

// Discard drops the file, unless it was committed.
func (w *FileWriter) Discard() { w.file.Discard() }

// File is a DX file whose checksum is right.
type File struct {
	Header
	path   string
	file   *os.File
	blocks *io.SectionReader
}

// OpenFile checks a whole DX file, so that nothing of a damaged one is ever used.
func OpenFile(path string) (*File, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	f := &File{path: path, file: file}
	info, err := file.Stat()
	if err == nil {
		err = f.check(io.NewSectionReader(file, 0, info.Size()))
	}
	if err != nil {
		_ = file.Close() // It was only read.
		return nil, f.refuse(err)
	}
	return f, nil
}

var errDamaged = errors.New("it is damaged")

func (f *File) refuse(err error) error {
	return fmt.Errorf("cannot read the DX file %s: %w", f.path, err)
}

func (f *File) check(whole *io.SectionReader) error {
	start := make([]byte, dxStart)
	if _, err := whole.ReadAt(start, 0); err != nil && !errors.Is(err, io.EOF) {
		return err
	}
	if !bytes.HasPrefix(start, []byte(dxMagic)) {
		return errors.New("it is damaged, or was not written by eim")
	}
	version := binary.BigEndian.Uint16(start[len(dxMagic):])
	if version > dxVersion {
		return fmt.Errorf("it is in format %d, and this eim reads only format %d; upgrade eim", version, dxVersion)
	}
	body, sum, stored := whole.Size()-sha256.Size, sha256.New(), make([]byte, sha256.Size)
	if version != dxVersion || body < int64(dxStart) {
		return errDamaged
	}
	if _, err := io.Copy(sum, io.NewSectionReader(whole, 0, body)); err != nil {
		return err
	}
	if _, err := whole.ReadAt(stored, body); err != nil {
		return err
	}
	if !bytes.Equal(sum.Sum(nil), stored) {
		return fmt.Errorf("%w: its checksum is wrong", errDamaged)
	}
	f.blocks = io.NewSectionReader(whole, int64(dxStart), body-int64(dxStart))
	return f.json(&f.Header)
}

func (f *File) left() int64 {
	at, _ := f.blocks.Seek(0, io.SeekCurrent) // This seek cannot fail.
	return f.blocks.Size() - at
}

func (f *File) record() ([]byte, error) {
	var size uint64
	if binary.Read(f.blocks, binary.BigEndian, &size) != nil || size > uint64(f.left()) {
		return nil, errDamaged
	}
	data := make([]byte, size)
	_, err := io.ReadFull(f.blocks, data)
	return data, err
}

func (f *File) json(v any) error {
	text, err := f.record()
	if err == nil && json.Unmarshal(text, v) != nil {
		return errDamaged
	}
	return err
}

// Each reads the file's change sets, once.
func (f *File) Each(each func(Summary, []Entry) error) error {
	for f.left() > 0 {
		var summary Summary
		if err := f.json(&summary); err != nil {
			return f.refuse(err)
		}
		frame, err := f.record()
		if err != nil {
			return f.refuse(err)
		}
		list, err := expand(frame)
		for i := 0; err == nil && i < len(list); i++ {
			err = list[i].Each(func(_, _ value.Row) error { return nil })
		}
		if err != nil {
			return f.refuse(err)
		}
		if err := each(summary, list); err != nil {
			return err
		}
	}
	return nil
}

// Close releases the file.
func (f *File) Close() error { return f.file.Close() }
