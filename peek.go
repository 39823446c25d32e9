package eim

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"eim/internal/batch"
	"eim/internal/ifb"
	"eim/internal/model"
	"eim/internal/suggest"
	"eim/internal/value"
)

type (
	// HeaderMatch says what becomes of one of a file's headers.
	HeaderMatch = batch.Match
	// SpellingDoubt is the error of a file whose dates or numbers can be read in several ways.
	SpellingDoubt = value.Doubt
	// JobVariable is a variable of an IFB file that a parameter can set.
	JobVariable = ifb.Variable
)

// Peek is the start of a file, matched to an interface table.
type Peek struct {
	Table   string
	Headers []PeekedHeader
}

// PeekedHeader is a header with the first few texts under it.
type PeekedHeader struct {
	HeaderMatch
	Cells []string
}

// Peek matches a file's headers to a table's columns. Without a table, it picks the one that
// suits the headers and the file's name best. It reads only the start of the file.
func (db *DB) Peek(ctx context.Context, table string, s Source) (*Peek, error) {
	candidates := db.model.Interfaces
	if table != "" {
		iface, err := db.model.Interface(table)
		if err != nil {
			return nil, err
		}
		candidates = []*model.Interface{iface}
	}
	if len(candidates) == 0 {
		return nil, badOption("the model has no interface table")
	}
	in, err := openInput(ctx, s.File, s.Reader)
	if err != nil {
		return nil, err
	}
	defer in.Close()
	sample, err := batch.Peek(candidates, inputName(s.File), in, s.FileOptions)
	if err != nil {
		return nil, err
	}
	iface := slices.MaxFunc(candidates, func(a, b *model.Interface) int {
		return suitability(a, s.File, sample.Header) - suitability(b, s.File, sample.Header)
	})
	// The error is that of headers which have no column yet, and the matches show which.
	matches, _ := batch.MatchHeaders(iface, sample.Header, s.FileOptions)
	p := &Peek{Table: iface.Name}
	for i, match := range matches {
		if match.Unknown() {
			match.Nearest = cmp.Or(spelledOut(iface, match.Header), match.Nearest)
		}
		p.Headers = append(p.Headers, PeekedHeader{match, sample.Cells[i]})
	}
	return p, nil
}

// spelledOut finds the column that a header in everyday words means, such as "Account name".
func spelledOut(iface *model.Interface, header string) string {
	words := slices.DeleteFunc(suggest.Words(header), func(word string) bool {
		return slices.ContainsFunc(iface.Entities, func(entity string) bool { return strings.EqualFold(entity, word) })
	})
	return cmp.Or(suggest.Abbreviating(words, model.FieldNames(iface.Target.Fields())), suggest.Abbreviating(words, model.FieldNames(iface.Fields)))
}

// suitability counts the headers that a table knows, those of its main record twice, and
// takes a file that is named for the table as worth some more.
func suitability(iface *model.Interface, file string, header []string) (score int) {
	for _, name := range header {
		if f := iface.Field(strings.TrimSuffix(name, "*")); f != nil {
			if score += 2; f.Mapping == iface.Target && f.Role == model.RoleValue && !iface.KeyOnly && !iface.UpdateOnly {
				score += 2
			}
		}
	}
	named := func(name string) bool { return strings.Contains(suggest.Fold(file), suggest.Fold(name)) }
	if named(iface.Name) || slices.ContainsFunc(iface.Entities, named) {
		score += 7
	}
	return score
}

// CheckFile reads a whole file as an import would, and returns what would stop that before it
// began, such as a [*SpellingDoubt].
func (db *DB) CheckFile(ctx context.Context, table string, s Source) error {
	iface, err := db.model.Interface(table)
	if err != nil {
		return err
	}
	var w work
	defer w.close()
	_, err = s.read(ctx, iface, &w)
	return err
}

// Choices lists what Process can name in the request's file, and what Param can set.
func (r RunRequest) Choices(ctx context.Context) (processes []string, variables []JobVariable, err error) {
	j, err := r.parse(ctx)
	if err != nil {
		return nil, nil, err
	}
	return j.Sections(), j.Variables(), nil
}
