package eim_test

import (
	"encoding/csv"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"eim/internal/model"
	"eim/internal/value"
)

// cells is one row of a file, by header.
type cells map[string]string

func csvOf(rows []cells) string {
	all := cells{}
	for _, row := range rows {
		maps.Copy(all, row)
	}
	headers := slices.Sorted(maps.Keys(all))
	lines := [][]string{headers}
	for _, row := range rows {
		line := make([]string, len(headers))
		for i, header := range headers {
			line[i] = row[header]
		}
		lines = append(lines, line)
	}
	var text strings.Builder
	_ = csv.NewWriter(&text).WriteAll(lines) // A Builder does not fail.
	return text.String()
}

// generator makes interface rows from the model alone. Their references name records that exist.
type generator struct {
	*rand.Rand
	model  *model.Model
	tables tables
	// sparse is the chance that something optional is left out.
	sparse float64
	// fewNames draws the keys of children from so few values that they collide.
	fewNames bool
	serial   int
}

func newGenerator(m *model.Model, seed uint64) *generator {
	return &generator{Rand: rand.New(rand.NewPCG(seed, 0)), model: m}
}

// records lists, in random order, the ids that an interface table reaches.
func (g *generator) records(iface *model.Interface) (ids []value.Value) {
	target := iface.Target.Table
	for _, row := range g.tables[target] {
		id := row[target.ID[0].Index]
		excluded := slices.ContainsFunc(iface.Excludes, func(t *model.Table) bool { return g.tables.byID(t, id) != nil })
		partial := slices.ContainsFunc(iface.Main, func(m *model.Mapping) bool { return g.tables.byID(m.Table, id) == nil })
		if !excluded && !partial && !isSeed(target, id) {
			ids = append(ids, id)
		}
	}
	g.Shuffle(len(ids), func(i, j int) { ids[i], ids[j] = ids[j], ids[i] })
	return ids
}

func isSeed(t *model.Table, id value.Value) bool {
	return slices.ContainsFunc(t.Seed, func(row value.Row) bool { return row[t.ID[0].Index] == id })
}

// naming returns the cells that find a record.
func (g *generator) naming(iface *model.Interface, id value.Value) cells {
	row := cells{}
	for _, f := range iface.FindBy {
		row[f.Name] = g.tables.byID(f.Base.Table, id)[f.Base.Index].String()
	}
	if len(row) == 0 {
		target := iface.Target
		g.spell(row, &target.Bindings, g.tables.byID(target.Table, id), func(c *model.Column) bool { return c.InKey() || len(c.Table.Key) == 0 })
	}
	return row
}

// spell puts some columns of a stored row in the fields that are bound to them.
func (g *generator) spell(row cells, b *model.Bindings, stored value.Row, wanted func(*model.Column) bool) {
	if stored == nil {
		stored = make(value.Row, len(b.Table.Columns))
	}
	for _, v := range b.Values {
		if wanted(v.Column) {
			row[v.Field.Name] = stored[v.Column.Index].String()
		}
	}
	for _, link := range b.Links {
		if c := link.Reference.Columns[0]; wanted(c) {
			g.spell(row, &link.Bindings, g.tables.byID(link.Table, stored[c.Index]), (*model.Column).InKey)
		}
	}
	if b.Conflict != nil {
		row[b.Conflict.Name] = stored[b.Conflict.Base.Index].String()
	}
}

// record completes a row with the values of its main record.
func (g *generator) record(iface *model.Interface, row cells) cells {
	exists := len(row) > 0
	for _, m := range iface.Main {
		if !iface.KeyOnly && (!exists || len(m.Table.Key) == 0 || m.Table != m.Table.Root() || len(iface.Main) == 1) {
			g.fill(row, m)
		}
	}
	return row
}

// withChildren copies a row, and adds a child in each child table.
func (g *generator) withChildren(iface *model.Interface, record cells) cells {
	row := maps.Clone(record)
	for _, m := range iface.Children {
		child := maps.Clone(row)
		if g.omits() || !g.fill(child, m) {
			continue
		}
		row = child
		for _, flag := range m.Primaries {
			if !g.omits() {
				row[flag.Field.Name] = "Y"
			}
		}
	}
	return row
}

func (g *generator) omits() bool { return g.Float64() < g.sparse }

// fill gives values to the fields of a mapping that have none, and reports whether it found a
// record for each reference that is required.
func (g *generator) fill(row cells, m *model.Mapping) bool {
	for _, v := range m.Values {
		if _, taken := row[v.Field.Name]; !taken && (v.Column.Required || !g.omits()) {
			row[v.Field.Name] = g.value(m, v)
		}
	}
	complete := true
	for _, link := range m.Links {
		required := link.Reference.Required()
		if (required || !g.omits()) && !g.link(row, link) && required {
			complete = false
		}
	}
	return complete
}

// link names a record whose key agrees with the cells that the row already has.
func (g *generator) link(row cells, link *model.Link) bool {
	targets := g.tables[link.Table]
	for _, i := range g.Perm(len(targets)) {
		key := cells{}
		g.spell(key, &link.Bindings, targets[i], (*model.Column).InKey)
		agrees := true
		for header, text := range key {
			have, taken := row[header]
			agrees = agrees && (!taken || have == text)
		}
		if agrees {
			maps.Copy(row, key)
			return true
		}
	}
	return false
}

func (g *generator) value(m *model.Mapping, v model.Binding) string {
	c, t := v.Column, v.Field.Type
	g.serial++
	switch attachment := c.Table.Attachment; {
	case m.Defaults[c] != value.Null:
		return m.Defaults[c].String()
	case attachment != nil && c == attachment.SourceType:
		return "URL"
	case attachment != nil && c == attachment.Digest:
		return ""
	case c.Picklist != nil:
		choices := g.choices(c.Picklist)
		return choices[g.IntN(len(choices))].String()
	case g.fewNames && m.Owner != nil && c.InKey() && t.Kind == value.KindText:
		return []string{"Main", "Other", "Third"}[g.IntN(3)]
	}
	switch day := fmt.Sprintf("20%02d-%02d-%02d", g.IntN(40), 1+g.IntN(12), 1+g.IntN(28)); t.Kind {
	case value.KindInteger:
		return strconv.Itoa(g.IntN(100))
	case value.KindDecimal:
		return fmt.Sprintf("%d.50", g.IntN(1000))
	case value.KindFlag:
		return []string{"Y", "N"}[g.IntN(2)]
	case value.KindDate:
		return day
	case value.KindTimestamp:
		return day + " 17:05:00"
	default:
		text := []rune(strconv.FormatInt(int64(g.serial), 36) + ` é, "x"`)
		if t.Size > 0 && len(text) > t.Size {
			text = text[:t.Size]
		}
		return strings.TrimSpace(string(text))
	}
}

func (g *generator) choices(p *model.Picklist) []value.Value {
	choices, lists := slices.Clone(p.Values), g.model.Lists
	for _, row := range lists.Table.Seed {
		language := row[lists.Language.Index]
		if p.Type != "" && row[lists.Type.Index].String() == p.Type && (!language.Given() || language.String() == lists.DefaultLanguage) {
			choices = append(choices, row[lists.Value.Index])
		}
	}
	return choices
}
