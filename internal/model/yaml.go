package model

import (
	"bytes"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v4"

	"eim/internal/suggest"
)

// word is a name or value as written, with the place to report it at.
type word struct {
	text string
	file string
	line int
}

// given reports whether the file has the word, be it as empty text.
func (w word) given() bool { return w.line > 0 }

func (w word) String() string { return w.text }

// words is a list of names, which may be written as one name alone.
type words = []word

// named is a YAML mapping that keeps its order.
type named[T any] []entry[T]

type entry[T any] struct {
	name word
	spec T
}

// node is a part of a model file.
type node struct {
	*yaml.Node
	file string
}

// parse returns the top of a source's YAML.
func parse(source Source) node {
	whole := word{file: source.Name}
	if len(bytes.TrimSpace(source.Text)) == 0 {
		whole.fail("the model file is empty")
	}
	var document yaml.Node
	if err := yaml.Load(source.Text, &document); err != nil {
		whole.fail("this is not valid YAML: %v", err)
	}
	return node{&document, source.Name}.child(0)
}

// readFile decodes one model file. It refuses a newer format before it trips over its keys.
func readFile(source Source) *file {
	root := parse(source)
	var f file
	for key, n := range root.pairs {
		if key.text == "version" {
			if n.decode(&f.Version); f.Version > FileVersion {
				key.fail("the file has version %d, and this eim reads up to version %d; upgrade eim", f.Version, FileVersion)
			}
		}
	}
	root.decode(&f)
	return &f
}

func (n node) child(i int) node {
	child := n.Content[i]
	if child.Kind == yaml.AliasNode {
		child = child.Alias
	}
	return node{child, n.file}
}

func (n node) word() word { return word{n.Value, n.file, n.Line} }

func (n node) isNull() bool { return n.Kind == yaml.ScalarNode && n.ShortTag() == "!!null" }

func (n node) scalar() word {
	if n.Kind != yaml.ScalarNode {
		n.word().fail("a single value belongs here")
	}
	return n.word()
}

// pairs yields the keys and values of a mapping.
func (n node) pairs(yield func(word, node) bool) {
	if n.Kind != yaml.MappingNode {
		n.word().fail("lines of the form `name: value` belong here")
	}
	seen := make(map[string]bool, len(n.Content)/2)
	for i := 0; i < len(n.Content); i += 2 {
		key := n.child(i).scalar()
		if seen[key.text] {
			key.fail("%s is given twice", key)
		}
		seen[key.text] = true
		if !yield(key, n.child(i+1)) {
			return
		}
	}
}

// decoder is a part of the file format that reads itself.
type decoder interface{ decodeFrom(node) }

func (w *word) decodeFrom(n node) { *w = n.scalar() }

func (list *named[T]) decodeFrom(n node) {
	*list = make(named[T], 0, len(n.Content)/2)
	for name, child := range n.pairs {
		*list = append(*list, entry[T]{name: name})
		child.decode(&(*list)[len(*list)-1].spec)
	}
}

func (c *columnSpec) decodeFrom(n node) {
	if n.Kind == yaml.ScalarNode {
		c.Type = n.word()
	} else {
		n.decodeFields(reflect.ValueOf(c).Elem())
	}
}

// decode fills what target points to. It stands in for the library's decoding so that every
// name keeps its line, and an unknown key gets a suggestion.
func (n node) decode(target any) {
	if n.isNull() {
		return
	}
	if d, ok := target.(decoder); ok {
		d.decodeFrom(n)
		return
	}
	switch v := reflect.ValueOf(target).Elem(); v.Kind() {
	case reflect.Struct:
		n.decodeFields(v)
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		n.decode(v.Interface())
	case reflect.Slice:
		n.decodeList(v)
	case reflect.String:
		v.SetString(n.scalar().text)
	default:
		if w := n.scalar(); n.Decode(target) != nil {
			w.fail("%q is not %s", w, map[reflect.Kind]string{reflect.Bool: "true or false", reflect.Int: "a whole number"}[v.Kind()])
		}
	}
}

func (n node) decodeList(list reflect.Value) {
	items := []node{n}
	if n.Kind == yaml.SequenceNode {
		items = make([]node, len(n.Content))
		for i := range items {
			items[i] = n.child(i)
		}
	}
	list.Set(reflect.MakeSlice(list.Type(), len(items), len(items)))
	for i, item := range items {
		if item.isNull() {
			item.word().fail("the list has an empty item; put a name such as null in quotes")
		}
		item.decode(list.Index(i).Addr().Interface())
	}
}

func (n node) decodeFields(spec reflect.Value) {
	keys := make([]string, spec.NumField())
	for i := range keys {
		keys[i] = spec.Type().Field(i).Tag.Get("yaml")
	}
	for key, child := range n.pairs {
		switch at := slices.Index(keys, key.text); {
		case at >= 0:
			child.decode(spec.Field(at).Addr().Interface())
		case strings.HasSuffix(key.text, ")"):
			key.fail(`inside braces, a type with a comma needs quotes, as in "decimal(10,2)"`)
		default:
			key.fail("unknown key %s%s", key, hintOrList(key.text, keys))
		}
	}
}

// hintOrList offers the nearest of a few choices, or else all of them.
func hintOrList(text string, choices []string) string {
	if hint := suggest.Hint(text, choices); hint != "" {
		return hint
	}
	return "; use one of " + strings.Join(choices, ", ")
}
