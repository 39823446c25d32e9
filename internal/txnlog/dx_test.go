package txnlog

import (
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
	err = file.Each(func(_ Summary, list []Entry) error {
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

// writeSample writes a file with a right checksum around whatever fill adds.
func writeSample(t *testing.T, fill func(*FileWriter) error) string {
	path := filepath.Join(t.TempDir(), "sample.dx")
	w, err := CreateFile(path, Header{Database: "AAAA", Through: 1})
	if err != nil {
		t.Fatal(err)
	}
	if err := fill(w); err != nil {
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
	path := writeSample(t, func(w *FileWriter) error { return w.Write(sampleEntry()) })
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
		path := writeSample(t, func(w *FileWriter) error {
			if err := w.block(Summary{}, pack.Compress(entries)); err != nil {
				return err
			}
			_, err := w.out.Write(records)
			return err
		})
		if _, err := countRows(path); err != nil && !strings.Contains(err.Error(), path) {
			t.Errorf("the error does not name the file: %v", err)
		}
	})
}
