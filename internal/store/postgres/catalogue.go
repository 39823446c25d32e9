package postgres

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// layout is a table as the catalogue has it.
type layout struct {
	Columns  []*column
	Indexes  []index
	Reactive bool
	// Copyable is set where COPY does what INSERT does.
	Copyable bool
	// Veiled lists the tables that a delete cascades to or clears, and of which row security
	// may hide some rows from this role.
	Veiled []string
}

type column struct {
	Name     string
	Number   int
	Native   string
	Required bool
	// Base and Modifier are the type beneath any domains, and Cast is how SQL spells it with
	// no length, so that a cast to it never cuts.
	Base     string
	TypeID   int64
	Modifier int
	Cast     string
	Enum     bool
	Labels   []string
	Array    bool
	Computed bool
	// Bytewise is set for text that sorts by its bytes.
	Bytewise bool
	// Default is the expression that fills the column when an insert leaves it out.
	Default string
}

type index struct {
	Name string
	// Columns holds column numbers, with zero for an expression.
	Columns []int
	Unique  bool
	// Usable is set if the index finds every row by its first column, or, when Sparse, every
	// row where that is not NULL.
	Usable, Sparse bool
}

// layoutQuery gives one row for each name, which is NULL if there is no such table.
const layoutQuery = `
SELECT (SELECT json_build_object(
	'Columns', (SELECT json_agg(x ORDER BY number) FROM (
		SELECT attname AS name, attnum AS number, format_type(atttypid, atttypmod) AS native, attgenerated <> '' AS computed, b.*,
			attcollation = '"C"'::regcollation AND base IN ('text', 'varchar') AS bytewise,
			CASE WHEN attidentity <> '' THEN format('nextval(%L::regclass)', pg_get_serial_sequence(n.name, attname))
				WHEN atthasdef THEN (SELECT pg_get_expr(adbin, adrelid) FROM pg_attrdef WHERE (adrelid, adnum) = (attrelid, attnum))
				ELSE (SELECT pg_get_expr(typdefaultbin, 0) FROM pg_type WHERE oid = atttypid) END AS default
		FROM pg_attribute, LATERAL (
			WITH RECURSIVE chain(id, modifier, required) AS (
				SELECT atttypid, atttypmod, attnotnull
				UNION ALL
				SELECT typbasetype, typtypmod, required OR typnotnull
				FROM chain, LATERAL (SELECT * FROM pg_type WHERE oid = id AND typtype = 'd' OFFSET 0) d)
			SELECT id::bigint AS typeid, typname AS base, modifier, format_type(id, -1) AS cast, required, typtype = 'e' AS enum, typcategory = 'A' AS array,
				CASE WHEN typtype = 'e' THEN ARRAY(SELECT enumlabel FROM pg_enum WHERE enumtypid = id ORDER BY enumsortorder) END AS labels
			FROM chain, LATERAL (SELECT * FROM pg_type WHERE oid = id AND typtype <> 'd' OFFSET 0) t) b
		WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped) x),
	'Indexes', (SELECT json_agg(x ORDER BY name) FROM (
		SELECT i.relname AS name, (indkey::int2[])[0:indnkeyatts - 1] AS columns, indisunique AS unique, indpred IS NOT NULL AS sparse,
			indisvalid AND (SELECT amname FROM pg_am WHERE oid = i.relam) IN ('btree', 'hash') AND indcollation[0] = attcollation
				AND NOT (c.relkind = 'r' AND c.relhassubclass)
				AND (indpred IS NULL OR pg_get_expr(indpred, indrelid) = '(' || quote_ident(attname) || ' IS NOT NULL)') AS usable
		FROM pg_index JOIN pg_class i ON i.oid = indexrelid LEFT JOIN pg_attribute ON (attrelid, attnum) = (indrelid, indkey[0])
		WHERE indrelid = c.oid) x),
	'Reactive', c.relhasrules OR c.relrowsecurity OR EXISTS (
		SELECT FROM (SELECT c.oid UNION ALL SELECT relid FROM pg_partition_tree(c.oid)) p(id)
		WHERE (SELECT bool_or(NOT tgisinternal AND tgenabled <> 'D' AND NOT starts_with(tgname, '` + store.CapturePrefix + `')) FROM pg_trigger WHERE tgrelid = id)
			OR (SELECT bool_or(indisexclusion) FROM pg_index WHERE indrelid = id)),
	'Veiled', (SELECT json_agg(DISTINCT conrelid::regclass) FROM pg_constraint
		WHERE c.relhastriggers AND confrelid = c.oid AND confdeltype IN ('c', 'n', 'd') AND row_security_active(conrelid)),
	'Copyable', c.relkind IN ('r', 'p') AND NOT c.relhasrules AND NOT c.relrowsecurity)
	FROM pg_class c WHERE c.oid = to_regclass(n.name) AND c.relkind IN ('r', 'p', 'v', 'm', 'f'))
FROM unnest($1) WITH ORDINALITY n(name, place) ORDER BY place`

