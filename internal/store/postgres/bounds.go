package postgres

import (
	"context"
	"fmt"

	"eim/internal/value"
)

// elementQuery looks through domains and arrays for the type that holds the values. It gives
// that type's name, and the whole type without and with its bounds.
const elementQuery = `
WITH RECURSIVE chain(id, modifier, brackets, depth) AS (
	SELECT atttypid, atttypmod, '', 0 FROM pg_attribute WHERE attrelid = $1::text::regclass AND attname = $2::text
	UNION ALL
	SELECT CASE typtype WHEN 'd' THEN typbasetype ELSE typelem END, greatest(modifier, typtypmod),
		CASE typtype WHEN 'd' THEN brackets ELSE '[]' END, depth + 1
	FROM chain JOIN pg_type ON oid = id WHERE typtype = 'd' OR typcategory = 'A' AND typelem <> 0)
SELECT typname::text, format_type(id, -1) || brackets, format_type(id, modifier) || brackets
FROM chain JOIN pg_type ON oid = id ORDER BY depth DESC LIMIT 1`

// Conditions that hold where the text given has more in it than its type reads.
const (
	pastMicroseconds = `given ~ E'\\d\\.\\d{6}0*[1-9]'`
	// The server's locale decides the decimal sign of money, and how many digits follow it.
	moneyPoint = `coalesce(substring(0::money::text FROM '0([.,])0'), '.')`
	pastCents  = `given ~ format(E'[%s]\\d{%s}0*[1-9]', ` + moneyPoint + `, scale(0::money::numeric))`
	// The other sign is skipped wherever it stands, so 1,50 would be read as 150.
	otherPoint = `given ~ format(E'[%s]\\d{1,2}\\D*$', translate(` + moneyPoint + `, '.,', ',.'))`
)

// exactly returns an expression that spells the text given as a column would hold it, and is
// NULL where the column would round or cut it.
func (t *tx) exactly(ctx context.Context, table string, c *column) (string, error) {
	var element, loose, bounded value.Value
	s := statement{sql: elementQuery, each: func(row value.Row) error {
		element, loose, bounded = row[0], row[1], row[2]
		return nil
	}}
	s.addText(value.Value(table))
	s.addText(value.Value(c.Name))
	if _, err := t.run(ctx, s); err != nil {
		return "", err
	}
	lost, held := "false", c.cast("given")
	switch element {
	case "money":
		if lost = pastCents; !c.Array {
			lost += " OR " + otherPoint
		}
	case "time", "timetz", "timestamp", "timestamptz", "interval", "tsrange", "tstzrange":
		lost = pastMicroseconds
	case "name", "char":
		if !c.Array {
			lost = held + "::text <> given"
		}
	}
	if bounded != loose {
		held = "given::" + string(bounded)
		lost += fmt.Sprintf(" OR %s::%s <> given::%[2]s", held, loose)
	}
	return fmt.Sprintf("CASE WHEN NOT (%s) THEN %s END", lost, held), nil
}
