package model

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"eim/internal/suggest"
)

// nameSet holds names as headers match them: whatever their case, spaces and underscores.
type nameSet map[string]bool

func (s nameSet) add(name string)      { s[suggest.Fold(name)] = true }
func (s nameSet) has(name string) bool { return s[suggest.Fold(name)] }

// unique returns name, with a number if it needs one to be new.
func (s nameSet) unique(name string) string {
	candidate := shorten(name)
	for n := 2; s.has(candidate); n++ {
		candidate = shorten(name + "_" + strconv.Itoa(n))
	}
	return candidate
}

// snake spells any name in upper case with underscores: UnitPrice is UNIT_PRICE.
func snake(name string) string {
	var b strings.Builder
	b.Grow(len(name))
	last := '_'
	for _, r := range name {
		if !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) {
			r = '_'
		}
		if unicode.IsUpper(r) && unicode.IsLower(last) {
			b.WriteByte('_')
		}
		if r != '_' || last != '_' {
			b.WriteRune(unicode.ToUpper(r))
		}
		last = r
	}
	return cmp.Or(strings.TrimSuffix(b.String(), "_"), "UNNAMED")
}

// withoutID drops the last word of a name if it is "id", in any spelling.
func withoutID(name string) string { return Stem(name, "id") }

// Stem is a column's name without its last words, where those are "id" or the name of the
// column that it refers to: the stem of country_code is country.
func Stem(name, to string) string {
	for _, end := range []string{"id", to} {
		cut := len(name) - len(end)
		if cut > 0 && strings.HasSuffix(snake(name), "_"+snake(end)) && strings.EqualFold(name[cut:], end) {
			return strings.TrimRight(name[:cut], "_ -")
		}
	}
	return name
}

// label is what people call the record that a reference names: AlbumId names an Album.
func (r *Reference) label() string {
	if name := r.Columns[0].Name; len(r.Columns) == 1 && snake(name) != "ID" {
		return Stem(name, r.To[0].Name)
	}
	if r.Target == r.Table || r.hasTwin() {
		return r.Name
	}
	return r.Target.LocalName()
}

// hasTwin reports whether another reference of the table has the same target.
func (r *Reference) hasTwin() bool {
	return slices.ContainsFunc(r.Table.References, func(o *Reference) bool { return o != r && o.Target == r.Target })
}

// path leads from a mapping, through references, to a table whose key the fields spell out.
type path struct {
	// stem starts the names of the fields.
	stem string
	// dotted are the ways to write the path in a header, such as Album.Artist.
	dotted []string
	hops   []*Reference
	// origins gives, for columns of the last table, those of the mapping that hold the same values.
	origins map[*Column]*Column
	// anchor is the same for all the paths that must end at one record.
	anchor string
}

// through extends the path by one reference.
func (p path) through(r *Reference) path {
	labels := []string{r.label()}
	if table := r.Target.LocalName(); r.Target.Adopted && !r.hasTwin() && !sameName(table, labels[0]) {
		labels = append(labels, table)
	}
	next := path{stem: p.stem + snake(labels[0]), dotted: labels, hops: append(slices.Clip(p.hops), r)}
	if len(p.hops) > 0 {
		next.stem, next.dotted = p.name(labels[0]), p.headers(labels[0])
	}
	next.origins, next.anchor = map[*Column]*Column{}, p.anchor+"."+r.Name
	var from []*Column
	for i, c := range r.Columns {
		if len(p.hops) > 0 {
			c = p.origins[c]
		}
		if c != nil {
			next.origins[r.To[i]], from = c, append(from, c)
		}
	}
	if len(from) == len(r.Columns) {
		next.anchor = fmt.Sprintf("%q %q", Names(from), r.Target.Name)
	}
	return next
}

// meaning is the same for the key fields that must hold one value, as the tenant of each of
// several composite references must.
func (p path) meaning(c *Column) string {
	if origin := p.origins[c]; origin != nil {
		return fmt.Sprintf("%q %s", origin.Name, c.Type)
	}
	return p.anchor + "." + c.Name
}

// name joins the stem and a part of the last table's key without repeating a word: an
// artist's ArtistName is ARTIST_NAME, and the code of a COUNTRY_CODE is just that.
func (p path) name(part string) string {
	last := p.hops[len(p.hops)-1]
	part = snake(part)
	for _, repeated := range []string{last.label(), last.Target.LocalName()} {
		part = strings.TrimPrefix(part, snake(repeated)+"_")
	}
	if strings.HasSuffix("_"+p.stem, "_"+part) {
		return p.stem
	}
	return p.stem + "_" + part
}

func (p path) headers(part string) []string {
	return namesOf(p.dotted, func(start string) string { return start + "." + part })
}

// keyField proposes the name and the aliases of the field for a key column at the path's end.
func (p path) keyField(c *Column) (name string, aliases []string) {
	name, aliases = p.name(c.Name), p.headers(c.Name)
	if r := p.hops[0]; len(p.hops) == 1 && slices.Contains(r.To, c) {
		aliases = append(aliases, r.Columns[slices.Index(r.To, c)].Name)
	}
	if len(c.Table.Key) > 1 || c.Table.Key != nil && !c.InKey() {
		return name, aliases
	}
	aliases = append(aliases, p.dotted...)
	if suffix := c.Table.IDSuffix[0]; suffix != "" && strings.HasSuffix("_"+p.stem, suffix) {
		name = p.stem
	}
	return name, aliases
}

// idName names the id field beside a key's field: ACCNT_BI for ACCNT_BU.
func idName(keyField string, suffix [2]string) string {
	return strings.TrimPrefix(strings.TrimSuffix("_"+keyField, suffix[0])+suffix[1], "_")
}
