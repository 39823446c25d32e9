package resolve

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"
	"unicode/utf8"

	"eim/internal/engine/lookup"
	"eim/internal/model"
	"eim/internal/value"
)

// Filler says which cells and references of a row fill which columns of one table.
type Filler struct {
	Rows  *lookup.Table
	Plain []Plain
	Refs  []*Link

	defaults map[*model.Column]value.Value
	// telling lists the cells that show whether a row names this record at all, and always
	// is set when the process names it for every row.
	telling []int
	always  bool
}

// Plain is a column that a cell fills.
type Plain struct {
	Column *model.Column
	Field  *model.Field
	// Slot is the column's place in the table's rows, and Cell the field's in an interface row.
	Slot, Cell int
}

func (r *Resolver) filler(b *model.Bindings, owner *model.Reference, wanted func(*model.Column, []*model.Field) bool) Filler {
	f := Filler{Rows: r.Finder.Table(b.Table)}
	present := func(field *model.Field) bool { return slices.Contains(r.fields, field) }
	for _, v := range b.Values {
		if present(v.Field) && wanted(v.Column, []*model.Field{v.Field}) {
			f.Plain = append(f.Plain, Plain{v.Column, v.Field, f.Rows.Slot(v.Column), r.Cell(v.Field)})
		}
	}
	for _, link := range b.Links {
		fields := linkFields(link)
		if slices.ContainsFunc(fields, present) && wanted(link.Reference.Columns[0], fields) {
			f.Refs = append(f.Refs, r.link(link, f.Rows, len(f.Refs)))
		}
	}
	telling := tellingFields(b, owner)
	// A tenant that is given for other references does not say that this one is.
	if own := slices.DeleteFunc(slices.Clone(telling), func(f *model.Field) bool { return f.Common }); len(own) > 0 {
		telling = own
	}
	for _, field := range telling {
		r.tell(&f, field)
	}
	return f
}

// tell lets a field show that a record is named. A default or fixed value shows it only in
// a part of the key that must be given: a default country makes no address.
func (r *Resolver) tell(f *Filler, field *model.Field) {
	cell := slices.Index(r.fields, field)
	if cell < 0 {
		return
	}
	if cell < r.given {
		f.telling = append(f.telling, cell)
	}
	supplied := r.Process.Defaults[field].Given() || r.Process.Fixed[field].Given()
	if supplied && (field.Role == model.RoleID || field.Base.Required && field.Base.InKey() && field.Base.Default == value.Null) {
		f.always = true
	}
}

func linkFields(link *model.Link) []*model.Field {
	if link.ID == nil {
		return link.Fields()
	}
	return append(link.Fields(), link.ID)
}

// tellingFields lists a record's own fields. Its organization, or any other reference that
// has a default, counts only if the key has nothing else.
func tellingFields(b *model.Bindings, owner *model.Reference) []*model.Field {
	hasMore := len(b.Table.Key) == 0 || slices.ContainsFunc(b.Table.Key, func(c *model.Column) bool {
		return c.Default == value.Null && (owner == nil || !slices.Contains(owner.Columns, c))
	})
	var fields []*model.Field
	for _, v := range b.Values {
		fields = append(fields, v.Field)
	}
	for _, link := range b.Links {
		if link.Reference.Default() == value.Null || !hasMore {
			fields = append(fields, tellingFields(&link.Bindings, nil)...)
			if link.ID != nil {
				fields = append(fields, link.ID)
			}
		}
	}
	return fields
}

// NamedBy reports whether a row says anything of this record.
func (f *Filler) NamedBy(row *Row) bool {
	for _, cell := range f.telling {
		if Filled(row.Values[cell]) {
			return true
		}
	}
	return f.always
}

// MentionedBy reports whether a row's file had a column for this record, even an empty one.
func (f *Filler) MentionedBy(row *Row) bool {
	return slices.ContainsFunc(f.telling, func(cell int) bool { return row.Values[cell] != value.Unset })
}

// Filled reports whether a cell holds something other than blanks.
func Filled(v value.Value) bool {
	return v.Given() && (v[0] > ' ' || strings.TrimSpace(string(v)) != "")
}

// BlankIsText reports whether an empty cell means empty text: the column is an application's,
// and can take neither NULL nor a default.
func BlankIsText(c *model.Column) bool {
	return c.Table.Adopted && c.Required && c.Type.Kind == value.KindText && c.Default == value.Null &&
		!c.Filled && !c.InKey() && c.Reference == nil && c.Picklist == nil
}

// Default is the value that a column takes when a row leaves it out.
func (r *Resolver) Default(f *Filler, c *model.Column) value.Value {
	if fallback, ok := f.defaults[c]; ok {
		return fallback
	}
	if c.Reference != nil && r.Process.SkipReferenceDefaults {
		return value.Null
	}
	return c.Default
}

// Derive makes a column's value from the columns that the model derives it from. One that
// would be too long ends in a digest of the whole, so that different parts stay different.
func Derive(c *model.Column, part func(*model.Column) value.Value) value.Value {
	if len(c.Derive) == 1 && len(part(c.Derive[0])) <= c.Type.Size {
		return part(c.Derive[0])
	}
	var parts []string
	for _, from := range c.Derive {
		if v := part(from); Filled(v) {
			parts = append(parts, v.String())
		}
	}
	text := strings.Join(parts, ", ")
	if c.Type.Size > 0 && utf8.RuneCountInString(text) > c.Type.Size {
		digest := fmt.Sprintf("~%08x", crc32.ChecksumIEEE([]byte(text)))
		text = string([]rune(text)[:max(c.Type.Size-len(digest), 0)]) + digest
	}
	return value.Value(text)
}

// CellOf returns the cell that fills a column, or Null.
func (f *Filler) CellOf(row *Row, c *model.Column) value.Value {
	for _, p := range f.Plain {
		if p.Column == c && row.Cells[p.Cell].Given() {
			return row.Cells[p.Cell]
		}
	}
	return value.Null
}
