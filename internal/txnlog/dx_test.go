package txnlog

import (
	"bufio"
	"bytes"
	"crypto/sha256"
	"errors"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"eim/internal/model"
	"eim/internal/pack"
	"eim/internal/value"
)

func sampleEntry() Entry {
	table := model.NewTable("ITEM", 1, column("ID", value.KindText), column("NAME", value.KindText))
	return NewEntry(Replace, table.Columns, []value.Row{{"1", "tea\n"}, {"2", value.Null}})
}

func countRows(path string) (rows int, err error) {
	file, err := OpenFile(path)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	return file.countRows()
}

func (f *File) countRows() (rows int, err error) {
	err = f.Each(func(_ Summary, list []Entry) error {
		for _, e := range list {
			err := e.Each(func(before, after value.Row) error {
				_, _, _ = e.ID(before, after), e.Values(before), e.Values(after)
				rows++
				return nil
			})
			if err != nil {
				return err
			}
		}
		return nil
	})
	return rows, err
}

func writeSample(t *testing.T) string {
	path := filepath.Join(t.TempDir(), "sample.dx")
	w, err := CreateFile(path, Header{Database: "AAAA", Through: 1})
	if err != nil {
		t.Fatal(err)
	}
	if err := w.Write(sampleEntry()); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(path); err == nil {
		t.Fatal("the file has its name before it is whole")
	}
	if err := w.Commit(); err != nil {
		t.Fatal(err)
	}
	return path
}

func TestAnyDamageIsRefusedByName(t *testing.T) {
	path := writeSample(t)
	if rows, err := countRows(path); rows != 2 || err != nil {
		t.Fatalf("got %d rows, want 2: %v", rows, err)
	}
	whole, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	refused := func(data []byte, because string) {
		t.Helper()
		if err := os.WriteFile(path, data, 0o600); err != nil {
			t.Fatal(err)
		}
		if rows, err := countRows(path); rows > 0 || err == nil || !strings.Contains(err.Error(), path+": it is "+because) {
			t.Fatalf("got %d rows and %v, want %q", rows, err, because)
		}
	}
	for at := range whole {
		refused(whole[:at], "damaged")
		flipped := slices.Clone(whole)
		if flipped[at] ^= 4; at < len(dxMagic) || at >= dxStart {
			refused(flipped, "damaged")
		} else {
			refused(flipped, "in format")
		}
	}
	refused(append(whole, 0), "damaged")
}

// FuzzFile gets past the checksums, to the records and to the entries within them.
func FuzzFile(f *testing.F) {
	entries := encode([]Entry{sampleEntry()})
	f.Add(entries, []byte{})
	f.Add(entries[:len(entries)-3], []byte{})
	f.Add(entries, []byte("\x00\x00\x00\x00\x00\x00\x00\x02{}\xff\xff\xff\xff\xff\xff\xff\xff"))
	f.Fuzz(func(t *testing.T, entries, records []byte) {
		var data bytes.Buffer
		data.WriteString(dxMagic + "\x00\x01")
		w := &FileWriter{out: bufio.NewWriter(&data)}
		if err := errors.Join(w.json(Header{}), w.block(Summary{}, pack.Compress(entries)), w.out.Flush()); err != nil {
			t.Fatal(err)
		}
		data.Write(records)
		sum := sha256.Sum256(data.Bytes())
		data.Write(sum[:])
		file := &File{path: "fuzzed.dx"}
		if err := file.check(io.NewSectionReader(bytes.NewReader(data.Bytes()), 0, int64(data.Len()))); err != nil {
			t.Fatal(err)
		}
		if _, err := file.countRows(); err != nil && !strings.Contains(err.Error(), file.path) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
