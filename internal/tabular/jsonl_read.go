package tabular

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/jsonlite"

	"eim/internal/value"
)

var (
	errNotObject    = errors.New("the line is not one JSON object")
	errNotJSONLines = errors.New("the file is not JSON Lines, which has one whole object on each line")
)

type jsonReader struct {
	text
	line  int
	names []string
	// keys are those of the columns as the file spells them, and columns is their index.
	keys    []string
	columns map[string]int

	members []member
	cells   value.Row
	typed   []bool
}

// member is a key of an object, with the JSON text of its value.
type member struct{ key, json string }

// openJSONLines reads the file once for its header, since any line may bring a new key.
func openJSONLines(src *source, o ReadOptions) (Reader, error) {
	r := &jsonReader{columns: map[string]int{}}
	if err := r.rewind(src, o.Encoding); err != nil {
		return nil, err
	}
	if err := r.findKeys(); err != nil {
		return nil, err
	}
	r.cells, r.typed = make(value.Row, len(r.keys)), make([]bool, len(r.keys))
	return r, cmp.Or(checkNames(r.names), r.rewind(src, o.Encoding))
}

func (r *jsonReader) rewind(src *source, encoding string) error {
	in, err := src.whole()
	if err == nil {
		r.line = 0
		r.text, err = newText(in, encoding)
	}
	return err
}

func (r *jsonReader) findKeys() error {
	for first := true; len(r.keys) <= MaxColumns; first = false {
		line, err := r.nextLine()
		switch {
		case errors.Is(err, io.EOF) && first:
			return errors.New("the file is empty; it needs one JSON object on each line")
		case errors.Is(err, io.EOF) && len(r.keys) > 0:
			return nil
		case errors.Is(err, io.EOF), first && (line == "{" || strings.HasPrefix(line, "[")):
			return errNotJSONLines
		case err != nil:
			return err
		}
		if err := r.split(line); errors.Is(err, errManyColumns) {
			break
		} else if err == nil {
			r.addKeys(line)
		}
	}
	return errManyColumns
}

// addKeys takes new keys only from a valid line. Few lines have any, so few are checked here.
func (r *jsonReader) addKeys(line string) {
	valid := false
	for i, m := range r.members {
		if _, known := r.column(i, m.key); known {
			continue
		}
		if valid = valid || jsonlite.Valid(line); !valid {
			return
		}
		key := strings.Clone(m.key)
		r.names = append(r.names, cmp.Or(strings.TrimSpace(key), unnamed(len(r.keys))))
		r.columns[key], r.keys = len(r.keys), append(r.keys, key)
	}
}

// column finds the key of a line's ith member, which is mostly the ith column.
func (r *jsonReader) column(i int, key string) (int, bool) {
	if i < len(r.keys) && r.keys[i] == key {
		return i, true
	}
	i, known := r.columns[key]
	return i, known
}

// nextLine returns the next line that is not blank.
func (r *jsonReader) nextLine() (string, error) {
	for r.unread != "" || !r.ended {
		line, rest, whole := strings.Cut(r.unread, "\n")
		if !whole && !r.ended {
			if err := r.extend(); err != nil {
				return "", atLine(r.line+1, err)
			}
			continue
		}
		r.unread, r.line = rest, r.line+1
		if err := r.check(line); err != nil {
			return "", atLine(r.line, err)
		}
		if line = strings.TrimSpace(line); line != "" {
			return line, nil
		}
	}
	return "", io.EOF
}

// split fills members from a line that it takes to be valid. It cuts values out of the text,
// so they keep their spelling.
func (r *jsonReader) split(line string) error {
	if line[0] != '{' {
		return errNotObject
	}
	r.members = r.members[:0]
	for rest := line[1:]; ; {
		var key, json string
		if key, rest = cutJSON(rest); key == "" {
			return nil
		}
		json, rest = cutJSON(rest)
		key, err := jsonlite.Unquote(key)
		if err != nil {
			return errNotObject
		}
		if len(r.members) == MaxColumns {
			return errManyColumns
		}
		r.members = append(r.members, member{key, json})
	}
}

// cutJSON cuts the inside of an object after its next key or value.
func cutJSON(text string) (json, rest string) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				if text[i] == '\\' {
					i++
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth--; depth < 0 {
				return strings.TrimSpace(text[:i]), ""
			}
		case ':', ',':
			if depth == 0 {
				return strings.TrimSpace(text[:i]), text[i+1:]
			}
		}
	}
	return "", ""
}

func (r *jsonReader) Next() (Record, error) {
	line, err := r.nextLine()
	if err != nil {
		return Record{}, err
	}
	switch err = r.fill(line); {
	case errors.Is(err, errLongCell), errors.Is(err, errManyColumns):
		return Record{}, atLine(r.line, err)
	case err != nil:
		return ragged(r.line, value.Row{value.Value(line)}, len(r.names), err.Error()), nil
	}
	return Record{Line: r.line, Cells: r.cells, Typed: r.typed}, nil
}

func (r *jsonReader) fill(line string) error {
	if !jsonlite.Valid(line) {
		return errNotObject
	}
	if err := r.split(line); err != nil {
		return err
	}
	for i := range r.cells {
		r.cells[i], r.typed[i] = value.Unset, false
	}
	for i, m := range r.members {
		column, known := r.column(i, m.key)
		switch {
		case !known:
			return errors.New("the line changed while the file was read")
		case r.cells[column] != value.Unset:
			return fmt.Errorf("the line has the key %.100q twice", m.key)
		case len(m.json) > MaxCell:
			return errLongCell
		case m.json == "null":
			r.cells[column] = value.Null
		case m.json[0] == '"':
			text, err := jsonlite.Unquote(m.json)
			if err != nil {
				return fmt.Errorf("the value of %.100q is not valid text", m.key)
			}
			r.cells[column] = value.Text(text)
		default:
			r.cells[column], r.typed[column] = value.Value(m.json), m.json[0] != '{' && m.json[0] != '['
		}
	}
	return nil
}

func (r *jsonReader) Header() []string { return r.names }
func (r *jsonReader) Traits() Traits   { return Traits{Format: JSONLines, Exact: true} }
func (r *jsonReader) Close() error     { return nil }
