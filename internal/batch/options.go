package batch

import (
	"fmt"
	"slices"
	"strings"

	"eim/internal/tabular"
	"eim/internal/value"
)

// FileOptions say how to read a file and shape its cells. Each is spelled as its flag is.
// The zero value suits a file whose headers name the columns.
type FileOptions struct {
	// Format, Encoding, Sheet, Delimiter, Raw and Columns are those of tabular.ReadOptions.
	Format    string   `json:"format,omitempty" yaml:"format"`
	Encoding  string   `json:"encoding,omitempty" yaml:"encoding"`
	Sheet     string   `json:"sheet,omitempty" yaml:"sheet"`
	Delimiter string   `json:"delimiter,omitempty" yaml:"delimiter"`
	Raw       bool     `json:"raw,omitempty" yaml:"raw"`
	Columns   []string `json:"columns,omitempty" yaml:"columns"`

	// Map holds HEADER=COLUMN. One header may feed several columns.
	Map []string `json:"map,omitempty" yaml:"map"`
	// Set holds COLUMN=TEXT, where {header} inserts a cell.
	Set []string `json:"set,omitempty" yaml:"set"`
	// Replace holds COLUMN:OLD=NEW, for whole cells.
	Replace []string `json:"replace,omitempty" yaml:"replace"`
	// Ignore lists headers to pass over, and Null the texts that mean an empty cell.
	Ignore []string `json:"ignore,omitempty" yaml:"ignore"`
	Null   []string `json:"null,omitempty" yaml:"null"`

	// DateOrder is dmy, mdy or ymd, and Decimal point or comma. By default the cells show them.
	DateOrder string `json:"date_order,omitempty" yaml:"date_order"`
	Decimal   string `json:"decimal,omitempty" yaml:"decimal"`
	// KeepSpaces keeps the blanks that end a text.
	KeepSpaces bool `json:"keep_spaces,omitempty" yaml:"keep_spaces"`
	// KeepRows stages every row, not only those that need attention.
	KeepRows bool `json:"keep_rows,omitempty" yaml:"keep_rows"`
}

// Check reports an option that is misspelled whatever the file holds.
func (o FileOptions) Check() error {
	_, err := o.parse()
	return err
}

// rules are FileOptions taken apart.
type rules struct {
	FileOptions
	fileFormat   tabular.Format
	format       value.Format
	maps         []mapRule
	sets         []setRule
	replacements []replaceRule
}

type mapRule struct{ header, column string }

type replaceRule struct{ column, old, with string }

// setRule joins texts[0], the cell of headers[0], texts[1] and so on.
type setRule struct {
	column         string
	texts, headers []string
}

func (o FileOptions) parse() (r rules, err error) {
	r.FileOptions = o
	if r.fileFormat, err = tabular.ParseFormat(o.Format); err != nil {
		return r, err
	}
	r.format.DateOrder = value.DateOrder(strings.ToLower(o.DateOrder))
	if !slices.Contains([]value.DateOrder{"", value.DMY, value.MDY, value.YMD}, r.format.DateOrder) {
		return r, fmt.Errorf("--date-order is dmy, mdy or ymd, not %q", o.DateOrder)
	}
	r.format.Decimal = value.DecimalMark(strings.ToLower(o.Decimal))
	if !slices.Contains([]value.DecimalMark{"", value.Point, value.Comma}, r.format.Decimal) {
		return r, fmt.Errorf("--decimal is point or comma, not %q", o.Decimal)
	}
	for _, text := range o.Map {
		// A header is likelier than a column to hold an equals sign.
		at := strings.LastIndexByte(text, '=')
		if at <= 0 || at == len(text)-1 {
			return r, fmt.Errorf("--map takes HEADER=COLUMN, not %q", text)
		}
		r.maps = append(r.maps, mapRule{text[:at], text[at+1:]})
	}
	for _, text := range o.Set {
		set, err := parseSet(text)
		if err != nil {
			return r, err
		}
		r.sets = append(r.sets, set)
	}
	for _, text := range o.Replace {
		column, change, _ := strings.Cut(text, ":")
		old, with, ok := strings.Cut(change, "=")
		if !ok || column == "" {
			return r, fmt.Errorf("--replace takes COLUMN:OLD=NEW, not %q", text)
		}
		r.replacements = append(r.replacements, replaceRule{column, old, with})
	}
	return r, nil
}

func parseSet(text string) (setRule, error) {
	column, rest, ok := strings.Cut(text, "=")
	if !ok || column == "" {
		return setRule{}, fmt.Errorf("--set takes COLUMN=TEXT, not %q", text)
	}
	set := setRule{column: column, texts: []string{""}}
	for rest != "" {
		last := &set.texts[len(set.texts)-1]
		switch {
		case strings.HasPrefix(rest, "{{"), strings.HasPrefix(rest, "}}"):
			*last, rest = *last+rest[:1], rest[2:]
		case rest[0] != '{':
			*last, rest = *last+rest[:1], rest[1:]
		default:
			var header string
			if header, rest, ok = strings.Cut(rest[1:], "}"); !ok {
				return set, fmt.Errorf("--set %q has a { without a }; write {{ for a plain brace", text)
			}
			set.headers, set.texts = append(set.headers, header), append(set.texts, "")
		}
	}
	return set, nil
}

// headers lists the headers that the options name.
func (r *rules) headers() []string {
	headers := slices.Clone(r.Ignore)
	for _, m := range r.maps {
		headers = append(headers, m.header)
	}
	for _, set := range r.sets {
		headers = append(headers, set.headers...)
	}
	return headers
}

func (r *rules) readOptions(known func(header string) bool) tabular.ReadOptions {
	return tabular.ReadOptions{
		Format: r.fileFormat, Encoding: r.Encoding, Sheet: r.Sheet, Delimiter: r.Delimiter, Raw: r.Raw, Columns: r.Columns, Known: known,
	}
}
