package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"eim/internal/value"
)

// formatNames holds a file name for each format.
var formatNames = []string{"a.csv", "a.xlsx", "a.jsonl", "a.parquet"}

// people knows the headers that these tests use.
var people = ReadOptions{Known: func(header string) bool {
	return slices.Contains([]string{"name", "city"}, strings.ToLower(header))
}}

// readAll returns a file's header and copies of its records.
func readAll(name string, in io.Reader, o ReadOptions) (header []string, records []Record, err error) {
	r, err := Open(name, in, o)
	if err != nil {
		return nil, nil, err
	}
	defer r.Close()
	for {
		record, err := r.Next()
		if errors.Is(err, io.EOF) {
			return r.Header(), records, nil
		} else if err != nil {
			return r.Header(), records, err
		}
		record.Cells, record.Typed = slices.Clone(record.Cells), slices.Clone(record.Typed)
		records = append(records, record)
	}
}

// show reads a file as "header / line:cell|cell / ...", with typed cells in <>, or returns the error.
func show(name, data string, o ReadOptions) string {
	header, records, err := readAll(name, strings.NewReader(data), o)
	if err != nil {
		return err.Error()
	}
	lines := []string{strings.Join(header, "|")}
	for _, record := range records {
		var cells []string
		for i, cell := range record.Cells {
			text := strings.NewReplacer(string(value.Empty), "EMPTY", string(value.Unset), "UNSET").Replace(string(cell))
			if record.Typed != nil && record.Typed[i] && cell.Given() {
				text = "<" + text + ">"
			}
			cells = append(cells, text)
		}
		line := fmt.Sprintf("%d:%s", record.Line, strings.Join(cells, "|"))
		if record.Problem != "" {
			line += " (" + record.Problem + ")"
		}
		lines = append(lines, line)
	}
	return strings.Join(lines, " / ")
}

func write(t testing.TB, name string, columns []Column, o WriteOptions, rows ...value.Row) string {
	t.Helper()
	var out bytes.Buffer
	w, err := NewWriter(name, &out, columns, o)
	must(t, err)
	for _, row := range rows {
		must(t, w.Write(row))
	}
	must(t, w.Close())
	return out.String()
}

// columnsOf reads columns spelled "name" or "name type".
func columnsOf(specs ...string) []Column {
	columns := make([]Column, len(specs))
	for i, spec := range specs {
		name, kind, _ := strings.Cut(spec, " ")
		columns[i].Name = name
		columns[i].Type, _ = value.ParseType(kind)
	}
	return columns
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	if got != want {
		t.Errorf("\n got %.400q\nwant %.400q", got, want)
	}
}

func expectPart(t *testing.T, got, part string) {
	t.Helper()
	if !strings.Contains(got, part) {
		t.Errorf("%.400q lacks %q", got, part)
	}
}

