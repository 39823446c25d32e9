package txnlog

import (
	"context"
	"regexp"
	"slices"
	"strings"

	"eim/internal/model"
	"eim/internal/store"
)

const identifier = "(?:\"[^\"]+\"|`[^`]+`|\\[[^\\]]+\\]|[\\pL\\pN_$]+)"

var (
	qualifiedName = `(?:ONLY\s+)?(?:` + identifier + `\s*\.\s*)*` + identifier
	// writtenTables finds the names that follow a verb which writes.
	writtenTables = regexp.MustCompile(`(?i)\b(?:INTO|UPDATE(?:\s+OR\s+\w+)?|DELETE\s+FROM|TRUNCATE(?:\s+TABLE)?)\s+(` +
		qualifiedName + `(?:\s*,\s*` + qualifiedName + `)*)`)
	identifiers = regexp.MustCompile(identifier)
)

// NoteStatement tells readers of the base tables that a user's statement has written, where no
// trigger captured it. Call it just before the commit.
func NoteStatement(ctx context.Context, tx store.Tx, m *model.Model, sql string) error {
	var written []*model.Table
	for _, match := range writtenTables.FindAllStringSubmatch(sql, -1) {
		for _, name := range identifiers.FindAllString(match[1], -1) {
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
	missed, err := Uncaptured(ctx, tx, written)
	if err != nil {
		return err
	}
	return interrupt(ctx, tx, missed, "`eim sql` wrote it")
}
