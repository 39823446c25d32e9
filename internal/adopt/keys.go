package adopt

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"eim/internal/lazy"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/suggest"
	"eim/internal/value"
)

// find returns the item with this name, in any spelling that names one alone.
func find[T any](items []*T, name string, nameOf func(*T) string) (found *T, hint string) {
	var known []string
	var alike []*T
	for _, item := range items {
		if known = append(known, nameOf(item)); nameOf(item) == name {
			return item, ""
		}
		if suggest.Fold(nameOf(item)) == suggest.Fold(name) {
			alike = append(alike, item)
		}
	}
	if len(alike) == 1 {
		return alike[0], ""
	}
	return nil, suggest.Hint(name, known)
}

func giveKeys(tables []*table, keys []Key) error {
	for _, key := range keys {
		t, hint := find(tables, key.Table, (*table).String)
		switch {
		case t == nil:
			return fmt.Errorf("--key: there is no table %s%s", key.Table, hint)
		case !t.usable():
			return fmt.Errorf("--key: %s cannot be adopted: %s", t, t.Obstacle)
		case t.key != nil:
			return fmt.Errorf("--key: %s has two keys; for a key of several columns, write %[1]s=COLUMN,COLUMN", t)
		}
		for _, name := range key.Columns {
			c, hint := find(t.columns, name, func(c *column) string { return c.Name })
			switch {
			case c == nil:
				return fmt.Errorf("--key: %s has no column %s%s", t, name, hint)
			case !c.canBeKey():
				return fmt.Errorf("--key: %s.%s is generated or holds JSON, so it cannot be part of a key", t, c.Name)
			case slices.Contains(t.key, c):
				return fmt.Errorf("--key: the key of %s names %s twice", t, c.Name)
			}
			t.key = append(t.key, c)
		}
		t.keyReason = "from --key"
	}
	return nil
}

// keepKeys notes the user keys that tables have had so far, so that adopting a database again
// does not change which record a row means.
func keepKeys(tables []*table, stored *model.Model) {
	for _, t := range tables {
		was := stored.Table(t.String())
		if t.key != nil || was == nil || was.Name != t.String() || slices.Equal(was.Key, was.ID) {
			continue
		}
		if key := t.columnsNamed(model.Names(was.Key)); !slices.ContainsFunc(key, func(c *column) bool { return !c.canBeKey() }) {
			t.formerKey = key
		}
	}
}

func (c *column) canBeKey() bool { return c != nil && !c.Computed && c.Type.Kind != value.KindJSON }

// identify settles the table's id and user key, or else its obstacle.
func (t *table) identify(ctx context.Context, tx store.Tx) error {
	t.id = t.columnsNamed(t.PrimaryKey)
	data := &sample{table: t, ctx: ctx, tx: tx}
	t.leadWithGenerated()
	candidates := t.candidates()
	chosen := t.key != nil
	for _, c := range candidates {
		if t.key == nil && (allRequired(c.columns) || data.nullsAreDistinct(c.columns)) {
			t.key, t.keyReason = c.columns, "from the unique index "+c.index
		}
	}
	if t.formerKey != nil && !slices.Equal(t.key, t.formerKey) {
		t.key, t.keyReason, chosen = t.formerKey, "as in the model that the database holds", true
	}
	if chosen && !data.identifies(t.key) {
		t.warn("the key (%s) is empty or the same in some records, which files then cannot name", strings.Join(names(t.key), ", "))
	}
	if t.id == nil {
		t.makeDoWithoutPrimaryKey(candidates, data)
	}
	if t.id == nil || t.surrogate() {
		t.suggestions = data.suggest()
	}
	if t.id == nil {
		t.Obstacle = "it has no primary key; give it one, or name columns that are unique and never empty, as in " + t.keyFlag()
	}
	if t.id != nil && t.id[0].filled && !t.id[0].HasDefault() {
		t.warn("a trigger sets %s, and eim needs each new id beforehand; give the column a default that takes it from the same source", t.id[0].Name)
	}
	// eim must know a row's whole id before it writes the row, and can ask only for the first part.
	for i, c := range t.id {
		c.filled = i == 0 && t.madeID() && !slices.Contains(t.key, c)
	}
	return data.err
}

