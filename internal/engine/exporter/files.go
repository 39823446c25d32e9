package exporter

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"eim/internal/attachment"
	"eim/internal/engine/lookup"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// Files counts the files of attachments.
type Files struct {
	Written int
	// Left were not written, as the request names no directory.
	Left int
	// Outside were not written, as their names lead out of the directory. Example is one of those.
	Outside int
	Example string
}

func (f Files) warnings() (warnings []string) {
	if f.Left > 0 {
		warnings = append(warnings, fmt.Sprintf("the files of %d attachments were not written; name a folder for them with --attachment-directory", f.Left))
	}
	if f.Outside > 0 {
		warnings = append(warnings, fmt.Sprintf("the files of %d attachments were not written, as a name such as %q %v", f.Outside, f.Example, attachment.ErrOutside))
	}
	return warnings
}

// fileSlots places the columns that describe the files of a table's rows.
type fileSlots struct {
	name, extension, size, digest int
	// distinct is set when the rows carry the digest, which tells files of one name apart.
	distinct bool
}

// planFiles returns nil unless the rows name the files of this mapping.
func planFiles(m *model.Mapping, t table) *fileSlots {
	a := m.Table.Attachment
	has := func(column *model.Column) bool {
		return slices.ContainsFunc(t.cells, func(c *cell) bool { return c.column == column })
	}
	if a == nil || !has(a.Name) {
		return nil
	}
	slot := t.rows.Slot
	return &fileSlots{slot(a.Name), slot(a.Extension), slot(a.Size), slot(a.Digest), has(a.Digest)}
}

// saveFiles writes the files of some rows, reading a few at a time.
func (p *plan) saveFiles(ctx context.Context, from lookup.Reader, t *table, rows []value.Row) error {
	at := t.files
	if at == nil || p.DryRun {
		return nil
	}
	rows = slices.DeleteFunc(slices.Clone(rows), func(row value.Row) bool { return row[at.digest] == value.Null })
	if p.AttachmentDirectory == "" {
		p.files.Left += len(rows)
		return nil
	}
	base := t.rows.Table
	for _, group := range attachment.Groups(rows, func(row value.Row) int64 { return attachment.SizeOf(row[at.size]) }) {
		q := store.Select{Table: base, Columns: append(slices.Clone(t.rows.Columns), base.Attachment.Content), By: base.ID}
		for _, row := range group {
			q.Keys = append(q.Keys, t.rows.ID(row))
		}
		if err := from.Select(ctx, q, func(row value.Row) error { return p.saveFile(base, at, row) }); err != nil {
			return err
		}
	}
	return nil
}

func (p *plan) saveFile(t *model.Table, at *fileSlots, row value.Row) error {
	name := attachment.Name(row[at.name], row[at.extension])
	setAside, err := attachment.Output(p.AttachmentDirectory).Save(name, row[at.digest], row[len(row)-1])
	switch {
	case errors.Is(err, attachment.ErrOutside):
		p.files.Outside, p.files.Example = p.files.Outside+1, name
		return nil
	case err == nil && setAside && !at.distinct:
		return fmt.Errorf("%s holds another file named %s; export %s too, which tells the two apart", p.AttachmentDirectory, name, t.Attachment.Digest)
	}
	p.files.Written++
	return err
}
