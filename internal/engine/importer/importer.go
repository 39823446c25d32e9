package importer

import (
	"context"
	"slices"

	"eim/internal/batch"
	"eim/internal/engine/lookup"
	"eim/internal/engine/resolve"
	"eim/internal/job"
	"eim/internal/model"
	"eim/internal/store"
	"eim/internal/task"
	"eim/internal/value"
)

// Tuning says how an import is cut up. It changes the speed, never the result.
type Tuning struct {
	// ChunkRows and ChunkBytes bound what is planned and written at once.
	ChunkRows, ChunkBytes int
	// WholeRows is the largest batch that is one transaction unless the process says otherwise.
	WholeRows int
	// Lanes, when set, is the most connections that write at once.
	Lanes int
}

// Run imports the step's batch.
func Run(ctx context.Context, step *task.Step) error {
	return Tuning{ChunkRows: 10_000, ChunkBytes: 4 << 20, WholeRows: 50_000}.Run(ctx, step)
}

// Run imports the step's batch.
func (t Tuning) Run(ctx context.Context, step *task.Step) error {
	im, err := newImporter(step, t, step.Process, step.Batch.Fields())
	if err != nil {
		return task.Final(err)
	}
	defer im.forget()
	im.batch, im.done, im.settle = step.Batch, step.Done, step.Settle
	rows := step.Batch.Len()
	if im.ids, err = step.ReserveIDs(ctx, rows*im.mostIDs()); err != nil {
		return err
	}
	im.careful = step.Resumed
	if p := step.Process; p.Atomic || p.RollbackOnError || p.MaxErrors != nil || rows <= t.WholeRows && p.CommitRows == 0 {
		return step.Whole(ctx, func(tx store.Tx) error { return im.runIn(ctx, &connection{tx: tx}) })
	}
	return im.runInParts(ctx)
}

// importer is one process at work on one batch.
type importer struct {
	step     *task.Step
	tuning   Tuning
	process  *job.Process
	resolver *resolve.Resolver

	// tables lists the main tables, root first, and then the child tables.
	tables, main, children []*table
	primaries              []*primary
	picklists              []*picklist
	// targets are the ways in which rows can refer to the batch's own records.
	targets     []*target
	hierarchies []*hierarchy
	creators    []*creator
	// hasFiles is set when rows can name attachments.
	hasFiles bool

	batch  batch.Batch
	done   func(position int32) bool
	settle func(context.Context, store.Tx, []int32, []job.Outcome) error
	ids    task.IDs
	// renamed holds the old keys of the records that the batch has renamed.
	renamed   resolve.Overlay
	unchanged unchanged
	arenas    value.Arenas
	// careful puts each write under a savepoint. Those are costly, so the first try
	// goes without, and starts again if the database refuses something.
	careful bool
}

func newImporter(step *task.Step, tuning Tuning, p *job.Process, fields []*model.Field) (*importer, error) {
	resolver, err := resolve.New(p, fields)
	if err != nil {
		return nil, err
	}
	im := &importer{step: step, tuning: tuning, process: p, resolver: resolver}
	im.addTables()
	im.addPrimaries()
	im.addTargets()
	im.addAttachments()
	// Only now is it known which columns are read.
	for _, t := range im.tables {
		im.layOut(t)
	}
	return im, im.addCreators()
}

// mostIDs is the number of new ids that one row can need.
func (im *importer) mostIDs() int {
	ids := im.idsPerRow()
	for _, c := range im.creators {
		ids += c.mostIDs()
	}
	return ids
}

// session prepares to resolve this many of the batch's rows.
func (im *importer) session(conn *connection, rows int) *resolve.Session {
	return &resolve.Session{
		Resolver: im.resolver, Renamed: &im.renamed, Speller: conn,
		Lookup: lookup.Session{Reader: conn, Parts: float64(im.batch.Len()) / float64(max(rows, 1))},
	}
}

// chunkRows is the number of rows that are read at once.
func (im *importer) chunkRows() int {
	rowBytes := 1 + int(im.batch.Size()/int64(max(im.batch.Len(), 1)))
	return max(1, min(im.tuning.ChunkRows, im.tuning.ChunkBytes/rowBytes))
}

// Reach lists the base tables that an import may write or read.
func Reach(m *model.Model, p *job.Process) task.Reach {
	reach := reachOf(m, p.Interface, p.UsesTable)
	for _, primary := range leftPrimaries(p) {
		reach = reach.Add(task.Reach{Write: []*model.Table{primary.Column.Table}})
	}
	for _, t := range p.CreateMissing {
		if iface := m.InterfaceFor(t); iface != nil {
			reach = reach.Add(reachOf(m, iface, func(*model.Table) bool { return true }))
		}
	}
	return reach
}

func reachOf(m *model.Model, iface *model.Interface, written func(*model.Table) bool) task.Reach {
	var reach task.Reach
	var read func(*model.Bindings)
	read = func(b *model.Bindings) {
		reach.Read = append(reach.Read, b.Table)
		if synonyms := b.Table.Synonyms; synonyms != nil {
			reach.Read = append(reach.Read, synonyms.Name.Table)
		}
		if slices.ContainsFunc(b.Values, func(v model.Binding) bool { return v.Column.Picklist != nil && v.Column.Picklist.Type != "" }) {
			reach.Read = append(reach.Read, m.Lists.Table)
		}
		for _, link := range b.Links {
			read(&link.Bindings)
		}
	}
	for _, mapping := range iface.Mappings() {
		read(&mapping.Bindings)
		if written(mapping.Table) {
			reach.Write = append(reach.Write, mapping.Table)
		}
	}
	return task.Reach{}.Add(reach)
}
