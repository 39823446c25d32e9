package postgres

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"eim/internal/value"
)

// dataType is a type, beneath any domains, as far as it decides what a value loses in it.
type dataType struct {
	Name string
	// Loose and Bounded spell the type without and with its length or precision.
	Loose, Bounded string
	Shape          shape
	// Parts are the fields of a composite type, or else the one type of the elements or bounds.
	Parts []*dataType
	// ID and Modifier are all that is known of a part until it is described.
	ID, Modifier int64
}

const typeQuery = `
WITH RECURSIVE chain(id, modifier) AS (
	SELECT $1::oid, $2::int
	UNION ALL
	SELECT typbasetype, greatest(modifier, typtypmod) FROM chain JOIN pg_type ON oid = id WHERE typtype = 'd')
SELECT json_build_object('Name', typname, 'Loose', format_type(id, -1), 'Bounded', format_type(id, modifier),
	'Shape', CASE WHEN typcategory = 'A' AND typlen < 0 AND typstorage <> 'p' THEN 'a' ELSE typtype END,
	'Parts', (SELECT json_agg(json_build_object('ID', part::bigint, 'Modifier', bound) ORDER BY place) FROM (
		SELECT typelem, modifier, 0 WHERE typcategory = 'A' AND typlen < 0 AND typstorage <> 'p'
		UNION ALL SELECT atttypid, atttypmod, attnum FROM pg_attribute WHERE attrelid = typrelid AND attnum > 0 AND NOT attisdropped
		UNION ALL SELECT rngsubtype, -1, 0 FROM pg_range WHERE id IN (rngtypid, rngmultitypid)) p(part, bound, place)))
FROM chain JOIN pg_type ON oid = id WHERE typtype <> 'd'`

// describeType fills in a type and its parts. The server lets no type contain itself.
func (t *tx) describeType(ctx context.Context, d *dataType) error {
	s := statement{sql: typeQuery, each: func(row value.Row) error { return json.Unmarshal([]byte(row[0]), d) }}
	s.addText(value.Int(d.ID))
	s.addText(value.Int(d.Modifier))
	_, err := t.run(ctx, s)
	for i := 0; err == nil && i < len(d.Parts); i++ {
		err = t.describeType(ctx, d.Parts[i])
	}
	return err
}

// Conditions that hold where the text given has more in it than its type reads.
const (
	pastMicroseconds = `given ~ E'\\d\\.\\d{6}0*[1-9]'`
	hasDate          = `given ~ E'\\d+-\\d+-\\d'`
	// The server's locale decides the decimal sign of money, and how many digits follow it.
	moneyPoint = `coalesce(substring(0::money::text FROM '0([.,])0'), '.')`
	pastCents  = `given ~ format(E'[%s]\\d{%s}0*[1-9]', ` + moneyPoint + `, scale(0::money::numeric))`
	// The other sign is skipped wherever it stands, so 1,50 would be read as 150.
	otherPoint = `given ~ format(E'[%s]\\d{1,2}\\D*$', translate(` + moneyPoint + `, '.,', ',.'))`
)

// losses holds such a condition for each type that drops something without a word. Every
// transaction runs in UTC.
var losses = map[string]string{
	"money":       pastCents + " OR " + otherPoint,
	"date":        "given::timestamp <> given::date",
	"time":        pastMicroseconds + " OR " + hasDate + " OR given::timetz <> given::time",
	"timetz":      pastMicroseconds + " OR " + hasDate,
	"timestamp":   pastMicroseconds + " OR given::timestamptz <> given::timestamp",
	"timestamptz": pastMicroseconds,
	"interval":    pastMicroseconds,
	"name":        "given::name::text <> given",
	"char":        `given::"char"::text <> given`,
}

// loses reports whether the type, or any within it, can round or cut a value.
func (d *dataType) loses() bool {
	return losses[d.Name] != "" || d.Bounded != d.Loose || slices.ContainsFunc(d.Parts, (*dataType).loses)
}

// exactly returns an expression that spells the text given as the type would hold it, and is
// NULL where the type would round or cut it. It does not look into a value's parts.
func (d *dataType) exactly() string {
	lost := "false"
	if condition := losses[d.Name]; condition != "" {
		lost = condition
	}
	if d.Bounded != d.Loose {
		lost += fmt.Sprintf(" OR given::%s::%s <> given::%[2]s", d.Bounded, d.Loose)
	}
	return fmt.Sprintf("CASE WHEN NOT (%s) THEN given::%s END", lost, d.Bounded)
}
