package tabular

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
)

// How files begin.
const (
	gzipMagic    = "\x1f\x8b"
	zipMagic     = "PK\x03\x04"
	parquetMagic = "PAR1"
	// compoundMagic starts an old .xls file, and also an encrypted workbook.
	compoundMagic = "\xd0\xcf\x11\xe0"
)

var errGzip = errors.New("the gzip file is damaged or cut short; get a new copy")

// source is the unpacked bytes of an input.
type source struct {
	*bufio.Reader
	name string
	// section is the same bytes for random access, once they are in a file.
	section *io.SectionReader
	temp    *os.File
}

func newSource(name string, in io.Reader) (*source, error) {
	s := &source{Reader: bufio.NewReaderSize(in, 64<<10), name: name, section: sectionOf(in)}
	if _, err := s.Peek(1); err != nil && !errors.Is(err, io.EOF) {
		return nil, err
	}
	if !s.starts(gzipMagic) {
		return s, nil
	}
	packed := &meter{in: s.Reader}
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		return nil, errGzip
	}
	return &source{Reader: bufio.NewReader(&unpacker{packed, meter{in: unpacked}}), name: name}, nil
}

// sectionOf returns the rest of a regular file, or nil.
func sectionOf(in io.Reader) *io.SectionReader {
	file, ok := in.(*os.File)
	if !ok {
		return nil
	}
	info, err := file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return nil
	}
	start, err := file.Seek(0, io.SeekCurrent)
	if err != nil {
		return nil
	}
	return io.NewSectionReader(file, start, info.Size()-start)
}

func (s *source) starts(magic string) bool {
	start, _ := s.Peek(len(magic))
	return string(start) == magic
}

func (s *source) empty() bool {
	start, _ := s.Peek(1)
	return len(start) == 0
}

// format trusts the name, unless the bytes are plainly those of a workbook.
func (s *source) format() Format {
	start, _ := s.Peek(64)
	switch named := FormatOf(s.name); {
	case s.starts(zipMagic), s.starts(compoundMagic):
		return Excel
	case named != "":
		return named
	case s.starts(parquetMagic):
		return Parquet
	case extension(s.name) == "json", bytes.HasPrefix(bytes.TrimLeft(start, "\ufeff \t\r\n"), []byte("{")):
		return JSONLines
	}
	return Delimited
}

// whole returns all the bytes from their start. A stream is first copied to a private file.
func (s *source) whole() (_ *io.SectionReader, err error) {
	if s.section == nil {
		if s.temp, err = os.CreateTemp("", "eim-input-"); err != nil {
			return nil, fmt.Errorf("cannot keep a temporary copy: %w", err)
		}
		// Unlinked now, the copy cannot outlive a kill. Windows refuses, so close tries again.
		_ = os.Remove(s.temp.Name())
		size, err := io.Copy(s.temp, s.Reader)
		if err != nil {
			return nil, err
		}
		s.section = io.NewSectionReader(s.temp, 0, size)
	}
	return io.NewSectionReader(s.section, 0, s.section.Size()), nil
}

func (s *source) close() error {
	if s.temp == nil {
		return nil
	}
	temp := s.temp
	s.temp = nil
	defer os.Remove(temp.Name())
	return temp.Close()
}
