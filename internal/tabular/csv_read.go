package tabular

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"eim/internal/value"
)

// separatorLine is how a file tells Excel its separator.
var separatorLine = regexp.MustCompile(`^"?(?i:sep)=([\t -~])"?[,;\t ]*(?:\r\n|\r|\n|$)`)

type delimitedReader struct {
	scanner
	layout
}

func openDelimited(src *source, o ReadOptions) (Reader, error) {
	text, err := newText(src, o.Encoding)
	if err != nil {
		return nil, err
	}
	r := &delimitedReader{scanner: scanner{text: text, raw: o.Raw}}
	if err := r.reachFirstRow(); err != nil {
		return nil, atLine(1, err)
	}
	if err := r.chooseSeparator(src.name, o); err != nil {
		return nil, err
	}
	rows, err := r.sample(r.separator)
	if err != nil && (r.ended || len(rows) == 0) {
		return nil, err
	}
	if len(rows) > 0 && slices.ContainsFunc(rows[0].Cells, hasNUL) {
		return nil, errors.New("the file is not UTF-8 text; if it is text, give its encoding, such as --encoding utf-16le")
	}
	r.layout, err = newLayout(rows, o)
	r.padded = slices.ContainsFunc(rows, func(row Record) bool { return row.Line == r.headerLine && isPadded(row.Cells) })
	return r, err
}

// isPadded reports whether a header is typed with a blank after most of its separators.
func isPadded(header value.Row) bool {
	return 2*count(header[1:], func(name value.Value) bool { return strings.HasPrefix(string(name), " ") }) >= len(header)
}

func hasNUL(cell value.Value) bool { return strings.Contains(string(cell), "\x00") }

// reachFirstRow reads on until there is a whole row to sample, which one block nearly always holds.
func (r *delimitedReader) reachFirstRow() error {
	for !r.ended {
		if rows, err := r.sample(','); len(rows) > 0 || err != nil && !errors.Is(err, errOpenQuote) {
			break
		}
		if err := r.extend(); err != nil {
			return err
		}
	}
	return nil
}

func (r *delimitedReader) chooseSeparator(name string, o ReadOptions) (err error) {
	if line := separatorLine.FindStringSubmatch(r.unread); line != nil {
		r.separator, r.unread, r.lines = line[1][0], r.unread[len(line[0]):], 1
	}
	if o.Delimiter != "" {
		r.separator, err = parseSeparator(o.Delimiter)
	}
	if r.separator != 0 || err != nil {
		return err
	}
	var best []int
	for _, separator := range []byte{usualSeparator(name), ',', ';', '\t', '|'} {
		rows, _ := r.sample(separator) // A wrong separator may well fail; it then scores low.
		if score := rows.score(o); slices.Compare(score, best) > 0 {
			r.separator, best = separator, score
		}
	}
	return nil
}

// score rates a way to split the rows: by known names, then by rows as wide as the header.
func (s sample) score(o ReadOptions) []int {
	width, hits := len(o.Columns), 0
	if width == 0 && len(s) > 0 {
		var at int
		at, hits = s.header(o.Known)
		width, s = len(s[at].Cells), s[at:]
	}
	if width <= 1 {
		return []int{hits, 0, 0}
	}
	return []int{hits, count(s, func(row Record) bool { return len(row.Cells) == width }), width}
}

// sample splits the first rows of those that are in memory, and leaves them unread.
func (r *delimitedReader) sample(separator byte) (sample, error) {
	ahead := scanner{text: r.text, separator: separator, raw: r.raw, lines: r.lines}
	if !r.ended {
		ahead.unread = r.unread[:strings.LastIndexAny(r.unread, "\r\n")+1]
	}
	ahead.ended = true
	return takeSample(ahead.next)
}

func (r *delimitedReader) Header() []string { return r.names }

func (r *delimitedReader) Next() (Record, error) {
	for {
		record, err := r.next()
		if err != nil {
			return record, err
		}
		if record.Line > r.headerLine {
			r.fit(&record)
			return record, nil
		}
	}
}

func (r *delimitedReader) Traits() Traits {
	return Traits{Format: Delimited, Separator: string(rune(r.separator))}
}

func (r *delimitedReader) Close() error { return nil }

func usualSeparator(name string) byte {
	if extension(name) == "tsv" {
		return '\t'
	}
	return ','
}

func parseSeparator(text string) (byte, error) {
	if strings.EqualFold(text, "tab") || text == `\t` {
		return '\t', nil
	}
	if len(text) != 1 || text[0] >= utf8.RuneSelf || strings.ContainsAny(text, "\"\r\n\x00") {
		return 0, fmt.Errorf("%q cannot separate cells; use one character such as ; or |, or the word tab", text)
	}
	return text[0], nil
}
