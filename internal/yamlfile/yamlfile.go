// Package yamlfile fills structs from a YAML file whose keys are spelled as flags are. It
// reports every mistake, with its line.
package yamlfile

import (
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"eim/internal/suggest"
)

// Line is the type of a struct's field that receives the line on which its keys start.
type Line int

// Mistake is a fault in a file. It wraps no other error, as the file is what must change.
func Mistake(file string, line Line, format string, args ...any) error {
	return fmt.Errorf("%s:%d: %s", file, line, fmt.Sprintf(format, args...))
}

// mostValues bounds what aliases can make of a small file.
const mostValues = 200_000

// Decode fills the struct that target points to. A hyphen in a key counts as an underscore. A
// list may be written as its one item and, where it holds NAME=VALUE, as a mapping.
func Decode(file string, text []byte, target any) error {
	var document yaml.Node
	if err := yaml.Load(text, &document); err != nil || len(document.Content) == 0 {
		if err == nil || strings.TrimSpace(string(text)) == "" {
			return fmt.Errorf("%s is empty", file)
		}
		return fmt.Errorf("%s is not valid YAML: %w", file, err)
	}
	d := decoder{file: file}
	if d.decode(document.Content[0], reflect.ValueOf(target).Elem(), "the file"); d.values > mostValues {
		return fmt.Errorf("%s has more than %d values", file, mostValues)
	}
	return errors.Join(d.mistakes...)
}

type decoder struct {
	file     string
	values   int
	mistakes []error
}

func (d *decoder) fail(n *yaml.Node, format string, args ...any) {
	d.mistakes = append(d.mistakes, Mistake(d.file, Line(n.Line), format, args...))
}

func resolved(n *yaml.Node) *yaml.Node {
	if n.Kind == yaml.AliasNode {
		return n.Alias
	}
	return n
}

// isEmpty leaves out the word null, which is as good a text as any.
func isEmpty(n *yaml.Node) bool {
	return n.Kind == yaml.ScalarNode && n.Value == "" && n.ShortTag() == "!!null"
}

func (d *decoder) decode(n *yaml.Node, v reflect.Value, key string) {
	if d.values++; d.values > mostValues {
		return
	}
	switch n = resolved(n); {
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		d.decode(n, v.Elem(), key)
	case isEmpty(n):
		d.fail(n, "%s has no value", key)
	case v.Kind() == reflect.Struct:
		d.fields(n, v, key)
	case v.Type() == reflect.TypeFor[[]string]() && n.Kind == yaml.MappingNode:
		v.Set(reflect.ValueOf(d.assignments(n, "")))
	case v.Kind() == reflect.Slice:
		items := []*yaml.Node{n}
		if n.Kind == yaml.SequenceNode {
			items = n.Content
		}
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			d.decode(item, v.Index(i), "an item of "+key)
		}
	case n.Kind != yaml.ScalarNode:
		d.fail(n, "%s takes a single value", key)
	case v.Kind() == reflect.String:
		v.SetString(n.Value)
	case n.ShortTag() == "!!null" || n.ShortTag() == "!!float" || n.Decode(v.Addr().Interface()) != nil:
		wanted := "a whole number"
		if v.Kind() == reflect.Bool {
			wanted = "true or false"
		}
		d.fail(n, "%s is %s, not %q", key, wanted, n.Value)
	}
}

// assignments spells {A: B} as A=B, and {A: {B: C}} as A:B=C.
func (d *decoder) assignments(n *yaml.Node, outer string) (list []string) {
	for i := 0; i < len(n.Content) && d.values <= mostValues; i += 2 {
		d.values++
		switch name, v := resolved(n.Content[i]).Value, resolved(n.Content[i+1]); {
		case v.Kind == yaml.ScalarNode:
			list = append(list, outer+name+"="+v.Value)
		case v.Kind == yaml.MappingNode && outer == "" && !slices.ContainsFunc(v.Content, isEmpty):
			list = append(list, d.assignments(v, name+":")...)
		default:
			d.fail(v, `%s takes a text here; put one that is empty, or has braces or brackets, in quotes`, name)
		}
	}
	return list
}

func (d *decoder) fields(n *yaml.Node, v reflect.Value, owner string) {
	if n.Kind != yaml.MappingNode {
		d.fail(n, "%s takes lines of the form `key: value`", owner)
		return
	}
	fields, seen := map[string]reflect.Value{}, map[string]bool{}
	gather(v, Line(n.Line), fields)
	for i := 0; i < len(n.Content); i += 2 {
		written := n.Content[i]
		key := strings.ReplaceAll(written.Value, "-", "_")
		switch field, known := fields[key]; {
		case seen[key]:
			d.fail(written, "%s is given twice", key)
		case known:
			d.decode(n.Content[i+1], field, key)
		default:
			keys := slices.Sorted(maps.Keys(fields))
			hint := suggest.Hint(key, keys)
			if hint == "" {
				hint = "; the keys are " + strings.Join(keys, ", ")
			}
			d.fail(written, "%s has no key %q%s", owner, written.Value, hint)
		}
		seen[key] = true
	}
}

// gather finds a struct's fields by their keys, those of inline structs too.
func gather(v reflect.Value, line Line, fields map[string]reflect.Value) {
	for i := range v.NumField() {
		switch field, key := v.Field(i), v.Type().Field(i).Tag.Get("yaml"); {
		case field.Type() == reflect.TypeFor[Line]():
			field.SetInt(int64(line))
		case key == ",inline":
			gather(field, line, fields)
		case key != "" && key != "-":
			fields[key] = field
		}
	}
}