// describe reads the layouts of tables afresh. That of a missing table is nil.
func (t *tx) describe(ctx context.Context, tables []*model.Table) ([]*layout, error) {
	var layouts []*layout
	s := statement{sql: layoutQuery, each: func(row value.Row) error {
		var l *layout
		name := t.db.dialect.Table(tables[len(layouts)])
		if row[0] == value.Null {
			t.db.layouts.Delete(name)
		} else {
			if err := json.Unmarshal([]byte(row[0]), &l); err != nil {
				return err
			}
			t.db.layouts.Store(name, l)
		}
		layouts = append(layouts, l)
		return nil
	}}
	s.addArray(len(tables), func(i int) value.Value { return value.Value(t.db.dialect.Table(tables[i])) })
	_, err := t.run(ctx, s)
	return layouts, err
}

// layoutOf returns the layout of the table that holds columns, and each of them in it.
func (t *tx) layoutOf(ctx context.Context, columns []*model.Column) (*layout, []*column, error) {
	table := columns[0].Table
	known, _ := t.db.layouts.Load(t.db.dialect.Table(table))
	if l, ok := known.(*layout); ok {
		if found, err := l.find(columns); err == nil {
			return l, found, nil
		}
	}
	layouts, err := t.describe(ctx, []*model.Table{table})
	if err != nil {
		return nil, nil, err
	}
	if layouts[0] == nil {
		return nil, nil, fmt.Errorf("%w: %s", store.ErrNoTable, table.Name)
	}
	found, err := layouts[0].find(columns)
	return layouts[0], found, err
}

func (l *layout) find(columns []*model.Column) ([]*column, error) {
	found := make([]*column, len(columns))
	for i, c := range columns {
		name := columnName(c)
		at := slices.IndexFunc(l.Columns, func(o *column) bool { return o.Name == name })
		if at < 0 {
			return nil, fmt.Errorf("the database has no column %s", c)
		}
		found[i] = l.Columns[at]
	}
	return found, nil
}

func (t *tx) Tables(ctx context.Context, tables []*model.Table) (map[*model.Table]*store.TableInfo, error) {
	layouts, err := t.describe(ctx, tables)
	if err != nil {
		return nil, err
	}
	infos := make(map[*model.Table]*store.TableInfo, len(tables))
	for i, l := range layouts {
		if l == nil {
			continue
		}
		info := &store.TableInfo{Reactive: l.Reactive}
		for _, c := range l.Columns {
			info.Columns = append(info.Columns, c.info())
		}
		for _, index := range l.Indexes {
			if info.Indexes = append(info.Indexes, index.Name); index.Unique {
				info.Uniques = append(info.Uniques, l.spell(index))
			}
			if at := slices.IndexFunc(l.Columns, func(c *column) bool { return c.Number == index.Columns[0] }); at >= 0 && index.Usable {
				info.Indexed = append(info.Indexed, l.Columns[at].Name)
			}
		}
		infos[tables[i]] = info
	}
	return infos, nil
}

// spell names an index by its columns.
func (l *layout) spell(i index) string {
	text := list(i.Columns, func(number int) string {
		if at := slices.IndexFunc(l.Columns, func(c *column) bool { return c.Number == number }); at >= 0 {
			return l.Columns[at].Name
		}
		return "an expression"
	})
	if i.Sparse {
		text += ", in some rows"
	}
	return text
}

func (c *column) info() store.ColumnInfo {
	return store.ColumnInfo{
		Name: c.Name, Type: c.valueType(), Native: c.Native, Required: c.Required,
		Default: c.Default, Computed: c.Computed, Labels: c.Labels,
	}
}

var baseTypes = map[string]value.Type{
	"text": {Kind: value.KindText}, "varchar": {Kind: value.KindText}, "bpchar": {Kind: value.KindText},
	"citext": {Kind: value.KindText},
	"int2":   {Kind: value.KindInteger, Size: 16}, "int4": {Kind: value.KindInteger, Size: 32}, "int8": {Kind: value.KindInteger},
	"float4": {Kind: value.KindFloat, Size: 32}, "float8": {Kind: value.KindFloat}, "numeric": {Kind: value.KindDecimal},
	"bool": {Kind: value.KindBoolean}, "uuid": {Kind: value.KindUUID}, "bytea": {Kind: value.KindBinary},
	"date": {Kind: value.KindDate}, "timestamp": {Kind: value.KindTimestamp}, "timestamptz": {Kind: value.KindTimestampTZ},
	"json": {Kind: value.KindJSON}, "jsonb": {Kind: value.KindJSON},
}

func (c *column) valueType() value.Type {
	// The modifiers of text and numeric count a header of four bytes.
	const header = 4
	t, known := baseTypes[c.Base]
	switch {
	case c.Enum:
		return value.Type{Kind: value.KindText}
	case !known:
		return value.Type{Kind: value.KindOther}
	case c.Modifier < 0:
	case t.Kind == value.KindText:
		t.Size = c.Modifier - header
	case t.Kind == value.KindDecimal:
		// The scale is a signed number of eleven bits.
		t.Size, t.Scale = (c.Modifier-header)>>16, ((c.Modifier-header)&0x7ff^0x400)-0x400
	default:
		t.Size = c.Modifier + 1
	}
	return t
}

// cast converts text to the column's type. Any integer becomes the widest, so that a key
// too large for the column finds nothing instead of failing.
func (c *column) cast(text string) string {
	if c.valueType().Kind == value.KindInteger {
		return text + "::bigint"
	}
	return text + "::" + c.Cast
}

// comparable makes an expression of the column's type fit for =, which json, point and some
// other types lack.
func (c *column) comparable(expression string) string {
	if c.Base == "json" || c.valueType().Kind == value.KindOther {
		return expression + "::text"
	}
	return expression
}