// leadWithGenerated puts first the part of a composite primary key that the database makes, as it
// does beside a partition key or a tenant.
func (t *table) leadWithGenerated() {
	if at := slices.IndexFunc(t.id, func(c *column) bool { return c.generates && !c.refers }); at > 0 {
		t.id = slices.Concat(t.id[at:at+1], t.id[:at], t.id[at+1:])
	}
}

// makeDoWithoutPrimaryKey looks for other columns that tell every row from the rest.
func (t *table) makeDoWithoutPrimaryKey(candidates []candidate, data *sample) {
	for _, c := range candidates {
		if allRequired(c.columns) {
			t.id = c.columns
			return
		}
	}
	if t.key != nil && data.identifiesAll(t.key) {
		t.id = t.key
	} else if t.isLink() && data.identifiesAll(t.columns) {
		t.id = t.columns
	}
}

// isLink reports whether the table does nothing but join records.
func (t *table) isLink() bool {
	return len(t.references) > 1 && !slices.ContainsFunc(t.columns, func(c *column) bool { return !c.refers })
}

// madeID reports whether the id is a number or the like that eim can come by for a new row.
func (t *table) madeID() bool {
	id := t.id[0]
	return !id.refers && (id.generates || len(t.id) == 1 && (id.Type.Kind == value.KindInteger || id.Type.Kind == value.KindUUID))
}

// surrogate reports whether only an id without meaning matches the table's rows.
func (t *table) surrogate() bool { return t.key == nil && t.madeID() }

// keyFlag is the flag that would give the table a key.
func (t *table) keyFlag() string {
	if len(t.suggestions) == 0 {
		return Key{t.String(), []string{"COLUMN"}}.Flag()
	}
	return Key{t.String(), t.suggestions[0]}.Flag()
}

var plainArgument = regexp.MustCompile(`^[\w.,=]+$`)

// Flag spells the key for a shell.
func (k Key) Flag() string {
	argument := k.Table + "=" + strings.Join(k.Columns, ",")
	if !plainArgument.MatchString(argument) {
		argument = "'" + strings.ReplaceAll(argument, "'", `'\''`) + "'"
	}
	return "--key " + argument
}

// candidate is a set of columns that an index keeps unique.
type candidate struct {
	index   string
	columns []*column
}

var (
	// foldedPattern matches an expression that can only be unique if its column is.
	foldedPattern  = lazy.Regexp(`(?i)^(?:lower|upper)\(\s*` + identifier + `(?:::text)?\s*\)$`)
	notNullPattern = lazy.Regexp(`(?i)^\(?` + identifier + `\s+IS\s+NOT\s+NULL\)?$`)
)

// candidates lists the unique indexes that could be the user key, best first.
func (t *table) candidates() []candidate {
	var all []candidate
	for _, index := range t.Uniques {
		columns := t.columnsNamed(index.Parts)
		for i, part := range index.Parts {
			if folded := foldedPattern().FindStringSubmatch(part); folded != nil && columns[i] == nil {
				columns[i] = t.spelt(folded[1])
			}
		}
		condition := notNullPattern().FindStringSubmatch(index.Where)
		whole := index.Where == "" || condition != nil && slices.Contains(columns, t.spelt(condition[1]))
		repeatsID := t.id != nil && !slices.ContainsFunc(t.id, func(c *column) bool { return !slices.Contains(columns, c) })
		if whole && !repeatsID && !slices.ContainsFunc(columns, func(c *column) bool { return !c.canBeKey() }) {
			all = append(all, candidate{index.Name, columns})
		}
	}
	slices.SortStableFunc(all, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(awkwardness(a.columns), awkwardness(b.columns)),
			cmp.Compare(slices.Index(t.columns, a.columns[0]), slices.Index(t.columns, b.columns[0])))
	})
	return all
}

// awkwardness weighs how unlikely it is that people know a record by these columns.
func awkwardness(columns []*column) int {
	weight := len(columns)
	if !allRequired(columns) {
		weight += 10
	}
	if slices.ContainsFunc(columns, func(c *column) bool {
		return c.generates || c.Type.Kind == value.KindUUID || c.Type.Kind == value.KindBinary
	}) {
		weight += 100
	}
	return weight
}

func allRequired(columns []*column) bool {
	return !slices.ContainsFunc(columns, func(c *column) bool { return !c.Required })
}
