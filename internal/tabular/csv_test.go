package tabular

import (
	"slices"
	"strings"
	"testing"

	"eim/internal/value"
)

func TestDelimitedAsPeopleSaveIt(t *testing.T) {
	const clean = "name|city / 2:Ann|Oslo"
	for name, c := range map[string]struct{ file, want string }{
		"semicolons":          {"name;city\nAnn, B, C;Oslo", "name|city / 2:Ann, B, C|Oslo"},
		"tabs":                {"name\tcity\nAnn\tOslo\n", clean},
		"bars":                {"name|city\nAnn|Oslo\n", clean},
		"unknown names":       {"Report\na;b\n1,5;2,5\n", "a|b / 3:1,5|2,5"},
		"one column":          {"name\nAnn; Bo\n", "name / 2:Ann; Bo"},
		"sep line":            {"sep=:\r\nname:city\r\nAnn:Oslo", "name|city / 3:Ann|Oslo"},
		"CR":                  {"name,city\rAnn,Oslo\r", clean},
		"quoted CRLF":         {"name,city\r\n\"A\r\nB\",x\r\nBo,y\r\n", "name|city / 2:A\r\nB|x / 4:Bo|y"},
		"BOM":                 {"\ufeff\"name\",city\nAnn,Oslo", clean},
		"UTF-16":              {"\xff\xfea\x00\n\x00\xe9\x00", "a / 2:é"},
		"Ctrl-Z":              {"name,city\r\nAnn,Oslo\r\n\x1a", clean},
		"empty rows":          {"\nname,city\n,\n \t\nAnn,Oslo\n\n", "name|city / 5:Ann|Oslo"},
		"titles":              {"Name,\nMade by,Bo\n,\nname,city\nAnn,Oslo", "name|city / 5:Ann|Oslo"},
		"data is no header":   {"who\nAnn\ncity\n", "who / 2:Ann / 3:city"},
		"padded header":       {" name\u00a0, \"city\" \nAnn,Oslo", clean},
		"blank after commas":  {"name, city\nAnn, Oslo\nBo, \" Rome\"", clean + " / 3:Bo| Rome"},
		"trailing separators": {"name,city,,\nAnn,Oslo,,\nBo,Rome", clean + " / 3:Bo|Rome"},
		"only in rows":        {"name,city\nAnn,Oslo,\nBo,Rome,", clean + " / 3:Bo|Rome"},
		"empty column":        {",name,,city\n,Ann,,Oslo", clean},
		"unnamed data":        {",name\n0,Ann\n1,Bo", "column 1|name / 2:0|Ann / 3:1|Bo"},
		"stray quotes":        {"name,city\n5\" disk,\"Big\" Sur\n\"a \"\"b\"\"\",", "name|city / 2:5\" disk|\"Big\" Sur / 3:a \"b\"|"},
		"header alone":        {"name,city", "name|city"},
		"short line":          {"name,city\nBo\nAnn,Oslo", "name|city / 2:Bo (the header has 2 cells, but the line has 1) / 3:Ann|Oslo"},
		"shifted line":        {"name,city\nAcme, Inc,", "name|city / 2:Acme| Inc| (the header has 2 cells, but the line has 3)"},
		"stray value":         {"name,city,\nAnn,Oslo,\nBo,Rome,x", clean + " / 3:Bo|Rome|x (column 3 has a value but no header)"},
	} {
		t.Run(name, func(t *testing.T) { expect(t, show("a.csv", c.file, people), c.want) })
	}
}

func TestDelimitedOptions(t *testing.T) {
	expect(t, show("a", "a\ncaf\xe9", ReadOptions{Encoding: "windows-1252"}), "a / 2:café")
	expect(t, show("a", "a,b:c\n1,2:3", ReadOptions{Delimiter: ":"}), "a,b|c / 2:1,2|3")
	expect(t, show("a", "1,5;2\n3;4", ReadOptions{Columns: []string{"a", "b"}}), "a|b / 1:1,5|2 / 2:3|4")
	expect(t, show("a", "a\n'=1", ReadOptions{Raw: true}), "a / 2:'=1")
	expectPart(t, show("a", "a\n\x82", ReadOptions{Encoding: "shift_jis"}), "line 2: the text is not shift_jis")
	expectPart(t, show("a", "a", ReadOptions{Encoding: "runes"}), `unknown --encoding "runes"`)
	expectPart(t, show("a", "a", ReadOptions{Delimiter: "::"}), "cannot separate cells")
}

func TestFirstRowLongerThanABlock(t *testing.T) {
	long := strings.Repeat("line\n", blockSize)
	expect(t, show("a", `"`+long+`";b`, ReadOptions{Columns: []string{"x", "y"}}), "x|y / 1:"+long+"|b")
}

func TestDelimitedRefusals(t *testing.T) {
	for file, want := range map[string]string{
		"":                                     "a.csv: the file is empty",
		"\n,,\n":                               "a.csv: the file is empty",
		"Title\nname,city,CI_TY\n":             `a.csv, line 2: the header has both "city" and "CI_TY"`,
		"name,city\nAnn,\"Oslo\nBo,Rome\n":     "a.csv, line 2: a quote opens here",
		"name,city\nAnn,\"Oslo\nBo,\"Rome\"\n": "a.csv, line 2: a quote opens here",
		"name,city\nAnn,Oslo\nBo,K\xf6ln":      "a.csv, line 3: the text is not UTF-8; give the file's encoding, such as --encoding",
		"n\x00a\x00m\x00e\x00":                 "--encoding utf-16le",
	} {
		expectPart(t, show("a.csv", file, people), want)
	}
}

func TestFormulasAreGuarded(t *testing.T) {
	columns := columnsOf("a", "b", "c", "d", "e", "f", "g")
	row := value.Row{"=1+1", "-5.25", "-5+x", "@a", "'=x", "'tis", "a;=1"}
	expect(t, write(t, "a.csv", columns, WriteOptions{}, row), "a,b,c,d,e,f,g\n'=1+1,-5.25,'-5+x,'@a,''=x,'tis,\"a;=1\"\n")
	expect(t, write(t, "a.csv", columns, WriteOptions{Raw: true}, row), "a,b,c,d,e,f,g\n=1+1,-5.25,-5+x,@a,'=x,'tis,a;=1\n")
}

// FuzzDelimited checks that whatever is read can be written and read again unchanged.
func FuzzDelimited(f *testing.F) {
	f.Add("name,city\r\n\"A\r\nB\",'=1\n5\" x,\n")
	f.Add("sep=;\nTitle\n;name;;city\n1; \"a\" ;;b\x1a")
	f.Fuzz(func(t *testing.T, file string) {
		o := people
		o.Format = Delimited
		header, records, err := readAll("a.csv", strings.NewReader(file), o)
		if err != nil {
			return
		}
		var rows []value.Row
		for _, record := range records {
			if ragged := len(record.Cells) != len(header); ragged != (record.Problem != "") {
				t.Fatalf("%d names, but %#v", len(header), record)
			} else if !ragged {
				rows = append(rows, record.Cells)
			}
		}
		columns := make([]Column, len(header))
		for i := range columns {
			columns[i].Name = unnamed(i)
		}
		_, again, err := readAll("a.csv", strings.NewReader(write(t, "a.csv", columns, WriteOptions{}, rows...)), ReadOptions{})
		must(t, err)
		if !slices.EqualFunc(again, rows, func(r Record, row value.Row) bool { return slices.Equal(r.Cells, row) }) {
			t.Fatalf("wrote %q, read %#v", rows, again)
		}
	})
}