func TestAnyTextRoundTrips(t *testing.T) {
	pieces := []string{
		"a", "é", "😀", " ", "\t", "\r", "\n", "\r\n", ",", ";", "|", `"`, "'", "=", "+", "-", "@", "1", `\`,
		"\x00", "\x01", "\x1a", "<", "&", "]]>", "</t>", "_x000D_", "_x0041", "_", "\ufffd", "\uffff", "\ufeff",
	}
	random := rand.New(rand.NewPCG(1, 2))
	rows := []value.Row{{"0", "+1 555 0100", "-5"}}
	// Enough for rows to straddle blocks.
	for i := range 20000 {
		row := value.Row{value.Value(fmt.Sprint(i)), "", ""}
		for range random.IntN(12) {
			row[1+random.IntN(2)] += value.Value(pieces[random.IntN(len(pieces))])
		}
		rows = append(rows, row)
	}
	for _, name := range append(formatNames, "a.tsv") {
		t.Run(name, func(t *testing.T) {
			data := write(t, name, columnsOf("z", "=b", "a"), WriteOptions{}, rows...)
			header, records, err := readAll(name, strings.NewReader(data), ReadOptions{})
			must(t, err)
			expect(t, fmt.Sprint(header, len(records)), fmt.Sprint("[z =b a] ", len(rows)))
			for i, record := range records {
				if !slices.Equal(record.Cells, rows[i]) {
					t.Fatal(cmp.Diff(rows[i], record.Cells))
				}
			}
		})
	}
}

func TestStreamsShowTheirFormat(t *testing.T) {
	for _, name := range formatNames {
		for _, name := range []string{name, name + ".gz"} {
			data := write(t, name, columnsOf("name", "city"), WriteOptions{}, value.Row{"Ann", "Oslo"})
			if packed := strings.HasPrefix(data, gzipMagic); packed != strings.HasSuffix(name, ".gz") {
				t.Errorf("%s: gzipped is %v", name, packed)
			}
			expectPart(t, show("-", data, people), ":Ann|Oslo")
		}
	}
}

func TestCutFilesAreRefused(t *testing.T) {
	for name, want := range map[string]string{"a.csv.gz": "gzip file is damaged", "a.xlsx": "damaged", "a.parquet": "damaged"} {
		data := write(t, name, columnsOf("name"), WriteOptions{}, value.Row{"Ann"})
		expectPart(t, show(name, data[:len(data)-5], people), want)
	}
}

func TestDamageNeverPanics(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for _, name := range formatNames {
		clean := write(t, name, columnsOf("name", "n decimal(20,2)"), WriteOptions{}, value.Row{"Ann \"A\"", "1.5"}, value.Row{"Bo", ""})
		for range 200 {
			data := []byte(clean)
			data[random.IntN(len(data))] = byte(random.Uint32())
			_, _, err := readAll(name, bytes.NewReader(data), people)
			if _, placed := errors.AsType[*Error](err); err != nil && !placed {
				t.Errorf("%s: %v does not name the file", name, err)
			}
		}
	}
}

func TestExactFormatsKeepEmptyApartFromNull(t *testing.T) {
	for _, name := range []string{"a.jsonl", "a.parquet"} {
		data := write(t, name, columnsOf("a", "b", "c"), WriteOptions{}, value.Row{value.Empty, value.Null, " x "})
		expect(t, show(name, data, people), "a|b|c / 1:EMPTY|| x ")
	}
}

func TestBrokenTextIsNotWritten(t *testing.T) {
	for _, name := range formatNames[1:] {
		w, err := NewWriter(name, io.Discard, columnsOf("name"), WriteOptions{})
		must(t, err)
		expectPart(t, fmt.Sprint(w.Write(value.Row{"caf\xe9"})), "not UTF-8")
	}
}

// endless repeats a byte.
type endless byte

func (e endless) Read(p []byte) (int, error) {
	for i := range p {
		p[i] = byte(e)
	}
	return len(p), nil
}

func TestLimits(t *testing.T) {
	bomb := write(t, "a.gz", columnsOf("name"), WriteOptions{}, value.Row{value.Value(strings.Repeat("x", MaxCell))})
	for want, in := range map[error]io.Reader{
		errLongLine:    strings.NewReader(strings.Repeat(strings.Repeat("x", 1<<20)+",", 130)),
		errOpenQuote:   io.MultiReader(strings.NewReader("name\n\"\n"), endless('x')),
		errLongCell:    io.MultiReader(strings.NewReader("name\n"), io.LimitReader(endless('x'), MaxCell+1)),
		errManyColumns: strings.NewReader(strings.Repeat(",", MaxColumns)),
		errUnpacked:    strings.NewReader(strings.Repeat(bomb, 3)),
	} {
		if _, _, err := readAll("a.csv", in, people); !errors.Is(err, want) {
			t.Errorf("got %v, want %v", err, want)
		}
	}
}

func benchmarkRows() ([]Column, []value.Row) {
	columns := columnsOf("count integer", "revenue decimal(22,7)", "since date")
	for len(columns) < 15 {
		columns = append(columns, Column{Name: fmt.Sprint("text", len(columns))})
	}
	rows := value.Rows(200_000, len(columns))
	for i, row := range rows {
		row[0], row[1], row[2] = value.Value(fmt.Sprint(i)), value.Value(fmt.Sprint(i, ".25")), "2024-03-31"
		row[3] = value.Value(fmt.Sprintf("Account %d, Inc.", i))
		for c := 4; c < len(row); c++ {
			row[c] = value.Value(fmt.Sprint("value ", i%(c*c*c)))
		}
	}
	return columns, rows
}

func BenchmarkWrite(b *testing.B) {
	columns, rows := benchmarkRows()
	for _, name := range formatNames {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				w, err := NewWriter(name, io.Discard, columns, WriteOptions{})
				for i := 0; err == nil && i < len(rows); i++ {
					err = w.Write(rows[i])
				}
				must(b, err)
				must(b, w.Close())
			}
		})
	}
}

func BenchmarkRead(b *testing.B) {
	for _, name := range formatNames {
		b.Run(name, func(b *testing.B) {
			columns, rows := benchmarkRows()
			data := write(b, name, columns, WriteOptions{}, rows...)
			for b.Loop() {
				r, err := Open(name, strings.NewReader(data), ReadOptions{})
				for err == nil {
					_, err = r.Next()
				}
				if !errors.Is(err, io.EOF) {
					b.Fatal(err)
				}
				must(b, r.Close())
			}
		})
	}
}
