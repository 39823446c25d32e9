package txnlog

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"eim/internal/lazy"
	"eim/internal/model"
	"eim/internal/store"
)

const identifier = "(?:\"[^\"]+\"|`[^`]+`|\\[[^\\]]+\\]|[\\pL\\pN_$]+)"

var (
	qualifiedName = `(?:ONLY\s+)?(?:` + identifier + `\s*\.\s*)*` + identifier
	// writtenTables finds the names that follow a verb which writes.
	writtenTables = lazy.Regexp(`(?i)\b(?:INTO|UPDATE(?:\s+OR\s+\w+)?|DELETE\s+FROM|TRUNCATE(?:\s+TABLE)?)\s+(` +
		qualifiedName + `(?:\s*,\s*` + qualifiedName + `)*)`)
	identifiers = lazy.Regexp(identifier)
	deleting    = regexp.MustCompile(`(?i)\b(?:DELETE\s+FROM|REPLACE\s+INTO|OR\s+REPLACE)\b`)
	truncating  = regexp.MustCompile(`(?i)\bTRUNCATE\b`)
	// assigned finds the columns that a SET may name, alone or in a list.
	assigned = lazy.Regexp(`(?i)(?:\bSET|,)\s*(` + identifier + `|\([^()]*\))\s*=`)
)

// NoteStatement tells readers of the base tables that a user's statement has written, where no
// trigger captured it. Call it just before the commit.
func NoteStatement(ctx context.Context, tx store.Tx, m *model.Model, sql string) error {
	var written []*model.Table
	for _, match := range writtenTables().FindAllStringSubmatch(sql, -1) {
		for _, name := range identifiers().FindAllString(match[1], -1) {
			for _, t := range m.Tables {
				if strings.EqualFold(t.LocalName(), strings.Trim(name, "\"`[]")) && !slices.Contains(written, t) {
					written = append(written, t)
				}
			}
		}
	}
	if len(written) == 0 {
		return nil
	}
	missed, err := Uncaptured(ctx, tx, withCascades(written, sql))
	if err != nil {
		return err
	}
	return interrupt(ctx, tx, missed, "`eim sql` wrote it")
}

// withCascades adds the tables to which an application's foreign keys may carry a statement.
func withCascades(written []*model.Table, sql string) []*model.Table {
	set := map[string]bool{}
	for _, match := range assigned().FindAllStringSubmatch(sql, -1) {
		for _, name := range identifiers().FindAllString(match[1], -1) {
			set[strings.ToLower(strings.Trim(name, "\"`[]"))] = true
		}
	}
	deletes, truncates := deleting.MatchString(sql), truncating.MatchString(sql)
	for i := 0; i < len(written); i++ {
		for _, r := range written[i].Referrers {
			updates := slices.ContainsFunc(r.To, func(c *model.Column) bool { return set[strings.ToLower(c.Name)] })
			if !r.Table.Adopted || slices.Contains(written, r.Table) || !truncates && !updates && (!deletes || r.OnDelete == model.Restrict) {
				continue
			}
			written = append(written, r.Table)
			for _, c := range r.Columns {
				set[strings.ToLower(c.Name)] = set[strings.ToLower(c.Name)] || updates
			}
		}
	}
	return written
}
