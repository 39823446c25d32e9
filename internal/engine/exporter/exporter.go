// Package exporter reads base tables as interface rows, which import takes back. It serves
// TYPE = EXPORT, files, feeds and copies.
//
// The database joins nothing. The target table is read once, in the order of its ids, and
// its records are completed a chunk at a time: their rows in the other main tables and their
// children, and then, once for each distinct record, the user keys of what those refer to.
// The three stages overlap: the scan, the completion on a second connection, and the laying out as rows.
package exporter

import (
	"context"

	"golang.org/x/sync/errgroup"

	"eim/internal/engine/lookup"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/value"
)

// Source is the part of a transaction that an export uses.
type Source interface {
	lookup.Reader
	Dialect() store.Dialect
}

// Request says what to read.
type Request struct {
	Interface *model.Interface
	// Matches, which may be nil, narrows the records within the interface table's reach.
	Matches job.SQL
	// IDs, unless nil, narrows them to those with these distinct ids.
	IDs []value.Row

	// Fields are the values that each row starts with. Only children with a field among them
	// are read.
	Fields []*model.Field
	// Extra lists columns of the main record's tables, whose values follow those of Fields.
	Extra []*model.Column
	// OneRow gives each record one row, with its primary children. Where a child table has
	// no primary, the implied child serves, or else the first.
	OneRow bool
	// Language picks the display values of multilingual picklists.
	Language string
	// AttachmentDirectory, if set, gets the files that the rows name.
	AttachmentDirectory string
	// DryRun writes none of them.
	DryRun bool

	// Progress, if set, hears how many records are done. The total is zero until it is known.
	Progress func(done, total int)
	// Referred, if set, hears of the records that the rows name, at least once each. The id is reused.
	Referred func(t *model.Table, id value.Row)
}

// Each receives a row and the id of its record. Both are reused; their values are not. It
// must not use the transaction.
type Each func(id, row value.Row) error

// Summary counts what was read.
type Summary struct {
	Records, Rows int
	// Dangling lists the references that name no record, and so came out empty, in some row.
	Dangling []*model.Reference
	Files    Files
}

// chunksAhead keeps the database at work while the output pauses for a moment.
const chunksAhead = 3

// Read streams the rows of a request: one for each record, and as many more as its longest
// list of children needs. Values are canonical. Records come in the order of their ids, or
// in no set order if the request lists ids, and children with the primary first.
func Read(ctx context.Context, from Source, m *model.Model, r Request, each Each) (Summary, error) {
	p, err := newPlan(ctx, from, m, r)
	if err != nil {
		return Summary{}, err
	}
	defer p.finder.Forget()
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	chunks := make(chan *chunk, chunksAhead)
	var fetching errgroup.Group
	fetching.Go(func() error {
		defer close(chunks)
		return p.scanAndFetch(ctx, chunks)
	})
	var summary Summary
	for c := range chunks {
		rows, err := p.layOut(c, each)
		if err != nil {
			stop()
			_ = fetching.Wait() // It fails only because it was stopped.
			return summary, err
		}
		summary.Records, summary.Rows = summary.Records+len(c.target.rows), summary.Rows+rows
		if p.arenas.Give(c.arena); r.Progress != nil {
			r.Progress(summary.Records, c.total)
		}
	}
	summary.Dangling, summary.Files = p.dangling, p.files
	return summary, fetching.Wait()
}
